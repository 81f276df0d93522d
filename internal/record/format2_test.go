package record_test

import (
	"encoding/hex"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/internal/record"
)

// Fleets have stored these bytes. A new field must leave them unchanged while it is zero.
const (
	format2Entry = "038a010274048080e9ddb2869903060208040a030c170f1b7468652072756e2072656163686564206974732074696d656f757411057265" +
		"72756e1305706f642d311507e5afb9e8b4a6001607180a1a0c1c808cee891a1e082009220a2466270c7b22746f223a226f7073227d2903" +
		"6462612a0b2c072f04010305013105706f642d323105706f642d3333027161"
	format2Record = "48038703028080e9ddb2869903040106feffffffffffffffff0108050a080d020b100f0c7b22746f223a226f7073227d11500203041106" +
		"1308150a170d01010e031105726572756e120115036462611705706f642d32180e1b0400010c011c0f1e0220012239243b2705706f642d" +
		"312880b09dc2df012b0663616e63656c2d020d0111060201041f0e0c1306022105020402150c02888286e1e0e28a932f041f171d03036f" +
		"707305096c6174652066696c65070b252300ffffd1bbe58cb20618291a8094ebdc031c271e17214602170505726572756e08010b036462" +
		"610c200e6d106613137468652066756e6374696f6e206661696c656414031629182b1a0e1d0600010601050121076e6f2066696c652201" +
		"2318024706020cffffffffffffffffff01106b1f05706f642d322507736674636b6d692625282f2a262c4d2e6430163319026d04e4ffe8" +
		"ddb2869903060408020a020c010f046c617465343137072829d141000256392102d6a2010401060208030a040c050e06100712081480b0" +
		"9dc2df011680b4c4c321"
)

func newFormat2Entry() record.Entry {
	e := newFormat1Entry()
	e.Broadcast, e.EndsTick, e.Marked = true, true, true
	e.PreviousOutcome, e.Params, e.Author, e.MarkedBy = record.Failed, `{"to":"ops"}`, "dba", "qa"
	e.RunCount, e.SucceededCount, e.FailedShards, e.FailedReplicas = 11, 7, record.NewShardSet(1, 2, 3, 9), []string{"pod-2", "pod-3"}
	return e
}

func newFormat2Record() *record.Record {
	r := newFormat1Record()
	j := &r.Jobs[0]
	j.Backfill, j.Author, j.CrashCount, j.CancelledShards = true, "dba", 1, record.NewShardSet(13)
	j.ExemptTaskPause, j.ExemptFleetPause = origin-29, origin-30
	r.Jobs[1].AwaitingAdmission = true
	r.ReclaimedClaims[0].Shards, r.Triggers[0].ContentDigest = record.NewShardSet(4, 5), 31
	r.OpenTicks = []record.TickState{{
		TickRef: j.Ref(), Params: j.Params, Author: "dba", Sequence: 32, PreviousOutcome: record.Missed, Outcome: record.Failed,
		Reason: "the function failed", Error: "no file", Attempt: 3, Started: origin - 33, Ended: origin - 34,
		RunCount: 14, UnsucceededShards: record.NewShardSet(0, 7, 13), HasUnknownRuns: true,
	}}
	r.UnsuccessfulTicks = []record.TickState{{
		TickRef: record.TickRef{Tick: origin - 36}, LastTick: origin - 35, Sequence: -1, Outcome: record.Skipped, UnsucceededReplicas: []string{"pod-2"},
	}}
	r.LastSuccessfulTick = r.Cursor
	r.TickSequence, r.LastTickIndex, r.LastTickRevision = 37, 38, origin-39
	r.HistorySegments = []record.HistorySegment{{FirstIndex: 40, Count: 41, Bytes: 4200, Failure: true}, {Count: 2, Bytes: 43}}
	r.Today = record.DailyCounts{
		Day: origin.Day(), TickCounts: [...]int{1, 2, 3, 4, 5, 6, 7}, TimedCount: 8, TotalDuration: time.Minute, MaxDuration: 9 * time.Second,
	}
	return r
}

func TestFormat2IsFrozen(t *testing.T) {
	entry, rec := newFormat2Entry(), newFormat2Record()
	assertEqual(t, "the encoded entry", hex.EncodeToString(entry.Append(nil, record.Format2)), format2Entry)
	assertEqual(t, "the encoded record", hex.EncodeToString([]byte(rec.WithEncoding(record.Format2).Encoded())), format2Record)
	assertEqual(t, "the decoded entry", formatFields(mustDecodeEntry(t, decodeHex(format2Entry))), formatFields(entry))
	assertEqual(t, "the decoded record", formatFields(must(record.Decode(decodeHex(format2Record)))), formatFields(rec))
}
