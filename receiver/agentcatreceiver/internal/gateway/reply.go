package gateway

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/body"
)

const eventStream = "text/event-stream"

// inspect sees the response before the client does.
func (rl *relay) inspect(resp *http.Response) error {
	// net/http would panic at a status below 100. And a switch that nobody offered would open a tunnel past our guards.
	switched := resp.StatusCode == http.StatusSwitchingProtocols && rl.offersUpgrade
	if resp.StatusCode < http.StatusOK && !switched {
		return fmt.Errorf("the server answered with status %d, which is no reply to this request", resp.StatusCode)
	}
	rl.status = resp.StatusCode
	rl.publishLocation(resp)
	rl.publishChallenges(resp)
	if rl.exchange != nil && resp.StatusCode/100 == 2 {
		rl.exchange.Accepted(resp.Header.Get(sessionHeader))
	}
	kind := mediaType(resp)
	streams := kind == eventStream && (rl.in.Method == http.MethodGet || rl.wantsReply())
	whole := rl.exchange != nil && rl.wantsReply() && rl.endpoint == nil && kind != eventStream &&
		resp.ContentLength != 0 && (resp.StatusCode == http.StatusOK || kind == "application/json")
	switch {
	case !streams && !whole:
		if kind != "application/json" {
			rl.checkNotFound(resp, nil)
		}
	case !decode(resp):
		rl.gateway.countUninspected("encoding")
		rl.passUnread(resp, nil, kind == eventStream || strings.HasSuffix(kind, "json"))
	case streams:
		rl.filterStream(resp)
	default:
		return rl.editWhole(resp)
	}
	return nil
}

func mediaType(resp *http.Response) string {
	kind, _, _ := strings.Cut(resp.Header.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(kind))
}

// passUnread lets a body stream through, after the part that was read. It answers the calls only if it arrives whole.
func (rl *relay) passUnread(resp *http.Response, read []byte, isReply bool) {
	rest := resp.Body
	resp.Body = readCloser{io.MultiReader(rl.handOver(read), readerFunc(func(p []byte) (int, error) {
		n, err := rest.Read(p)
		rl.uninspected = isReply && errors.Is(err, io.EOF)
		return n, err
	})), rest}
}

var (
	bom = []byte("\ufeff")
	// replyStart finds the first member that tells a response from a request or a notification.
	replyStart = regexp.MustCompile(`"(result|error|method|params)"\s*:`)
)

// mayBeReply judges a message by its first bytes.
func mayBeReply(head []byte) bool {
	if kind := rawjson.Kind(bytes.TrimPrefix(head, bom)); kind != '{' && kind != '[' {
		return false
	}
	member := replyStart.FindSubmatch(head[:min(len(head), 4<<10)])
	return member == nil || string(member[1]) == "result" || string(member[1]) == "error"
}

func (rl *relay) editWhole(resp *http.Response) error {
	reply, err := rl.readReply(resp)
	if errors.Is(err, body.ErrNoRoom) {
		rl.gateway.countUninspected(rl.limitHit)
		rl.passUnread(resp, reply, mayBeReply(reply) || len(reply) == 0 && mediaType(resp) != "text/html")
		return nil
	}
	if err != nil {
		return err
	}
	rl.checkNotFound(resp, reply)
	edited, parsed := rl.exchange.Reply(reply)
	if !parsed {
		rl.gateway.countUninspected("unparsed_reply")
	}
	if rl.exchange.Header != nil && resp.StatusCode == http.StatusNotFound && !bytes.Equal(edited, reply) {
		// The server lacks the method that was sent in place of get_more_tools, which we answered all the same.
		resp.StatusCode = http.StatusOK
	}
	rl.replaceBody(resp, reply, edited)
	return nil
}

// replaceBody gives the response content as its body, in place of what was read from it.
func (rl *relay) replaceBody(resp *http.Response, read, content []byte) {
	resp.Body = readCloser{rl.handOver(content), resp.Body}
	if !bytes.Equal(read, content) {
		dropDigests(resp.Header)
		dropDigests(resp.Trailer)
	}
	if len(resp.Trailer) > 0 {
		// HTTP/2 may have given a length too, but HTTP/1.1 has trailers only without one.
		forgetLength(resp)
	} else if resp.ContentLength != int64(len(content)) {
		resp.ContentLength = int64(len(content))
		resp.Header["Content-Length"] = []string{strconv.Itoa(len(content))}
	}
}

// decode undoes the compression of a server that we asked for none. It reports whether the body is plain now.
func decode(resp *http.Response) bool {
	encoding := resp.Header.Get("Content-Encoding")
	if encoding == "" || strings.EqualFold(encoding, "identity") {
		return true
	}
	plain, known := body.Decode(encoding, resp.Body)
	if !known {
		return false
	}
	encoded := resp.Body
	resp.Body = readCloser{readerFunc(func(p []byte) (int, error) {
		n, err := plain.Read(p)
		if errors.Is(err, io.EOF) {
			// The trailers come only once the encoded body has been read to its end.
			_, _ = io.CopyN(io.Discard, encoded, maxDiscard)
			dropDigests(resp.Trailer)
		}
		return n, err
	}), encoded}
	resp.Header.Del("Content-Encoding")
	forgetLength(resp)
	dropDigests(resp.Header)
	return true
}

func forgetLength(resp *http.Response) {
	resp.Header.Del("Content-Length")
	resp.ContentLength = -1
}

type readCloser struct {
	io.Reader
	io.Closer
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
