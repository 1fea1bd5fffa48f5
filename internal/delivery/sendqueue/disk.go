package sendqueue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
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
	// overflowSuffix follows the exporter's name in the name of a second file, through which release 0.1.0 moved events
	// to the tail of a full queue. Its entries are delivered, and nothing is added to it.
	overflowSuffix = ".siding"

	// startWait is how long Start waits for the entries to be loaded, and addWait how long after that Add does.
	// A large backlog must not keep the gateway from starting.
	startWait = 250 * time.Millisecond
	addWait   = 5 * time.Second
	// checkInterval is how often the state of the storage is looked at.
	checkInterval = time.Second
	// deleteDelay lets many deletions share a transaction.
	deleteDelay = 10 * time.Millisecond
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
	ready  chan struct{}
	wake   chan struct{}
	cancel context.CancelFunc
	wg     sync.WaitGroup

	// mu guards the store and the error of each file.
	mu             sync.Mutex
	main, overflow file
	health         Health
}

// file is one client of the storage.
type file struct {
	id component.ID
	// path is empty if the storage does not tell.
	path  string
	store *store
	// err says why there is no store, and is nil if none is needed.
	err     error
	retryAt time.Time
	// unreadable counts the entries that cannot be decoded. They are left as they are.
	unreadable int
}

func newDisk(q *Queue, host component.Host) (*disk, error) {
	extension, ok := host.GetExtensions()[q.cfg.StorageID.Get().ComponentID()].(storage.Extension)
	if !ok {
		return nil, fmt.Errorf("sending_queue::storage: %s is not a storage extension that is listed in service::extensions", q.cfg.StorageID.Get().ComponentID())
	}
	d := &disk{queue: q, extension: extension, ready: make(chan struct{}), wake: make(chan struct{}, 1)}
	d.main = file{id: q.opts.ID, err: errLoading}
	d.overflow = file{id: component.NewIDWithName(q.opts.ID.Type(), q.opts.ID.Name()+overflowSuffix), err: errLoading}
	if finder, ok := extension.(pathFinder); ok {
		for _, f := range d.files() {
			f.path = finder.Path(component.KindExporter, f.id, clientName)
		}
		if _, err := os.Stat(d.overflow.path); errors.Is(err, os.ErrNotExist) {
			d.overflow.err = nil
		}
	}
	return d, nil
}

func (d *disk) files() []*file { return []*file{&d.main, &d.overflow} }

func (d *disk) start() {
	var ctx context.Context
	ctx, d.cancel = context.WithCancel(context.Background())
	setReady := sync.OnceFunc(func() { close(d.ready) })
	timer := time.AfterFunc(startWait+addWait, setReady)
	d.wg.Go(func() {
		d.open(ctx)
		d.health = d.checkHealth()
		d.queue.opts.Checked(d.health)
		timer.Stop()
		setReady()
		d.wg.Go(func() { d.recoverFiles(ctx) })
		d.maintain(ctx)
	})
	select {
	case <-d.ready:
	case <-time.After(startWait):
	}
}

func (d *disk) maintain(ctx context.Context) {
	check := time.NewTicker(checkInterval)
	defer check.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-d.wake:
			time.Sleep(deleteDelay)
			d.flush()
		case <-check.C:
			d.flush()
			d.open(ctx)
			d.queue.storeUnstored()
			if health := d.checkHealth(); !health.equal(d.health) {
				d.health = health
				d.queue.opts.Checked(health)
			}
		}
	}
}

func (d *disk) flush() {
	for _, f := range d.files() {
		if f.store != nil {
			f.store.flush()
		}
	}
}

// open loads each file that is not open, or was damaged while it was.
func (d *disk) open(ctx context.Context) {
	for _, f := range d.files() {
		if old := f.store; old != nil && old.damaged() {
			// The entries that are not cached are counted as lost when their turn comes.
			d.set(f, nil, old.problem())
			_ = old.close() // the file is beyond help
		} else if f.err == nil || time.Now().Before(f.retryAt) {
			continue
		}
		start := time.Now()
		s, err := d.load(ctx, f)
		f.retryAt = time.Now().Add(4 * time.Since(start))
		if err == nil && f == &d.overflow && len(s.used) == 0 {
			s, err = nil, s.close()
		}
		d.set(f, s, err)
	}
}

func (d *disk) set(f *file, s *store, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f.store, f.err = s, err
}

func (d *disk) load(ctx context.Context, f *file) (*store, error) {
	client, err := d.extension.GetClient(ctx, component.KindExporter, f.id, clientName)
	if err != nil {
		return nil, err
	}
	s := &store{client: client, name: cmp.Or(f.path, f.id.String())}
	var entries []*entry
	times := map[*entry]pcommon.Timestamp{}
	f.unreadable = 0
	err = s.load(ctx, func(slot uint64, data []byte) {
		sender, items, err := decode(data)
		if err != nil {
			f.unreadable++
			return
		}
		e := &entry{
			store: s, slot: slot, events: len(items), bytes: len(data), partition: d.queue.partitionOf(sender), due: time.Now(),
			untried: slices.ContainsFunc(items, func(item *Item) bool { return item.FailingSince.IsZero() }),
		}
		entries, times[e] = append(entries, e), items[0].Log.Timestamp()
	})
	if err != nil {
		return nil, errors.Join(err, client.Close(ctx))
	}
	// Slots are used again, so their numbers say nothing of the order.
	slices.SortFunc(entries, func(a, b *entry) int { return cmp.Compare(times[b], times[a]) })
	q, events := d.queue, 0
	q.mu.Lock()
	for _, e := range entries {
		q.size, events = q.size+e.size(q.cfg.Sizer), events+e.events
		q.schedule.add(e, true)
	}
	q.mu.Unlock()
	if notify(q.changed); events > 0 {
		q.opts.Logger.Info("Delivering the events that were left in the queue", zap.String("file", s.name), zap.Int("events", events))
	}
	return s, nil
}

// add writes a new entry. The store is nil after an error.
func (d *disk) add(data []byte) (*store, uint64, error) {
	d.mu.Lock()
	s, err := d.main.store, d.main.err
	d.mu.Unlock()
	if s == nil {
		return nil, 0, cmp.Or(err, errLoading)
	}
	slot, err := s.add(data)
	if err != nil {
		return nil, 0, err
	}
	return s, slot, nil
}

func (d *disk) remove(s *store, slot uint64) {
	s.remove(slot)
	notify(d.wake)
}

func (d *disk) stop() {
	d.cancel()
	d.wg.Wait()
}

func (d *disk) close() (err error) {
	for _, f := range d.files() {
		if f.store != nil {
			err = errors.Join(err, f.store.close())
		}
	}
	return err
}
