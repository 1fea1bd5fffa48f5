package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// These tests hold the built collector to the sizing rules of docs/production.md. With -v they print its figures.

const tenMB = 10_000_000

// allowedMiB is the rule for a process that holds these bytes of bodies, and of events on their way.
func allowedMiB(bodies, events int) int { return 80 + (3*bodies/2+4*events)>>20 }

var highWaterMark = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// peakMiB returns the most resident memory that the collector has had. Only Linux keeps that, so elsewhere it is the present figure.
func peakMiB(t *testing.T, collector *harness.Collector) int {
	t.Helper()
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", collector.Pid()))
	peak := int(collector.Metric("otelcol_process_memory_rss")) >> 20
	if match := highWaterMark.FindSubmatch(status); match != nil {
		kB, _ := strconv.Atoi(string(match[1]))
		peak = kB >> 10
	}
	t.Logf("peak: %d MiB", peak)
	return peak
}

// bulkServer answers a listing with tools, and a call with as many bytes as its header X-Size says. It first calls arrived.
func bulkServer(t *testing.T, kind, tools string, arrived func(*http.Request)) string {
	filler := strings.Repeat("lorem ipsum ", tenMB/12+1)
	return harness.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		head, _ := io.ReadAll(io.LimitReader(r.Body, 4096))
		_, _ = io.Copy(io.Discard, r.Body)
		id := string(rawjson.Get(head, "id"))
		size, _ := strconv.Atoi(r.Header.Get("X-Size"))
		parts := []string{`{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"`, filler[:size], `"}]}}`}
		if strings.Contains(string(head), `"tools/list"`) {
			parts = []string{`{"jsonrpc":"2.0","id":` + id + `,"result":{"tools":[`, tools, `]}}`}
		}
		if id == "1" || id == "" {
			arrived(r)
		}
		w.Header().Set("Content-Type", kind)
		if kind == "text/event-stream" {
			parts = []string{"data: " + parts[0], parts[1], parts[2] + "\n\n"}
		} else {
			w.Header().Set("Content-Length", strconv.Itoa(len(parts[0])+len(parts[1])+len(parts[2])))
		}
		for _, part := range parts {
			_, _ = io.WriteString(w, part)
		}
	}))
}

// together returns a function that waits until n callers are in it.
func together(t *testing.T, n int) func(*http.Request) {
	var arrivals sync.WaitGroup
	arrivals.Add(n)
	all := make(chan struct{})
	go func() {
		arrivals.Wait()
		close(all)
	}()
	patience := harness.Context(t)
	return func(*http.Request) {
		arrivals.Done()
		select {
		case <-all:
		case <-patience.Done():
		}
	}
}

const oneTool = `{"name":"t","inputSchema":{"type":"object"}}`

func bulkCall(text string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"t","arguments":{"session_id":"start","text":"` + text + `","context":"why"}}}`
}

// postBulk returns the start of the reply, and its length.
func postBulk(t *testing.T, url, body string, header http.Header) (head string, size int64) {
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	req.Header = header
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Error(err)
		return "", 0
	}
	defer resp.Body.Close()
	assert.Equal(t, http.StatusOK, resp.StatusCode)
	start, _ := io.ReadAll(io.LimitReader(resp.Body, 4096))
	if size, err = io.Copy(io.Discard, resp.Body); err != nil {
		t.Error(err)
	}
	return string(start), size + int64(len(start))
}

func concurrently(n int, do func(i int)) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { do(i) })
	}
	all.Wait()
}

func settle(t *testing.T, collector *harness.Collector, calls int) {
	harness.Until(t, "the events have left the buffer", func() bool {
		return int(collector.Metric("otelcol_receiver_agentcat_calls")) == calls && collector.Metric("otelcol_receiver_agentcat_buffer_size") == 0
	})
}

func TestMemoryOfLargeListings(t *testing.T) {
	t.Parallel()
	var tools []string
	for i := range 2000 {
		tools = append(tools, fmt.Sprintf(`{"name":"tool_%d","description":%q,"inputSchema":{"type":"object","properties":{"a":{"type":"string"},"b":{"type":"number"}}}}`, i, strings.Repeat("lorem ipsum ", 32)))
	}
	for _, sessions := range []int{30, 100} {
		t.Run(fmt.Sprint(sessions), func(t *testing.T) {
			collector := harness.MainJob(t, harness.API(t), bulkServer(t, "application/json", strings.Join(tools, ","), together(t, sessions)), "")
			concurrently(sessions, func(i int) {
				head, _ := postBulk(t, collector.GatewayURL, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, http.Header{"Mcp-Session-Id": {fmt.Sprint(i)}})
				assert.Contains(t, head, "session_id")
			})
			assert.Less(t, peakMiB(t, collector), 350)
		})
	}
}

func TestMemoryOfLargeRequests(t *testing.T) {
	t.Parallel()
	const calls = 20
	collector := harness.MainJob(t, harness.API(t), bulkServer(t, "application/json", oneTool, together(t, calls)), "")
	request := bulkCall(strings.Repeat("lorem ipsum ", tenMB/12))
	concurrently(calls, func(int) {
		head, _ := postBulk(t, collector.GatewayURL, request, http.Header{})
		assert.Contains(t, head, "ses_")
	})
	settle(t, collector, calls)
	assert.Less(t, peakMiB(t, collector), allowedMiB(calls*tenMB, 64<<20))
}

func TestMemoryOfLargePosts(t *testing.T) {
	t.Parallel()
	collector := harness.MainJob(t, harness.API(t), "http://127.0.0.1:1", "")
	post := `{"response":{"text":"` + strings.Repeat("lorem ipsum ", tenMB/12) + `"}}`
	var accepted atomic.Int64
	concurrently(20, func(int) {
		// Those past the budget get 503, or lose their connection while they still send.
		if resp, err := http.Post(collector.EventsURL+agentcat.EventsPath, "application/json", strings.NewReader(post)); err == nil {
			if _ = resp.Body.Close(); resp.StatusCode == http.StatusAccepted {
				accepted.Add(1)
			}
		}
	})
	assert.Positive(t, accepted.Load())
	assert.Less(t, peakMiB(t, collector), allowedMiB(0, 80<<20))
}

func TestStalledReadersCostNobodyTheirSession(t *testing.T) {
	t.Parallel()
	const stalled = 40
	for _, kind := range []string{"application/json", "text/event-stream"} {
		t.Run(kind, func(t *testing.T) {
			collector := harness.MainJob(t, harness.API(t), bulkServer(t, kind, oneTool, func(*http.Request) {}), "")
			host := strings.Trim(strings.TrimPrefix(collector.GatewayURL, "http://"), "/")
			for range stalled {
				conn, err := net.Dial("tcp", host)
				require.NoError(t, err)
				t.Cleanup(func() { _ = conn.Close() })
				require.NoError(t, conn.(*net.TCPConn).SetReadBuffer(4096))
				_, err = fmt.Fprintf(conn, "POST / HTTP/1.1\r\nHost: %s\r\nX-Size: %d\r\nContent-Length: %d\r\n\r\n%s", host, tenMB, len(bulkCall("")), bulkCall(""))
				require.NoError(t, err)
				_, err = bufio.NewReader(conn).ReadString('{')
				require.NoError(t, err)
			}
			for _, size := range []int{10, tenMB} {
				head, got := postBulk(t, collector.GatewayURL, bulkCall(""), http.Header{"X-Size": {fmt.Sprint(size)}})
				assert.Contains(t, head, "ses_", size)
				assert.Greater(t, got, int64(size))
			}
			assert.Positive(t, collector.Metric("otelcol_receiver_agentcat_stalled_clients"))
			assert.Less(t, peakMiB(t, collector), allowedMiB(256<<20, 64<<20))
		})
	}
}
