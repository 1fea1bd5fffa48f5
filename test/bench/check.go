package main

import (
	"bufio"
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

var checkedCalls = flag.Int("calls", 100_000, "the calls in the file of agentcat-check; memory is measured with ten times as many")

const checkedTools = `{"tools":[{"name":"search","inputSchema":{"type":"object","additionalProperties":false,"required":["query"],
"properties":{"query":{"type":"string"},"since":{"type":"string","format":"date"},"limit":{"type":"integer","maximum":90}}}}]}`

// ajvScript is what an author would write in the place of agentcat-check.
const ajvScript = `
import { createReadStream, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import Ajv from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
const ajv = addFormats(new Ajv());
const tools = new Map(JSON.parse(readFileSync(process.argv[1])).tools.map((t) => [t.name, ajv.compile(t.inputSchema)]));
let breaks = 0;
for await (const line of createInterface({ input: createReadStream(process.argv[2]) })) {
  const e = JSON.parse(line);
  const { session_id, context, ...own } = e.parameters.request.params.arguments;
  if (!e.is_error && !tools.get(e.resource_name)(own)) breaks++;
}
console.log(breaks + " breaks");`

// writeCalls writes an export in which every tenth call breaks.
func writeCalls(path string, n int, result []byte) {
	file := must(os.Create(path))
	w := bufio.NewWriter(file)
	for i := range n {
		must(fmt.Fprintf(w, `{"id":"evt_%027d","session_id":"ses_%027d","event_type":"mcp:tools/call",`+
			`"timestamp":"2026-03-01T10:00:00.000Z",`+
			`"duration":12,"resource_name":"search","parameters":{"request":{"jsonrpc":"2.0","id":%[1]d,"method":"tools/call","params":{`+
			`"name":"search","arguments":{"query":"lamp %[1]d","since":"2026-02-01","limit":%[3]d,"context":"Finding an order"}}}},`+
			`"response":%[4]s,"user_intent":"Finding an order",`+
			`"server_name":"orders","server_version":"1.0.0","client_name":"claude-code"}`+"\n",
			i, i/5, 1+i%100, result))
	}
	check(w.Flush())
	check(file.Close())
}

func benchCheck() {
	dir := must(os.MkdirTemp("", "check"))
	defer func() { check(os.RemoveAll(dir)) }()
	tools, calls := filepath.Join(dir, "tools.json"), filepath.Join(dir, "calls.jsonl")
	check(os.WriteFile(tools, []byte(checkedTools), 0o600))
	command := must(filepath.Abs(filepath.Join(filepath.Dir(*binary), "agentcat-check")))
	n := *checkedCalls
	measure := func(args ...string) (seconds float64, state *os.ProcessState) {
		cmd, start := exec.Command(args[0], args[1:]...), time.Now()
		cmd.Dir, cmd.Stderr = "../interop", os.Stderr
		if output, err := cmd.Output(); !bytes.Contains(output, fmt.Appendf(nil, "%d breaks", n/10)) {
			check(fmt.Errorf("%s did not find the calls that break: %s: %w", args[0], output, err))
		}
		return time.Since(start).Seconds(), cmd.ProcessState
	}
	timed := func(args ...string) func() float64 {
		return func() float64 {
			seconds, _ := measure(args...)
			return seconds * 1000
		}
	}
	ours := []string{command, "--tools", tools, "--calls", calls}

	short := []byte(`{"content":[{"type":"text","text":"` + strings.Repeat("It was sent on time. ", 20) + `"}]}`)
	for _, result := range [][]byte{rawjson.Get(response(1), "result"), short} {
		writeCalls(calls, n, result)
		times := inTurn(min(*rounds, 7), timed(ours...), timed("node", "--input-type=module", "--eval", ajvScript, tools, calls))
		compare(fmt.Sprintf("Checking %d calls with results of %d bytes; Node with ajv", n, len(result)), "ms", times[0], times[1])
	}

	n *= 10
	writeCalls(calls, n, short)
	_, state := measure(ours...)
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" {
		peak *= 1024 // only macOS counts in bytes
	}
	fmt.Printf("Checking %d calls: at most %.0f MiB resident\n", n, peak/(1<<20))
}
