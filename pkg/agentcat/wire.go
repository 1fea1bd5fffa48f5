package agentcat

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/runes"
)

// field ties one member of the body to a field of Event. What the collector does with a field is in the table of
// internal/event, whose test holds the two to the same names.
type field struct {
	name string
	// twins are the camelCase spellings, which the TypeScript SDK sends as well.
	twins []string
	// read takes a value other than null, and leaves the field unset if it cannot be coerced.
	read func(e *Event, raw []byte)
	// write returns nothing for a field that is unset.
	write   func(e *Event) []byte
	payload bool
	// text stands in for write if the field is a string, which is then quoted in place.
	text func(e *Event) *string
}

var fields = [...]field{
	text("id", func(e *Event) *string { return &e.ID }),
	text("project_id", func(e *Event) *string { return &e.ProjectID }, "projectId"),
	{name: "session_id", twins: []string{"sessionId"}, read: readSession, write: writeSession},
	text("event_type", func(e *Event) *string { return &e.EventType }, "eventType"),
	{name: "timestamp", read: readTimestamp, write: writeTimestamp},
	{name: "duration", read: readDuration, write: writeDuration},
	text("resource_name", func(e *Event) *string { return &e.ResourceName }, "resourceName"),
	text("user_intent", func(e *Event) *string { return &e.UserIntent }, "userIntent"),
	payload("parameters", func(e *Event) *json.RawMessage { return &e.Parameters }),
	payload("response", func(e *Event) *json.RawMessage { return &e.Response }),
	count("input_tokens", func(e *Event) **int32 { return &e.InputTokens }, "inputTokens"),
	count("output_tokens", func(e *Event) **int32 { return &e.OutputTokens }, "outputTokens"),
	{name: "is_error", twins: []string{"isError"}, read: readIsError, write: writeIsError},
	payload("error", func(e *Event) *json.RawMessage { return &e.Error }),
	text("identify_actor_given_id", func(e *Event) *string { return &e.IdentifyActorGivenID }, "identifyActorGivenId"),
	text("identify_actor_name", func(e *Event) *string { return &e.IdentifyActorName }, "identifyActorName"),
	payload("identify_data", func(e *Event) *json.RawMessage { return &e.IdentifyData }, "identifyData", "identifyActorData"),
	text("ip_address", func(e *Event) *string { return &e.IPAddress }, "ipAddress"),
	{name: "tags", read: readTags, write: writeTags},
	payload("properties", func(e *Event) *json.RawMessage { return &e.Properties }),
	text("server_name", func(e *Event) *string { return &e.ServerName }, "serverName"),
	text("server_version", func(e *Event) *string { return &e.ServerVersion }, "serverVersion"),
	text("client_name", func(e *Event) *string { return &e.ClientName }, "clientName"),
	text("client_version", func(e *Event) *string { return &e.ClientVersion }, "clientVersion"),
	text("sdk_language", func(e *Event) *string { return &e.SDKLanguage }, "sdkLanguage"),
	text("agentcat_version", func(e *Event) *string { return &e.AgentCatVersion }, "agentcatVersion"),
	text("mcpcat_version", func(e *Event) *string { return &e.MCPCatVersion }, "mcpcatVersion"),
	text("actor_id", func(e *Event) *string { return &e.ActorID }, "actorId"),
	text("event_id", func(e *Event) *string { return &e.EventID }, "eventId"),
}

// spelling is a name of one of the fields. Of several in a body, the one with the least rank counts.
type spelling struct{ field, rank int }

var spellings = func() map[string]spelling {
	names := map[string]spelling{}
	for i, f := range fields {
		for rank, name := range append([]string{f.name}, f.twins...) {
			names[name] = spelling{i, rank}
		}
	}
	return names
}()

func isUnknown(m rawjson.Member) bool {
	_, known := spellings[string(m.Name)]
	return !known
}

// MarshalJSON writes the body that the API takes. It fails if a payload is not valid JSON.
func (e Event) MarshalJSON() ([]byte, error) {
	var body rawjson.Builder
	body.Grow(1024 + len(e.UserIntent) + len(e.Parameters) + len(e.Response) + len(e.Error))
	for i := range fields {
		f := &fields[i]
		if f.text != nil {
			body.String(f.name, *f.text(&e))
			continue
		}
		value := f.write(&e)
		if f.payload && len(value) > 0 && !rawjson.Valid(value) {
			return nil, fmt.Errorf("agentcat: %s is not valid JSON", f.name)
		}
		body.Raw(f.name, value)
	}
	extra, ok := rawjson.ParseObject(e.Extra)
	if !ok && len(e.Extra) > 0 {
		return nil, errors.New("agentcat: Extra is not a JSON object")
	}
	for _, m := range extra.Members {
		if isUnknown(m) {
			body.Raw(string(m.Name), m.Value)
		}
	}
	return body.Bytes(), nil
}

// UnmarshalJSON reads an event as any of AgentCat's SDKs spells it. A camelCase member counts only
// where its snake_case twin is missing. Values are coerced to the field's type, or else left unset.
func (e *Event) UnmarshalJSON(data []byte) error {
	body, ok := rawjson.ParseObject(data)
	if !ok {
		return errors.New("agentcat: an event must be a JSON object")
	}
	*e = Event{}
	var values [len(fields)][]byte
	var ranks [len(fields)]int
	hasUnknown := false
	for _, m := range body.Members {
		if s, known := spellings[string(m.Name)]; !known {
			hasUnknown = true
		} else if values[s.field] == nil || s.rank <= ranks[s.field] {
			values[s.field], ranks[s.field] = m.Value, s.rank
		}
	}
	for i, value := range values {
		if value != nil && rawjson.Present(value) {
			fields[i].read(e, value)
		}
	}
	if hasUnknown {
		e.Extra = bytes.Clone(body.Filter(isUnknown))
	}
	return nil
}

func text(name string, at func(*Event) *string, twins ...string) field {
	return field{name: name, twins: twins, text: at, read: func(e *Event, raw []byte) { *at(e) = rawjson.Text(raw) }}
}

func payload(name string, at func(*Event) *json.RawMessage, twins ...string) field {
	return field{
		name: name, twins: twins, payload: true,
		read: func(e *Event, raw []byte) { *at(e) = bytes.Clone(raw) },
		write: func(e *Event) []byte {
			// The API allows null only for the session.
			if string(bytes.TrimSpace(*at(e))) == "null" {
				return nil
			}
			return *at(e)
		},
	}
}

func count(name string, at func(*Event) **int32, twins ...string) field {
	return field{
		name: name, twins: twins,
		read: func(e *Event, raw []byte) {
			if n, ok := readNumber(raw); ok && n <= math.MaxInt32 {
				*at(e) = new(int32(math.Round(n)))
			}
		},
		write: func(e *Event) []byte {
			if *at(e) == nil {
				return nil
			}
			return strconv.AppendInt(nil, int64(**at(e)), 10)
		},
	}
}

// readNumber takes a number that is not negative, also when it is quoted.
func readNumber(raw []byte) (float64, bool) {
	n, err := strconv.ParseFloat(strings.TrimSpace(rawjson.Text(raw)), 64)
	return n, err == nil && n >= 0 && !math.IsInf(n, 0)
}

func readSession(e *Event, raw []byte) { e.SessionID = rawjson.Text(raw) }

// writeSession never writes "": the API would take it for one session that all such events share.
func writeSession(e *Event) []byte {
	if e.SessionID == "" {
		return []byte("null")
	}
	return rawjson.Quote(e.SessionID)
}

// timeLayouts are RFC 3339 and its usual ISO 8601 neighbours. A time without a zone is UTC.
var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05",
	"2006-01-02T15:04:05 Z07:00", "2006-01-02T15:04:05 Z0700", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly,
}

func readTimestamp(e *Event, raw []byte) {
	var usual time.Time
	if usual.UnmarshalJSON(raw) == nil {
		e.Timestamp = usual.UTC()
		return
	}
	if n, ok := readNumber(raw); ok {
		// Unix seconds, milliseconds, microseconds or nanoseconds: only one gives a year from 1973 to 5138.
		for _, perSecond := range []float64{1, 1e3, 1e6, 1e9} {
			if n/perSecond < 1e11 {
				e.Timestamp = time.UnixMicro(int64(math.Round(n * 1e6 / perSecond))).UTC()
				return
			}
		}
		return
	}
	value := strings.Replace(strings.ToUpper(strings.TrimSpace(rawjson.String(raw))), " ", "T", 1)
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, value); err == nil {
			e.Timestamp = t.UTC()
			return
		}
	}
}

func writeTimestamp(e *Event) []byte {
	if e.Timestamp.IsZero() {
		return nil
	}
	layout := `"2006-01-02T15:04:05.000000Z"`
	if e.Timestamp.Nanosecond()%int(time.Millisecond) == 0 {
		layout = `"2006-01-02T15:04:05.000Z"`
	}
	return e.Timestamp.UTC().AppendFormat(make([]byte, 0, len(layout)), layout)
}

func readDuration(e *Event, raw []byte) {
	if ms, ok := readNumber(raw); ok {
		e.Duration = new(time.Duration(math.Round(min(ms, math.MaxInt32) * float64(time.Millisecond))))
	}
}

func writeDuration(e *Event) []byte {
	if e.Duration == nil {
		return nil
	}
	return strconv.AppendInt(nil, min(max(e.Duration.Round(time.Millisecond).Milliseconds(), 0), math.MaxInt32), 10)
}

// readIsError goes by truthiness, as the API does, except that "false" and "0" mean what they say.
func readIsError(e *Event, raw []byte) {
	value := strings.ToLower(strings.TrimSpace(rawjson.Text(raw)))
	n, isNumber := readNumber(raw)
	e.IsError = new(!slices.Contains([]string{"", "false", "{}", "[]"}, value) && (!isNumber || n != 0))
}

func writeIsError(e *Event) []byte {
	if e.IsError == nil {
		return nil
	}
	return strconv.AppendBool(nil, *e.IsError)
}

func readTags(e *Event, raw []byte) {
	tags, _ := rawjson.ParseObject(raw)
	for _, m := range tags.Members {
		if !rawjson.Present(m.Value) {
			continue
		}
		if e.Tags == nil {
			e.Tags = make(map[string]string, len(tags.Members))
		}
		e.Tags[runes.Mend(string(m.Name))] = rawjson.Text(m.Value)
	}
}

// writeTags puts the reserved tags first, because the API keeps only the first 50.
func writeTags(e *Event) []byte {
	if len(e.Tags) == 0 {
		return nil
	}
	keys, size := make([]string, 0, 8), len("}")
	for key, value := range e.Tags {
		keys, size = append(keys, key), size+len(`,"":""`)+len(key)+len(value)
	}
	slices.Sort(keys)
	var tags rawjson.Builder
	tags.Grow(size)
	for _, reserved := range []bool{true, false} {
		for _, key := range keys {
			if IsReservedTag(key) == reserved {
				tags.Raw(key, rawjson.Quote(e.Tags[key]))
			}
		}
	}
	return tags.Bytes()
}
