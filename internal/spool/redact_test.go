package spool

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/redact"
	"github.com/otelcol-agentcat/collector/internal/redact/userfile"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

func call(arguments string) *event.Record {
	return &event.Record{Event: agentcat.Event{
		ID: "evt_1", EventType: agentcat.EventTypeToolCall, Parameters: []byte(`{"request":{"params":{"arguments":` + arguments + `}}}`),
	}}
}

// throughSpool returns the record as a reader gets it, and what was on the disk.
func throughSpool(t *testing.T, record *event.Record) (*event.Record, string) {
	dir := t.TempDir()
	w := NewWriter(WriterOptions{Directory: dir, Collector: local, MaxSize: DefaultMaxSize, Redact: func(r *event.Record) (*event.Record, error) {
		return userfile.Default().Apply(r, []string{"literal", "ann@example.com"})
	}})
	_, err := w.Write([]*event.Record{record})
	require.NoError(t, err)
	_, content := onDisk(t, dir)
	got := drain(t, dir, ForCollector(local))
	require.Len(t, got.records, 1)
	return got.records[0], content
}

// collect does what a collector with that project and the default redaction does.
func collect(t *testing.T, record *event.Record, projectID string) *event.Record {
	record.ProjectID = cmp.Or(record.ProjectID, projectID)
	require.NoError(t, redact.Default().Event(t.Context(), record))
	return record
}

func TestASpooledEventEndsUpLikeOneThatWasDeliveredAtOnce(t *testing.T) {
	build := func() *event.Record {
		r := call(`{"password":"hunter2","id":9007199254740993}`)
		r.UserIntent, r.Tags, r.TransportSession, r.IdentifyActorGivenID = "Mail dana@example.com", map[string]string{"token": "hunter2"}, "pipe-1", "ann"
		return r
	}
	spooled, disk := throughSpool(t, build())
	assert.NotRegexp(t, "hunter2|dana@", disk)
	assert.Equal(t, collect(t, build(), "proj_1"), collect(t, spooled, "proj_1"))
	assert.Contains(t, spooled.Redactions, "email at user_intent")
}

func TestSessionKeys(t *testing.T) {
	for name, c := range map[string]struct {
		key, arguments, wrapperProject, collectorProject string
		onDisk                                           bool
	}{
		"an argument":                 {"task-7", `{"task":"task-7"}`, "", "proj_1", true},
		"a number":                    {"4711", `{"ticket":4711}`, "", "proj_1", true},
		"a literal":                   {"literal", `{}`, "", "proj_1", true},
		"a literal, with the project": {"literal", `{}`, "proj_2", "proj_1", false},
		"a literal that is masked":    {"ann@example.com", `{}`, "", "", false},
		"masked for its content":      {"dana@example.com", `{"user":"dana@example.com"}`, "proj_1", "proj_1", false},
		"masked for its name":         {"opensesame", `{"api_key":"opensesame"}`, "", "", false},
		"not in the recorded request": {"opensesame", `{}`, "", "", false},
	} {
		t.Run(name, func(t *testing.T) {
			build := func() *event.Record {
				r := call(c.arguments)
				r.SessionKey, r.ProjectID, r.TransportSession = c.key, c.wrapperProject, "pipe-1"
				return r
			}
			spooled, disk := throughSpool(t, build())
			if !c.onDisk {
				assert.NotContains(t, disk, c.key)
			}
			assert.Equal(t, collect(t, build(), c.collectorProject).SessionID, collect(t, spooled, c.collectorProject).SessionID)
		})
	}
}

func TestAPayloadWithLineEndsStaysOneEvent(t *testing.T) {
	spooled, _ := throughSpool(t, call("{\r\n\"a\":\n1}"))
	assert.JSONEq(t, string(call(`{"a":1}`).Parameters), string(spooled.Parameters))
}

func TestAServersDescription(t *testing.T) {
	r := &event.Record{Event: agentcat.Event{EventType: event.TypeServerInfo}, ServerInfo: []byte(`{"instructions":"Ask dana@example.com"}`)}
	r.OwnTools = []byte(`[{"name":"t","description":"Ask dana@example.com"}]`)
	spooled, _ := throughSpool(t, r)
	assert.Equal(t, `{"instructions":"Ask [redacted:email]"}`, string(spooled.ServerInfo))
	assert.Equal(t, `[{"name":"t","description":"Ask [redacted:email]"}]`, string(spooled.OwnTools))
}

func TestWhatCannotBeRedactedIsNotWritten(t *testing.T) {
	dir := t.TempDir()
	broken := &event.Record{Event: agentcat.Event{EventType: event.TypeServerInfo}, ServerInfo: []byte(`{"password":"hunter2"`)}
	written, err := writerFor(dir, local, DefaultMaxSize).Write([]*event.Record{broken, nil, call(`{}`)})
	require.NoError(t, err)
	assert.Equal(t, 2, written.Unredactable)
	assert.Equal(t, []string{"evt_1"}, drain(t, dir, ForCollector(local)).ids)
}
