package sse

import (
	"bytes"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// recorder edits data with edit, if that is set, and holds up to limit bytes.
type recorder struct {
	edit         func([]byte) []byte
	limit        int
	held, unsent int
	seen         []string
}

func (r *recorder) Event(e *Event) []byte {
	if len(e.Data) > 0 {
		r.seen = append(r.seen, e.Name+"|"+string(e.Data))
	}
	if r.edit == nil {
		return e.Data
	}
	return r.edit(e.Data)
}

func (r *recorder) Hold(size int) bool {
	if size <= r.limit {
		r.held = size
	}
	return size <= r.limit
}

func (r *recorder) Unsent(size int) { r.unsent = size }

func (r *recorder) Passed(e *Event, tail []byte) {
	head := e.Data
	r.seen = append(r.seen, "passed|"+string(head[:min(4, len(head))])+"|"+string(tail[max(0, len(tail)-6):]))
}

// filter reads text in pieces of random sizes.
func filter(t *testing.T, seed uint64, text string, r *recorder) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var pieces []io.Reader
	for text != "" {
		n := 1 + random.IntN(min(len(text), 1<<(seed%8)))
		pieces, text = append(pieces, strings.NewReader(text[:n])), text[n:]
	}
	out, err := io.ReadAll(NewFilter(io.MultiReader(pieces...), r))
	require.NoError(t, err)
	require.Zero(t, r.held+r.unsent)
	return string(out)
}

func TestEventsAreFoundHoweverTheyAreSplit(t *testing.T) {
	const stream = "\ufeffdata: a\n\n: ping\n\nevent: x\nid: 1\ndata:b\n: inside\ndata:  c\n\nretry: 5\n\ndata: last"
	for _, end := range []string{"\n", "\r\n", "\r"} {
		for seed := range uint64(200) {
			sent, r := strings.ReplaceAll(stream, "\n", end), &recorder{limit: 1000}
			require.Equal(t, sent, filter(t, seed, sent, r))
			require.Equal(t, []string{"|a", "x|b\n c", "|last"}, r.seen)
		}
	}
}

func TestEditsKeepOtherLinesAndLineEnds(t *testing.T) {
	for seed := range uint64(200) {
		got := filter(t, seed, "id: 1\r\ndata: a\r\nevent: message\r\ndata: b\r\n\r\n", &recorder{limit: 1000, edit: bytes.ToUpper})
		require.Equal(t, "id: 1\r\ndata: A\r\ndata: B\r\nevent: message\r\n\r\n", got)
	}
	assert.Equal(t, ": a\n", filter(t, 7, ": a\ndata: ours\n\n", &recorder{limit: 1000, edit: func([]byte) []byte { return nil }}))
}

func TestBareJSONIsOneEvent(t *testing.T) {
	for seed := range uint64(50) {
		r := &recorder{limit: 1000, edit: bytes.ToUpper}
		require.Equal(t, "\n{\n \"A\": 1\n}\r\n", filter(t, seed, "\n{\n \"a\": 1\n}\r\n", r))
		require.Equal(t, "{log}\ndata: A\n\n", filter(t, seed, "{log}\ndata: a\n\n", r), "a stray line within an event")
	}
}

func TestEventPastTheLimitPassesAndTheNextIsRead(t *testing.T) {
	large := "data: head" + strings.Repeat("x", 2000) + "tail\n\n"
	for seed := range uint64(50) {
		r := &recorder{limit: 100, edit: bytes.ToUpper}
		require.Equal(t, large+"data: B\n\n", filter(t, seed, large+"data: b\n\n", r))
		require.Equal(t, []string{"passed|head|tail\n\n", "|b"}, r.seen)
	}
}

func TestLargeEventCountsUntilItIsRead(t *testing.T) {
	sent := "data: head" + strings.Repeat("0123456789", 100_000) + "tail\n\n"
	for limit, want := range map[int]string{2_000_000: strings.Replace(strings.ToUpper(sent), "DATA", "data", 1), 700_000: sent} {
		r := &recorder{limit: limit, edit: bytes.ToUpper}
		f := NewFilter(strings.NewReader(sent), r)
		first := make([]byte, 16<<10)
		_, err := io.ReadFull(f, first)
		require.NoError(t, err)
		assert.GreaterOrEqual(t, r.unsent, min(limit, len(sent)))
		rest, err := io.ReadAll(f)
		require.NoError(t, err)
		assert.Equal(t, want, string(first)+string(rest))
		assert.Zero(t, r.held+r.unsent)
	}
}

func FuzzFilterChangesNothingOnItsOwn(f *testing.F) {
	f.Add("data: a\r\n\r\n:b\rdata\n\n", uint64(1), uint8(8))
	f.Fuzz(func(t *testing.T, text string, seed uint64, limit uint8) {
		assert.Equal(t, text, filter(t, seed, text, &recorder{limit: int(limit)}))
	})
}
