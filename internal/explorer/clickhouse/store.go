// Package clickhouse keeps the explorer's entries in ClickHouse, where many collectors can write and any can read.
//
// It speaks ClickHouse's HTTP interface (client.go) with bound parameters (statement.go), and leaves the upkeep to the
// tables (schema.go): their engine removes duplicates, a TTL removes old days, and a projection is the rollup.
// Collectors share nothing but the database.
package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// Options say where the store is.
type Options struct {
	// Endpoint is the URL of the HTTP interface, such as http://clickhouse:8123.
	Endpoint string
	// Database is made if it does not exist.
	Database           string
	Username, Password string
	// Replicated makes new tables replicated. Cluster, if set, is where tables are made and changed.
	Replicated bool
	Cluster    string
	// Retention is how long events are kept. Zero is for ever.
	Retention time.Duration
	// Client makes the requests. Nil means http.DefaultClient.
	Client *http.Client
	// InsertClient sends rows, which it may compress. Client must not: ClickHouse cannot read a compressed form. Nil means Client.
	InsertClient *http.Client
	// Warn is told when the migration of an earlier release's events fails. It is tried again. Warn may be nil.
	Warn func(error)
}

// Names stand in statements that ClickHouse takes no parameters in, so they are kept plain.
var plainName = regexp.MustCompile(`^[A-Za-z0-9_{}.-]+$`)

// Validate names each key with a bad value.
func (o *Options) Validate() error {
	var errs []error
	if u, err := url.Parse(o.Endpoint); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		errs = append(errs, errors.New("endpoint: write the URL of ClickHouse's HTTP interface, such as http://clickhouse:8123"))
	}
	if !plainName.MatchString(o.Database) || strings.ContainsAny(o.Database, "{}.") {
		errs = append(errs, fmt.Errorf("database: %q is not a plain name: use letters, digits, _ and -", o.Database))
	}
	switch {
	case o.Cluster != "" && !plainName.MatchString(o.Cluster):
		errs = append(errs, fmt.Errorf("cluster: %q is not a plain name: use letters, digits, _ and -, or a macro such as {cluster}", o.Cluster))
	case o.Cluster != "" && !o.Replicated:
		errs = append(errs, errors.New("cluster: each of its servers would hold other events: set replicated to true"))
	}
	return errors.Join(errs...)
}

// Store is a storage.Store in ClickHouse.
type Store struct {
	opts   Options
	client client
	// prepared is set once the tables are known to exist, in a format that we read.
	prepared atomic.Bool
	// preparing is a lock that a caller can stop waiting for.
	preparing chan struct{}

	// unmigrated is the number of rows of an earlier format, as last counted.
	unmigrated atomic.Int64
	// startMigration acts once. stopMigration returns when it has stopped.
	startMigration, stopMigration func()
}

// New returns a store without a request to the database, which may be down. The first use makes the tables.
func New(opts Options) (*Store, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	s := &Store{opts: opts, client: newClient(&opts), preparing: make(chan struct{}, 1)}
	ctx, cancel := context.WithCancel(context.Background())
	var once sync.Once
	var migrating sync.WaitGroup
	s.startMigration = func() { once.Do(func() { migrating.Go(func() { s.keepMigrating(ctx) }) }) }
	s.stopMigration = func() {
		cancel()
		once.Do(func() {}) // it must not start later
		migrating.Wait()
	}
	return s, nil
}

// table returns a table's name for a statement.
func (s *Store) table(name string) string { return "`" + s.opts.Database + "`." + name }

// oldest returns the time before which events have expired, or the zero time. The TTL removes whole days some hours
// late, so reads leave out what it has not yet removed.
func (s *Store) oldest() time.Time {
	if s.opts.Retention <= 0 {
		return time.Time{}
	}
	return time.Now().Add(-s.opts.Retention).Truncate(time.Microsecond)
}

// Health implements storage.Store.
func (s *Store) Health(ctx context.Context) (storage.Health, error) {
	health := storage.Health{Store: "clickhouse", Location: s.client.origin + "/" + s.opts.Database}
	groups, err := s.Aggregate(ctx, storage.Aggregation{})
	if err != nil {
		return health, err
	}
	for _, g := range groups[0] {
		health.Events, health.Oldest, health.Newest = g.Events, g.First, g.Last
	}
	var p parameters
	size, err := queryOne[struct {
		Bytes int64 `json:"bytes"`
	}](ctx, s, "SELECT sum(total_bytes) AS bytes FROM system.tables WHERE database = "+p.text(s.opts.Database), p)
	health.Bytes, health.Migrating = size.Bytes, s.unmigrated.Load()
	return health, err
}

// Backup implements storage.Store.
func (s *Store) Backup(context.Context) (fs.File, error) {
	return nil, fmt.Errorf("%w: the events are in ClickHouse, so back them up there, with BACKUP DATABASE %s",
		errors.ErrUnsupported, s.opts.Database)
}

// Close implements storage.Store.
func (s *Store) Close() error {
	s.stopMigration()
	s.client.statements.CloseIdleConnections()
	s.client.inserts.CloseIdleConnections()
	return nil
}
