package storetest

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// script writes traffic, one event a second.
type script struct {
	records []*event.Record
	now     time.Time
	// These go on each event.
	server, version, session string
}

func newScript(server string) *script {
	return &script{now: Start, server: server, version: "1.0", session: "ses_" + server}
}

// record is an event that can still be changed.
type record struct{ *event.Record }

func (s *script) add(eventType, name string) record {
	s.now = s.now.Add(time.Second)
	r := &event.Record{Event: agentcat.Event{
		ID: fmt.Sprintf("evt_%s_%05d", s.server, len(s.records)), EventType: eventType, ResourceName: name, Timestamp: s.now,
		ServerName: s.server, ServerVersion: s.version, SessionID: s.session, Tags: map[string]string{},
	}}
	s.records = append(s.records, r)
	return record{r}
}

// call adds a call that works, and takes 10 ms. Arguments that have our names are recorded as tracking does with its own.
func (s *script) call(tool, arguments string) record {
	r := s.add(agentcat.EventTypeToolCall, tool)
	r.Parameters = fmt.Appendf(nil, `{"request":{"method":"tools/call","params":{"name":%s,"arguments":%s}}}`, rawjson.Quote(tool), arguments)
	sent, _ := rawjson.ParseObject([]byte(arguments))
	if r.UserIntent = sent.String("context"); sent.Has("agent_id") {
		r.Tags[event.TagAgentID] = sent.String("agent_id")
	}
	if sent.Has("session_id") {
		r.Tags[event.TagSessionSource] = event.SessionSupplied
	}
	return r.takes(10).returns("done")
}

// calls adds n calls, each with other arguments and in a session of its own.
func (s *script) calls(n int, tool string, change func(i int, r record)) {
	for i := range n {
		r := s.call(tool, fmt.Sprintf(`{"n":%d}`, len(s.records)))
		if r.SessionID += fmt.Sprint("_", len(s.records)); change != nil {
			change(i, r)
		}
	}
}

// describe adds a server's description. Each tool is a name, or a name, a colon and a description.
func (s *script) describe(tools ...string) {
	var own [][]byte
	for _, tool := range tools {
		name, description, _ := strings.Cut(tool, ":")
		own = append(own, fmt.Appendf(nil, `{"bytes":350,"tool":{"name":%s,"description":%s,"inputSchema":{"type":"object"}}}`, rawjson.Quote(name), rawjson.Quote(description)))
	}
	r := s.add(event.TypeServerInfo, "")
	r.ServerInfo, r.OwnTools = json.RawMessage(`{}`), rawjson.Array(own...)
}

// outcome adds the end of a task, as a replica sends it that knows nothing of the call.
func (s *script) outcome(callID, state string) record {
	r := s.add("mcp:tasks/get", "").tagged(event.TagTask, state)
	r.SessionID, r.CallID = "", callID
	return r
}

func (r record) returns(text string) record {
	r.Response = fmt.Appendf(nil, `{"content":[{"type":"text","text":%s}]}`, rawjson.Quote(text))
	return r
}

func (r record) fails(message string) record {
	r.SetError(agentcat.ErrorData{Message: message})
	return r.returns(message)
}

func (r record) takes(ms float64) record {
	r.Duration = new(time.Duration(ms * float64(time.Millisecond)))
	return r
}

func (r record) tagged(key, value string) record {
	r.Tags[key] = value
	return r
}

func (r record) because(intent string) record {
	r.UserIntent = intent
	return r
}

func (r record) partOf(callID string) record {
	r.CallID = callID
	return r
}

func (r record) creates(callID string) record {
	return r.partOf(callID).tagged(event.TagTask, event.TaskCreated)
}
