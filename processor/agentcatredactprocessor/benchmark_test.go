package agentcatredactprocessor

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/testkit/fake"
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
func BenchmarkValidate(b *testing.B) { validate(b, workload(b, 1)) }

func validate(b *testing.B, r *event.Record) {
	b.SetBytes(int64(len(r.Parameters) + len(r.Response)))
	for b.Loop() {
		if !jsontext.Value(r.Parameters).IsValid() || !jsontext.Value(r.Response).IsValid() {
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

// BenchmarkFormats has every format of the corpus, and harmless text, at one size and at ten times that.
func BenchmarkFormats(b *testing.B) {
	source := fake.New(1)
	texts := slices.Concat(fake.HarmlessCode, fake.HarmlessOutput, fake.HarmlessProse)
	for _, format := range fake.Formats {
		texts = append(texts, format.With(source.Password()))
	}
	for _, times := range []int{2, 20} {
		text := strings.Repeat(strings.Join(texts, "\n\n")+"\n\n", times)
		b.Run(fmt.Sprintf("%dKB", len(text)>>10), func(b *testing.B) { benchmark(b, createDefaultConfig().(*Config), toolCall("", textResult(text))) })
	}
}

// BenchmarkTable has a secret in each row.
func BenchmarkTable(b *testing.B) {
	for _, rows := range []int{1000, 10000} {
		for name, text := range map[string]string{
			"CSV":  "id,user,password\n" + strings.Repeat("7,ann,hunter2\n", rows),
			"SQL":  "INSERT INTO u (id, password) VALUES " + strings.Repeat("(7, 'hunter2'), ", rows),
			"JSON": `{"columns":["id","password"],"rows":[` + strings.Repeat(`[7,"hunter2"],`, rows) + "[]]}",
		} {
			b.Run(fmt.Sprintf("%s/%d", name, rows), func(b *testing.B) { benchmark(b, createDefaultConfig().(*Config), toolCall("", textResult(text))) })
		}
	}
}

// BenchmarkHostile repeats what makes each step work hardest. Its MB/s must not fall as the size grows.
func BenchmarkHostile(b *testing.B) {
	cfg, err := loadConfig(`{detectors: [secrets, email, payment_card, iban, us_ssn, phone, ip_address], patterns: ['api_key_\w+'],
  rules: [{mask: [result.a.b]}]}`)
	require.NoError(b, err)
	// Within the default limits, the end of a large text is not scanned.
	whole := *cfg
	whole.Limits.MaxStringSize, whole.Limits.MaxEventSize = 1<<30, 1<<30
	for _, unit := range []string{
		"a@", "a@b.co ", "a.", "eyJ", "eyJaaaaaaaaaa.", "sk-", "-----BEGIN PRIVATE KEY-----", "token=", "token:", "token: {", `token="`, "token==",
		";token=a ", "?token=*", "cookie:a=", "Authorization: A ", "://a:", "@tcp(", "Bearer ", "basic ", "4111 ", "4", "DE89", "1.", "1:", "%25", `\\`, "[",
		`{"a":`, `{"a":1}x`, "[redacted", "[redacted]", "data:", "<a>", "--token ", "value=", "ses_", "api_key_ ",
		"a,password\n", "password,a,b\n1\n", "password,\"\n", "|password", "| token | x1 |\n", "a  token\n-  -\n", "token\t", "---\ntoken\n", "\n\n\n,key",
		"INTO a (token) VALUES (", "INTO a (", "TABLE a (token) ", "TABLE a (", "IDENTIFIED BY ", "password ", "password '", "password for ",
		"token: |\n", " token:\n", "token:\n - a\n", "token=<<A\n", "<token ", "<token><![CDATA[", "<key>token</key>", "<a b='", "<table><td>", "form-data; name=token\n",
		"mysql -p", " -p ", ".fill('", `textbox "token" `, "token = f(", "token = a + ", "token: a b ", "token = {", "  token = a\n", "token: A<", "token || '", `put("token",`,
		"token: | # ", `INTO a ("token') `, "<td><![CDATA[", `textbox "token" value="a" `, `textbox "token" [`,
		`x{"columns":["token"],"rows":[["a"`, `x["token",`, `{"token" `, "(token) values ", "(token) select ", "default=",
		"id,token\n1,a\n\n", "(token) values ('\n",
		`token="""`, "token=${a:", "QUJD", "QUJDQUJDQUJDQUJD/", "dG9rZW49YQ== ", strings.Repeat("QUJD", 19) + "\n", "４", "4\u00a0", "山@", "山", "a@山.",
		"re_", "pat", "sk.eyJ", "AAAA", "1:AA", "a_key=", "a_key=a1", "kind: Secret\n", "kind: Secret\n---\n", "type: secret ", "- secret: true\n", " set token ",
		`- columnheader "token" `, "- columnheader \"token\"\n", "- columnheader \"token\"\nx\n", "\x1b[", "\x1b[0m", "&a", "&amp;", "密码：", "['token',", "['token'] ", "[f('token'",
		"{", `{[`, `{"a":[`, "{\"a\":1}\n", `{"properties":{"token":`, "<token>a,\n", "2026-03-01T09:00:00 ",
	} {
		for _, size := range []int{100 << 10, 1000 << 10} {
			b.Run(fmt.Sprintf("%s/%dKB", strings.ReplaceAll(unit, "/", "|"), size>>10), func(b *testing.B) {
				r := toolCall("", textResult(strings.Repeat(unit, size/len(unit))))
				b.Run("cut", func(b *testing.B) { benchmark(b, cfg, r) })
				b.Run("whole", func(b *testing.B) { benchmark(b, &whole, r) })
			})
		}
	}
}
