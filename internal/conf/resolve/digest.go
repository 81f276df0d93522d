package resolve

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/fleetcron/fleetcron/internal/conf/schema"
)

// Digest identifies the settings in force. It is equal on replicas that have the same tasks and
// settings, whatever their release.
func (r *Resolver) Digest() string {
	if r.digest == "" {
		hash := sha256.New()
		fmt.Fprintf(hash, "%t %q\n", r.hosts.IsKnown, r.hosts.Patterns)
		var buffer []byte
		for _, task := range r.tasks {
			if compiled := r.getState(task).compiled; compiled != nil && !task.IsRow {
				buffer = appendRawSettings(appendStrings(buffer[:0], task.Name), &compiled.RawSettings)
				hash.Write(buffer)
			}
		}
		r.digest = fmt.Sprintf("%.8x", hash.Sum(nil))
	}
	if len(r.rowSources) > 0 {
		return computeDigest(r.digest, fmt.Sprint(r.rowsDigest))[:len(r.digest)]
	}
	return r.digest
}

func appendRawSettings(buffer []byte, raw *schema.RawSettings) []byte {
	var params []byte
	for path, template := range raw.ParamTemplates.All() {
		params = appendStrings(params, path, template)
	}
	if raw.PoolLimit > 0 {
		buffer = binary.AppendUvarint(buffer, uint64(raw.PoolLimit))
	}
	return appendStrings(buffer, string(raw.Values), string(raw.Days), string(params))
}

// hashRowSettings returns what the state adds to Resolver.rowsDigest.
func (s taskState) hashRowSettings() uint64 {
	if s.compiled == nil || !s.task.IsRow {
		return 0
	}
	return xxhash.Sum64(appendRawSettings(appendStrings(make([]byte, 0, 256), s.task.Name), &s.compiled.RawSettings))
}

func computeDigest(list ...string) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(appendStrings(nil, list...)))
}
