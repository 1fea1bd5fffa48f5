package agentcat

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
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
	// names are the one that is written, and then its camelCase twins, which the TypeScript SDK sends as well.
	names []string
	// read takes a value other than null, and leaves the field unset if it cannot be coerced.
	read func(e *Event, raw []byte)
	// write returns nothing for a field that is unset.
	write   func(e *Event) []byte
	payload bool
}

var fields = [...]field{
	text(func(e *Event) *string { return &e.ID }, "id"),
	text(func(e *Event) *string { return &e.ProjectID }, "project_id", "projectId"),
	{names: []string{"session_id", "sessionId"}, read: readSession, write: writeSession},
	text(func(e *Event) *string { return &e.EventType }, "event_type", "eventType"),
	{names: []string{"timestamp"}, read: readTimestamp, write: writeTimestamp},
	optional(func(e *Event) **time.Duration { return &e.Duration }, readDuration, writeDuration, "duration"),
	text(func(e *Event) *string { return &e.ResourceName }, "resource_name", "resourceName"),
	text(func(e *Event) *string { return &e.UserIntent }, "user_intent", "userIntent"),
	payload(func(e *Event) *json.RawMessage { return &e.Parameters }, "parameters"),
	payload(func(e *Event) *json.RawMessage { return &e.Response }, "response"),
	optional(func(e *Event) **int32 { return &e.InputTokens }, readCount, writeCount, "input_tokens", "inputTokens"),
	optional(func(e *Event) **int32 { return &e.OutputTokens }, readCount, writeCount, "output_tokens", "outputTokens"),
	optional(func(e *Event) **bool { return &e.IsError }, readIsError, strconv.FormatBool, "is_error", "isError"),
	payload(func(e *Event) *json.RawMessage { return &e.Error }, "error"),
	text(func(e *Event) *string { return &e.IdentifyActorGivenID }, "identify_actor_given_id", "identifyActorGivenId"),
	text(func(e *Event) *string { return &e.IdentifyActorName }, "identify_actor_name", "identifyActorName"),
	payload(func(e *Event) *json.RawMessage { return &e.IdentifyData }, "identify_data", "identifyData", "identifyActorData"),
	text(func(e *Event) *string { return &e.IPAddress }, "ip_address", "ipAddress"),
	{names: []string{"tags"}, read: readTags, write: writeTags},
	payload(func(e *Event) *json.RawMessage { return &e.Properties }, "properties"),
	text(func(e *Event) *string { return &e.ServerName }, "server_name", "serverName"),
	text(func(e *Event) *string { return &e.ServerVersion }, "server_version", "serverVersion"),
	text(func(e *Event) *string { return &e.ClientName }, "client_name", "clientName"),
	text(func(e *Event) *string { return &e.ClientVersion }, "client_version", "clientVersion"),
	text(func(e *Event) *string { return &e.SDKLanguage }, "sdk_language", "sdkLanguage"),
	text(func(e *Event) *string { return &e.AgentCatVersion }, "agentcat_version", "agentcatVersion"),
	text(func(e *Event) *string { return &e.MCPCatVersion }, "mcpcat_version", "mcpcatVersion"),
	text(func(e *Event) *string { return &e.ActorID }, "actor_id", "actorId"),
	text(func(e *Event) *string { return &e.EventID }, "event_id", "eventId"),
}

// spelling is a name of one of the fields. Of several in a body, the one with the least rank counts.
type spelling struct{ field, rank int }

var spellings = func() map[string]spelling {
	names := map[string]spelling{}
	for i, f := range fields {
		for rank, name := range f.names {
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
	for _, f := range fields {
		value := f.write(&e)
		if f.payload && len(value) > 0 && !rawjson.Valid(value) {
			return nil, fmt.Errorf("agentcat: %s is not valid JSON", f.names[0])
		}
		body.Raw(f.names[0], value)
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
		e.Extra = bytes.Clone(bytes.TrimSpace(body.Filter(isUnknown)))
	}
	return nil
}

func text(at func(*Event) *string, names ...string) field {
	return field{
		names: names,
		read:  func(e *Event, raw []byte) { *at(e) = rawjson.Text(raw) },
		write: func(e *Event) []byte {
			if *at(e) == "" {
				return nil
			}
			return rawjson.Quote(*at(e))
		},
	}
}

func payload(at func(*Event) *json.RawMessage, names ...string) field {
	return field{
		names: names, payload: true,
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

// optional is a field that is nil while it is unset.
func optional[T any](at func(*Event) **T, read func(raw []byte) *T, write func(T) string, names ...string) field {
	return field{
		names: names,
		read:  func(e *Event, raw []byte) { *at(e) = read(raw) },
		write: func(e *Event) []byte {
			if *at(e) == nil {
				return nil
			}
			return []byte(write(**at(e)))
		},
	}
}

func readCount(raw []byte) *int32 {
	if n, ok := readNumber(raw); ok && n <= math.MaxInt32 {
		return new(int32(math.Round(n)))
	}
	return nil
}

func writeCount(n int32) string { return strconv.Itoa(int(n)) }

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
	return e.Timestamp.UTC().AppendFormat(nil, layout)
}

func readDuration(raw []byte) *time.Duration {
	if ms, ok := readNumber(raw); ok {
		return new(time.Duration(math.Round(min(ms, math.MaxInt32) * float64(time.Millisecond))))
	}
	return nil
}

func writeDuration(d time.Duration) string {
	return strconv.FormatInt(min(max(d.Round(time.Millisecond).Milliseconds(), 0), math.MaxInt32), 10)
}

// readIsError goes by truthiness, as the API does, except that "false" and "0" mean what they say.
func readIsError(raw []byte) *bool {
	value := strings.ToLower(strings.TrimSpace(rawjson.Text(raw)))
	n, isNumber := readNumber(raw)
	return new(!slices.Contains([]string{"", "false", "{}", "[]"}, value) && (!isNumber || n != 0))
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
	keys := slices.Sorted(maps.Keys(e.Tags))
	var tags rawjson.Builder
	for _, reserved := range []bool{true, false} {
		for _, key := range keys {
			if IsReservedTag(key) == reserved {
				tags.Raw(key, rawjson.Quote(e.Tags[key]))
			}
		}
	}
	return tags.BytesOrNil()
}
