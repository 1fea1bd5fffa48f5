package sqlite

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/search"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/storetest"
)

func entries(records []*event.Record) []*storage.Entry {
	all := make([]*storage.Entry, len(records))
	for i, r := range records {
		all[i] = storage.NewEntry(r)
	}
	return all
}

func write(t *testing.T, s *Store, records []*event.Record) {
	t.Helper()
	require.NoError(t, s.Write(t.Context(), entries(records)))
}

// filled returns the directory of a closed store.
func filled(t *testing.T, records []*event.Record) string {
	s := open(t, Options{})
	write(t, s, records)
	require.NoError(t, s.Close())
	return s.opts.Directory
}

func alter(t *testing.T, directory, sql string) {
	t.Helper()
	c, err := openConn(filepath.Join(directory, FileName), sql)
	require.NoError(t, err)
	require.NoError(t, c.close())
}

// Every release must open the stores of those before it, so a fixture is never made anew. This one is a store of 120
// generated records in segments of 50, with what it exported. It has single bodies, and bundles from which a user was erased.
func TestFormat2OpensWhole(t *testing.T) {
	t.Parallel()
	fixture, err := zip.OpenReader("testdata/format-2.zip")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, fixture.Close()) })
	directory := t.TempDir()
	require.NoError(t, os.CopyFS(directory, fixture))
	want, err := fs.ReadFile(fixture, "events.jsonl")
	require.NoError(t, err)

	s := open(t, Options{Directory: directory})
	q := explorer.New(s, explorer.Options{})
	var got strings.Builder
	var records []*event.Record
	for e, err := range q.Export(t.Context(), query.Filter{}) {
		require.NoError(t, err)
		line, err := e.MarshalJSON()
		require.NoError(t, err)
		got.WriteString(string(line) + "\n")
		records = append(records, e.Record)
	}
	assert.Equal(t, string(want), got.String())
	tool, err := q.Tool(t.Context(), query.Filter{}, storage.ToolName{Server: "orders", Tool: "archive"})
	require.NoError(t, err)
	assert.True(t, tool.Listed)

	// Its segments and its index agree with its events, and it takes more.
	more := storetest.Generate(8, 60)
	for _, r := range more {
		r.ID += "_more"
	}
	write(t, s, more)
	storetest.CheckHolds(t, s, append(records, more...))
}

func TestNewerFormatIsLeftAsItIs(t *testing.T) {
	t.Parallel()
	directory := filled(t, storetest.Generate(1, 5))
	alter(t, directory, "PRAGMA user_version = 4")
	before, err := os.ReadFile(filepath.Join(directory, FileName))
	require.NoError(t, err)
	_, err = Open(Options{Directory: directory})
	require.ErrorContains(t, err, "was written by another release, in format 4")
	after, err := os.ReadFile(filepath.Join(directory, FileName))
	require.NoError(t, err)
	assert.True(t, slices.Equal(before, after))
}

func TestEventsFromTheFutureAreRedatedOnce(t *testing.T) {
	t.Parallel()
	records := slices.DeleteFunc(storetest.Generate(1, 250), func(r *event.Record) bool { return r.EventType == event.TypeServerInfo })
	misdated, last := slices.Clone(records), len(records)-1
	// Two in a sealed segment, and the last to arrive.
	for _, i := range []int{20, 21, last} {
		future := *records[i]
		future.Timestamp, misdated[i] = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC), &future
	}
	directory := filled(t, misdated)
	times := func() map[string]time.Time {
		s := open(t, Options{Directory: directory})
		s.sweeping.Wait()
		rows, err := s.Rows(t.Context(), storage.RowQuery{Limit: len(records)})
		require.NoError(t, err)
		health, err := s.Health(t.Context())
		require.NoError(t, err)
		require.Equal(t, rows[0].Time, health.Newest, "the segments agree with the rows")
		require.NoError(t, s.Close())
		byID := map[string]time.Time{}
		for _, row := range rows {
			byID[row.ID] = row.Time
		}
		return byID
	}
	want := times()
	require.Equal(t, 2200, want[records[last].ID].Year(), "in a store that is marked, no time changes")

	alter(t, directory, "DROP TABLE "+datedByArrival)
	lastWrite := time.Now().Add(-time.Hour).UTC().Truncate(time.Second)
	require.NoError(t, os.Chtimes(filepath.Join(directory, FileName), lastWrite, lastWrite))
	want[records[20].ID], want[records[21].ID], want[records[last].ID] = want[records[22].ID], want[records[22].ID], lastWrite
	assert.Equal(t, want, times())
}

func TestCommitsAreSynced(t *testing.T) {
	t.Parallel()
	s := open(t, Options{})
	s.sweeping.Wait()
	const full = 2
	assert.Equal(t, []int64{full}, s.writer.query("PRAGMA synchronous").integers())
}

func TestWhatCannotBeOpenedSaysWhy(t *testing.T) {
	t.Parallel()
	for want, prepare := range map[string]func(directory string) string{
		"is in use by another collector": func(directory string) string { return open(t, Options{Directory: directory}).opts.Directory },
		"is a database of some other program": func(directory string) string {
			alter(t, directory, "CREATE TABLE recipes (name)")
			return directory
		},
		"is damaged: restore its directory": func(directory string) string {
			require.NoError(t, os.WriteFile(filepath.Join(directory, FileName), []byte(strings.Repeat("not a database\n", 500)), 0o600))
			return directory
		},
		"set sqlite::directory to a directory that the collector may write to": func(directory string) string {
			require.NoError(t, os.WriteFile(filepath.Join(directory, "file"), nil, 0o600))
			return filepath.Join(directory, "file", "data")
		},
	} {
		directory := prepare(t.TempDir())
		// Twice, since a failure must not leave the directory locked.
		for range 2 {
			_, err := Open(Options{Directory: directory})
			require.ErrorContains(t, err, want)
			assert.ErrorContains(t, err, directory)
		}
	}
}

func TestAStoreThatIsInUseOpensOnceItIsFree(t *testing.T) {
	t.Parallel()
	records := storetest.Generate(1, 20)
	owner := open(t, Options{})
	write(t, owner, records[:10])
	backup, err := owner.Backup(t.Context())
	require.NoError(t, err)

	var told error
	s := open(t, Options{Directory: owner.opts.Directory, Unavailable: func(err error) { told = err }})
	_, counted := s.Health(t.Context())
	_, read := s.Rows(t.Context(), storage.RowQuery{Limit: 1})
	_, erased := s.Erase(t.Context(), storage.UserEvents{User: "user-3"})
	_, copied := s.Backup(t.Context())
	for _, err := range []error{told, counted, read, erased, copied, s.Write(t.Context(), entries(records)), s.PutStates(t.Context())} {
		require.ErrorContains(t, err, "is in use by another collector")
	}
	require.FileExists(t, owner.backupPath())
	require.NoError(t, errors.Join(backup.Close(), owner.Close()))

	s.tried = s.tried.Add(-reopenInterval)
	write(t, s, records[10:])
	storetest.CheckHolds(t, s, records)
}

func TestOddDirectoryAndPrivateFiles(t *testing.T) {
	t.Parallel()
	s := open(t, Options{Directory: filepath.Join(t.TempDir(), "file:é 100%?mode=ro#", "data")})
	records := storetest.Generate(1, 5)
	records[1].IdentifyActorGivenID = "ann"
	write(t, s, records)
	check := func(when string) {
		_, err := s.Health(t.Context())
		require.NoError(t, err)
		for _, path := range []string{s.opts.Directory, s.path, s.path + "-wal", s.path + "-shm", s.reservePath(), s.lock.Path()} {
			info, err := os.Stat(path)
			require.NoError(t, err)
			assert.Zero(t, info.Mode().Perm()&0o077, "%s %s", path, when)
		}
	}
	check("when new")
	// Both of these make the log and its index anew.
	erased, err := s.Erase(t.Context(), storage.UserEvents{User: "ann"})
	require.NoError(t, err)
	require.Positive(t, erased)
	check("after an erasure")
	require.NoError(t, s.Close())
	s = open(t, s.opts)
	check("after a restart")
}

func TestDamagedSegmentGivesNoWrongFigure(t *testing.T) {
	t.Parallel()
	directory := filled(t, storetest.Generate(1, 150))
	alter(t, directory, "UPDATE segment_columns SET data = zeroblob(length(data)) WHERE id % 8 = 6")
	_, err := explorer.New(open(t, Options{Directory: directory}), explorer.Options{}).Overview(t.Context(), query.Filter{})
	assert.ErrorContains(t, err, "is damaged")
}

func TestNoDamageCrashes(t *testing.T) {
	t.Parallel()
	records := storetest.Generate(1, 250)
	file, err := os.ReadFile(filepath.Join(filled(t, records[:220]), FileName))
	require.NoError(t, err)
	rng, reported := rand.New(rand.NewPCG(1, 1)), 0
	for page := range len(file) / pageSize {
		damaged, directory := slices.Clone(file), t.TempDir()
		// A page has its header at the start, and fills from the end.
		for i := range 40 {
			damaged[page*pageSize+[]int{rng.IntN(200), pageSize - 1 - rng.IntN(3000)}[min(i%20, 1)]] = byte(rng.Uint32())
		}
		require.NoError(t, os.WriteFile(filepath.Join(directory, FileName), damaged, 0o600))
		s, err := Open(Options{Directory: directory})
		if err == nil {
			q := explorer.New(s, explorer.Options{})
			_, findings := q.Findings(t.Context(), query.Filter{Query: "parcel"}, query.Page{})
			_, events := q.Events(t.Context(), query.Filter{}, query.Page{Limit: 300})
			err = errors.Join(findings, events, s.Write(t.Context(), entries(records[220:])))
			require.NoError(t, s.Close())
		}
		if err != nil {
			reported++
			require.ErrorContains(t, err, "damaged", "page %d", page)
		}
	}
	assert.Greater(t, reported, 5)
}

func TestFullDiskLosesOnlyWhatDidNotFit(t *testing.T) {
	t.Parallel()
	records := storetest.Generate(1, 1200)
	s := open(t, Options{})
	write(t, s, records[:150])
	limitPages := func(n int) {
		s.writing.Lock()
		defer s.writing.Unlock()
		require.NoError(t, s.writer.db.Exec(fmt.Sprint("PRAGMA max_page_count = ", n)))
	}
	limitPages(1)
	require.ErrorContains(t, s.Write(t.Context(), entries(records[150:])), "is full or failing: free some room")
	storetest.CheckHolds(t, s, records[:150])

	limitPages(1 << 20)
	write(t, s, records[150:])
	storetest.CheckHolds(t, s, records)
}

func TestSlowQueryHoldsUpNoWrite(t *testing.T) {
	t.Parallel()
	records := storetest.Generate(1, 400)
	s := open(t, Options{})
	write(t, s, records[:100])
	require.NoError(t, s.read(t.Context(), func(v *view) {
		write(t, s, records[100:])
		assert.Len(t, v.seqs(&storage.Selection{}), 99, "the query keeps its snapshot")
	}))
	storetest.CheckHolds(t, s, records)

	ctx, cancel := context.WithCancel(t.Context())
	require.ErrorIs(t, s.read(ctx, func(v *view) {
		cancel()
		v.segments()
	}), context.Canceled)
	storetest.CheckHolds(t, s, records)
}

// Each check leaves rollups, which the next must not take for current.
func TestRollupsFollowEveryChange(t *testing.T) {
	t.Parallel()
	records := storetest.Generate(3, 600)
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
	s := open(t, Options{segmentEvents: 20})
	for n := 150; n <= 600; n += 150 {
		write(t, s, records[n-150:n])
		reference := storetest.NewReference()
		require.NoError(t, reference.Write(t.Context(), entries(records[:n])))
		for _, selection := range []storage.Selection{{}, {Looping: true}, {Search: search.Parse("parcel")}} {
			a := storage.Aggregation{Selection: selection, By: []storage.Dimension{storage.ByTool}, Latency: true, Sessions: true, Users: true}
			want, _ := reference.Aggregate(t.Context(), a)
			for range 2 {
				got, err := s.Aggregate(t.Context(), a)
				require.NoError(t, err)
				require.ElementsMatch(t, want[0], got[0])
			}
		}
		for _, order := range []storage.Order{storage.OrderEvents, storage.OrderErrors} {
			a := storage.Aggregation{By: []storage.Dimension{storage.BySession}, Order: order, Limit: 7}
			want, _ := reference.Aggregate(t.Context(), a)
			for range 2 {
				got, err := s.Aggregate(t.Context(), a)
				require.NoError(t, err)
				require.Equal(t, want, got)
			}
		}
		require.Equal(t, 5, s.caches.rollups.values.Len())
	}
}

func TestReadsWritesAndErasuresAtOnce(t *testing.T) {
	t.Parallel()
	records := storetest.Generate(1, 600)
	s := open(t, Options{segmentEvents: 30})
	q := explorer.New(s, explorer.Options{Timeout: 5 * time.Minute})
	work := func(part []*event.Record) error {
		for batch := range slices.Chunk(part, 25) {
			written := s.Write(t.Context(), entries(batch))
			groups, counted := s.Aggregate(t.Context(), storage.Aggregation{}, storage.Aggregation{By: []storage.Dimension{storage.ByServer}, Sessions: true})
			_, listed := q.Sessions(t.Context(), query.Filter{Query: "parcel"}, query.Page{Limit: 5})
			_, ofUser := q.Sessions(t.Context(), query.Filter{User: "user-4"}, query.Page{Limit: 5})
			if err := errors.Join(written, counted, listed, ofUser); err != nil {
				return err
			}
			if len(groups[1]) == 2 && groups[0][0].Events != groups[1][0].Events+groups[1][1].Events {
				return errors.New("two aggregations of one query saw different events")
			}
		}
		_, err := explorer.New(s, explorer.Options{}).DeleteUser(t.Context(), "user-4")
		return err
	}
	var all sync.WaitGroup
	for part := range slices.Chunk(records, 200) {
		all.Go(func() { assert.NoError(t, work(part)) })
	}
	all.Wait()
	write(t, s, records)
	storetest.CheckHolds(t, s, records)
}
