package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/internal/fleetstore"
	"github.com/fleetcron/fleetcron/internal/taskindex"
	"github.com/fleetcron/fleetcron/lock"
)

// The errors that the methods of [Client] wrap.
var (
	ErrUnknownFleet = errors.New("no such fleet")
	ErrUnknownTask  = errors.New("no such task")
	ErrUnknownRun   = errors.New("no such tick or run")
	ErrBadRequest   = errors.New("bad request")
	ErrConflict     = errors.New("not possible now")
)

// Client queries and controls one fleet. It is safe for concurrent use, and caches the resolved task
// list, so reuse it. It has no goroutine and no connection of its own, and needs no closing.
type Client struct {
	app    string
	store  *fleetstore.Store
	tables tableCache
	err    error // Why New's arguments are invalid.
}

// New returns a client for the fleet whose Config.App is app. It contacts nothing. If rdb is nil or a
// redis.Ring, every method returns an error.
func New(rdb redis.UniversalClient, app string) *Client {
	if err := lock.CheckClient(rdb); err != nil {
		return &Client{app: app, err: fmt.Errorf("%w: invalid Redis client: %w", ErrBadRequest, err)}
	}
	return &Client{app: app, store: fleetstore.New(rdb, app)}
}

// NewForReplica is internal to this module, like the type of its parameter. Use [New].
func NewForReplica(store *fleetstore.Store) *Client { return &Client{app: store.App, store: store} }

// App returns the name of the fleet.
func (c *Client) App() string { return c.app }

// readState returns the fleet's state for a query.
func (c *Client) readState(ctx context.Context) (*fleetstore.State, error) {
	state, err := c.loadState(ctx, c.store.ReadState)
	// Outside the fleet, the table adds little to the cost of resolving a large task list, and no filter waits for it.
	if err == nil && c.store.Replica == nil && len(state.Tasks) >= taskindex.MinTaskCount {
		c.tables.loadTable(state)
	}
	return state, err
}

func (c *Client) loadState(ctx context.Context, load func(context.Context) (*fleetstore.State, error)) (*fleetstore.State, error) {
	if c.err != nil {
		return nil, c.err
	}
	state, err := load(ctx)
	if err != nil {
		return nil, err
	}
	// A replica knows that its fleet exists, even just after Redis has lost all of it.
	if state.View.Generation == 0 && c.store.Replica == nil {
		return nil, c.newUnknownFleetError()
	}
	return state, nil
}

func (c *Client) newUnknownFleetError() error {
	return fmt.Errorf("%w: Redis holds no app %q; check the name and the database number", ErrUnknownFleet, c.app)
}

// readRow returns the fleet's state, and the named task with its record.
func (c *Client) readRow(ctx context.Context, name string) (*fleetstore.State, fleetstore.Row, error) {
	state, err := c.readState(ctx)
	if err != nil {
		return nil, fleetstore.Row{}, err
	}
	task, err := findTask(state, name)
	if err != nil {
		return nil, fleetstore.Row{}, err
	}
	rows, err := state.ReadRows(ctx, []*resolve.Task{task})
	if err != nil {
		return nil, fleetstore.Row{}, err
	}
	return state, rows[0], nil
}

// readDecodedRow is readRow for a query that is impossible without the record.
func (c *Client) readDecodedRow(ctx context.Context, name string) (*fleetstore.State, fleetstore.Row, error) {
	state, row, err := c.readRow(ctx, name)
	return state, row, cmp.Or(err, describeRecordError(row))
}

// describeRecordError returns the error of a row whose record cannot be decoded, or nil.
func describeRecordError(row fleetstore.Row) error {
	switch {
	case row.RecordErr == nil:
		return nil
	case row.Task.Name == lock.FleetRecordName:
		return fmt.Errorf("%w: cannot decode the fleet's record: %w", ErrConflict, row.RecordErr)
	}
	return fmt.Errorf("%w: cannot decode the record of task %q: %w", ErrConflict, row.Task.DisplayName(), row.RecordErr)
}
