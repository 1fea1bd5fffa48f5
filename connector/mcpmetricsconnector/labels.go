package mcpmetricsconnector

import (
	"strings"
	"unicode"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/runes"
)

// maxValue is the length of a label's value in characters. The names of servers, tools and prompts get event.MaxName.
const maxValue = 64

// labels tell a server's series apart. An empty one is left out.
type labels struct {
	// name is that of the tool or prompt.
	method, name                string
	version                     string
	errorType, statusCode       string
	client, protocol, transport string
}

// labelValue makes a sender's text short and printable. It returns a copy, so that a series does not hold on to the
// memory of its first event.
func labelValue(text string, length int) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, strings.Clone(runes.Cut(strings.TrimSpace(text), length)))
}

// withoutCaller gives up the labels that say who called, and how.
func (l labels) withoutCaller() labels {
	l.client, l.protocol, l.transport = eventlog.Other, eventlog.Other, eventlog.Other
	return l
}

// outcomeOnly keeps what was called, and whether it worked, failed, or was the caller's fault.
func (l labels) outcomeOnly() labels {
	kept := labels{method: l.method, name: l.name, version: eventlog.Other}
	switch {
	case l.errorType != "":
		kept.errorType = eventlog.Other
	case l.statusCode != "":
		kept.statusCode = eventlog.Other
	}
	return kept.withoutCaller()
}

func (l labels) put(attrs pcommon.Map, conventions eventlog.Conventions) {
	for _, label := range [][2]string{
		{eventlog.AttrServiceVersion, l.version},
		{eventlog.AttrMethod, l.method},
		{eventlog.ResourceAttr(l.method), l.name},
		{eventlog.AttrClientName, l.client},
		{eventlog.AttrProtocolVersion, l.protocol},
		{eventlog.AttrTransport, l.transport},
	} {
		if label[1] != "" {
			attrs.PutStr(label[0], label[1])
		}
	}
	conventions.PutFailure(attrs, l.statusCode, l.errorType)
}

// hasName reports whether a method's resource name is a tool's or a prompt's, and not a URI.
func hasName(method string) bool {
	return method == event.MethodToolCall || method == event.MethodPromptGet
}
