package resolve

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// A hostList is the last good value of fleetcron.hosts.
type hostList struct {
	IsKnown     bool     `json:"known"`
	Patterns    []string `json:"patterns,omitempty"`
	ConfirmedAt int64    `json:"at,omitempty"` // zero unless the newest value is invalid
}

// updateHosts takes the list from the merged config if it is valid. The previous one was last confirmed at previousTime.
func (r *Resolver) updateHosts(previousTime int64) {
	if !r.merged.HasInvalidHosts {
		r.hosts = hostList{IsKnown: true, Patterns: r.merged.Hosts}
	} else if r.hosts.IsKnown {
		r.hosts.ConfirmedAt = cmp.Or(r.hosts.ConfirmedAt, previousTime)
	}
}

// AllowsHost reports whether fleetcron.hosts lets a host run tasks. A list that has never been valid
// allows no host, because its purpose is to exclude some.
func (r *Resolver) AllowsHost(host string) bool {
	return r.hosts.IsKnown && (len(r.hosts.Patterns) == 0 || slices.ContainsFunc(r.hosts.Patterns, func(pattern string) bool {
		isMatch, _ := path.Match(pattern, strings.ToLower(host)) // the pattern has been validated
		return isMatch
	}))
}
