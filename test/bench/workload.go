package main

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"time"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

func workload(name string) []byte {
	return bytes.TrimSpace(must(os.ReadFile("../testdata/workload/" + name)))
}

// response returns the workload's reply, with the rows of its result repeated.
func response(times int) []byte {
	reply, _ := rawjson.ParseObject(workload("response.json"))
	block := reply.Object("result").Objects("content")[0]
	rows, _ := rawjson.ParseArray([]byte(block.String("text")))
	var all [][]byte
	for range times {
		all = append(all, rows...)
	}
	return reply.Apply(block.Replace("text", rawjson.Quote(string(rawjson.Array(all...)))))
}

func newUpstream(reply []byte) *httptest.Server { return httptest.NewServer(upstreamHandler(reply)) }

// newSecureUpstream speaks HTTP/2 over TLS, as servers in production do. Nobody checks its certificate.
func newSecureUpstream(reply []byte) *httptest.Server {
	server := httptest.NewUnstartedServer(upstreamHandler(reply))
	server.EnableHTTP2 = true
	server.StartTLS()
	return server
}

// ownResults answer the gateway's own requests, as a stateless server would.
var ownResults = map[string]string{
	"tools/list": `{"tools":[{"name":"search","inputSchema":{"type":"object"}}]}`,
	"initialize": `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"bench","version":"1.0.0"}}`,
}

// upstreamHandler answers a call with reply: on /json as JSON, on /sse as an event, and on
// /progress a moment after a first event. A GET gets a stream that stays open.
func upstreamHandler(reply []byte) http.HandlerFunc {
	event := []byte("event: message\ndata: " + string(reply) + "\n\n")
	return func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		if bytes.Contains(request, []byte(`"otelcol-agentcat-`)) {
			result := cmp.Or(ownResults[rawjson.String(rawjson.Get(request, "method"))], "{}")
			_, _ = io.WriteString(w, `{"jsonrpc":"2.0","id":`+string(rawjson.Get(request, "id"))+`,"result":`+result+`}`)
			return
		}
		if r.URL.Path == "/json" {
			w.Header().Set("Content-Length", strconv.Itoa(len(reply)))
			_, _ = w.Write(reply)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		if r.URL.Path == "/progress" {
			_, _ = io.WriteString(w, "data: {\"jsonrpc\":\"2.0\",\"method\":\"notifications/progress\",\"params\":{\"progress\":1}}\n\n")
			w.(http.Flusher).Flush()
			if r.Method == http.MethodGet {
				<-r.Context().Done()
			}
			time.Sleep(2 * time.Millisecond)
		}
		_, _ = w.Write(event)
		w.(http.Flusher).Flush()
	}
}
