package storage

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

func TestBodyIsTheWholeRecordMarshalled(t *testing.T) {
	payloads := []string{
		``, `null`, `{}`, ` {"content":[{"type":"text","text":"\"é\ud800"}],"n":9007199254740993}` + "\n", `[1]`, `"text"`, `{"a":`, `{"a":1}}`, `not JSON`,
		`{"response":1,"other":2}`,
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		r := &event.Record{Event: agentcat.Event{ID: "evt_1", EventType: []string{agentcat.EventTypeToolCall, agentcat.EventTypeCustom}[rng.IntN(4)/3]}}
		r.Response = []byte(payloads[rng.IntN(len(payloads))])
		*event.Payloads[rng.IntN(len(event.Payloads))].Of(r) = []byte(payloads[rng.IntN(len(payloads))])
		_, plain := marshal(r)
		body := NewEntry(r).Body
		require.Equal(t, string(plain), string(body))
		require.NoError(t, new(event.Record).UnmarshalJSON(body))
	}
}
