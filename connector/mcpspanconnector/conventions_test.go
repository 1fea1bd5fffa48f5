package mcpspanconnector

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const optIn = "OTEL_SEMCONV_STABILITY_OPT_IN"

func attributesUnder(attrs map[string]any, prefixes ...string) map[string]any {
	maps.DeleteFunc(attrs, func(key string, _ any) bool {
		for _, prefix := range prefixes {
			if strings.HasPrefix(key, prefix) {
				return false
			}
		}
		return true
	})
	return attrs
}

func TestOptInChoosesTheFormsOfAFailure(t *testing.T) {
	byDefault := [2]map[string]any{{"rpc.response.status_code": "-32603", "error.type": "-32603"}, {"error.type": "http_401"}}
	latest := [2]map[string]any{{"rpc.status_code": "-32603", "error.type": "-32603"}, {"error.type": "401"}}
	both := [2]map[string]any{{"rpc.response.status_code": "-32603", "rpc.status_code": "-32603", "error.type": "-32603"}, {"error.type": "401"}}
	for value, want := range map[string][2]map[string]any{
		"": byDefault, "http,database/dup": byDefault, "grpc": byDefault,
		"rpc": latest, "http, RPC": latest, "gen_ai_latest_experimental": latest,
		"rpc/dup": both, "rpc/dup,rpc": both,
	} {
		t.Setenv(optIn, value)
		for i, facts := range []event.Facts{{StatusCode: "-32603"}, {ErrorType: "http_401"}} {
			r := toolCall()
			r.Facts = facts
			r.SetError(agentcat.ErrorData{Message: "boom"})
			assert.Equal(t, want[i], attributesUnder(spanOf(t, r).Attributes().AsRaw(), "rpc.", "error."), value)
		}
	}
}

func TestBothFormsOfASpanGiveTheSameRecord(t *testing.T) {
	record := func(attrs map[string]any) map[string]any {
		traces, _ := serverSpan(t, attrs)
		return onlyRecord(t, traces).Attributes().AsRaw()
	}
	for _, value := range []string{"", "rpc"} {
		t.Setenv(optIn, value)
		want := record(map[string]any{"rpc.response.status_code": "-32602"})
		assert.Equal(t, true, want["agentcat.is_error"])
		assert.Equal(t, want, record(map[string]any{"rpc.status_code": "-32602"}))
		assert.Equal(t, want, record(map[string]any{"rpc.status_code": -32602}))
		assert.Equal(t, want, record(map[string]any{"rpc.status_code": "-32602", "rpc.response.status_code": "-32602"}))
		assert.Equal(t, record(map[string]any{"error.type": "http_401"}), record(map[string]any{"error.type": "401"}))
	}
	assert.Equal(t, "404", eventOf(t, map[string]any{"error.type": "404", "rpc.status_code": "404"}).ErrorType, "a JSON-RPC code")
	for _, errorType := range []string{"4xx", "40a", "4010", "200", "timeout"} {
		assert.Equal(t, errorType, eventOf(t, map[string]any{"error.type": errorType}).ErrorType)
	}
}

func TestPromptVariablesNeedBothOptIns(t *testing.T) {
	variables := func(capture bool, arguments string) map[string]any {
		r := toolCall()
		r.EventType, r.Parameters = "mcp:prompts/get", []byte(`{"request":{"params":{"arguments":`+arguments+`}}}`)
		span := onlySpan(t, toTraces(t, &Config{CapturePayloads: capture}, eventlog.ToLogs(r)))
		return attributesUnder(span.Attributes().AsRaw(), "gen_ai.prompt.variable.")
	}
	const arguments = `{"language":"Fran\u00e7ais","id":9007199254740993}`
	t.Setenv(optIn, "")
	assert.Empty(t, variables(true, arguments))
	t.Setenv(optIn, "rpc")
	assert.Empty(t, variables(false, arguments))
	assert.Empty(t, variables(true, `"[redacted]"`))
	assert.Equal(t, map[string]any{"gen_ai.prompt.variable.language": "Français", "gen_ai.prompt.variable.id": "9007199254740993"}, variables(true, arguments))

	var many []string
	for i := range 1000 {
		many = append(many, fmt.Sprintf(`"v%d":"x"`, i))
	}
	assert.Len(t, variables(true, "{"+strings.Join(many, ",")+"}"), 64)
}
