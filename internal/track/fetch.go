package track

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/envelope"
)

const (
	maxPages = 100
	// ownIDPrefix and a random suffix make the ID of a request of our own.
	ownIDPrefix = "otelcol-agentcat-"
)

// fetcher returns what lists the server's tools as the caller would see them, or nil if we must not.
func (t *Tracker) fetcher(caller *Caller, meta rawjson.Object) fetcher {
	// A DPoP proof is good for one request, which has to be the caller's own.
	if t.opts.Mode == ModeObserve || caller.Send == nil || caller.Header.Get("Dpop") != "" {
		return nil
	}
	return func(ctx context.Context) (map[string]tool, error) {
		tools := map[string]tool{}
		err := t.listTools(ctx, caller, meta, tools)
		t.settings.Listed(err)
		return tools, err
	}
}

func (t *Tracker) listTools(ctx context.Context, caller *Caller, meta rawjson.Object, tools map[string]tool) error {
	var params rawjson.Builder
	for range maxPages {
		reply, err := t.ask(ctx, caller, meta, methodToolList, params.Bytes())
		if err != nil {
			return err
		}
		p, ok := t.readPage(caller, reply.Object("result"))
		if !ok {
			return fmt.Errorf("the reply has no tools (JSON-RPC error code %.12s)", cmp.Or(string(reply.Object("error").Get("code")), "none"))
		}
		if p.addTo(tools); p.next == "" {
			return nil
		}
		params = rawjson.Builder{}
		params.String("cursor", p.next)
	}
	return fmt.Errorf("the listing has more than %d pages", maxPages)
}

// ask sends a request of our own and waits for its reply.
func (t *Tracker) ask(ctx context.Context, caller *Caller, meta rawjson.Object, method string, params []byte) (rawjson.Object, error) {
	built, err := ownEnvelope(caller, meta, method, params)
	if err != nil {
		return rawjson.Object{}, err
	}
	id := rawjson.Quote(ownIDPrefix + rand.Text())
	key := idKey(id)
	replies := t.own.expect(key)
	defer t.own.forget(key)

	err = caller.Send(ctx, request(id, method, built.Params), built.Header, func(body []byte) bool {
		reply := mustParse(body)
		return isResponse(reply) && t.own.deliver(key, reply)
	})
	if err != nil {
		return rawjson.Object{}, err
	}
	select {
	case reply := <-replies:
		return reply, nil
	case <-ctx.Done():
		return rawjson.Object{}, errors.New("the server did not answer in time")
	}
}

// ownEnvelope writes a request in the era, and with the client's identity, of the caller's request with that _meta.
func ownEnvelope(caller *Caller, meta rawjson.Object, method string, params []byte) (envelope.Envelope, error) {
	in := envelope.Input{
		Era:          envelope.Era(cmp.Or(meta.String(metaProtocolVersion), caller.Header.Get("Mcp-Protocol-Version"))),
		Method:       method,
		Params:       params,
		Capabilities: meta.Object(metaCapabilities).Raw,
	}
	if client := readImplementation(meta.Object(metaClientInfo)); client.name != "" {
		in.ClientInfo = &envelope.ClientInfo{Name: client.name, Version: client.version}
	}
	return envelope.Build(in)
}

// ownRequests are our requests that wait for a reply, by idKey.
type ownRequests struct {
	mu      sync.Mutex
	waiting map[string]chan rawjson.Object
}

func (o *ownRequests) expect(key string) <-chan rawjson.Object {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.waiting == nil {
		o.waiting = map[string]chan rawjson.Object{}
	}
	o.waiting[key] = make(chan rawjson.Object, 1)
	return o.waiting[key]
}

func (o *ownRequests) forget(key string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.waiting, key)
}

// deliver reports whether the reply is to a request of ours, even one that we no longer wait for.
func (o *ownRequests) deliver(key string, reply rawjson.Object) bool {
	if !strings.HasPrefix(key, `"`+ownIDPrefix) {
		return false
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	select {
	case o.waiting[key] <- reply:
	default:
	}
	return true
}
