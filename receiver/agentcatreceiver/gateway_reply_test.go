package agentcatreceiver

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

const (
	bom     = "\ufeff"
	listing = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
)

// framings are the ways in which servers send a message.
var framings = map[string]func(w http.ResponseWriter, message string){
	"JSON":                 writeJSON,
	"JSON with a BOM":      func(w http.ResponseWriter, m string) { writeJSON(w, bom+m) },
	"SSE":                  func(w http.ResponseWriter, m string) { writeSSE(w, "data: "+m+"\n\n") },
	"SSE with a BOM":       func(w http.ResponseWriter, m string) { writeSSE(w, bom[:1], bom[1:]+"data: "+m+"\n\n") },
	"SSE, BOM and comment": func(w http.ResponseWriter, m string) { writeSSE(w, bom+": hello\n\n", "data: "+m+"\n\n") },
	"SSE data with a BOM":  func(w http.ResponseWriter, m string) { writeSSE(w, "data: "+bom+m+"\n\n") },
	"bare JSON":            func(w http.ResponseWriter, m string) { writeSSE(w, m[:5], m[5:]) },
	"bare JSON, padded":    func(w http.ResponseWriter, m string) { writeSSE(w, "\n", " ", m, "\r\n") },
	"bare JSON with a BOM": func(w http.ResponseWriter, m string) { writeSSE(w, bom+m) },
}

func TestEveryFramingIsTracked(t *testing.T) {
	for name, write := range framings {
		t.Run(name, func(t *testing.T) {
			arguments := make(chan string, 2)
			r := start(t, gatewayYAML(serve(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
				text, _ := io.ReadAll(req.Body)
				request, _ := rawjson.ParseObject([]byte(strings.TrimPrefix(string(text), bom)))
				result := `{"tools":[{"name":"t","inputSchema":{"type":"object"}}]}`
				if request.String("method") == "tools/call" {
					result = okResult
					arguments <- string(request.Object("params").Get("arguments"))
				}
				write(w, resultOf(string(request.Get("id")), result))
			})), "", ""))
			// The first call needs a listing of our own.
			for _, prefix := range []string{"", bom} {
				assert.Contains(t, r.post(prefix+callOf("1", `"session_id":"start","context":"why"`)).body, "ses_")
				assert.Equal(t, "{}", <-arguments)
				assert.Contains(t, r.post(prefix+listing).body, "get_more_tools")
			}
			for _, e := range r.records(2) {
				assert.Equal(t, []string{"why", okResult}, []string{e.UserIntent, string(e.Response)})
				assert.False(t, e.Failed())
			}
			assert.Zero(t, r.count("uninspected_messages", ""))
		})
	}
}

func TestCallWithNoAnswerIsAnError(t *testing.T) {
	large := strings.Repeat("x", 200_000)
	page := func(text string, headers ...string) func(http.ResponseWriter) {
		return func(w http.ResponseWriter) {
			w.Header().Set("Content-Type", "text/html")
			w.Header()["Content-Encoding"] = headers
			_, _ = io.WriteString(w, text)
		}
	}
	events := func(text string) func(http.ResponseWriter) { return func(w http.ResponseWriter) { writeSSE(w, text) } }
	broken := func(write func(http.ResponseWriter)) func(http.ResponseWriter) {
		return func(w http.ResponseWriter) {
			write(w)
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		}
	}
	for name, write := range map[string]func(http.ResponseWriter){
		"a page":                        page("<html>Sign in</html>"),
		"a large page":                  page("<html>" + large),
		"a page that we cannot decode":  page("\x1b", "compress"),
		"a page labelled as JSON":       func(w http.ResponseWriter) { writeJSON(w, "<html>") },
		"JSON that is no reply":         func(w http.ResponseWriter) { writeJSON(w, `{"status":"ok"}`) },
		"nothing":                       func(http.ResponseWriter) {},
		"text, then the end":            events("data: hello\n\n"),
		"text, then a break":            broken(events("data: hello\n\n")),
		"large text":                    events("data: " + large + "\n\n"),
		"a large notification":          events(`data: {"jsonrpc":"2.0","method":"notifications/message","params":{"result":"` + large + "\"}}\n\n"),
		"a large event that breaks off": broken(events(`data: {"jsonrpc":"2.0","id":1,"result":{"a":"` + large)),
		"a large reply that breaks off": broken(func(w http.ResponseWriter) { writeJSON(w, `{"jsonrpc":"2.0","id":1,"result":{"a":"`+large) }),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, gatewayYAML(newWire(t, func(w http.ResponseWriter, _ *http.Request) { write(w) }).url, "", "max_inspect_size: 100000"))
			resp, err := r.client.Do(r.request(t.Context(), http.MethodPost, r.url, callOf("1", ourArguments)))
			require.NoError(t, err)
			_, _ = io.Copy(io.Discard, resp.Body) // some break off
			require.NoError(t, resp.Body.Close())
			got := r.records(1)[0]
			assert.True(t, got.Failed())
			assert.Equal(t, "unanswered", got.ErrorType)
		})
	}
}

func TestAnswerAfterTextIsASuccess(t *testing.T) {
	sent := "data: hello\n\n{\"level\":\"info\"}\n\ndata: " + resultOf("1", okResult) + "\n\n"
	r := start(t, gatewayYAML(newWire(t, func(w http.ResponseWriter, _ *http.Request) { writeSSE(w, sent) }).url, "", ""))
	assert.Equal(t, sent, r.post(callOf("1", ourArguments)).body)
	assert.Equal(t, okResult, string(r.records(1)[0].Response))
}

func TestOfferOfAnotherHTTPVersionIsDropped(t *testing.T) {
	upstream := newWire(t, nil)
	r := start(t, gatewayYAML(upstream.url, "", ""))
	for offer, want := range map[string]string{"h2c": "", "H2C": "", "TLS/1.2, HTTP/2.0": "", "h2c, websocket": "websocket", "websocket": "websocket"} {
		got := r.post(callOf("1", ourArguments), "Connection", "Upgrade, HTTP2-Settings", "Upgrade", offer, "HTTP2-Settings", "AAEAAEAA")
		assert.Equal(t, resultOf("1", okResult), got.body)
		h := upstream.last().Header
		assert.Equal(t, want, h.Get("Upgrade"))
		assert.Equal(t, want != "", h.Get("Connection") != "")
		assert.Empty(t, h.Get("HTTP2-Settings"))
	}
}

func TestWebSocketUpgradePasses(t *testing.T) {
	r := start(t, gatewayYAML(serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err == nil {
			_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
			_, _ = io.CopyN(conn, conn, 4)
			_ = conn.Close()
		}
	})), "", ""))
	resp, err := r.client.Do(r.request(t.Context(), http.MethodGet, r.url, "", "Connection", "Upgrade", "Upgrade", "websocket"))
	require.NoError(t, err)
	defer resp.Body.Close()
	require.Equal(t, http.StatusSwitchingProtocols, resp.StatusCode)
	_, err = io.WriteString(resp.Body.(io.Writer), "echo")
	require.NoError(t, err)
	readExactly(t, resp.Body, "echo")
}

func TestOwnErrorsLeaveOutTheID(t *testing.T) {
	r := start(t, gatewayYAML("http://127.0.0.1:1/mcp", "", "max_request_body_size: 1000"))
	for status, got := range map[int]reply{
		403: r.post("{}", "Host", "evil.example"),
		404: r.do(http.MethodPost, r.origin+"/other", "{}"),
		413: r.post(strings.Repeat(" ", 2000)),
		502: r.post(`{"jsonrpc":"2.0","method":"notifications/initialized"}`),
	} {
		assert.Equal(t, status, got.status)
		assert.Regexp(t, `^\{"jsonrpc":"2.0","error":\{`, got.body)
	}
}

func TestEachOfSeveralServersHasItsOwnMissingTool(t *testing.T) {
	upstream := newWire(t, nil)
	routes := map[string]string{
		"/orders": "path: /orders, name: same", "/a/b": "path: /a/b, name: same", "/a_b": "path: /a_b", "/": "path: /",
		"orders/": "host: orders, path: /", "orders/orders": "host: orders, path: /orders", "/own": "path: /own, missing_tool: {name: ask}",
	}
	// namesWith returns each route's name on a gateway that has only these routes.
	namesWith := func(order ...string) map[string]string {
		var entries []string
		for _, route := range order {
			entries = append(entries, fmt.Sprintf("{upstream: {endpoint: '%s'}, %s}", upstream.url, routes[route]))
		}
		r := start(t, "gateway: {endpoint: 'localhost:0', servers: ["+strings.Join(entries, ",")+"]}")
		names := map[string]string{}
		for _, route := range order {
			host, path, _ := strings.Cut(route, "/")
			post := func(body string) string {
				return r.do(http.MethodPost, r.origin+"/"+path, body, "Host", map[string]string{"": "localhost", "orders": "orders"}[host]).body
			}
			tools := rawjson.Objects(rawjson.Get([]byte(post(listing)), "result", "tools"))
			names[route] = tools[len(tools)-1].String("name")
			for _, name := range []string{names[route], "get_more_tools"} {
				assert.Contains(t, post(strings.Replace(callOf("1", ourArguments), `"t"`, `"`+name+`"`, 1)), "no further tools")
			}
		}
		for _, e := range r.records(2 * len(order)) {
			assert.Equal(t, "get_more_tools", e.ResourceName)
		}
		return names
	}
	all := namesWith("/orders", "/a/b", "/a_b", "/", "orders/", "orders/orders", "/own")
	distinct := map[string]bool{}
	for _, name := range all {
		assert.Regexp(t, `^[\w-]{1,64}$`, name)
		distinct[name] = true
	}
	assert.Len(t, distinct, len(routes))
	assert.Subset(t, all, map[string]string{"/orders": "get_more_tools_orders", "/own": "ask"})
	assert.Subset(t, all, namesWith("/a_b", "/a/b"))
	assert.Equal(t, map[string]string{"/orders": "get_more_tools"}, namesWith("/orders"))
}
