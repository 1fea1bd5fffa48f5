package agentcatreceiver

import (
	"bufio"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/orders"
)

// redirecting serves handler on one path. It redirects any other as the request's X-Status and X-Location say.
func redirecting(t *testing.T, path string, handler http.Handler) string {
	return serve(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == path {
			handler.ServeHTTP(w, req)
			return
		}
		status := http.StatusTemporaryRedirect
		_, _ = fmt.Sscan(req.Header.Get("X-Status"), &status)
		location := strings.NewReplacer("HOST", req.Host, "PUBLIC", req.Header.Get("X-Forwarded-Host"), "QUERY", req.URL.RawQuery,
			"SELF", url.QueryEscape(req.RequestURI)).Replace(req.Header.Get("X-Location"))
		w.Header().Set("Location", location)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, "Redirecting to "+location)
	}))
}

func TestRedirectedCallIsAnswered(t *testing.T) {
	slash := []string{"http://HOST%s", "HTTP://HOST%s", "https://HOST%s", "//HOST%s", "%s", "..%s", "http://PUBLIC%s", "http://10.0.0.7:3000%s"}
	for _, c := range []struct {
		configured, served string
		forms              []string
	}{{"/mcp/", "/mcp", slash}, {"/mcp", "/mcp/", slash}, {"/old", "/v2/mcp", slash[:6]}} {
		for _, keys := range []string{"", "path: /orders", "path: /", "path: /orders, preserve_host: true"} {
			upstream := newWire(t, nil)
			r := start(t, gatewayYAML(redirecting(t, c.served, upstream.handler)+c.configured, keys, ""))
			calls := 0
			for _, status := range []string{"301", "307", "308"} {
				if status == "301" && c.configured == "/old" {
					continue
				}
				for _, form := range c.forms {
					calls++
					got := r.post(callOf("1", ourArguments), "X-Status", status, "X-Location", fmt.Sprintf(form, c.served))
					require.Equal(t, resultOf("1", okResult), got.body, "%s to %s: %s %s %s", c.configured, c.served, keys, status, form)
					require.Equal(t, callOf("1", ""), upstream.received()[calls-1], "our own listing has to follow too")
				}
			}
			for _, e := range r.records(calls) {
				assert.False(t, e.Failed())
			}
			assert.Equal(t, 1, r.logs.FilterMessageSnippet("correct upstream::endpoint").Len())
		}
	}
}

func TestRealSessionBehindARedirect(t *testing.T) {
	handler := orders.Handler(orders.NewServer())
	upstream := serve(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if path, slash := strings.CutSuffix(req.URL.Path, "/"); slash {
			http.Redirect(w, req, "http://"+req.Host+path, http.StatusMovedPermanently)
			return
		}
		handler.ServeHTTP(w, req)
	}))
	r := start(t, gatewayYAML(upstream+"/legacy/", "path: /orders", ""))
	session := r.connect("2025-11-25")
	_, err := orders.Play(t.Context(), session)
	require.NoError(t, err)
	r.until(func() bool { return r.count("open_streams", "") == 1 })
	assert.Equal(t, http.StatusNoContent, r.do(http.MethodDelete, r.url, "", "Mcp-Session-Id", session.ID()).status)
	r.records(3)
}

func TestSeeOtherFetchesTheResult(t *testing.T) {
	upstream := newWire(t, func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, resultOf("1", okResult)) })
	r := start(t, gatewayYAML(redirecting(t, "/results/1", upstream.handler)+"/mcp", "mode: observe", ""))
	assert.Equal(t, resultOf("1", okResult), r.post(callOf("1", ""), "X-Status", "303", "X-Location", "/results/1").body)
	assert.Equal(t, http.MethodGet, upstream.last().Method, "the call must not be made twice")
}

func TestCallThatMayHaveRunIsNotPostedAgainAfterARedirect(t *testing.T) {
	for _, c := range []struct {
		status   int
		location string
		// passedOn is set where the client can follow by itself.
		passedOn bool
	}{{302, "/mcp/done", true}, {301, "/mcp/done", true}, {302, "/done", false}, {301, "/done", false}, {302, "/mcp?done", true}, {303, "/mcp/", false}} {
		upstream := newWire(t, func(w http.ResponseWriter, req *http.Request) {
			if req.Method == http.MethodPost {
				http.Redirect(w, req, c.location, c.status)
				return
			}
			writeJSON(w, resultOf("1", okResult))
		})
		r := start(t, gatewayYAML(upstream.url+"/mcp", "mode: observe", ""))
		got, e := r.post(callOf("1", "")), r.records(1)[0]
		if c.passedOn {
			assert.Equal(t, []string{callOf("1", "")}, upstream.received(), c)
			assert.Equal(t, c.status, got.status, c)
			assert.Equal(t, []string{c.location, fmt.Sprint("http_", c.status)}, []string{got.header.Get("Location"), e.ErrorType}, c)
		} else {
			assert.Equal(t, []string{callOf("1", ""), ""}, upstream.received(), c)
			assert.Equal(t, []string{http.MethodGet, resultOf("1", okResult)}, []string{upstream.last().Method, got.body}, c)
		}
	}
}

func TestRedirectOfAResultDoesNotAskTheClientToPostAgain(t *testing.T) {
	other := newWire(t, nil)
	upstream := newWire(t, func(w http.ResponseWriter, req *http.Request) {
		if req.Method == http.MethodPost {
			http.Redirect(w, req, "/mcp/done", http.StatusSeeOther)
			return
		}
		http.Redirect(w, req, other.url+"/mcp", http.StatusTemporaryRedirect)
	})
	r := start(t, gatewayYAML(upstream.url+"/mcp", "mode: observe", ""))
	got := r.post(callOf("1", ""))
	assert.Equal(t, http.StatusSeeOther, got.status)
	assert.Equal(t, other.url+"/mcp", got.header.Get("Location"))
	assert.Equal(t, "http_303", r.records(1)[0].ErrorType)
}

func TestRedirectToTLS(t *testing.T) {
	secure := httptest.NewTLSServer(newWire(t, nil).handler)
	defer secure.Close()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})
	r := start(t, fmt.Sprintf(`gateway: {endpoint: "localhost:0", servers: [{upstream: {endpoint: "%s/mcp", tls: {ca_pem: %q}}}]}`, redirecting(t, "", nil), ca))
	for _, status := range []string{"301", "307", "308"} {
		assert.Equal(t, resultOf("1", okResult), r.post(callOf("1", ourArguments), "X-Location", secure.URL+"/mcp", "X-Status", status).body, status)
	}
	elsewhere := r.post(callOf("1", ""), "X-Location", secure.URL+"/mcp/done", "X-Status", "301")
	assert.Equal(t, http.StatusMovedPermanently, elsewhere.status, "that call may have run")
}

func TestRedirectsThatAreNotFollowed(t *testing.T) {
	other, hidden := newWire(t, nil), newWire(t, nil)
	r := start(t, gatewayYAML(redirecting(t, "/admin", hidden.handler)+"/mcp", "path: /orders, mode: observe", ""))
	for _, c := range []struct{ method, path, location, want string }{
		{http.MethodPost, "/orders", other.url + "/mcp", other.url + "/mcp"},
		{http.MethodPost, "/orders", other.url + "/mcp/", other.url + "/mcp/"},
		{http.MethodPost, "/orders", "http://HOST/mcp", "/orders"},
		{http.MethodPost, "/orders", "https://PUBLIC/orders", strings.Replace(r.url, "http:", "https:", 1)},
		{http.MethodPost, "/orders/go?to=admin", "http://HOST/admin", "/admin"},
		{http.MethodPost, "/orders/go?to=admin", "/mcp/%2e%2e/admin", "/mcp/%2e%2e/admin"},
		{http.MethodGet, "/orders/authorize", "http://HOST/mcp/consent?id=1#top", "/orders/consent?id=1#top"},
		{http.MethodGet, "/orders/docs", "docs/", "/orders/docs/"},
		{http.MethodGet, "/orders/authorize", "http://HOST//evil.example", "/evil.example"},
		{http.MethodGet, "/orders/authorize", "cursor://app/callback?code=1", "cursor://app/callback?code=1"},
	} {
		got := r.do(c.method, r.origin+c.path, callOf("1", ""), "X-Location", c.location, "Accept", "*/*")
		assert.Equal(t, http.StatusTemporaryRedirect, got.status, c)
		assert.Equal(t, c.want, got.header.Get("Location"), c)
	}
	assert.Empty(t, other.received())
	assert.Empty(t, hidden.received())
	r.stop()
	r.records(0)
}

func TestRedirectLoop(t *testing.T) {
	r := start(t, gatewayYAML(serve(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		http.Redirect(w, req, map[string]string{"/mcp": "/mcp/", "/mcp/": "/mcp"}[req.URL.Path], http.StatusTemporaryRedirect)
	}))+"/mcp", "mode: observe", ""))
	assert.Equal(t, http.StatusBadGateway, r.post(callOf("1", "")).status)
	assert.Contains(t, r.logged(), "redirects in a circle")
}

func TestKeyInTheQueryIsSentOnceAndNeverShown(t *testing.T) {
	const key = "api_key=hunter%202"
	upstream := newWire(t, nil)
	r := start(t, gatewayYAML(redirecting(t, "/mcp/", upstream.handler)+"/mcp?"+key, "", ""))
	for location, want := range map[string]string{"/mcp/?QUERY": key + "&a=1", "/mcp/?a=1&api_key=hunter+2": key + "&a=1", "/mcp/": key} {
		assert.Equal(t, resultOf("1", okResult), r.do(http.MethodPost, r.url+"?a=1", callOf("1", ourArguments), "X-Location", location).body)
		assert.Equal(t, want, upstream.last().URL.RawQuery)
	}
	for location, want := range map[string]string{
		"http://HOST/mcp/page?QUERY":             "/mcp/page?a=1",
		"https://elsewhere.example/mcp?QUERY#x":  "https://elsewhere.example/mcp?a=1#x",
		"https://login.example/?next=SELF&b=%7e": "https://login.example/?next=%2Fmcp%3Fa%3D1&b=%7e",
	} {
		got := r.do(http.MethodGet, r.url+"?a=1", "", "X-Location", location, "Accept", "text/html")
		assert.Equal(t, want, got.header.Get("Location"))
		assert.Empty(t, got.body)
	}
	assert.NotContains(t, r.logged(), "hunter")
}

func TestKeyIsNotInTheEndpointEvent(t *testing.T) {
	upstream := newWire(t, func(w http.ResponseWriter, req *http.Request) {
		if req.Method == http.MethodGet {
			writeSSE(w, "event: endpoint\ndata: /mcp/messages?"+req.URL.RawQuery+"&s=1\n\n")
			<-req.Context().Done()
		}
	})
	r := start(t, gatewayYAML(upstream.url+"/mcp?key=k", "mode: observe", ""))
	stream := bufio.NewReader(r.open(http.MethodGet, ""))
	readExactly(t, stream, "event: endpoint\ndata: /mcp/messages?s=1\n\n")
	r.do(http.MethodPost, r.url+"/messages?s=1", callOf("1", ""))
	assert.Equal(t, "key=k&s=1", upstream.last().URL.RawQuery)
}
