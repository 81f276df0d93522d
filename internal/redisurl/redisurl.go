// Package redisurl turns a URL into a Redis client.
package redisurl

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// Open returns a client, not yet connected, for one of:
//
//	host:6379
//	redis://user:password@host:6379/0
//	redis+sentinel://user:password@host1:26379,host2:26379/master/0?sentinel_password=…
//	redis+cluster://user:password@host1:6379,host2:6379
//	unix:///run/redis.sock?db=0
//
// With rediss for redis it uses TLS. Other query parameters are go-redis's. An error never quotes a password.
func Open(rawURL string) (redis.UniversalClient, error) { return OpenWithPassword(rawURL, "") }

// OpenWithPassword is [Open] with a password, unless it is empty, that replaces the URL's and needs no escaping.
func OpenWithPassword(rawURL, password string) (redis.UniversalClient, error) {
	p, err := parseURL(strings.TrimSpace(rawURL), password != "")
	if err != nil {
		return nil, err
	}
	p.password = cmp.Or(password, p.password)
	switch p.mode {
	case "sentinel":
		return p.newSentinelClient()
	case "cluster":
		return p.newClusterClient()
	default:
		return p.newSingleClient()
	}
}

// DescribeServer returns the first address of a URL that [Open] accepts, followed by its master's name and its
// database, if it has them, with colons between. It includes no credentials.
func DescribeServer(rawURL string) string {
	p, err := parseURL(strings.TrimSpace(rawURL), false)
	if err != nil {
		return ""
	}
	location := strings.TrimSuffix(p.addrs[0]+"/"+p.path, "/0")
	return strings.Trim(strings.ReplaceAll(location, "/", ":"), ":")
}

// parsedURL is a URL split into its components. go-redis has three parsers that share one scheme and disagree on
// whose credentials precede the @, so they receive only the components that all of them interpret alike.
type parsedURL struct {
	scheme, mode   string
	user, password string
	addrs          []string
	path           string
	query          url.Values
}

// parseURL quotes nothing in its errors, because any part of a malformed URL may belong to the password.
func parseURL(rawURL string, hasPassword bool) (p parsedURL, err error) {
	scheme, rest, ok := strings.Cut(rawURL, "://")
	if !ok {
		scheme, rest = "redis", rawURL
	}
	p.scheme, p.mode, _ = strings.Cut(strings.ToLower(scheme), "+")
	isTCP := p.scheme == "redis" || p.scheme == "rediss"
	isSupported := isTCP && (p.mode == "" || p.mode == "sentinel" || p.mode == "cluster") || p.scheme == "unix" && p.mode == ""
	if !isSupported {
		return p, errors.New("the URL must start with redis://, redis+sentinel://, redis+cluster:// (or rediss for TLS) or unix://")
	}

	errEscape := errors.New("in a URL's password write / as %2F, ? as %3F, # as %23, @ as %40, & as %26, ; as %3B and % as %25")
	if at := strings.LastIndex(rest, "@"); at >= 0 {
		user, password, ok := strings.Cut(rest[:at], ":")
		if !ok && !hasPassword {
			user, password = "", user // as redis-cli reads it
		}
		var userErr, passwordErr error
		p.user, userErr = url.PathUnescape(user)
		p.password, passwordErr = url.PathUnescape(password)
		if userErr != nil || passwordErr != nil || strings.ContainsAny(rest[:at], "/?#") {
			return p, errEscape
		}
		rest = rest[at+1:]
	}
	rest, query, _ := strings.Cut(rest, "?")
	p.query, err = url.ParseQuery(query)
	// A parameter without "=" is probably the rest of a password that has an unescaped "&".
	if err != nil || strings.Contains(rest+query, "#") || query != "" && strings.Count(query, "&") >= strings.Count(query, "=") {
		return p, errEscape
	}
	hosts, path, _ := strings.Cut(rest, "/")
	if p.path, err = url.PathUnescape(path); err != nil {
		return p, errEscape
	}
	if !isTCP {
		p.addrs = []string{hosts}
		return p, nil
	}

	for host := range strings.SplitSeq(hosts, ",") {
		u, err := url.Parse("//" + strings.TrimSpace(host))
		if err != nil || u.Hostname() == "" {
			return p, errors.New("the URL needs an address of the form host or host:port")
		}
		port := cmp.Or(u.Port(), "6379")
		if u.Port() == "" && p.mode == "sentinel" {
			port = "26379"
		}
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return p, errors.New("the URL's port is over 65535")
		}
		p.addrs = append(p.addrs, net.JoinHostPort(u.Hostname(), port))
	}
	for _, name := range []string{"read_only", "replica_only", "route_by_latency", "route_randomly"} {
		if p.query.Has(name) {
			return p, fmt.Errorf("remove %s from the URL: ticks are claimed on the primary", name)
		}
	}
	return p, nil
}

// formatURL returns the URL to pass to go-redis, with the first address and no credentials.
func (p parsedURL) formatURL(path string) string {
	return (&url.URL{Scheme: p.scheme, Host: p.addrs[0], Path: "/" + path, RawQuery: p.query.Encode()}).String()
}

func (p parsedURL) newSingleClient() (redis.UniversalClient, error) {
	if len(p.addrs) > 1 || p.query.Has("addr") || p.query.Has("master_name") {
		return nil, errors.New("for several servers write redis+sentinel://host1,host2/master or redis+cluster://host1,host2")
	}
	options, err := redis.ParseURL(p.formatURL(p.path))
	if err != nil {
		return nil, err
	}
	options.Username, options.Password = p.user, p.password
	return redis.NewClient(options), nil
}

func (p parsedURL) newSentinelClient() (redis.UniversalClient, error) {
	master, db, _ := strings.Cut(p.path, "/")
	if master == "" || p.query.Has("master_name") {
		return nil, errors.New("a Sentinel URL names the master in its path: redis+sentinel://host1,host2/master")
	}
	user, password := p.query.Get("sentinel_username"), p.query.Get("sentinel_password")
	p.query.Del("sentinel_username")
	p.query.Del("sentinel_password")
	options, err := redis.ParseFailoverURL(p.formatURL(db))
	if err != nil {
		return nil, err
	}
	options.MasterName = master
	options.SentinelAddrs = append(options.SentinelAddrs, p.addrs[1:]...)
	options.SentinelUsername, options.SentinelPassword = user, password
	options.Username, options.Password = cmp.Or(p.user, options.Username), cmp.Or(p.password, options.Password)
	return redis.NewFailoverClient(options), nil
}

func (p parsedURL) newClusterClient() (redis.UniversalClient, error) {
	if p.path != "" && p.path != "0" {
		return nil, errors.New("a Redis Cluster has only database 0")
	}
	options, err := redis.ParseClusterURL(p.formatURL(""))
	if err != nil {
		return nil, err
	}
	options.Addrs = append(options.Addrs, p.addrs[1:]...)
	options.Username, options.Password = p.user, p.password
	return redis.NewClusterClient(options), nil
}
