package track

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/catalog"
	"github.com/otelcol-agentcat/collector/internal/track/describe"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
	"github.com/otelcol-agentcat/collector/internal/track/pause"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
	"github.com/otelcol-agentcat/collector/internal/version"
	"github.com/otelcol-agentcat/collector/pkg/envelope"
)

const (
	// handshakeInterval is the least time between two handshakes of our own, unless the waiting outcomes pass hurrySize.
	handshakeInterval = time.Second
	hurrySize         = 8 << 20
	// maxHeldSize bounds the outcomes that wait.
	maxHeldSize       = 32 << 20
	maxHandshakePause = time.Hour
)

// serverIdentity gives each event its server's name and version.
//
// Most replies do not say who sent them, and a server can be redeployed between any two calls. So where the call's own
// reply or session does not tell, its event waits for a handshake of our own. It gets the version if the server named
// the same one before and after the call, and otherwise none. Calls never wait.
type serverIdentity struct {
	mu       sync.Mutex
	releases releases
	sessions sessionEvidence
	// Callers that the server did not accept have a pause of their own, so that they cannot delay the others.
	accepted, refused pause.Pause
	askedAt           time.Time

	// next is the handshake that has not been sent yet, and last the newest one, until it ends.
	next, last *ownHandshake
	heldSize   int
}

// ownHandshake is one handshake of our own, and the outcomes that wait for it.
type ownHandshake struct {
	// caller is nil until there is one in whose name it can do no harm.
	caller *callers.Caller
	meta   rawjson.Object
	pause  *pause.Pause
	held   []*outcome.Outcome
	// hurry cuts the wait before it short, by closing hurried.
	hurry   func()
	hurried chan struct{}
	done    chan struct{}
}

// serverName returns the name that events get, given what the server calls itself.
func (t *Tracker) serverName(own string) string {
	return cmp.Or(t.opts.Name, own, t.settings.FallbackName)
}

// lastServer returns what the server last called itself.
func (t *Tracker) lastServer() protocol.Implementation {
	t.identity.mu.Lock()
	defer t.identity.mu.Unlock()
	return t.identity.releases.current
}

// serverOfSession returns the server that a call's session shows, or the zero value.
func (t *Tracker) serverOfSession(caller *callers.Caller, opening protocol.Handshake) protocol.Implementation {
	switch {
	case caller.Header == nil:
		// A pipe leads to one process.
		return t.lastServer()
	case caller.SendAlone == nil || opening.Server.Name == "":
		// So does an HTTP+SSE stream.
		return opening.Server
	}
	t.identity.mu.Lock()
	defer t.identity.mu.Unlock()
	if t.identity.releases.replaced(opening.Server) {
		// The session may still be on the old instance, or may have outlived it in a shared store.
		opening.Server.Version = ""
	}
	return opening.Server
}

// noteServer takes what the server called itself in a result, and reports whether that is news.
func (id *serverIdentity) noteServer(server protocol.Implementation) bool {
	id.mu.Lock()
	defer id.mu.Unlock()
	if id.next != nil && id.next.caller == nil {
		id.next.hurry()
	}
	changed := server != id.releases.current
	id.releases.note(server)
	return changed
}

func (id *serverIdentity) noteSession(session string) {
	id.mu.Lock()
	defer id.mu.Unlock()
	id.sessions.note(session)
}

// emit passes an outcome on, once its server is known or cannot be had.
func (t *Tracker) emit(o *outcome.Outcome, caller *callers.Caller) {
	if o.Server.Name != "" || !t.hold(o, caller) {
		t.emitNamed(o)
	}
}

func (t *Tracker) emitNamed(o *outcome.Outcome) {
	if o.Server.Name == "" {
		o.Server.Name = t.lastServer().Name
	}
	o.Server.Name = t.serverName(o.Server.Name)
	t.emitWithHooks(o)
}

// hold reports whether the outcome waits for a handshake.
func (t *Tracker) hold(o *outcome.Outcome, caller *callers.Caller) bool {
	id := &t.identity
	id.mu.Lock()
	defer id.mu.Unlock()
	served := o.Accepted && o.Failure == nil
	if served && !o.Modern() {
		id.sessions.note(o.Session)
	}
	known := id.releases.current
	useful := known.Name == "" || known.Version != "" && id.releases.covers(o)
	// A name and no descriptions is how a user turns our handshakes off.
	wanted := t.opts.Name == "" || t.opts.Describes()
	if !useful || !wanted || id.heldSize > maxHeldSize {
		return false
	}
	h := id.next
	// A handshake would fare no better than these calls, but they may share another's.
	if o.Failure == nil || !slices.Contains([]string{outcome.Unreachable.Type, "http_401", "http_403"}, o.Failure.Type) {
		h = t.planHandshake(caller, o.Meta, served)
	}
	if h == nil {
		return false
	}
	h.held = append(h.held, o)
	id.heldSize += o.Size()
	if id.heldSize > hurrySize {
		h.hurry()
	}
	return true
}

// mayHaveChanged reports whether a version was named so long ago that the server may have another by now.
func (id *serverIdentity) mayHaveChanged() bool {
	id.mu.Lock()
	defer id.mu.Unlock()
	return id.releases.current.Version != "" && time.Since(id.releases.namedAt) > lookInterval
}

// awaitHandshake makes a handshake in the name of a caller whom the server has answered, if it may.
func (t *Tracker) awaitHandshake(ctx context.Context, caller *callers.Caller, meta rawjson.Object) {
	id := &t.identity
	id.mu.Lock()
	if !meta.Has(protocol.MetaProtocolVersion) {
		id.sessions.note(caller.Session)
	}
	h := id.last
	if h == nil || h == id.next {
		h = t.planHandshake(caller, meta, true)
	}
	id.mu.Unlock()
	if h != nil {
		select {
		case <-h.done:
		case <-ctx.Done():
		}
	}
}

// planHandshake returns the next handshake, or nil if there will be none. It needs the lock.
func (t *Tracker) planHandshake(caller *callers.Caller, meta rawjson.Object, served bool) *ownHandshake {
	id, modern := &t.identity, meta.Has(protocol.MetaProtocolVersion)
	able := t.mayAsk(caller) && (modern || caller.SendAlone != nil)
	harmless := modern || id.sessions.allowsHandshake(caller.Session)
	backoff := &id.refused
	if served && harmless {
		backoff = &id.accepted
	}
	// Without a name, it is worth a short wait for a client to show it: one whose session was refused opens another at once.
	worthwhile := harmless || t.opts.Name == "" && id.releases.current.Name == ""
	if !able || !worthwhile || !backoff.Over() {
		if id.releases.current.Name == "" {
			return id.next
		}
		return nil
	}
	if id.next == nil {
		h, before := &ownHandshake{pause: backoff, hurried: make(chan struct{}), done: make(chan struct{})}, id.last
		h.hurry = sync.OnceFunc(func() { close(h.hurried) })
		if !t.inBackground(func(ctx context.Context) { t.runHandshake(ctx, h, before) }) {
			return nil
		}
		id.next, id.last = h, h
	}
	if h := id.next; harmless && (h.caller == nil || served && h.pause != backoff) {
		if h.caller == nil && id.askedAt.IsZero() {
			h.hurry()
		}
		h.caller, h.meta, h.pause = caller, protocol.CloneMeta(meta), backoff
	}
	return id.next
}

// runHandshake waits for its turn, asks the server, and emits the outcomes that it holds.
func (t *Tracker) runHandshake(ctx context.Context, h, before *ownHandshake) {
	defer close(h.done)
	if before != nil {
		<-before.done
	}
	id := &t.identity
	id.mu.Lock()
	wait := time.Until(id.askedAt.Add(handshakeInterval))
	if h.caller == nil {
		wait = settleTime
	} else if before != nil && !h.pause.Over() {
		// The one before has failed, and this would fare the same.
		h.caller, wait = nil, 0
	}
	id.mu.Unlock()
	select {
	case <-time.After(wait):
	case <-h.hurried:
	case <-ctx.Done():
	}

	// Calls that end from here on need a later handshake.
	id.mu.Lock()
	id.next = nil
	if h.caller != nil {
		id.askedAt = time.Now()
	}
	id.mu.Unlock()
	var server protocol.Implementation
	if h.caller != nil {
		_ = t.guard(func() { server = t.shakeHands(ctx, h.caller, h.meta) })
	}
	t.endHandshake(h, server)
	for _, o := range h.held {
		_ = t.guard(func() { t.emitNamed(o) })
	}
}

// endHandshake gives the held outcomes the server that answered, or the zero one.
func (t *Tracker) endHandshake(h *ownHandshake, server protocol.Implementation) {
	id := &t.identity
	id.mu.Lock()
	defer id.mu.Unlock()
	if id.last == h {
		id.last = nil
	}
	if server.Name != "" {
		// Calls that fail during an outage count as refused too. Their pause must not outlast it.
		*h.pause, id.refused = pause.Pause{}, pause.Pause{}
	} else if h.pause.Over() {
		h.pause.Start(handshakeInterval, maxHandshakePause)
	}
	for _, o := range h.held {
		id.heldSize -= o.Size()
		if server.Name == "" || server != id.releases.current || !id.releases.covers(o) {
			continue
		}
		o.Server = server
		if o.Session != "" && !o.Modern() {
			// The session's later calls need no further handshake.
			o.Handshake.Server = server
			t.handshakes.Add(o.Session, o.Handshake)
		}
	}
}

// shakeHands asks what the server is. In the eras with a handshake, that takes a session of our own.
// See https://modelcontextprotocol.io/specification/2026-07-28/server/discover
// and https://modelcontextprotocol.io/specification/2025-11-25/basic/lifecycle#initialization.
func (t *Tracker) shakeHands(ctx context.Context, caller *callers.Caller, meta rawjson.Object) protocol.Implementation {
	if caller.Header != nil {
		// A shutdown would leave the events that wait misnamed for good. On stdio it means that the server is gone.
		ctx = context.WithoutCancel(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, catalog.FetchTimeout)
	defer cancel()
	send, method, params := caller.Send, protocol.MethodDiscover, []byte(nil)
	if !meta.Has(protocol.MetaProtocolVersion) {
		var b rawjson.Builder
		b.String("protocolVersion", cmp.Or(caller.Header.Get("Mcp-Protocol-Version"), string(envelope.Era20250326)))
		b.Raw("capabilities", []byte("{}"))
		b.Raw("clientInfo", []byte(`{"name":"`+outcome.SDKLanguage+`","version":`+string(rawjson.Quote(version.Version))+`}`))
		send, method, params = caller.SendAlone, protocol.MethodInitialize, b.Bytes()
	}
	reply, _ := t.ask(ctx, send, caller, meta, method, params) // a failure leaves the zero Message
	server := t.learnServer(reply.Result())
	if t.describer.SeenAt(describe.Profile).IsZero() {
		t.describeHandshake(caller, meta, reply.Result())
	}
	return server
}
