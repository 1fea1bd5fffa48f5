package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const rules = `
exporters: {agentcat: {endpoint: "${env:NOT_SET}"}}
processors:
  agentcat_redact:
    rules:
      - {tools: [refund], drop: true}
      - {tools: [find_order], mask: [result.adress, "${env:REDACT_PATH}"]}
`

func write(t *testing.T, content string) string {
	name := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
	return name
}

func command(t *testing.T, stdin string, args ...string) (exitCode int, stdout, stderr string) {
	t.Setenv("REDACT_PATH", "result.address")
	var out, errs bytes.Buffer
	exitCode = run(t.Context(), args, strings.NewReader(stdin), &out, &errs)
	return exitCode, out.String(), errs.String()
}

const result = `{"content":[{"type":"text","text":"{\"address\":\"1 Main St\",\"to\":\"dana@example.com\"}"}]}`

func TestTheManualShowsWhatItPrints(t *testing.T) {
	config := write(t, rules)
	exitCode, out, _ := command(t, result, "--config", config, "--tool", "find_order", "--show", "-")
	assert.Zero(t, exitCode)
	assert.Equal(t, `{"content":[{"type":"text","text":"{\"address\":\"[redacted]\",\"to\":\"[redacted:email]\"}"}]}

Read 1 event.

Masked, by the number of events:
      1  email at response.content.*.text.to
      1  rule at result.address

Masks, by kind:
      1  email
      1  rule

Rules, by the number of events:
      0  rules::0, tools refund
      0    drop
      1  rules::1, tools find_order
      0    mask result.adress
      1    mask result.address

Never matched:
  rules::0 applied to no event
  rules::1: nothing is at result.adress
`, out)
	manual, err := os.ReadFile("../../docs/redaction.md")
	require.NoError(t, err)
	assert.Contains(t, string(manual), out)

	exitCode, out, _ = command(t, result, "-", "--config", config, "--strict")
	assert.Equal(t, exitUnmatched, exitCode)
	assert.Contains(t, out, "rules::1 applied to no event (name the result's tool with --tool)")
}

func TestEveryFormOfInputMeetsTheRule(t *testing.T) {
	config := write(t, rules)
	sdkEvent := `{"eventType":"mcp:tools/call","resourceName":"find_order","response":` + result + "}"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sdkEvent + "\r\n")
	require.NoError(t, err)
	for name, c := range map[string]struct{ input, found string }{
		"an SDK's body":     {sdkEvent, "1"},
		"JSON Lines":        {"\ufeff" + sdkEvent + "\r\n\r\n" + sdkEvent + "\r\n", "2"},
		"an array":          {"[\n" + sdkEvent + ",\n" + sdkEvent + "\n]", "2"},
		"UTF-16":            {utf16, "1"},
		"a JSON-RPC reply":  {`{"jsonrpc":"2.0","id":1,"result":` + result + "}", "1"},
		"a tool's own JSON": {`{"address":"1 Main St","content":[{"a":1}]}`, "1"},
		"a tool's text":     {`Found {"address":"1 Main St"}`, "1"},
		"a span": {`{"resourceSpans":[{"scopeSpans":[{"spans":[{"attributes":[{"key":"mcp.method.name","value":{"stringValue":"tools/call"}},
			{"key":"gen_ai.tool.name","value":{"stringValue":"find_order"}},
			{"key":"gen_ai.tool.call.result","value":{"stringValue":"{\"address\":\"1 Main St\"}"}}]}]}]}]}`, "1"},
	} {
		exitCode, out, errs := command(t, "", "--config", config, "--tool", "find_order", "--show", write(t, c.input))
		assert.Zero(t, exitCode, errs)
		assert.Contains(t, out, " "+c.found+"    mask result.address\n", name)
		assert.Contains(t, out, "[redacted]", name)
		assert.NotContains(t, out, "Main St", name)
	}
}

func TestFilesOfTheFirstRelease(t *testing.T) {
	const release = "../../test/e2e/testdata/release-0.1.0/"
	exitCode, out, errs := command(t, "", "--config", release+"configs/audit.yaml", "--strict", release+"agentcat-events.jsonl",
		"--config", "yaml:processors::agentcat_redact::rules: [{mask: [arguments.password]}]")
	assert.Zero(t, exitCode, errs)
	assert.Contains(t, out, "had been redacted before")
	assert.Contains(t, out, "Nothing was masked.")
	assert.NotContains(t, out, "Never matched", "a path that leads to a mask has matched")
}

func TestALineThatACrashCutKeepsItsWholeRecords(t *testing.T) {
	file, err := os.ReadFile("../../test/e2e/testdata/release-0.1.0/agentcat-events.jsonl")
	require.NoError(t, err)
	line, _, _ := strings.Cut(string(file), "\n")
	_, want, _ := command(t, line+"\n"+line+"\n"+line, "-")
	exitCode, out, errs := command(t, line[:len(line)-2]+line+"\n"+line, "-")
	assert.Zero(t, exitCode, errs)
	assert.Equal(t, want, out)
}

func TestCredentialsAreNamed(t *testing.T) {
	_, out, _ := command(t, "ghp_"+strings.Repeat("Xk9", 12)+" mysql://app:hunter2@db", "-")
	assert.Contains(t, out, `Credentials, by the number of events:
      1  GitHub token at response.content.*.text
      1  database password at response.content.*.text
`)
}

func TestDroppedEventsAreNotShown(t *testing.T) {
	_, out, _ := command(t, result, "--config", write(t, rules), "--tool", "refund", "--show", "-")
	assert.Contains(t, out, "Dropped events, by reason:\n      1  rule\n")
	assert.NotContains(t, out, "content")
}

func TestEventsCannotSteerTheTerminal(t *testing.T) {
	for _, input := range []string{"\x1b[2Jpassword=x", `{"\u001b[2J":{"password":"x"}}`} {
		_, out, _ := command(t, input, "--show", "-")
		assert.Contains(t, out, `\u001b[2J`)
		assert.NotContains(t, out, "\x1b")
	}
}

func TestErrorsNameTheCauseAndQuoteNoEvent(t *testing.T) {
	const good = `{"event_type":"agentcat:custom"}` + "\n"
	several := write(t, "processors: {agentcat_redact/a: , agentcat_redact/b: {detectors: [emails]}}")
	for want, args := range map[string][]string{
		"name a file":                          {},
		"line 2: not valid JSON":               {write(t, good+`{"event_type":hunter2}`)},
		"line 1: not valid JSON":               {write(t, `{"event_type":"hunter2`)},
		"line 3: neither an event":             {write(t, good+good+`{"a":"hunter2"}`)},
		"line 1: resourceLogs is not":          {write(t, `{"resourceLogs":"hunter2"}`)},
		"is empty":                             {write(t, "\n")},
		"absent.json":                          {"absent.json"},
		"absent.yaml":                          {"--config", "absent.yaml", "-"},
		"has no agentcat_redact":               {"--config", write(t, "processors: {batch: }"), "-"},
		"agentcat_redact/a, agentcat_redact/b": {"--config", several, "-"},
		"agentcat_redact/b: detectors::0":      {"--config", several, "--processor", "agentcat_redact/b", "-"},
		"invalid keys: rule":                   {"--config", write(t, "processors: {agentcat_redact: {rule: []}}"), "-"},
	} {
		exitCode, out, errs := command(t, good, args...)
		assert.NotZero(t, exitCode, want)
		assert.Contains(t, errs, want)
		assert.NotContains(t, out+errs, "hunter2")
	}
}
