package document_test

import (
	"slices"
	"testing"

	"github.com/fleetcron/fleetcron/internal/conf/document"
)

func TestFindSubtreeReturnsOnlyKeyAndItsDescendants(t *testing.T) {
	var entries document.Entries
	for _, path := range []string{"a", "job", "job.cron", "job.params.to", "job2", "jobs.cron", "z.cron"} {
		entries = append(entries, document.Entry{Key: document.NormalizePath(path), Path: path})
	}
	entries.Sort()
	for path, expected := range map[string][]string{
		"a": {"a"}, "job": {"job", "job.cron", "job.params.to"}, "job.params": {"job.params.to"}, "z": {"z.cron"}, "jo": nil, "zz": nil,
	} {
		var actual []string
		for _, entry := range entries.FindSubtree(document.NormalizePath(path)) {
			actual = append(actual, entry.Path)
		}
		if !slices.Equal(actual, expected) {
			t.Errorf("the subtree of %q: actual %q, expected %q", path, actual, expected)
		}
	}
}
