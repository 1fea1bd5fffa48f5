package redact

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/redact/payload"
	"github.com/otelcol-agentcat/collector/internal/redact/scan"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

var testToken = "ghp" + "_" + strings.Repeat("Zq7", 12)

// The fields are found by reflection and not from the table, so that one which nobody classed fails here.
func TestNoFieldKeepsASecret(t *testing.T) {
	keptOnPurpose := []string{"ID", "ProjectID", "EventType"}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[event.Record]()) {
		r := new(event.Record)
		value := reflect.ValueOf(r).Elem().FieldByIndex(field.Index)
		switch at := value.Addr().Interface().(type) {
		case *string:
			*at = testToken
		case *json.RawMessage:
			*at = []byte(`{"a":"` + testToken + `"}`)
		case *[]string:
			*at = []string{testToken, "key at " + testToken}
		case *map[string]string:
			*at = map[string]string{"a": testToken, testToken: "b"}
		default:
			require.Contains(t, []string{"agentcat.Event", "event.Facts", "time.Time", "*time.Duration", "*int32", "*bool"}, field.Type.String(),
				"%s may hold text: plant a secret in it", field.Name)
			continue
		}
		require.NoError(t, Default().Event(t.Context(), r), field.Name)
		assert.Equal(t, slices.Contains(keptOnPurpose, field.Name), strings.Contains(fmt.Sprintf("%s", value), testToken), field.Name)
	}
}

// The log record keeps each value that the redactor leaves as it is, and an OTLP receiver would refuse this one.
func TestNoFieldKeepsInvalidUTF8(t *testing.T) {
	r := new(event.Record)
	for _, f := range event.Texts {
		*f.Of(r) = "a\xff"
	}
	for _, f := range event.Payloads {
		*f.Of(r) = []byte("{\"a\":\"\xff\"}")
	}
	r.Tags = map[string]string{"a": "\xff", "\xff": "b", event.TagAgentID: "\xff"}
	require.NoError(t, Default().Event(t.Context(), r))
	assert.NotContains(t, fmt.Sprintf("%s", reflect.ValueOf(*r)), "\xff")
}

func TestEventDerivesTheSessionAndIsIdempotent(t *testing.T) {
	for _, facts := range []event.Facts{{SessionKey: "k", TransportSession: "t"}, {TransportSession: "k"}} {
		r := event.Record{Event: agentcat.Event{ProjectID: "proj_1", Response: []byte(`{"to":"dana@example.com"}`)}, Facts: facts}
		require.NoError(t, Default().Event(t.Context(), &r))
		assert.Equal(t, agentcat.DeriveID(agentcat.PrefixSession, "k", "proj_1"), r.SessionID)
		assert.Equal(t, `{"to":"[redacted:email]"}`, string(r.Response))
		assert.Equal(t, []string{"email at response.to"}, r.Redactions)
		again := r
		require.NoError(t, Default().Event(t.Context(), &again))
		assert.Equal(t, r, again)
	}
}

// dropCounter is an Observer.
type dropCounter map[Reason]int

func (dropCounter) Masked(context.Context, *payload.Report)      {}
func (dropCounter) DroppedFields(context.Context, Reason, int)   {}
func (c dropCounter) DroppedEvent(_ context.Context, why Reason) { c[why]++ }

func TestAFaultCostsOneEventAndQuotesNothing(t *testing.T) {
	dropped, options := dropCounter{}, DefaultOptions()
	options.Observer = dropped
	redactor := New(options)
	assert.Equal(t, Internal, redactor.Run(t.Context(), func(p *Pass) error {
		p.Text(testToken, "lost", scan.All)
		panic(testToken)
	}))
	assert.Equal(t, Internal, redactor.Run(t.Context(), func(*Pass) error { return errors.New(testToken) }))
	assert.Equal(t, dropCounter{Internal: 2}, dropped)

	require.NoError(t, redactor.Run(t.Context(), func(p *Pass) error {
		r := new(event.Record)
		p.ListMasks(r)
		assert.Empty(t, r.Redactions)
		return p.Record(new(event.Record), nil)
	}))
}

// Package eventlog shares the bytes of payloads with strings, which rests on this.
func TestPayloadBytesAreNeverWritten(t *testing.T) {
	rule, err := NewRule(nil, []string{"arguments.a", "result.a"}, []string{"error.message", "properties.a"})
	require.NoError(t, err)
	scribble := func(_ context.Context, e *agentcat.Event) (*agentcat.Event, error) {
		clear(e.IdentifyData)
		return e, nil
	}
	for _, hooks := range []Hooks{{}, {Event: scribble}, {Text: func(_ context.Context, s string) (string, error) { return s + "!", nil }}} {
		for _, size := range []int{1024, 102400} {
			original := `{ "arguments": {"a":1}, "a":2, "message":"` + testToken + ` \u00e9", "token":"x", "text":"{\"a\":1,\"otp\":2}",
				"content":[{"type":"image"}], "long":"` + strings.Repeat("word ", 8000) + `"}` + "spare capacity"
			buffer, r := []byte(original), new(event.Record)
			for _, f := range event.Payloads {
				*f.Of(r) = buffer[:len(buffer)-len("spare capacity")]
			}
			options := DefaultOptions()
			options.Hooks, options.MaxEventSize = hooks, size
			require.NoError(t, New(options).Run(t.Context(), func(p *Pass) error { return p.Record(r, []*Rule{rule}) }))
			assert.NotContains(t, string(r.Response), testToken)
			assert.Equal(t, original, string(buffer))
		}
	}
}

func TestOwnToolsKeepTheirNamesAndSchemas(t *testing.T) {
	tools := func(text string) string {
		tool := `{"bytes":9,"tool":{"name":"dana@example.com","description":"` + text + `","inputSchema":{"properties":{"password":{"type":"string"}},"$defs":{"Credentials":{}}}}}`
		return "[" + strings.Repeat(tool+",", 999) + tool + "]"
	}
	r := &event.Record{OwnTools: []byte(tools("dana@example.com " + testToken))}
	require.NoError(t, Default().Event(t.Context(), r))
	assert.Equal(t, tools("[redacted:email] [redacted:secrets]"), string(r.OwnTools))
}

func TestCallIDsStayApart(t *testing.T) {
	redacted := func(id string) string {
		r := &event.Record{Facts: event.Facts{CallID: id}}
		require.NoError(t, Default().Event(t.Context(), r))
		return r.CallID
	}
	assert.Equal(t, "call_7", redacted("call_7"))
	for _, prefix := range []string{testToken, strings.Repeat("a", 300)} {
		id := redacted(prefix + "1")
		assert.NotContains(t, id, prefix)
		assert.NotEqual(t, id, redacted(prefix+"2"))
		assert.Equal(t, id, redacted(id))
	}
}
