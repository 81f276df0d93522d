package client

import (
	"context"
	"fmt"
)

// ReloadSources makes every replica read its polled sources now: those of config.NewRowSource and config.Poll.
// Call it after committing an edit. It returns once Redis has the request, without waiting for the reads.
//
// Each replica begins a read after the call, and at least 100 ms after its previous one ended, so the calls
// of a burst share their reads. The audit log does not list them.
func (c *Client) ReloadSources(ctx context.Context) error {
	if c.err != nil {
		return c.err
	}
	fleetExists, err := c.store.Session.RequestReload(ctx)
	if err != nil {
		return fmt.Errorf("request a reload of the sources: %w", err)
	}
	if !fleetExists && c.store.Replica == nil {
		return c.newUnknownFleetError()
	}
	return nil
}
