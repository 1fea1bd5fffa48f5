package agentcatreceiver

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func encode(encoding, text string) string {
	var packed bytes.Buffer
	var w io.WriteCloser
	switch encoding {
	case "deflate":
		w = zlib.NewWriter(&packed)
	case "br":
		w = brotli.NewWriter(&packed)
	case "zstd":
		w, _ = zstd.NewWriter(&packed)
	default:
		w = gzip.NewWriter(&packed)
	}
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

func TestCompressionChangesNothing(t *testing.T) {
	for _, encoding := range []string{"gzip", "x-gzip", "GZIP", "deflate", "br", "zstd"} {
		upstream := newWire(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", encoding)
			writeJSON(w, encode(encoding, resultOf("1", okResult)))
		})
		r := start(t, gatewayYAML(upstream.url, "name: s", "max_request_body_size: 100000"))
		post := func(body string) reply { return r.post(body, "Content-Encoding", encoding) }
		assert.Equal(t, resultOf("1", okResult), post(encode(encoding, callOf("1", ourArguments))).body, encoding)
		assert.Empty(t, upstream.last().Header.Get("Content-Encoding"))
		e := r.records(1)[0]
		assert.Equal(t, []string{"why", okResult}, []string{e.UserIntent, string(e.Response)}, encoding)

		untouched := encode(encoding, callOf("1", ""))
		post(untouched)
		post("broken")
		assert.Equal(t, encoding, upstream.last().Header.Get("Content-Encoding"))
		assert.Equal(t, http.StatusRequestEntityTooLarge, post(encode(encoding, callOf("1", strings.Repeat(" ", 100_000)))).status, encoding)
		assert.Equal(t, []string{callOf("1", ""), untouched, "broken"}, upstream.received(), encoding)
	}
}

func TestDigestsAreTrueOrGone(t *testing.T) {
	names := []string{"Content-Digest", "Repr-Digest", "Digest", "Content-Md5", "Etag"}
	var digests []string
	for _, name := range names {
		digests = append(digests, name, "x")
	}
	upstream := newWire(t, func(w http.ResponseWriter, req *http.Request) {
		for _, name := range names {
			w.Header().Set(name, "x")
		}
		switch w.Header().Set(http.TrailerPrefix+"Content-Digest", "x"); req.Header.Get("X-Form") {
		case "stream":
			writeSSE(w, "data: "+resultOf("1", okResult)+"\n\n")
		case "gzip":
			w.Header().Set("Content-Encoding", "gzip")
			writeJSON(w, encode("gzip", resultOf("1", okResult)))
		default:
			writeJSON(w, resultOf("1", okResult))
		}
	})
	r := start(t, gatewayYAML(upstream.url, "name: s", ""))
	for _, c := range []struct{ arguments, form, inRequest, inReply string }{
		{"", "", "x", "x"},
		{ourArguments, "", "", "x"},
		{`"session_id":"start"`, "", "", ""},
		{`"session_id":"start"`, "stream", "", ""},
		{"", "gzip", "x", ""},
	} {
		resp, err := r.client.Do(r.request(t.Context(), http.MethodPost, r.url, callOf("1", c.arguments), append(digests, "X-Form", c.form)...))
		require.NoError(t, err)
		readToEnd(t, resp.Body)
		require.NoError(t, resp.Body.Close())
		for _, name := range names {
			assert.Equal(t, []string{c.inRequest, c.inReply}, []string{upstream.last().Header.Get(name), resp.Header.Get(name)}, "%s: %v", name, c)
		}
		assert.Equal(t, c.inReply, resp.Trailer.Get("Content-Digest"), c)
	}
}
