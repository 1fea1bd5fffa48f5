package catalogue

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

func TestWhichToolsAreListed(t *testing.T) {
	at := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	listing := func(params, response string) []storage.Definition {
		at = at.Add(time.Second)
		return storage.NewEntry(&event.Record{Event: agentcat.Event{
			ID: "e", EventType: "mcp:tools/list", Timestamp: at,
			Parameters: []byte(`{"request":{"params":` + params + `}}`), Response: []byte(response),
		}}).Definitions
	}
	listed := func(all ...[]storage.Definition) (names string) {
		var joined []storage.Definition
		for _, definitions := range all {
			joined = append(joined, definitions...)
		}
		c := New(joined)
		for _, name := range []string{"a", "b"} {
			if _, ok := c.Listed[storage.ToolName{Server: storage.UnnamedServer, Tool: name}]; ok {
				names += name
			}
		}
		return names
	}
	const a, b = `{"tools":[{"name":"a"}]}`, `{"tools":[{"name":"b"}]}`
	assert.Equal(t, "b", listed(listing(`{}`, a), listing(`{}`, b)), "the latest listing")
	assert.Equal(t, "ab", listed(listing(`{}`, `{"tools":[{"name":"a"}],"nextCursor":"2"}`), listing(`{"cursor":"2"}`, b)), "pages")
	assert.Equal(t, "ab", listed(listing(`{}`, a), listing(`{}`, `{"tools":[{"name":"b"},"[MaxProperties ~]"]}`)), "a listing that was cut")
	assert.Empty(t, listed(listing(`{}`, a), listing(`{}`, `{"tools":[]}`)), "no tools left")
}

func TestDescriptionTakesItsDateFromAnEarlierListing(t *testing.T) {
	monday := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	friday := monday.AddDate(0, 0, 4)
	forms := New([]storage.Definition{
		{Tool: "a", Digest: "masked", Source: storage.SourceListing, First: monday, Last: friday.Add(time.Hour)},
		{Tool: "a", Digest: "whole", Source: storage.SourceDescription, First: friday, Last: friday},
	}).Forms[storage.ToolName{Tool: "a"}]
	assert.Equal(t, []storage.Definition{{Tool: "a", Digest: "whole", Source: storage.SourceDescription, First: monday, Last: friday}}, forms)
}
