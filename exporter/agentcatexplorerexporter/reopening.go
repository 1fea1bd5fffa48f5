package agentcatexplorerexporter

import (
	"context"
	"errors"
	"io/fs"
	"sync"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// reopenInterval is how long a failure to open the store stands before it is tried again.
const reopenInterval = time.Second

// reopening is a store that may not open at first. Until it does, each method returns the reason.
type reopening struct {
	open func() (storage.Store, error)
	warn func(error)

	mu    sync.Mutex
	store storage.Store
	err   error
	tried time.Time
}

func newReopening(warn func(error), open func() (storage.Store, error)) *reopening {
	r := &reopening{open: open, warn: warn}
	_, _ = r.get() // it warns
	return r
}

func (r *reopening) get() (storage.Store, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.store == nil && r.open != nil && time.Since(r.tried) >= reopenInterval {
		store, err := r.open()
		if r.err, r.tried = err, time.Now(); err != nil {
			r.warn(err)
		} else {
			r.store = store
		}
	}
	return r.store, r.err
}

func use[T any](r *reopening, do func(storage.Store) (T, error)) (none T, _ error) {
	store, err := r.get()
	if err != nil {
		return none, err
	}
	return do(store)
}

func (r *reopening) Write(ctx context.Context, entries []*storage.Entry) error {
	_, err := use(r, func(s storage.Store) (struct{}, error) { return struct{}{}, s.Write(ctx, entries) })
	return err
}

func (r *reopening) Rows(ctx context.Context, q storage.RowQuery) ([]storage.Row, error) {
	return use(r, func(s storage.Store) ([]storage.Row, error) { return s.Rows(ctx, q) })
}

func (r *reopening) Bodies(ctx context.Context, ids []string) (map[string][]byte, error) {
	return use(r, func(s storage.Store) (map[string][]byte, error) { return s.Bodies(ctx, ids) })
}

func (r *reopening) Aggregate(ctx context.Context, aggregations ...storage.Aggregation) ([][]storage.Group, error) {
	return use(r, func(s storage.Store) ([][]storage.Group, error) { return s.Aggregate(ctx, aggregations...) })
}

func (r *reopening) Definitions(ctx context.Context, server, tool string) ([]storage.Definition, error) {
	return use(r, func(s storage.Store) ([]storage.Definition, error) { return s.Definitions(ctx, server, tool) })
}

func (r *reopening) States(ctx context.Context, prefix string) ([]storage.State, error) {
	return use(r, func(s storage.Store) ([]storage.State, error) { return s.States(ctx, prefix) })
}

func (r *reopening) PutStates(ctx context.Context, states ...storage.State) error {
	_, err := use(r, func(s storage.Store) (struct{}, error) { return struct{}{}, s.PutStates(ctx, states...) })
	return err
}

func (r *reopening) Erase(ctx context.Context, events storage.UserEvents) (int64, error) {
	return use(r, func(s storage.Store) (int64, error) { return s.Erase(ctx, events) })
}

func (r *reopening) Backup(ctx context.Context) (fs.File, error) {
	return use(r, func(s storage.Store) (fs.File, error) { return s.Backup(ctx) })
}

func (r *reopening) Health(ctx context.Context) (storage.Health, error) {
	return use(r, func(s storage.Store) (storage.Health, error) { return s.Health(ctx) })
}

func (r *reopening) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	store := r.store
	r.store, r.open, r.err = nil, nil, errors.New("the collector is shutting down")
	if store == nil {
		return nil
	}
	return store.Close()
}
