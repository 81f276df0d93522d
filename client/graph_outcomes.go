package client

import (
	"context"

	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/internal/fleetstore"
	"github.com/fleetcron/fleetcron/internal/history"
	"github.com/fleetcron/fleetcron/internal/record"
)

// newestEntriesPerNode covers a task's latest tick, and keeps the read for a whole graph within one batch.
const newestEntriesPerNode = 2

// readNodeOutcomes looks in the history for the ticks of which the records say nothing, such as those that
// succeeded. nodes has one item for each of rows.
func (c *Client) readNodeOutcomes(ctx context.Context, nodes []GraphNode, rows []fleetstore.Row) error {
	nodesByTask := map[*resolve.Task]*GraphNode{}
	var unknownRows []fleetstore.Row
	for i, row := range rows {
		if nodes[i].Status == "none" && !nodes[i].Scheduled.IsZero() {
			nodesByTask[row.Task], unknownRows = &nodes[i], append(unknownRows, row)
		}
	}
	// The tick is usually each task's latest, so one call replaces a scan of each history.
	entries, err := c.readEntries(ctx, unknownRows, func(rec *record.Record) []int { return rec.NewestHistoryIndexes(newestEntriesPerNode) })
	if err != nil {
		return err
	}
	for _, entry := range entries {
		nodesByTask[entry.task].applyEntry(&entry.Entry)
	}
	for _, row := range unknownRows {
		if err := c.scanNodeOutcome(ctx, nodesByTask[row.Task], row); err != nil {
			return err
		}
	}
	return nil
}

// scanNodeOutcome searches the whole history of row, unless node has its outcome.
func (c *Client) scanNodeOutcome(ctx context.Context, node *GraphNode, row fleetstore.Row) error {
	if node.Status != "none" {
		return nil
	}
	for entry, err := range history.Scan(ctx, c.store.Session, row.Task.Name, row.Record, history.Query{}) {
		if err != nil || node.applyEntry(&entry) {
			return err
		}
	}
	return nil
}

// applyEntry takes the outcome of entry, and returns true, if entry ends the node's tick and the node has no outcome yet.
func (n *GraphNode) applyEntry(entry *record.Entry) bool {
	tick := record.FromTime(n.Scheduled)
	if n.Status != "none" || !entry.EndsTick || entry.TriggerID != n.Trigger || tick < entry.Tick || tick > max(entry.Tick, entry.LastTick) {
		return false
	}
	n.Status, n.Outcome = "finished", outcomes[entry.Outcome]
	return true
}
