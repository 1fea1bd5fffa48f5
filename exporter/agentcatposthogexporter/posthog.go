package agentcatposthogexporter

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/otelcol-agentcat/collector/internal/delivery"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// partItems is the only part: an event's items travel together.
const partItems delivery.Part = 1

const (
	maxBatchEvents = 1000
	// maxBatchBytes is well under PostHog's 20 MB, so that a request fits in the timeout on a slow link.
	maxBatchBytes = 5_000_000
	// PostHog answers 200 to a larger item, and discards it.
	maxItemBytes        = 1_000_000
	maxDistinctIDLength = 200
)

type item struct {
	UUID       string          `json:"uuid"`
	Event      string          `json:"event"`
	DistinctID string          `json:"distinct_id"`
	Timestamp  string          `json:"timestamp"`
	Type       string          `json:"type"`
	Properties json.RawMessage `json:"properties"`
}

// form is a set of names for an event and for the properties of its items.
type form struct {
	name                  func(*delivery.Event) string
	main, exception, span func(*delivery.Event) properties
}

func newPostHog(cfg *Config, link delivery.Link) delivery.Destination {
	key, _ := delivery.CleanKey(cfg.APIKey)
	intake := delivery.Intake{Link: link, URL: cfg.batchURL(), Header: http.Header{"Content-Type": {"application/json"}}}
	return delivery.Vendor(delivery.Batcher{
		Part: partItems, MaxPieces: maxBatchEvents, MaxBytes: maxBatchBytes, MaxPieceBytes: maxBatchBytes,
		Encode: func(e *delivery.Event) []byte { return encode(cfg, e) },
		Send: func(ctx context.Context, pieces []delivery.Piece) error {
			return intake.Post(ctx, fmt.Appendf(nil, `{"api_key":%s,"batch":%s}`, rawjson.Quote(key), delivery.Array(pieces)))
		},
	})
}

// encode returns the event's items, with commas between them.
func encode(cfg *Config, e *delivery.Event) []byte {
	form := agentCatForm
	if cfg.MCPAnalytics {
		form = mcpAnalyticsForm
	}
	var items [][]byte
	add := func(name, kind string, props properties) {
		data := delivery.Marshal(item{
			UUID: uuid(e.ID, kind), Event: name, Type: "capture", Properties: props.object(),
			DistinctID: delivery.CutID(cmp.Or(e.IdentifyActorGivenID, e.SessionID, "anonymous"), maxDistinctIDLength),
			Timestamp:  e.Timestamp.UTC().Format("2006-01-02T15:04:05.000Z"),
		})
		if len(data) > maxItemBytes {
			e.Drop(partItems, delivery.TooLarge)
		}
		items = append(items, data)
	}
	add(form.name(e), "", form.main(e).withCustom(e))
	if e.Failed() && e.Error != nil {
		add("$exception", "$exception", form.exception(e))
	}
	if cfg.EnableAITracing && e.EventType == agentcat.EventTypeToolCall {
		add("$ai_span", "$ai_span", form.span(e).withCustom(e))
	}
	return bytes.Join(items, []byte(","))
}
