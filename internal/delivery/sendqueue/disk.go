package sendqueue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/extension/xextension/storage"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.uber.org/zap"
)

const (
	// clientName ends the name of a queue's file.
	clientName = "logs"

	// startWait is how long Start waits for the entries to be loaded, and addWait how long after that Add does.
	// A large backlog must not keep the gateway from starting.
	startWait = 250 * time.Millisecond
	addWait   = 5 * time.Second
	// checkInterval is how often the state of the storage is looked at.
	checkInterval = time.Second
	// deleteDelay lets many deletions share a transaction, and leaves most syncs to new entries.
	deleteDelay = 50 * time.Millisecond
)

var errLoading = errors.New("its entries are still being loaded")

// pathFinder is a storage extension that keeps each client in a file.
type pathFinder interface {
	Path(kind component.Kind, id component.ID, name string) string
}

// disk is the storage of a queue, which may be out of order at any time. A goroutine opens it, deletes finished
// entries and watches its health.
type disk struct {
	queue     *Queue
	extension storage.Extension
	// ready is closed once Add need not wait for the first opening.
	ready  <-chan struct{}
	wake   chan struct{}
	cancel context.CancelFunc
	wg     sync.WaitGroup

	// mu guards store and err, which only that goroutine changes.
	mu    sync.Mutex
	store *store
	// err says why there is no store.
	err error

	retryAt time.Time
	// unreadable counts the entries that cannot be decoded. They are left as they are.
	unreadable int
}

// pathOf returns the file of a client, or "" if the storage does not tell.
func (d *disk) pathOf(id component.ID) string {
	if finder, ok := d.extension.(pathFinder); ok {
		return finder.Path(component.KindExporter, id, clientName)
	}
	return ""
}

func (d *disk) start() {
	var ctx context.Context
	ctx, d.cancel = context.WithCancel(context.Background())
	opening, setReady := context.WithTimeout(ctx, startWait+addWait)
	d.ready = opening.Done()
	d.wg.Go(func() {
		d.open(ctx)
		health := d.checkHealth()
		d.report(ctx, health)
		setReady()
		d.wg.Go(func() { d.recoverFiles(ctx) })
		d.maintain(ctx, health)
	})
	select {
	case <-d.ready:
	case <-time.After(startWait):
	}
}

func (d *disk) maintain(ctx context.Context, reported Health) {
	check := time.Tick(checkInterval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-d.wake:
			time.Sleep(deleteDelay)
			d.flush()
		case <-check:
			d.flush()
			d.open(ctx)
			d.queue.storeUnstored()
			if health := d.checkHealth(); fmt.Sprint(health.Err()) != fmt.Sprint(reported.Err()) {
				reported = health
				d.report(ctx, health)
			}
		}
	}
}

// report leaves out the failure of an opening that Close has cut short.
func (d *disk) report(ctx context.Context, health Health) {
	if ctx.Err() == nil {
		d.queue.opts.Checked(health)
	}
}

func (d *disk) flush() {
	if d.store != nil {
		d.store.flush()
	}
}

// open loads the file if it is not open, or was damaged while it was.
func (d *disk) open(ctx context.Context) {
	if old := d.store; old != nil && old.damaged() {
		// The entries that are not cached are counted as lost when their turn comes.
		d.set(nil, old.problem())
		_ = old.close() // the file is beyond help
	} else if old != nil || time.Now().Before(d.retryAt) {
		return
	}
	start := time.Now()
	d.set(d.load(ctx))
	d.retryAt = time.Now().Add(4 * time.Since(start))
}

func (d *disk) set(s *store, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.store, d.err = s, err
}

func (d *disk) load(ctx context.Context) (*store, error) {
	id := d.queue.opts.ID
	client, err := d.extension.GetClient(ctx, component.KindExporter, id, clientName)
	if err != nil {
		return nil, err
	}
	s := &store{client: client, name: cmp.Or(d.pathOf(id), id.String())}
	var entries []*entry
	times := map[*entry]pcommon.Timestamp{}
	d.unreadable = 0
	visit := func(slot uint64, data []byte) {
		sender, items, err := decode(data)
		if err != nil {
			d.unreadable++
			return
		}
		e := &entry{
			store: s, slot: slot, events: len(items), bytes: len(data), partition: d.queue.partitionOf(sender), due: time.Now(),
			untried: slices.ContainsFunc(items, func(item *Item) bool { return item.FailingSince.IsZero() }),
		}
		entries, times[e] = append(entries, e), items[0].Log.Timestamp()
	}
	if err := s.load(ctx, visit); err != nil {
		return nil, errors.Join(err, client.Close(ctx))
	}
	if err := d.migrateSiding(ctx, s, visit); err != nil {
		d.queue.opts.Logger.Error("The queue's .siding file could not be taken in. It stays for the next start", zap.Error(err))
	}
	// Slots are used again, so their numbers say nothing of the order.
	slices.SortFunc(entries, func(a, b *entry) int { return cmp.Compare(times[b], times[a]) })
	q, events := d.queue, 0
	q.mu.Lock()
	for _, e := range entries {
		q.size, events = q.size+q.sizeOf(e), events+e.events
		q.schedule.add(e, true)
	}
	q.mu.Unlock()
	notify(q.changed)
	if events > 0 {
		q.opts.Logger.Info("Delivering the events that were left in the queue", zap.String("file", s.name), zap.Int("events", events))
	}
	return s, nil
}

// add writes a new entry. The store is nil after an error.
func (d *disk) add(data []byte) (*store, uint64, error) {
	d.mu.Lock()
	s, err := d.store, d.err
	d.mu.Unlock()
	if s == nil {
		return nil, 0, err
	}
	slot, err := s.add(data)
	if err != nil {
		return nil, 0, err
	}
	return s, slot, nil
}
