package sqlite

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/storetest"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// allBytes returns every file of the store's directory, one after the other.
func allBytes(t *testing.T, s *Store) (all []byte) {
	files, err := os.ReadDir(s.opts.Directory)
	require.NoError(t, err)
	for _, file := range files {
		content, err := os.ReadFile(filepath.Join(s.opts.Directory, file.Name()))
		require.NoError(t, err)
		all = append(all, content...)
	}
	return all
}

// secret is in everything of the user who is erased. It has no digit, so that an error's group keeps it.
const secret = "zqxsecret"

// withSecretUser spreads that user's sessions through the records. Only the first event of each names the user.
func withSecretUser(records []*event.Record) (mixed, theirs []*event.Record) {
	for i, other := range records {
		if mixed = append(mixed, other); i%7 != 0 {
			continue
		}
		mark := fmt.Sprint(secret, string(rune('a'+i%26)), string(rune('a'+i/26%26)))
		r := &event.Record{Redactions: []string{"key at parameters." + mark}, Event: agentcat.Event{
			ID: fmt.Sprint(other.ID, mark), SessionID: fmt.Sprint("ses_", i/21, secret), EventType: agentcat.EventTypeToolCall, Timestamp: other.Timestamp,
			ServerName: "orders", ResourceName: mark, ClientName: mark, UserIntent: "about " + mark, Tags: map[string]string{event.TagAgentID: mark},
			Parameters: fmt.Appendf(nil, `{"arguments":{"note":"%s %s"}}`, mark, rand.Text()),
		}}
		r.CallID = mark
		r.SetError(agentcat.ErrorData{Message: "no " + mark})
		if i%21 == 0 {
			r.IdentifyActorGivenID, r.IdentifyActorName = "user-"+secret, "Name "+secret
		}
		mixed, theirs = append(mixed, r), append(theirs, r)
	}
	return mixed, theirs
}

func requireNoTrace(t *testing.T, s *Store, stored [][]byte) {
	t.Helper()
	files := allBytes(t, s)
	require.Zero(t, bytes.Count(files, []byte(secret)), "plain text")
	require.NotContains(t, string(bytes.Join(bundled(t, s), nil)), secret)
	for _, body := range stored {
		require.False(t, bytes.Contains(files, body), "a compressed body")
	}
}

// storedBodies returns those of the records' bodies that are in no bundle as they stand in the file, and checks that
// a search finds them there.
func storedBodies(t *testing.T, s *Store, records []*event.Record) (bodies [][]byte) {
	files, inBundles := allBytes(t, s), bytes.Join(bundled(t, s), nil)
	require.Positive(t, bytes.Count(files, []byte(secret)))
	for _, e := range entries(records) {
		if body := e.Body; !bytes.Contains(inBundles, body) {
			bodies = append(bodies, single(t, body))
			require.True(t, bytes.Contains(files, bodies[len(bodies)-1]))
		}
	}
	return bodies
}

func TestErasureLeavesNoByte(t *testing.T) {
	t.Parallel()
	others := storetest.Generate(1, 1430)
	mixed, theirs := withSecretUser(others)
	s := open(t, Options{})
	write(t, s, mixed[:90])
	unbundle(t, s)
	for batch := range slices.Chunk(mixed[90:], 45) {
		write(t, s, batch)
	}
	stored := storedBodies(t, s, theirs)
	require.NotEmpty(t, stored)
	require.Less(t, len(stored), len(theirs), "some are in bundles")
	storetest.CheckHolds(t, s, mixed)

	deleted, err := explorer.New(s, explorer.Options{}).DeleteUser(t.Context(), "user-"+secret)
	require.NoError(t, err)
	assert.EqualValues(t, len(theirs), deleted)
	requireNoTrace(t, s, stored)
	storetest.CheckHolds(t, s, others)

	total, used := s.writer.pages()
	assert.Equal(t, total, used)
	var mode int64
	s.writer.query("PRAGMA auto_vacuum").scan(&mode)
	assert.EqualValues(t, 2, mode, "the new file can shrink too")
}

func TestErasureThatWasCutShortIsFinishedAtTheNextStart(t *testing.T) {
	t.Parallel()
	others := storetest.Generate(1, 300)
	mixed, theirs := withSecretUser(others)
	s := open(t, Options{})
	write(t, s, mixed)
	stored := storedBodies(t, s, theirs)
	// A directory that is not empty cannot give way to the copy.
	obstacle := filepath.Join(s.path+".new", "obstacle")
	require.NoError(t, os.MkdirAll(obstacle, 0o700))
	_, err := explorer.New(s, explorer.Options{}).DeleteUser(t.Context(), "user-"+secret)
	require.ErrorContains(t, err, "the file may keep traces")
	storetest.CheckHolds(t, s, others)
	require.NoError(t, s.Close())

	require.NoError(t, os.RemoveAll(s.path+".new"))
	require.NoError(t, os.WriteFile(s.path+".new", []byte("half a copy, with "+secret), 0o600))
	s = open(t, Options{Directory: s.opts.Directory})
	s.sweeping.Wait()
	requireNoTrace(t, s, stored)
	storetest.CheckHolds(t, s, others)
}

func TestExpiredEventsLeaveTheFile(t *testing.T) {
	t.Parallel()
	records := storetest.Generate(1, 900)
	old, theirs := withSecretUser(records[:200])
	s := open(t, Options{})
	write(t, s, old[:30])
	unbundle(t, s)
	storetest.Deliver(t, s, slices.Concat(old, records[200:]))
	stored := storedBodies(t, s, theirs)
	storetest.CheckHolds(t, s, slices.Concat(old, records[200:]))

	// The cut goes through sessions, and so through loops and between tasks and their outcomes.
	for _, cut := range []time.Time{records[420].Timestamp, records[433].Timestamp, records[700].Timestamp} {
		require.NoError(t, s.expire(t.Context(), cut))
		storetest.CheckHolds(t, s, slices.DeleteFunc(slices.Clone(records), func(r *event.Record) bool { return r.Timestamp.Before(cut) }))
	}
	requireNoTrace(t, s, stored)

	require.NoError(t, s.expire(t.Context(), storetest.Now.AddDate(1, 0, 0)))
	for _, table := range []string{
		"events", "bodies", "bundles", "tail_terms", "segments", "segment_columns", "postings", "names", "sessions", "users", "definitions", "definition_texts",
	} {
		assert.Equal(t, []int64{0}, s.writer.query("SELECT count(*) FROM "+table).integers(), table)
	}
}

func TestRetentionAppliesAtTheStart(t *testing.T) {
	t.Parallel()
	records := storetest.Generate(1, 50)
	records[10].Timestamp, records[11].Timestamp = time.Now(), time.Now().AddDate(1, 0, 0)
	s := open(t, Options{Directory: filled(t, records), Retention: time.Hour})
	require.Eventually(t, func() bool {
		health, err := s.Health(t.Context())
		return err == nil && health.Events == 2
	}, 2*time.Minute, 10*time.Millisecond)
}

func TestMaxSizeRemovesTheOldest(t *testing.T) {
	t.Parallel()
	const maxSize = 2 << 20
	records := storetest.Generate(1, 1500)
	for _, r := range records {
		for range 80 {
			r.Properties = append(r.Properties, rand.Text()...)
		}
		r.Properties = fmt.Appendf(nil, "%q", r.Properties)
	}
	slices.SortStableFunc(records, func(a, b *event.Record) int { return a.Timestamp.Compare(b.Timestamp) })
	s := open(t, Options{MaxSize: maxSize})
	for batch := range slices.Chunk(records, 60) {
		write(t, s, batch)
		require.LessOrEqual(t, fileSize(s.path)+fileSize(s.path+"-wal"), int64(maxSize))
	}
	rows, err := s.Rows(t.Context(), storage.RowQuery{OldestFirst: true, Limit: len(records)})
	require.NoError(t, err)
	assert.Greater(t, len(rows), 400, "most of the room holds events")
	assert.Less(t, len(rows), 1200)
	storetest.CheckHolds(t, s, slices.DeleteFunc(records, func(r *event.Record) bool {
		return storage.Position{Time: r.Timestamp, ID: r.ID}.Compare(rows[0].Position()) < 0
	}))
}
