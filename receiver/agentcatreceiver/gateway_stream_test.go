package agentcatreceiver

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
)

func readExactly(t *testing.T, stream io.Reader, want string) {
	t.Helper()
	got := make([]byte, len(want))
	_, err := io.ReadFull(stream, got)
	require.NoError(t, err)
	require.Equal(t, want, string(got))
}

func TestProgressArrivesAtOnceAndClosingCancels(t *testing.T) {
	const progress = ": ping\ndata: {\"jsonrpc\":\"2.0\",\"method\":\"notifications/progress\"}\n\n"
	cancelled := make(chan struct{})
	r := start(t, gatewayYAML(newWire(t, func(w http.ResponseWriter, req *http.Request) {
		writeSSE(w, progress)
		<-req.Context().Done()
		close(cancelled)
	}).url, "", ""))
	stream := r.open(http.MethodPost, callOf("1", ourArguments))
	readExactly(t, stream, progress)
	require.NoError(t, stream.Close())
	<-cancelled
	assert.Equal(t, "cancelled", r.records(1)[0].ErrorType)
	assert.Equal(t, 1, r.logs.Len(), r.logged())
}

func TestLargeEventsArriveWhole(t *testing.T) {
	for _, size := range []int{70 << 10, 2 << 20} {
		sent := "event: message\ndata: " + resultOf("1", textResult(size)) + "\n\n"
		r := start(t, gatewayYAML(newWire(t, func(w http.ResponseWriter, _ *http.Request) { writeSSE(w, sent) }).url, "", ""))
		assert.Equal(t, sent, r.post(callOf("1", ourArguments)).body)
		assert.Equal(t, textResult(size), string(r.records(1)[0].Response))
	}
}

func TestCRLFSplitAnywhere(t *testing.T) {
	sent := "event: message\r\ndata: " + resultOf("1", okResult) + "\r\n\r\n"
	r := start(t, gatewayYAML(newWire(t, func(w http.ResponseWriter, _ *http.Request) { writeSSE(w, strings.Split(sent, "")...) }).url, "", ""))
	got := r.post(callOf("1", `"session_id":"start"`)).body
	assert.Regexp(t, `^event: message\r\ndata: [^\r\n]*session_id issued[^\r\n]*\r\n\r\n$`, got)
	assert.Equal(t, okResult, string(r.records(1)[0].Response))
}

func TestRepliesPastTheLimitsPassUntouched(t *testing.T) {
	answer := resultOf("1", textResult(200_000))
	for keys, reason := range map[string]string{"max_inspect_size: 100000": "too_large", "max_inspect_memory: 100000": "memory"} {
		for sent, write := range map[string]func(http.ResponseWriter, string){
			answer:                     writeJSON,
			"data: " + answer + "\n\n": func(w http.ResponseWriter, text string) { writeSSE(w, text) },
		} {
			r := start(t, gatewayYAML(newWire(t, func(w http.ResponseWriter, _ *http.Request) { write(w, sent) }).url, "", keys))
			assert.Equal(t, sent, r.post(callOf("1", `"session_id":"start"`)).body)
			got := r.records(1)[0]
			assert.Empty(t, got.Response)
			assert.False(t, got.Failed())
			assert.Equal(t, "response", got.Tags[event.TagPayloadOmitted])
			assert.Equal(t, 1, r.count("uninspected_messages", reason))
		}
	}
}

func TestLineThatNeverEndsFlowsOn(t *testing.T) {
	r := start(t, gatewayYAML(newWire(t, func(w http.ResponseWriter, req *http.Request) {
		for writeSSE(w, "data: "); req.Context().Err() == nil; {
			writeSSE(w, strings.Repeat("x", 32<<10))
		}
	}).url, "", "max_inspect_size: 100000"))
	_, err := io.CopyN(io.Discard, r.open(http.MethodPost, callOf("1", "")), 20<<20)
	require.NoError(t, err)
}

func TestCompressingUpstream(t *testing.T) {
	answer := resultOf("1", okResult)
	for kind, text := range map[string]string{"application/json": answer, "text/event-stream": "data: " + answer + "\n\n"} {
		r := start(t, gatewayYAML(newWire(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", kind)
			w.Header().Set("Content-Encoding", "gzip")
			_, _ = io.WriteString(w, gzipped(text))
		}).url, "", ""))
		got := r.post(callOf("1", `"session_id":"start"`), "Accept-Encoding", "gzip, br")
		assert.Contains(t, got.body, "session_id issued")
		assert.Empty(t, got.header.Get("Content-Encoding"))
		assert.Contains(t, []string{"", strconv.Itoa(len(got.body))}, got.header.Get("Content-Length"))
		assert.Equal(t, okResult, string(r.records(1)[0].Response))
	}
}

func TestReplyThatUnpacksPastTheLimitStreams(t *testing.T) {
	answer := resultOf("1", textResult(20<<20))
	r := start(t, gatewayYAML(newWire(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		writeJSON(w, gzipped(answer))
	}).url, "", "max_inspect_size: 100000"))
	assert.Len(t, r.post(callOf("1", "")).body, len(answer))
	assert.Equal(t, 1, r.count("uninspected_messages", "too_large"))
}

func TestWhatWeCannotReadPasses(t *testing.T) {
	upstream := newWire(t, func(w http.ResponseWriter, req *http.Request) {
		w.Header()["Content-Encoding"] = req.Header["X-Encode"]
		writeJSON(w, "{not json")
	})
	r := start(t, gatewayYAML(upstream.url, "", ""))
	assert.Equal(t, "{not json", r.post("\x8b packed", "Content-Encoding", "br").body)
	assert.Equal(t, "\x8b packed", upstream.received()[0])
	assert.Equal(t, "{not json", r.post(callOf("1", "")).body)
	assert.Equal(t, "compress", r.post(callOf("1", ""), "X-Encode", "compress").header.Get("Content-Encoding"))
	for _, reason := range []string{"unparsed_request", "unparsed_reply", "encoding"} {
		assert.Equal(t, 1, r.count("uninspected_messages", reason), reason)
	}
	r.records(2)
}

func TestUpstreamThatAnswersBeforeItReads(t *testing.T) {
	answer := resultOf("1", textResult(100_000))
	r := start(t, gatewayYAML(serve(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		_ = http.NewResponseController(w).EnableFullDuplex()
		writeSSE(w, "data: ")
		_, _ = io.Copy(io.Discard, req.Body)
		writeSSE(w, answer, "\n\n")
	})), "mode: observe", ""))
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() {
			for range 10 {
				assert.Len(t, r.post(callOf("1", `"a":"`+strings.Repeat("y", 100_000)+`"`)).body, len(answer)+8)
			}
		})
	}
	clients.Wait()
}

func TestReplyOnAResumedStream(t *testing.T) {
	r := start(t, gatewayYAML(newWire(t, func(w http.ResponseWriter, req *http.Request) {
		if req.Method == http.MethodPost {
			writeSSE(w, "id: 1\nretry: 10\ndata:\n\n")
		} else if req.Header.Get("Last-Event-ID") == "1" {
			writeSSE(w, "id: 2\ndata: "+resultOf("7", okResult)+"\n\n")
		}
	}).url, "", ""))
	assert.Equal(t, "id: 1\nretry: 10\ndata:\n\n", r.post(callOf("7", `"session_id":"start"`), "Mcp-Session-Id", "a").body)
	assert.NotContains(t, r.do(http.MethodGet, r.url, "", "Mcp-Session-Id", "b", "Last-Event-ID", "1").body, "issued")
	resumed := r.do(http.MethodGet, r.url, "", "Mcp-Session-Id", "a", "Last-Event-ID", "1").body
	got := r.records(1)[0]
	assert.Contains(t, resumed, "session_id: "+got.SessionID)
	assert.Equal(t, okResult, string(got.Response))
}

func TestEndpointEventLeadsThroughUs(t *testing.T) {
	for _, named := range []string{"http://10.0.0.7:3000/mcp/messages?s=1", "/messages?s=1", "http://internal.example/messages?s=1", "messages?s=1", "?s=1"} {
		t.Run(named, func(t *testing.T) {
			posted := make(chan string, 1)
			upstream := newWire(t, func(w http.ResponseWriter, req *http.Request) {
				if req.Method == http.MethodPost {
					posted <- req.URL.RequestURI()
					w.WriteHeader(http.StatusAccepted)
					return
				}
				writeSSE(w, "event: endpoint\ndata: "+named+"\n\n")
				writeSSE(w, fmt.Sprintf(": %s\ndata: %s\n\n", <-posted, resultOf("1", okResult)))
				<-req.Context().Done()
			})
			r := start(t, gatewayYAML(upstream.url+"/mcp", "path: /public", ""))
			lines := bufio.NewScanner(r.open(http.MethodGet, ""))
			next := func(prefix string) string {
				for lines.Scan() {
					if value, ok := strings.CutPrefix(lines.Text(), prefix); ok {
						return value
					}
				}
				return ""
			}
			endpoint, err := r.request(t.Context(), http.MethodGet, r.url, "").URL.Parse(next("data: "))
			require.NoError(t, err)
			require.True(t, strings.HasPrefix(endpoint.String(), r.url), endpoint)
			assert.Equal(t, http.StatusAccepted, r.do(http.MethodPost, endpoint.String(), callOf("1", `"session_id":"start","context":"why"`)).status)

			meant, err := r.request(t.Context(), http.MethodGet, upstream.url+"/mcp", "").URL.Parse(named)
			require.NoError(t, err)
			assert.Equal(t, meant.RequestURI(), next(": "))
			assert.Contains(t, next("data: "), "session_id issued")
			assert.Equal(t, "why", r.records(1)[0].UserIntent)
		})
	}
}
