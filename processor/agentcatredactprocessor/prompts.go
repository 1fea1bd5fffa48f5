package agentcatredactprocessor

import (
	"cmp"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/redact"
)

func isPromptVariable(key string) bool {
	return strings.HasPrefix(key, eventlog.AttrPromptVariablePrefix)
}

// editPromptVariables applies the rules to each variable, as to the argument of that name.
func (p pass) editPromptVariables(attrs pcommon.Map, rules []*redact.Rule) {
	if len(rules) == 0 {
		return
	}
	attrs.RemoveIf(func(key string, value pcommon.Value) bool {
		name, ok := strings.CutPrefix(key, eventlog.AttrPromptVariablePrefix)
		if !ok {
			return false
		}
		var r event.Record
		r.Parameters = rawjson.Object{}.With(argumentsMember, rawjson.Object{}.With(name, rawjson.Quote(value.AsString())))
		if !p.ApplyRules(rules, &r) {
			return false
		}
		// A rule may have left one mask in place of all the arguments, or of all the parameters.
		edited := cmp.Or(rawjson.String(rawjson.Get(r.Parameters, argumentsMember, name)),
			rawjson.String(rawjson.Get(r.Parameters, argumentsMember)), rawjson.String(r.Parameters))
		value.SetStr(edited)
		return edited == ""
	})
}
