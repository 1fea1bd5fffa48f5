package sqlite

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/storetest"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// bundled returns every body that the bundles have.
func bundled(t *testing.T, s *Store) (bodies [][]byte) {
	require.NoError(t, s.read(t.Context(), func(v *view) {
		for _, seq := range v.query("SELECT first_seq FROM bundles").integers() {
			var b bundle
			assert.True(t, v.findBundle(seq, &b) && v.loadBundle(&b))
			for body, rest := []byte(nil), b.text; len(rest) > 0; {
				if body, rest = cutBody(rest); len(body) > 0 {
					bodies = append(bodies, body)
				}
			}
		}
	}))
	return bodies
}

// single returns a body as format 2 stored it by itself.
func single(t *testing.T, body []byte) []byte {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<14),
		zstd.WithEncoderDictRaw(boilerplateID, []byte(boilerplate)))
	require.NoError(t, err)
	return encoder.EncodeAll(body, nil)
}

// unbundle stores each body of the last bundle by itself.
func unbundle(t *testing.T, s *Store) {
	s.writing.Lock()
	defer s.writing.Unlock()
	require.NoError(t, s.write(t.Context(), func(w *writer) {
		var b bundle
		require.True(t, w.findBundle(w.state.nextSeq-1, &b) && w.loadBundle(&b))
		for seq, rest := b.firstSeq, b.text; seq < b.endSeq; seq++ {
			var body []byte
			body, rest = cutBody(rest)
			w.exec("INSERT INTO bodies VALUES (?, ?)", seq, single(t, body))
		}
		w.exec("DELETE FROM bundles WHERE first_seq = ?", b.firstSeq)
	}))
}

func TestEventsThatComeOneByOneShareBundles(t *testing.T) {
	t.Parallel()
	records, s := storetest.Generate(1, 40), open(t, Options{})
	for one := range slices.Chunk(records, 1) {
		write(t, s, one)
	}
	assert.Equal(t, []int64{1}, s.writer.query("SELECT count(*) FROM bundles").integers())
	storetest.CheckHolds(t, s, records)
}

// Writes of every size, with repeats, and removals that cut through bundles.
func TestEachBodyIsKeptOnceUntilItIsRemoved(t *testing.T) {
	t.Parallel()
	rng, s := rand.New(rand.NewPCG(1, 1)), open(t, Options{})
	kept, ids := map[string]*storage.Entry{}, []string{}
	for round := range 24 {
		var batch []*storage.Entry
		for range 1 + rng.IntN(96) {
			size := []int{0, 100, 127, 128, 5000, 20_000}[rng.IntN(6)] + rng.IntN(50)/49*5*bundleBytes
			e := storage.NewEntry(&event.Record{Event: agentcat.Event{
				ID: fmt.Sprint("evt_", rng.IntN(3000)), EventType: agentcat.EventTypeToolCall, IdentifyActorGivenID: fmt.Sprint("user-", rng.IntN(4)),
				Timestamp: storetest.Start.Add(time.Duration(round+rng.IntN(4)) * time.Hour), Response: fmt.Appendf(nil, `{"n":"%0*d"}`, size, rng.Int()),
			}})
			if batch, ids = append(batch, e), append(ids, e.Row.ID); kept[e.Row.ID] == nil {
				kept[e.Row.ID] = e
			}
		}
		require.NoError(t, s.Write(t.Context(), batch))
		switch user, cut := fmt.Sprint("user-", rng.IntN(4)), storetest.Start.Add(time.Duration(round)*time.Hour); round % 6 {
		case 2:
			require.NoError(t, s.expire(t.Context(), cut))
			maps.DeleteFunc(kept, func(_ string, e *storage.Entry) bool { return e.Row.Time.Before(cut) })
		case 5:
			_, err := explorer.New(s, explorer.Options{}).DeleteUser(t.Context(), user)
			require.NoError(t, err)
			maps.DeleteFunc(kept, func(_ string, e *storage.Entry) bool { return e.Row.User == user })
		}

		got, err := s.Bodies(t.Context(), ids)
		require.NoError(t, err)
		require.True(t, maps.EqualFunc(kept, got, func(e *storage.Entry, body []byte) bool { return slices.Equal(e.Body, body) }), "round %d", round)
		require.Len(t, kept, len(bundled(t, s)), "round %d", round)
	}
	assert.NotEmpty(t, bundled(t, s))
}

func TestDamagedBundleIsReportedAndStopsNoRemoval(t *testing.T) {
	t.Parallel()
	records := storetest.Generate(1, 100)
	directory := filled(t, records)
	alter(t, directory, "UPDATE bundles SET s2 = CAST(replace(s2, 'orders', 'Orders') AS BLOB)")
	s := open(t, Options{Directory: directory})
	last := []string{records[len(records)-1].ID}
	_, err := s.Bodies(t.Context(), last)
	require.ErrorContains(t, err, "is damaged")

	_, err = explorer.New(s, explorer.Options{}).Rows(t.Context(), query.Filter{Query: "orders"}, query.Page{})
	require.ErrorContains(t, err, "is damaged")

	require.NoError(t, s.expire(t.Context(), records[50].Timestamp))
	assert.Empty(t, bundled(t, s))
	_, err = s.Bodies(t.Context(), last)
	require.ErrorContains(t, err, "is damaged")
}
