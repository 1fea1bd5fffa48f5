package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// maxLimit is about the most items that fit in a reply.
const maxLimit = 100

// schemas has the arguments that are more than a plain string. The names are those of the JSON API's parameters.
// An agent pays for every word here in each conversation, so a name that says enough has no description.
var schemas = map[string]string{
	"unused":  `{"type":"boolean"}`,
	"version": `{"type":"string","description":"The server's version"}`,
	"from":    `{"type":"string","description":"An RFC 3339 time, or an age such as 24h or 7d"}`,
	"q":       `{"type":"string","description":"Text anywhere in a call. Quotes keep a phrase together"}`,
	"outcome": `{"type":"string","enum":["ok","failure","error","hidden_failure","failed_task"],"description":"failure is any of the three after it"}`,
	"status":  `{"type":"string","enum":["open","fixed","resolved","ignored","all"]}`,
	"filter":  `{"type":"string","description":"The filter of a finding or an error"}`,
	"at":      `{"type":"string","description":"An event's ID, to get the page that has it"}`,
	"part":    `{"type":"string","enum":["arguments","result","error"]}`,
	"offset":  `{"type":"integer","minimum":0}`,
	"limit":   `{"type":"integer","minimum":1,"maximum":` + strconv.Itoa(maxLimit) + `}`,
	"cursor":  `{"type":"string","description":"The next_cursor of the last reply"}`,
}

func (t *tool) definition() *sdk.Tool {
	var properties, schema rawjson.Builder
	for _, name := range t.arguments {
		property := cmp.Or(schemas[name], `{"type":"string"}`)
		if name == "sort" {
			property = `{"type":"string","enum":` + string(quoted(t.sorts)) + `}`
		}
		properties.Raw(name, []byte(property))
	}
	schema.String("type", "object")
	schema.Raw("properties", properties.Bytes())
	if len(t.required) > 0 {
		schema.Raw("required", quoted(t.required))
	}
	return &sdk.Tool{
		Name: t.name, Title: t.title, Description: t.description, InputSchema: json.RawMessage(schema.Bytes()),
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, OpenWorldHint: new(false)},
	}
}

func quoted(names []string) []byte {
	return rawjson.Array(each(names, len(names), rawjson.Quote)...)
}

// request is a call's arguments.
type request struct {
	filter query.Filter
	page   query.Page
	// values has every argument as text.
	values url.Values
}

// read treats the arguments as the JSON API treats a URL's parameters.
func (t *tool) read(arguments []byte, now time.Time) (r request, err error) {
	given, isObject := rawjson.ParseObject(arguments)
	if !isObject && rawjson.Present(arguments) {
		return r, badArgument("arguments", "must be an object")
	}
	if r.values, err = url.ParseQuery(strings.TrimPrefix(given.String("filter"), "?")); err != nil {
		return r, badArgument("filter", "must be copied from a finding or an error")
	}
	for name := range r.values {
		if !query.IsFilterParameter(name) {
			return r, badArgument("filter", "must be copied from a finding or an error")
		}
	}
	for _, m := range given.Members {
		switch name, kind := string(m.Name), rawjson.Kind(m.Value); {
		case !slices.Contains(t.arguments, name):
			// Were it ignored, an agent would take the whole for the part that it asked for.
			return r, badArgument(strconv.Quote(name), fmt.Sprintf("is no argument of %s, which takes %s", t.name, strings.Join(t.arguments, ", ")))
		case kind == '{' || kind == '[':
			return r, badArgument(name, "must be a single value")
		case rawjson.Text(m.Value) != "":
			r.values.Set(name, rawjson.Text(m.Value))
		}
	}
	for _, name := range t.required {
		if !r.values.Has(name) {
			return r, badArgument(name, "is required")
		}
	}
	for _, name := range []string{"from", "to"} {
		if age, ok := parseAge(r.values.Get(name)); ok {
			r.values.Set(name, now.Add(-age).UTC().Format(time.RFC3339))
		}
	}
	if r.filter, err = query.ParseFilter(r.values); err != nil {
		if bad, ok := errors.AsType[*query.ParameterError](err); ok && strings.Contains(bad.Reason, "RFC 3339") {
			bad.Reason += ", or an age such as 24h or 7d"
		}
		return r, err
	}
	r.page, err = query.ParsePage(r.values)
	r.page.Limit = min(cmp.Or(r.page.Limit, t.limit), maxLimit)
	return r, err
}

// parseAge reads a duration, which may be in days. An agent seldom knows the time.
func parseAge(text string) (time.Duration, bool) {
	unit := time.Duration(1)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		text, unit = days+"h", 24
	}
	age, err := time.ParseDuration(text)
	return age * unit, err == nil && age >= 0 && age*unit/unit == age
}

func badArgument(name, reason string) error {
	return &query.ParameterError{Parameter: name, Reason: reason}
}
