package spool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const local = "http://localhost:4330"

func writerFor(directory, collector string, maxSize int64) *Writer {
	return NewWriter(WriterOptions{Directory: directory, Collector: collector, MaxSize: maxSize})
}

// numbered returns IDs of one length, so that the events' lines have one size.
func numbered(prefix string, from, to int) []string {
	var ids []string
	for i := from; i < to; i++ {
		ids = append(ids, fmt.Sprintf("%s%04d", prefix, i))
	}
	return ids
}

func recordsOf(ids ...string) []*event.Record {
	var records []*event.Record
	for _, id := range ids {
		records = append(records, &event.Record{Event: agentcat.Event{ID: id}})
	}
	return records
}

func write(t *testing.T, w *Writer, ids ...string) Written {
	t.Helper()
	written, err := w.Write(recordsOf(ids...))
	require.NoError(t, err)
	return written
}

// sink notes what its readers deliver and lose.
type sink struct {
	mu      sync.Mutex
	ids     []string
	records []*event.Record
	lost    map[Loss]int
}

func (s *sink) reader(directory string, selection Selection) *Reader {
	return &Reader{
		Directory: directory, Selection: selection,
		Deliver: func(_ context.Context, records []*event.Record) (int, error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			for _, r := range records {
				s.ids, s.records = append(s.ids, r.ID), append(s.records, r)
			}
			return len(records), nil
		},
		Lost: func(n int, why Loss) {
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.lost == nil {
				s.lost = map[Loss]int{}
			}
			s.lost[why] += n
		},
	}
}

func drain(t *testing.T, directory string, selection Selection) *sink {
	t.Helper()
	s := new(sink)
	require.NoError(t, s.reader(directory, selection).Drain(t.Context()))
	return s
}

// onDisk returns the segments' paths, and all that is in them.
func onDisk(t *testing.T, directory string) (paths []string, content string) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(directory, formatFolder, "*.jsonl"))
	require.NoError(t, err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(t, err)
		content += string(data)
	}
	return paths, content
}

func TestEventsGoOnlyToTheCollectorThatTheyWereMeantFor(t *testing.T) {
	dir := t.TempDir()
	host, err := os.Hostname()
	require.NoError(t, err)
	for id, collector := range map[string]string{
		"default": local, "ipv4": "http://127.0.0.1:4330/", "ipv6": "http://[::1]:4330",
		"port": "http://localhost:4339", "token": local + "/s3cret", "any": "http://0.0.0.0:1", "named": "http://" + host + ":1",
		"team": "https://collector.example.com", "team443": "https://Collector.example.com:443", "plain": "http://collector.example.com",
		"lookalike": "http://localhost.example.com:4330",
	} {
		write(t, writerFor(dir, collector, DefaultMaxSize), id)
	}
	paths, content := onDisk(t, dir)
	assert.NotContains(t, strings.Join(paths, "")+content, "s3cret")

	assert.ElementsMatch(t, []string{"default", "ipv4", "ipv6"}, drain(t, dir, ForCollector(local)).ids)
	assert.Empty(t, drain(t, dir, ForEndpoint("localhost", "4330", nil)).ids)
	assert.Empty(t, drain(t, dir, ForEndpoint("192.0.2.1", "1", nil)).ids)
	assert.Equal(t, []string{"token"}, drain(t, dir, ForEndpoint("127.0.0.1", "4330", []string{"other", "s3cret"})).ids)
	assert.Equal(t, []string{"port"}, drain(t, dir, ForEndpoint("::", "4339", nil)).ids)
	assert.ElementsMatch(t, []string{"any", "named"}, drain(t, dir, ForEndpoint("", "1", nil)).ids)
	assert.ElementsMatch(t, []string{"team", "team443"}, drain(t, dir, ForCollector("https://collector.example.com")).ids)
	paths, _ = onDisk(t, dir)
	assert.Len(t, paths, 2)
}

func TestAProjectThatIsRefusedHoldsUpNoOther(t *testing.T) {
	dir := t.TempDir()
	for _, project := range []string{"a", "b", "c", ""} {
		write(t, NewWriter(WriterOptions{Directory: dir, Collector: local, ProjectID: project, MaxSize: DefaultMaxSize}), "of "+project)
	}
	assert.ElementsMatch(t, []string{"of ", "of c"}, drain(t, dir, ForCollector(local).OfProjects("", "c")).ids)

	tries := 0
	reader := &Reader{Directory: dir, Selection: ForCollector(local), Deliver: func(context.Context, []*event.Record) (int, error) {
		if tries++; tries == 1 {
			return 0, errors.New("refused")
		}
		return 1, nil
	}}
	require.EqualError(t, reader.Drain(t.Context()), "refused")
	assert.Len(t, drain(t, dir, ForCollector(local)).ids, 1)
}

func TestAnEventIsRemovedOnlyOnceItIsDelivered(t *testing.T) {
	dir := t.TempDir()
	w := writerFor(dir, local, DefaultMaxSize)
	write(t, w, numbered("e", 0, 250)...)
	answers := []int{maxBatchEvents, 30, 0}
	reader := &Reader{Directory: dir, Selection: ForCollector(local), Deliver: func(_ context.Context, records []*event.Record) (n int, err error) {
		if n, answers = answers[0], answers[1:]; n < len(records) {
			err = errors.New("busy")
		}
		return n, err
	}}
	require.EqualError(t, reader.Drain(t.Context()), "busy")
	write(t, w, numbered("e", 250, 260)...)
	require.EqualError(t, reader.Drain(t.Context()), "busy")

	assert.Equal(t, numbered("e", 130, 260), drain(t, dir, ForCollector(local)).ids)
	paths, _ := onDisk(t, dir)
	assert.Empty(t, paths)
}

func TestTheOldestGoFirstAndAreCounted(t *testing.T) {
	t.Parallel()
	const remote = "https://collector.example.com"
	for _, maxSize := range []int64{500, 15_000} {
		dir := t.TempDir()
		write(t, writerFor(dir, remote, maxSize), numbered("r", 0, 3)...)
		dropped := 0
		for i := 0; i < 300; i += 50 {
			dropped += write(t, writerFor(dir, local, maxSize), numbered("e", i, i+50)...).Dropped
			_, content := onDisk(t, dir)
			require.LessOrEqual(t, int64(len(content)), maxSize)
		}
		_, content := onDisk(t, dir)
		assert.Greater(t, int64(len(content)), maxSize*8/10)

		got := drain(t, dir, ForCollector(local))
		assert.Equal(t, numbered("e", dropped-3, 300), got.ids)
		assert.Equal(t, map[Loss]int{Full: dropped - 3}, got.lost)
		assert.Equal(t, map[Loss]int{Full: 3}, drain(t, dir, ForCollector(remote)).lost)
		assert.Empty(t, drain(t, dir, ForCollector(local)).lost, "a loss is reported once")
	}
}

func TestAnEventLargerThanTheSpoolCostsOnlyItself(t *testing.T) {
	dir := t.TempDir()
	write(t, writerFor(dir, local, 1000), "before", strings.Repeat("x", 1000), "after")
	got := drain(t, dir, ForCollector(local))
	assert.Equal(t, []string{"before", "after"}, got.ids)
	assert.Equal(t, map[Loss]int{Full: 1}, got.lost)
}

func TestACutAtAnyByteCostsOnlyTheLineThatWasCut(t *testing.T) {
	t.Parallel()
	model := t.TempDir()
	write(t, writerFor(model, local, DefaultMaxSize), "a", "b")
	paths, content := onDisk(t, model)
	for size := range len(content) {
		// After a power cut, the rest of a file may also be zeros.
		for _, rest := range []string{"", "\x00\x00\x00"} {
			dir := t.TempDir()
			require.NoError(t, folderIn(dir).create())
			require.NoError(t, os.WriteFile(folderIn(dir).path(filepath.Base(paths[0])), []byte(content[:size]+rest), 0o600))
			write(t, writerFor(dir, local, DefaultMaxSize), "later")

			whole := strings.Count(content[:size], "\n")
			damaged := 0
			if content[size] == '\n' && rest == "" {
				whole++
			} else if rest != "" || size > 0 && content[size-1] != '\n' {
				damaged = 1
			}
			got := drain(t, dir, ForCollector(local))
			require.Equal(t, append([]string{"a", "b"}[:whole], "later"), got.ids, size)
			require.Equal(t, damaged, got.lost[Damaged], size)
		}
	}
}

func TestManyWritersAndReadersDeliverEachEventOnce(t *testing.T) {
	dir, got := t.TempDir(), new(sink)
	var want []string
	var group sync.WaitGroup
	for i := range 4 {
		ids := numbered(fmt.Sprint("w", i, "-"), 0, 300)
		want = append(want, ids...)
		// Each has its own handles on the locks, as a process has.
		w, reader := writerFor(dir, local, 200_000), got.reader(dir, ForCollector(local))
		group.Go(func() {
			for batch := range slices.Chunk(ids, 10) {
				for rest := recordsOf(batch...); len(rest) > 0; {
					written, _ := w.Write(rest) // on a loaded machine the wait for the lock may run out
					rest = written.Rest
				}
				_ = reader.Drain(t.Context())
			}
		})
	}
	group.Wait()
	require.NoError(t, got.reader(dir, ForCollector(local)).Drain(t.Context()))
	assert.Equal(t, want, slices.Sorted(slices.Values(got.ids)))
	assert.Empty(t, got.lost)
}

func TestProgressThatCannotBeSavedRepeatsNothing(t *testing.T) {
	t.Parallel()
	dir, got := t.TempDir(), new(sink)
	write(t, writerFor(dir, local, DefaultMaxSize), "a")
	suspended := flock.New(folderIn(dir).path("lock"))
	reader := got.reader(dir, ForCollector(local))
	deliver := reader.Deliver
	reader.Deliver = func(ctx context.Context, records []*event.Record) (int, error) {
		require.NoError(t, suspended.Lock())
		return deliver(ctx, records)
	}
	require.ErrorContains(t, reader.Drain(t.Context()), "another process holds")
	require.NoError(t, suspended.Unlock())
	require.NoError(t, reader.Drain(t.Context()))
	assert.Equal(t, []string{"a"}, got.ids)
	paths, _ := onDisk(t, dir)
	assert.Empty(t, paths)
}

func TestOnlyTheUserCanReadIt(t *testing.T) {
	fresh, shared := filepath.Join(t.TempDir(), "state", "spool"), t.TempDir()
	drain(t, fresh, ForCollector(local))
	require.NoDirExists(t, fresh, "a reader creates nothing")
	require.NoError(t, os.Mkdir(filepath.Join(shared, formatFolder), 0o755))
	for dir, private := range map[string]string{fresh: filepath.Dir(fresh), shared: filepath.Join(shared, formatFolder)} {
		write(t, writerFor(dir, local, 200), numbered("e", 0, 10)...)
		require.NoError(t, filepath.Walk(private, func(path string, info fs.FileInfo, err error) error {
			assert.True(t, runtime.GOOS == "windows" || info.Mode()&0o077 == 0, "%s is %s", path, info.Mode())
			return err
		}))
	}
}

func TestWhatCannotBeWrittenComesBackAsItWas(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	record := &event.Record{Event: agentcat.Event{UserIntent: "dana@example.com", Tags: map[string]string{"password": "hunter2"}}}
	written, err := writerFor(file, local, DefaultMaxSize).Write([]*event.Record{record})
	require.Error(t, err)
	require.Len(t, written.Rest, 1)
	assert.Equal(t, []string{"dana@example.com", "hunter2"}, []string{written.Rest[0].UserIntent, written.Rest[0].Tags["password"]})
}

func TestDefaultDirectory(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for state, want := range map[string]string{"": home, "relative": home, filepath.Join(home, "x"): filepath.Join(home, "x", "agentcat")} {
		t.Setenv("XDG_STATE_HOME", state)
		dir, err := DefaultDirectory()
		require.NoError(t, err)
		assert.True(t, strings.HasPrefix(dir, want) && strings.HasSuffix(dir, filepath.Join("agentcat", "spool")), dir)
	}
}

func TestWindowsSpoolIsOutsideAppDataAndItsFormerPlacesAreRead(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	redirected := filepath.Join(home, "AppData", "Local", "Packages", "Claude_pzs8sxrjxfjjc", "LocalCache", "Local", "agentcat", "spool")
	require.NoError(t, os.MkdirAll(redirected, 0o700))
	directory := directoryIn("windows", home)
	assert.NotContains(t, strings.TrimPrefix(directory, home), "AppData")
	assert.Equal(t, []string{redirected, filepath.Join(home, "AppData", "Local", "agentcat", "spool")}, formerDirectories("windows", directory))
	assert.Empty(t, formerDirectories("windows", t.TempDir()))
	assert.Empty(t, formerDirectories("linux", directory))
}
