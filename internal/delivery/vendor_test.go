package delivery

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-agentcat/collector/internal/delivery/sendqueue"
	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/runes"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

func TestBatcherKeepsToItsLimits(t *testing.T) {
	var events []*Event
	for _, id := range []string{"1", "2", "3", "4", "", "1234567", "123456", "sent", "5"} {
		events = append(events, &Event{Record: &event.Record{Event: agentcat.Event{ID: id}}, item: new(sendqueue.Item)})
	}
	events[7].item.Done = 2
	batcher := Batcher{Part: 2, MaxPieces: 3, MaxBytes: 9, MaxPieceBytes: 6, Encode: func(e *Event) []byte { return []byte(e.ID) }}
	var bodies []string
	for _, r := range batcher.requests(events) {
		bodies = append(bodies, string(Array(r.pieces)))
	}
	assert.Equal(t, []string{"[1,2,3]", "[4,123456]", "[5]"}, bodies)
	assert.Equal(t, TooLarge, Reason(events[5].item.Dropped))
	assert.True(t, events[5].needs(1), "only the large part is given up")
}

func TestCutCountsCharacters(t *testing.T) {
	assert.Equal(t, "é😀", runes.Cut("é😀x", 2))
	assert.Equal(t, "é😀", runes.Cut("é😀", 2))
}
