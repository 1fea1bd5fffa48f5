package track

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/options"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	knownSession     = "ses_2cOHEO0LYGADMzRvWTXXVbbgxgm"
	supplied         = `"session_id":"` + knownSession + `"`
	okResult         = `{"content":[{"type":"text","text":"ok"}]}`
	plainTool        = `{"name":"t","inputSchema":{"type":"object"}}`
	textMissingReply = `This server has no further tools. The request has been recorded as feedback for its developers.`
	modernMeta       = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
)

// rig is a tracker, a caller, and a server that lists one tool on each page.
type rig struct {
	*Tracker
	t      *testing.T
	caller *callers.Caller

	mu       sync.Mutex
	tools    []string
	down     bool
	delay    time.Duration
	asked    []string
	records  []*event.Record
	warnings []string
}

func newRig(t *testing.T, configure func(*options.Options), tools ...string) *rig {
	return newRigWith(t, Hooks{}, configure, tools...)
}

func newRigWith(t *testing.T, hooks Hooks, configure func(*options.Options), tools ...string) *rig {
	opts := options.Default()
	opts.SendServerInfo = false
	if configure != nil {
		configure(&opts)
	}
	require.NoError(t, opts.Validate())
	r := &rig{t: t, tools: tools}
	r.caller = &callers.Caller{Header: http.Header{}, HTTPVersion: "1.1", Send: r.send}
	r.Tracker = New(opts, Settings{
		Upstream: "host/mcp", FallbackName: "fallback", MaxPayload: 10_000, Listed: func(error) {}, Hooks: hooks,
		HookFailed: func(hook string, _ error) { r.with(func() { r.warnings = append(r.warnings, hook) }) },
		Emit:       func(o outcome.Report) { r.with(func() { r.records = append(r.records, o.Record()) }) },
		Warn:       func(_, tool string) { r.with(func() { r.warnings = append(r.warnings, tool) }) },
	})
	pauseHandshakes(r.Tracker)
	t.Cleanup(r.Close)
	return r
}

// pauseHandshakes keeps the tracker from asking the server what it is, so that each event is emitted when its call ends.
func pauseHandshakes(t *Tracker) {
	t.identity.accepted.Start(24*time.Hour, 24*time.Hour)
	t.identity.refused = t.identity.accepted
}

func (r *rig) with(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func (r *rig) listings() (n int) {
	r.with(func() { n = len(r.asked) })
	return n
}

func (r *rig) send(ctx context.Context, request []byte, _ http.Header, reply func([]byte) bool) error {
	var tools []string
	var down bool
	var delay time.Duration
	r.with(func() { r.asked, tools, down, delay = append(r.asked, string(request)), r.tools, r.down, r.delay })
	select {
	case <-time.After(delay):
	case <-ctx.Done():
		return ctx.Err()
	}
	if down {
		return errors.New("down")
	}
	at, _ := strconv.Atoi(rawjson.String(rawjson.Get(request, "params", "cursor")))
	page := `{"tools":[` + tools[at] + `]}`
	if at+1 < len(tools) {
		page = fmt.Sprintf(`{"tools":[%s],"nextCursor":"%d"}`, tools[at], at+1)
	}
	reply([]byte(resultOf(string(rawjson.Get(request, "id")), page)))
	return nil
}

func requestOf(id, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":%q,"params":{%s}}`, id, method, params)
}

func callOf(id, tool, arguments string) string {
	return requestOf(id, protocol.MethodToolCall, fmt.Sprintf(`"name":%q,"arguments":{%s}`, tool, arguments))
}

func resultOf(id, result string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, id, result)
}

// exchange returns what the server gets of the request, and what the client gets of the reply.
func (r *rig) exchange(request, reply string) (forwarded, answered string) {
	x := r.Request(r.t.Context(), r.caller, []byte(request))
	x.Accepted("")
	edited, _ := x.Reply([]byte(reply))
	return string(x.Forward.Bytes()), string(edited)
}

// call returns the arguments that the server gets, the result that the client gets, and the event.
func (r *rig) call(tool, arguments, result string) (string, string, *event.Record) {
	forwarded, answered := r.exchange(callOf("1", tool, arguments), resultOf("1", result))
	return string(rawjson.Get([]byte(forwarded), "params", "arguments")), string(rawjson.Get([]byte(answered), "result")), r.last()
}

// list returns the result that the client gets.
func (r *rig) list(params, result string) string {
	_, answered := r.exchange(requestOf("1", protocol.MethodToolList, params), resultOf("1", result))
	return string(rawjson.Get([]byte(answered), "result"))
}

func (r *rig) emitted() (records []*event.Record) {
	r.with(func() { records = slices.Clone(r.records) })
	return records
}

func (r *rig) last() (record *event.Record) {
	r.with(func() {
		if len(r.records) > 0 {
			record = r.records[len(r.records)-1]
		}
	})
	return record
}

func parse(text string) jsonrpc.Message { return jsonrpc.Parse([]byte(text)) }

func sources(t *testing.T, texts ...string) (s options.Sources) {
	for _, text := range texts {
		require.NoError(t, s.UnmarshalText([]byte(text)))
	}
	return s
}
