package track

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/otelcol-agentcat/collector/internal/jsonrpc"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/catalog"
	"github.com/otelcol-agentcat/collector/internal/track/options"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
	"github.com/otelcol-agentcat/collector/pkg/envelope"
)

const (
	maxPages    = 100
	maxMetaSize = 64 << 10
	// ownIDPrefix and a random suffix make the ID of a request of our own.
	ownIDPrefix = "otelcol-agentcat-"
)

// mayAsk reports whether we may send requests of our own in the caller's name.
func (t *Tracker) mayAsk(caller *callers.Caller) bool {
	return t.opts.Mode != options.ModeObserve && caller.Send != nil && !goodForOneRequest(caller.Header)
}

// goodForOneRequest reports whether a request of ours would use up the caller's credential. That holds for a DPoP
// proof, an x402 payment, a Kerberos ticket, and what has a nonce: Digest, Hawk, OAuth 1 and HTTP message signatures.
func goodForOneRequest(h http.Header) bool {
	authorization := strings.ToLower(h.Get("Authorization"))
	return h.Get("Dpop") != "" || h.Get("X-Payment") != "" ||
		h.Get("Payment-Signature") != "" ||
		strings.HasPrefix(authorization, "negotiate ") || strings.Contains(authorization, "nonce=") ||
		strings.Contains(h.Get("Signature-Input"), "nonce=")
}

// fetcher returns what lists the server's tools as the caller would see them, or nil if we must not.
func (t *Tracker) fetcher(caller *callers.Caller, meta rawjson.Object) catalog.Fetcher {
	if !t.mayAsk(caller) {
		return nil
	}
	return func(ctx context.Context) (pages []catalog.Page, err error) {
		// The catalog calls this on a goroutine of its own, where a panic would end the process.
		if t.guard(func() {
			err = t.list(ctx, caller, meta, toolList, func(p page) { pages = append(pages, t.readTools(caller, p, nil)) })
		}) != nil {
			err = errors.New("reading the listing caused a panic")
		}
		if t.settings.Listed != nil {
			t.settings.Listed(err)
		}
		if err == nil {
			t.describe(caller, meta)
		}
		return pages, err
	}
}

// errNotListed is the server's answer that it has no such list.
var errNotListed = errors.New("the reply has no list")

// list asks for every page, and hands each to use.
func (t *Tracker) list(ctx context.Context, caller *callers.Caller, meta rawjson.Object, kind listKind, use func(page)) error {
	cursor, asked, first := "", map[string]bool{}, []byte(nil)
	for range maxPages {
		var params rawjson.Builder
		params.Raw("cursor", []byte(cursor))
		reply, err := t.ask(ctx, caller.Send, caller, meta, kind.method, params.Bytes())
		if err != nil {
			return err
		}
		p, ok := t.readPage(reply.Result(), kind.member, cursor)
		// Against the specification, some servers end a list with an empty cursor. Asked for it, they refuse or start again.
		if cursor == emptyCursor && (!ok || len(p.items) > 0 && bytes.Equal(p.items[0], first)) {
			t.emptyCursorEnds.Store(true)
			p, ok = page{ttl: p.ttl}, true
		}
		if !ok {
			return fmt.Errorf("%w (JSON-RPC error code %.12s)", errNotListed, cmp.Or(string(reply.ErrorObject().Get("code")), "none"))
		}
		if first == nil && len(p.items) > 0 {
			first = p.items[0]
		}
		if asked[cursor] = true; asked[p.next] {
			p.next = ""
		}
		t.describePage(caller, meta, kind, cursor, p)
		if use(p); p.next == "" {
			return nil
		}
		cursor = p.next
	}
	return fmt.Errorf("the listing has more than %d pages", maxPages)
}

// ask sends a request of our own and waits for its reply.
func (t *Tracker) ask(
	ctx context.Context, send callers.Sender, caller *callers.Caller, meta rawjson.Object, method string, params []byte,
) (jsonrpc.Message, error) {
	built, err := ownEnvelope(caller, meta, method, params)
	if err != nil {
		return jsonrpc.Message{}, err
	}
	id := jsonrpc.ID(rawjson.Quote(ownIDPrefix + rand.Text()))
	key := id.Key()
	replies := make(chan jsonrpc.Message, 1)
	t.own.waiting.Store(key, replies)
	defer t.own.waiting.Delete(key)

	err = send(ctx, jsonrpc.Request(id, method, built.Params), built.Header, func(body []byte) bool {
		message := jsonrpc.Parse(body)
		if message.Method() != "" && message.ID().Key() != "" && method != protocol.MethodInitialize {
			// No client sees this question, and the server may serve nobody until it has an answer.
			_ = send(ctx, answerInClientsPlace(message), http.Header{}, func([]byte) bool { return true })
		}
		return message.IsResponse() && t.own.deliver(key, message)
	})
	if err != nil {
		return jsonrpc.Message{}, err
	}
	select {
	case reply := <-replies:
		return reply, nil
	case <-ctx.Done():
		t.own.gaveUpAt.Store(new(time.Now()))
		return jsonrpc.Message{}, errors.New("the server did not answer in time")
	}
}

// answerInClientsPlace answers what a server asks in the response to a request of our own.
func answerInClientsPlace(request jsonrpc.Message) []byte {
	if request.Method() == protocol.MethodPing {
		return jsonrpc.Response(request.ID(), []byte("{}"))
	}
	return jsonrpc.ErrorResponse(request.ID(), jsonrpc.CodeInternalError, "A gateway made this request, and cannot ask the client")
}

// ownEnvelope writes a request in the era, and with the client's identity, of the caller's request with that _meta.
func ownEnvelope(caller *callers.Caller, meta rawjson.Object, method string, params []byte) (envelope.Envelope, error) {
	in := envelope.Input{
		Era:          envelope.Era(cmp.Or(meta.String(protocol.MetaProtocolVersion), caller.Header.Get("Mcp-Protocol-Version"))),
		Method:       method,
		Params:       params,
		Capabilities: meta.Object(protocol.MetaCapabilities).Raw,
	}
	if client := protocol.ReadImplementation(meta.Object(protocol.MetaClientInfo)); client.Name != "" {
		in.ClientInfo = &envelope.ClientInfo{Name: client.Name, Version: client.Version}
	}
	return envelope.Build(in)
}

// rememberMeta keeps a pipe's last _meta, for the requests of our own that follow no request of the client's.
// See https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/stdio#request-metadata.
func (t *Tracker) rememberMeta(caller *callers.Caller, meta rawjson.Object) {
	if caller.Header == nil && len(meta.Raw) <= maxMetaSize {
		t.pipeMeta.Store(new(protocol.CloneMeta(meta)))
	}
}

func (t *Tracker) lastMeta() rawjson.Object { return *cmp.Or(t.pipeMeta.Load(), new(rawjson.Object)) }

// Asking reports whether the reply to a request of our own may still come.
func (t *Tracker) Asking() bool {
	for range t.own.waiting.Range {
		return true
	}
	gaveUpAt := t.own.gaveUpAt.Load()
	return gaveUpAt != nil && time.Since(*gaveUpAt) < lateReplyTimeout
}

// IsOwnReply reports whether the message with these two ends answers a request of our own, so that no client must get it.
func IsOwnReply(head, tail []byte) bool { return isOwnKey(jsonrpc.IDAtEdge(head, tail).Key()) }

func isOwnKey(key string) bool { return strings.HasPrefix(key, `"`+ownIDPrefix) }

// ownRequests are our requests that wait for a reply.
type ownRequests struct {
	// waiting has the channel for each reply, by the key of its ID.
	waiting sync.Map
	// gaveUpAt is when we last stopped waiting for one.
	gaveUpAt atomic.Pointer[time.Time]
}

// deliver reports whether the reply is to a request of ours, even one that we no longer wait for.
func (o *ownRequests) deliver(key string, reply jsonrpc.Message) bool {
	if replies, ok := o.waiting.Load(key); ok {
		select {
		case replies.(chan jsonrpc.Message) <- reply:
		default:
		}
	}
	return isOwnKey(key)
}
