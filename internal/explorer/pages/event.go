package pages

import (
	"cmp"
	"net/url"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

type eventPage struct {
	storage.Event
	Payloads []payload
	// Facts are shown as they are. Those that link somewhere are in the template.
	Facts []parameter
}

type payload struct {
	Name string
	JSON []byte
	Open bool
}

func showEvent(v *view) (err error) {
	var p eventPage
	id := v.named("id")
	v.Scope = v.Scope.Bare()
	if p.Event, err = v.queries.Event(v.ctx, id); err != nil {
		return err
	}
	r := p.Record
	v.Title = cmp.Or(p.Tool, p.Type, "Event")
	p.Payloads = slices.DeleteFunc([]payload{
		{"Arguments", p.Arguments, true},
		{"Error", r.Error, true},
		{"Result", r.Response, true},
		{"Whole request", r.Parameters, p.Arguments == nil},
		{"Properties", r.Properties, true},
		{"User data", r.IdentifyData, false},
		{"Other fields", r.Extra, false},
	}, func(p payload) bool { return len(p.JSON) == 0 })
	p.Facts = slices.DeleteFunc([]parameter{
		{"Event ID", p.ID},
		{"Trace ID", p.TraceID},
		{"Span ID", p.SpanID},
		{"Call ID", p.CallID},
		{"Request ID", r.RequestID},
		{"Type", r.EventType},
		{"Error type", r.ErrorType},
		{"Status code", r.StatusCode},
		{"MCP version", r.ProtocolVersion},
		{"MCP session", r.TransportSession},
		{"Transport", r.Transport},
		{"Address", r.IPAddress},
		{"Project", r.ProjectID},
		{"Recorded by", r.SDKLanguage},
		{"Its version", cmp.Or(r.AgentCatVersion, r.MCPCatVersion)},
		{"Made from", r.Origin},
	}, func(p parameter) bool { return p.Value == "" })
	return v.render("event.html", &p)
}

// JSON leads to the event's JSON route.
func (p *eventPage) JSON(from link) link {
	return from.Bare().To("api/v1/events/" + url.PathEscape(p.ID))
}
