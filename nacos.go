package fleetcron

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/env"
	"github.com/fleetcron/fleetcron/nacoswatch"
)

// newNacosSources returns one source, or none if the environment names neither a server nor a document.
func newNacosSources() ([]config.Source, error) {
	const prefix = "FLEETCRON_NACOS_"
	var cfg nacoswatch.Config
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		if field, ok := strings.CutPrefix(name, prefix); ok && env.GetSecret(name) != "" {
			if err := setNacosField(&cfg, field, name); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	switch {
	case len(cfg.Addrs) == 0 && cfg.DataID == "":
		return nil, nil
	case len(cfg.Addrs) == 0 || cfg.DataID == "":
		return nil, errors.New("set both or neither of " + prefix + "ADDR and " + prefix + "DATA_ID")
	}
	source, err := nacoswatch.New(cfg)
	if err != nil {
		return nil, fmt.Errorf("%s*: %w", prefix, err)
	}
	return []config.Source{source}, nil
}

func setNacosField(cfg *nacoswatch.Config, field, name string) (err error) {
	switch value := env.GetTrimmed(name); field {
	case "ADDR":
		cfg.Addrs = splitList(value)
	case "DATA_ID":
		cfg.DataID = value
	case "GROUP":
		cfg.Group = value
	case "NAMESPACE":
		cfg.Namespace = value
	case "FORMAT":
		cfg.Format = config.Format(strings.Replace(strings.ToLower(value), "yml", "yaml", 1))
	case "USERNAME":
		cfg.Username = value
	case "PASSWORD":
		cfg.Password = env.GetSecret(name)
	case "ACCESS_KEY":
		cfg.AccessKey = value
	case "SECRET_KEY":
		cfg.SecretKey = env.GetSecret(name)
	case "CLOUD_CREDENTIALS":
		cfg.CloudCredentials, err = strconv.ParseBool(value)
	case "TLS":
		cfg.TLS, err = strconv.ParseBool(value)
	case "CA_FILE":
		cfg.CAFile = value
	case "GRPC_PORT":
		cfg.GRPCPort, err = strconv.Atoi(value)
	default:
		// Ignoring a misspelt NAMESPACE, or a PORT, would read another environment's schedules.
		if !serviceLinkPattern.MatchString(field + "=" + value) {
			err = errors.New("unknown variable, expected a name that ends in ADDR, DATA_ID, GROUP, NAMESPACE, FORMAT, USERNAME, PASSWORD, " +
				"ACCESS_KEY, SECRET_KEY, CLOUD_CREDENTIALS, TLS, CA_FILE or GRPC_PORT")
		}
	}
	return err
}
