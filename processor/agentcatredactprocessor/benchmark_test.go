package agentcatredactprocessor

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

func workloadFile(tb testing.TB, name string) string {
	text, err := os.ReadFile("../../test/testdata/workload/" + name)
	require.NoError(tb, err)
	return strings.TrimSpace(string(text))
}

// workload returns the event that the gateway records for the workload, with its rows that many times.
func workload(tb testing.TB, times int) *event.Record {
	r := toolCall("", "")
	r.Response = rawjson.Get([]byte(workloadFile(tb, "response.json")), "result")
	r.Response = []byte(textResult("[" + strings.TrimSuffix(strings.Repeat(strings.Trim(firstText(r), "[]")+",", times), ",") + "]"))
	r.Parameters = []byte(`{"request":` + workloadFile(tb, "request.json") + `}`)
	r.UserIntent = rawjson.String(rawjson.Get(r.Parameters, "request", "params", "arguments", "context"))
	r.ServerName, r.ServerVersion, r.Method, r.RequestID, r.Transport = "orders", "1.4.0", "tools/call", "1", "tcp"
	r.Tags = map[string]string{event.TagSessionSource: event.SessionSupplied}
	return r
}

// benchmark includes making the log record, since the processor changes it.
func benchmark(b *testing.B, cfg *Config, r *event.Record) {
	p, err := newProcessor(cfg, hooks{}, componenttest.NewNopTelemetrySettings())
	require.NoError(b, err)
	b.SetBytes(int64(len(r.Parameters) + len(r.Response)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := p.processLogs(b.Context(), eventlog.ToLogs(r)); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkValidate is the baseline: reading the same payloads once.
func BenchmarkValidate(b *testing.B) {
	r := workload(b, 1)
	b.SetBytes(int64(len(r.Parameters) + len(r.Response)))
	for b.Loop() {
		if !rawjson.Valid(r.Parameters) || !rawjson.Valid(r.Response) {
			b.Fatal("invalid workload")
		}
	}
}

func BenchmarkDefaults(b *testing.B) {
	for _, times := range []int{1, 10, 1000} {
		b.Run(fmt.Sprintf("%dKB", 4*times), func(b *testing.B) { benchmark(b, createDefaultConfig().(*Config), workload(b, times)) })
	}
}

func BenchmarkPatterns(b *testing.B) {
	cfg := createDefaultConfig().(*Config)
	cfg.Detectors, cfg.Patterns = nil, strings.Split(workloadFile(b, "patterns.txt"), "\n")
	benchmark(b, cfg, workload(b, 1))
}

// BenchmarkNestedPairs has a value to hash at every level.
func BenchmarkNestedPairs(b *testing.B) {
	cfg := createDefaultConfig().(*Config)
	cfg.HashKey = "k"
	for _, depth := range []int{1000, 8000} {
		nested := strings.Repeat(`{"value":`, depth) + quoted(strings.Repeat("a ", 64*depth)) + strings.Repeat(`,"name":"token"}`, depth)
		b.Run(strconv.Itoa(depth), func(b *testing.B) { benchmark(b, cfg, toolCall(nested, "")) })
	}
}

// BenchmarkHostile repeats what makes each step work hardest. Its MB/s must not fall as the size grows.
func BenchmarkHostile(b *testing.B) {
	cfg, err := loadConfig(`{detectors: [secrets, email, payment_card, iban, us_ssn, phone, ip_address], patterns: ['api_key_\w+'],
  rules: [{mask: [result.a.b]}]}`)
	require.NoError(b, err)
	for _, unit := range []string{
		"a@", "a@b.co ", "a.", "eyJ", "eyJaaaaaaaaaa.", "sk-", "-----BEGIN PRIVATE KEY-----", "token=", "token:", "token: {", `token="`, "token==",
		";token=a ", "?token=*", "cookie:a=", "Authorization: A ", "://a:", "@tcp(", "Bearer ", "basic ", "4111 ", "4", "DE89", "1.", "1:", "%25", `\\`, "[",
		`{"a":`, `{"a":1}x`, "[redacted", "[redacted]", "data:", "<a>", "--token ", "value=", "ses_", "api_key_ ",
	} {
		for _, size := range []int{1 << 17, 1 << 20} {
			b.Run(fmt.Sprintf("%s/%dKB", strings.ReplaceAll(unit, "/", "|"), size>>10), func(b *testing.B) {
				benchmark(b, cfg, toolCall("", textResult(strings.Repeat(unit, size/len(unit)))))
			})
		}
	}
}
