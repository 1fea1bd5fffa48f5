package agentcatreceiver

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// trip is a request and the server's response to it, in any of the forms that HTTP allows.
type trip struct {
	method, query, body string
	header              http.Header

	status                        int
	replyHeader, interim, trailer http.Header
	pieces                        []string
	// sized replies have a Content-Length, and broken ones end early.
	sized, broken, announcesTrailer bool
}

func randomTrip(rng *rand.Rand) *trip {
	pick := func(options ...string) string { return options[rng.IntN(len(options))] }
	some := func(lines ...string) http.Header {
		h := http.Header{}
		for _, line := range lines {
			if name, value, _ := strings.Cut(line, ": "); rng.IntN(3) == 0 {
				h.Add(name, value)
			}
		}
		return h
	}
	tr := &trip{
		method: pick("POST", "POST", "POST", "POST", "GET", "DELETE", "HEAD", "OPTIONS"),
		query:  pick("", "?a=1;b=%zz&c"),
		header: some("Accept: text/event-stream", "Accept: application/json", "Accept-Encoding: br", "User-Agent: agent/1", "Authorization: Bearer t",
			"Cookie: a=1", "Cookie: b=2", "Connection: X-Hop", "X-Hop: 1", "Keep-Alive: timeout=5", "Proxy-Authorization: Basic x", "Proxy-Connection: keep-alive",
			"Te: trailers, deflate", "X-Forwarded-For: 192.0.2.1", "X-Forwarded-Host: example.com", "X-Forwarded-Port: 1", "Forwarded: for=192.0.2.1",
			"Expect: 100-continue", "X-Empty: "),
		status: []int{200, 200, 200, 200, 202, 204, 400, 401, 500}[rng.IntN(9)],
		replyHeader: some("Set-Cookie: a=1", "Set-Cookie: b=2", "Connection: X-Hop", "X-Hop: 1", "Keep-Alive: timeout=5", "Proxy-Authenticate: Basic",
			"Cache-Control: no-cache", "X-Own: server", "Mcp-Session-Id: s"),
		sized: rng.IntN(2) == 0,
	}
	if tr.method == "POST" {
		tr.body = pick(callOf("1", ourArguments), callOf("1", ""), `{"jsonrpc":"2.0","method":"notifications/initialized"}`, "a=form")
	}
	// The sizes lie around those of net/http's buffers and ours.
	message := resultOf("1", textResult([]int{0, 2000, 4000, 16_000, 32_500, 65_400, 200_000}[rng.IntN(7)]+rng.IntN(600)))
	kind := pick("application/json", "text/event-stream", "text/event-stream", "text/html")
	if tr.replyHeader.Set("Content-Type", kind); kind == "text/event-stream" {
		message = pick("", ": alive\n\n", "data: {\"jsonrpc\":\"2.0\",\"method\":\"notifications/progress\"}\n\n") + "data: " + message + "\n\n"
	}
	for message != "" && tr.status != http.StatusNoContent {
		n := min(len(message), 1+rng.IntN(2*len(message)))
		tr.pieces, message = append(tr.pieces, message[:n]), message[n:]
	}
	switch hasBody := tr.method != "HEAD" && tr.pieces != nil; rng.IntN(8) {
	case 0:
		tr.interim = http.Header{"Link": {"</style.css>; rel=preload"}}
	case 1:
		tr.broken = hasBody
	case 2:
		if hasBody {
			tr.sized, tr.trailer, tr.announcesTrailer = false, http.Header{"X-Checksum": {"1"}}, rng.IntN(2) == 0
		}
	}
	return tr
}

func (tr *trip) answer(w http.ResponseWriter) {
	h := w.Header()
	if tr.interim != nil {
		h["Link"] = tr.interim["Link"]
		w.WriteHeader(http.StatusEarlyHints)
		h.Del("Link")
	}
	for name, values := range tr.replyHeader {
		h[name] = values
	}
	if size := len(strings.Join(tr.pieces, "")); tr.sized && tr.broken {
		h.Set("Content-Length", strconv.Itoa(size+1))
	} else if tr.sized {
		h.Set("Content-Length", strconv.Itoa(size))
	}
	if tr.announcesTrailer {
		h.Set("Trailer", "X-Checksum")
	}
	w.WriteHeader(tr.status)
	for _, piece := range tr.pieces {
		_, _ = io.WriteString(w, piece)
		w.(http.Flusher).Flush()
	}
	if tr.broken {
		panic(http.ErrAbortHandler)
	}
	for name, values := range tr.trailer {
		h[http.TrailerPrefix+name] = values
	}
}

// seen is what the two ends get of a trip, less the framing, which a proxy may choose.
type seen struct {
	request, requestBody                    string
	requestHeader, header, interim, trailer http.Header
	status                                  int
	body                                    string
	whole                                   bool
}

func (tr *trip) take(t *testing.T, r *rig, upstream *wire, upgrade bool) (s seen) {
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got1xxResponse: func(status int, header textproto.MIMEHeader) error {
		if status != http.StatusContinue {
			s.interim = http.Header(header)
		}
		return nil
	}})
	req := r.request(ctx, tr.method, r.url+tr.query, tr.body)
	if req.Header = tr.header.Clone(); upgrade {
		req.Header.Add("Connection", "Upgrade")
		req.Header.Set("Upgrade", "h2c")
	}
	// Without a key of its own, Go's client sends its name.
	req.Header["User-Agent"] = append(req.Header["User-Agent"], "")
	resp, err := r.client.Do(req)
	if err == nil {
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		// How much arrives of a broken reply depends on timing. A reply that we read first becomes a 502.
		if s.whole = err == nil && resp.StatusCode != http.StatusBadGateway; s.whole {
			s.status, s.header, s.trailer, s.body = resp.StatusCode, resp.Header, resp.Trailer, string(body)
			s.header.Del("Date")
			s.header.Del("Content-Length")
		}
	}
	got, bodies := upstream.last(), upstream.received()
	s.request, s.requestHeader, s.requestBody = got.Method+" "+got.Host+got.RequestURI, got.Header, bodies[len(bodies)-1]
	return s
}

func TestEveryFormOfRequestAndReplyPasses(t *testing.T) {
	for _, keys := range []string{"", "trusted_proxies: [127.0.0.1, '::1']"} {
		var current atomic.Pointer[trip]
		upstream := newWire(t, func(w http.ResponseWriter, _ *http.Request) { current.Load().answer(w) })
		r := start(t, gatewayYAML(upstream.url, "name: s, send_server_info: false", keys))
		rng := rand.New(rand.NewPCG(1, uint64(len(keys))))
		for i := range 200 {
			tr := randomTrip(rng)
			current.Store(tr)
			ours, offeringH2C := tr.take(t, r, upstream, false), tr.take(t, r, upstream, true)
			about := fmt.Sprintf("trip %d: %.600s", i, fmt.Sprintf("%+v", tr))
			require.Equal(t, offeringH2C, ours, about)
			require.Equal(t, tr.method+" "+strings.TrimPrefix(upstream.url, "http://")+"/"+tr.query, ours.request, about)
			require.Equal(t, strings.Replace(tr.body, ourArguments, "", 1), ours.requestBody, about)
			for _, name := range []string{"Authorization", "Cookie", "User-Agent"} {
				require.Equal(t, tr.header[name], ours.requestHeader[name], about)
			}
			for _, name := range []string{"Keep-Alive", "Proxy-Authorization", "Proxy-Authenticate", "Expect"} {
				require.Empty(t, ours.requestHeader[name], about)
				require.Empty(t, ours.header[name], about)
			}
			require.Equal(t, !tr.broken, ours.whole, about)
			if ours.whole && tr.method != "HEAD" {
				require.Equal(t, strings.Join(tr.pieces, ""), ours.body, about)
				require.Equal(t, tr.trailer, ours.trailer, about)
				require.Equal(t, tr.interim, ours.interim, about)
				require.Equal(t, tr.status, ours.status, about)
				require.Equal(t, tr.replyHeader["Set-Cookie"], ours.header["Set-Cookie"], about)
			}
		}
	}
}

func TestHeadersOfASilentStreamArrive(t *testing.T) {
	for _, method := range []string{http.MethodPost, http.MethodGet} {
		opened := make(chan struct{})
		r := start(t, gatewayYAML(newWire(t, func(w http.ResponseWriter, _ *http.Request) {
			writeSSE(w, "")
			<-opened
			writeSSE(w, "data: "+resultOf("1", okResult)+"\n\n")
		}).url, "name: s", ""))
		stream := r.open(method, callOf("1", ""))
		close(opened)
		readExactly(t, stream, "data: "+resultOf("1", okResult)+"\n\n")
	}
}

func TestListenersHeadersOutlastAnInterimReply(t *testing.T) {
	tr := &trip{status: http.StatusOK, interim: http.Header{"Link": {"</a>"}}, replyHeader: http.Header{"X-Own": {"server"}}, pieces: []string{"{}"}}
	r := start(t, gatewayYAML(newWire(t, func(w http.ResponseWriter, _ *http.Request) { tr.answer(w) }).url, "name: s", "response_headers: {X-Own: gateway}"))
	got := r.post(callOf("1", ""))
	assert.Equal(t, []string{"gateway", "server"}, got.header["X-Own"])
	assert.Empty(t, got.header["Link"])
}

func TestNoContentTypeIsMadeUp(t *testing.T) {
	r := start(t, gatewayYAML(newWire(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = nil
		_, _ = io.WriteString(w, resultOf("1", okResult))
	}).url, "name: s", ""))
	got := r.post(callOf("1", ""))
	assert.Equal(t, resultOf("1", okResult), got.body)
	assert.NotContains(t, got.header, "Content-Type")
}

func TestSwitchOfProtocolsThatNobodyAskedForIsAFailure(t *testing.T) {
	r := start(t, gatewayYAML(newWire(t, func(w http.ResponseWriter, _ *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
			_ = conn.Close()
		}
	}).url, "name: s", ""))
	assert.Equal(t, http.StatusBadGateway, r.post(callOf("1", "")).status)
}
