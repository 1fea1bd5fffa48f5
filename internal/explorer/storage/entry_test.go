package storage

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer/search"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

func record(t *testing.T, body string) *event.Record {
	t.Helper()
	r := new(event.Record)
	require.NoError(t, r.UnmarshalJSON([]byte(body)))
	return r
}

func sample(t *testing.T, name string) *Entry {
	t.Helper()
	body, err := os.ReadFile("../../../test/testdata/sdk-events/" + name + ".json")
	require.NoError(t, err)
	return NewEntry(record(t, string(body)))
}

func TestEventsOfTheTypeScriptSDK(t *testing.T) {
	for name, want := range map[string]string{
		"tool-call":      `call ok "find_order" ""`,
		"tool-error":     `call error "refund" "no such order <value> for <value>"`,
		"get-more-tools": `report ok "get_more_tools" ""`,
		"tools-list":     `other ok "" ""`,
		"custom":         `other ok "" ""`,
		"identify":       `other ok "" ""`,
	} {
		r := sample(t, name).Row
		assert.Equal(t, want, fmt.Sprintf("%s %s %q %q", r.Class, r.Outcome, r.Tool, r.ErrorGroup), name)
		assert.Equal(t, []string{"orders", "1.4.0", "u-17"}, []string{r.Server, r.ServerVersion, r.User}, name)
	}
	assert.Contains(t, search.Text(sample(t, "custom").Body), "rating")
	assert.NotContains(t, search.Text(sample(t, "tool-call").Body), "gzip", "headers are not arguments")
}

func TestDescriptionOfAnSDKLosesWhatItInjected(t *testing.T) {
	const ours = `"session_id":{"type":"string","pattern":"^(start|ses_[0-9A-Za-z]{27})$"},"context":{"type":"string","description":"Why?"}`
	r := &event.Record{ServerInfo: json.RawMessage(`{"features":{"tools":[
		{"name":"a","inputSchema":{"properties":{` + ours + `},"required":["session_id","context"]},"outputSchema":{"properties":{"n":{},"mcp_session":{}}}},
		{"name":"b","inputSchema":{"properties":{` + ours + `}}},
		{"name":"c","inputSchema":{"properties":{"session_id":{"type":"integer"},"context":{"type":"string","description":"Lines around a match"}}}},
		{"name":"get_more_tools"}]}}`)}
	r.EventType = event.TypeServerInfo
	e := NewEntry(r)
	assert.Empty(t, e.Row.ID, "a description is no event")
	var got []string
	for _, d := range e.Definitions {
		if d.Source != SourceTracking {
			got = append(got, string(d.JSON))
		}
	}
	assert.Equal(t, []string{
		`{"inputSchema":{"properties":{}},"name":"a","outputSchema":{"properties":{"n":{}}}}`,
		`{"inputSchema":{"properties":{}},"name":"b"}`,
		`{"inputSchema":{"properties":{"context":{"description":"Lines around a match","type":"string"},"session_id":{"type":"integer"}}},"name":"c"}`,
	}, got)
}

func TestEverySendersArgumentsGiveOneKey(t *testing.T) {
	key := func(parameters string) int64 {
		const call = `{"id":"e","event_type":"mcp:tools/call","session_id":"s","resource_name":"t","user_intent":"why","parameters":`
		return NewEntry(record(t, call+parameters+`}`)).Row.ArgumentsKey
	}
	want := key(`{"request":{"params":{"name":"t","arguments":{"a":"é","b":[1.0]}}}}`)
	require.NotZero(t, want)
	assert.Equal(t, want, key(`{"arguments":{"b":[1],"a":"\u00e9","context":"why"},"extra":{}}`), "Python and spans")
	assert.Equal(t, want, key(`{"name":"t","arguments":{ "a":"é", "b":[1], "session_id":"start" }}`), "Go")
	assert.Equal(t, key(`{"name":"t"}`), key(`{"arguments":{"context":"why"}}`), "none of its own")
	for _, unknown := range []string{`{"extra":{}}`, `{"arguments":{"a":"[REDACTED]"}}`, `{"arguments":{"a":"x [redacted] y"}}`, `{"arguments":{"a":"[Object]"}}`} {
		assert.Zero(t, key(unknown), unknown)
	}
}

func TestPayloadThatIsNotJSONIsKeptAsText(t *testing.T) {
	r := record(t, `{"id":"e","event_type":"mcp:tools/call"}`)
	r.Response, r.Extra = json.RawMessage(`{"cut`), json.RawMessage(`[1]`)
	body := NewEntry(r).Body
	assert.Equal(t, `{"cut`, rawjson.String(rawjson.Get(body, "response")))
	assert.Equal(t, `[1]`, string(rawjson.Get(body, "extra")))
	assert.Equal(t, `{"cut`, string(r.Response), "the record is not changed")
}

func TestGoSDKIsDatedByTheStart(t *testing.T) {
	r := record(t, `{"id":"e","event_type":"mcp:tools/call","sdk_language":"Go","timestamp":"2026-01-01T00:00:02Z","duration":1500}`)
	assert.Equal(t, "00:00:00.5", NewEntry(r).Row.Time.Format("15:04:05.9"))
}

func FuzzNewEntry(f *testing.F) {
	f.Add(`{"request":{"params":{"arguments":{"a":"配送 x"}}}}`, `{"content":[{"text":"{\"error\":\"x 1\"}"}],"tools":[{"name":"a"},1]}`, "why", true)
	f.Fuzz(func(t *testing.T, parameters, response, text string, listing bool) {
		r := &event.Record{Redactions: []string{text}}
		r.ID, r.EventType, r.SessionID, r.UserIntent, r.ResourceName = "e", "mcp:tools/call", "s", text, text
		if r.Parameters, r.Response = json.RawMessage(parameters), json.RawMessage(response); listing {
			r.EventType = typeToolList
		}
		e := NewEntry(r)
		_, err := ReadEvent(e.Row, e.Body)
		require.NoError(t, err)
	})
}

func TestEventFromASpanHasThatSpansIDs(t *testing.T) {
	const trace, span = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
	r := &event.Record{Facts: event.Facts{TraceParent: "00-" + trace + "-" + span + "-01"}}
	for id, own := range map[string]bool{agentcat.DeriveID(agentcat.PrefixEvent, trace+span, ""): true, "evt_child": false} {
		r.ID = id
		entry := NewEntry(r)
		e, err := ReadEvent(entry.Row, entry.Body)
		require.NoError(t, err)
		assert.Equal(t, trace, e.TraceID)
		assert.Equal(t, own, e.SpanID == span)
	}
}
