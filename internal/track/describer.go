package track

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/catalog"
	"github.com/otelcol-agentcat/collector/internal/track/describe"
	"github.com/otelcol-agentcat/collector/internal/track/pause"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
)

const (
	// lookInterval is how often calls make us look. The first look waits too, since a client's listing usually comes first.
	lookInterval = time.Minute
	// describeRetryDelay is the first pause after a list could not be had.
	describeRetryDelay = 5 * time.Minute
	// settleTime is how long we wait for a client to ask, where we must not ask ourselves.
	settleTime = 2 * time.Second
)

// listKind is something that a server lists.
type listKind struct {
	describe.Kind
	method, member string
	// capability announces the list, and key names an item of it.
	capability, key string
}

var listKinds = []listKind{
	{describe.Tools, protocol.MethodToolList, "tools", "tools", "name"},
	{describe.Resources, "resources/list", "resources", "resources", "uri"},
	{describe.Templates, "resources/templates/list", "resourceTemplates", "resources", "uriTemplate"},
	{describe.Prompts, "prompts/list", "prompts", "prompts", "name"},
}

var toolList = listKinds[describe.Tools]

func listKindOf(method string) (listKind, bool) {
	i := slices.IndexFunc(listKinds, func(k listKind) bool { return k.method == method })
	return listKinds[max(i, 0)], i >= 0
}

// describer decides when to fill the gaps in a server's description, and to emit it. No call ever waits for it.
type describer struct {
	*describe.Collector

	// announced are the capabilities of the last handshake, or nil if we saw none.
	announced atomic.Pointer[[]string]
	// afterCalls paces the looks that calls cause. called is set by the first call, and is used only within afterCalls.
	afterCalls rate.Sometimes
	called     bool

	mu sync.Mutex
	// outdated are the capabilities whose lists the server said have changed.
	outdated []string
	// running is set while the gaps are being filled, and again if more has happened since that began.
	running, again bool
	// retry is started by a failure.
	retry pause.Pause
	// looks paces the looks at lists that the server said have changed.
	looks *rate.Limiter
	// askedAt says when we last got an answer about a list, kept or not, from the version askedOf. Only the running work uses them.
	askedAt map[describe.Kind]time.Time
	askedOf protocol.Implementation
}

func newDescriber() *describer {
	return &describer{
		Collector: describe.NewCollector(), looks: rate.NewLimiter(rate.Every(time.Minute), describe.MaxChanges),
		afterCalls: rate.Sometimes{Interval: lookInterval}, askedAt: map[describe.Kind]time.Time{},
	}
}

func (t *Tracker) describedCaller(caller *callers.Caller, meta rawjson.Object) describe.Caller {
	account, _ := callers.HashHeaders(caller.Header)
	account += callers.HashClient(meta)
	// A server may list by the client, which a legacy request does not name.
	opening, _ := t.handshakes.Peek(caller.Session)
	client := callers.HashOf("name", opening.Client.Name+" "+callers.UserAgent(caller.Header.Get("User-Agent")).Name)
	return describe.Caller{Account: account + callers.HashOf("target", caller.Target) + client, Session: callers.ScopeOf(caller, meta).Key}
}

// describePage takes a page of any list, the client's or our own.
func (t *Tracker) describePage(caller *callers.Caller, meta rawjson.Object, kind listKind, cursor string, p page) {
	if t.opts.Describes() && !t.describer.Page(kind.Kind, t.describedCaller(caller, meta), cursor, p.next, p.items) {
		t.warnOnce("A list is above 4 MiB, and is left out of the server's description", kind.method)
	}
}

// describeHandshake takes the result of initialize or server/discover.
func (t *Tracker) describeHandshake(caller *callers.Caller, meta, result rawjson.Object) {
	capabilities := result.Object("capabilities")
	if !t.opts.Describes() || capabilities.Raw == nil {
		return
	}
	announced := slices.DeleteFunc([]string{"tools", "resources", "prompts"}, func(name string) bool {
		return !rawjson.Present(capabilities.Get(name))
	})
	t.describer.announced.Store(&announced)

	var profile rawjson.Builder
	profile.Raw("server_title", rawjson.Quote(protocol.ServerInfo(result).String("title")))
	profile.Raw("instructions", rawjson.Quote(result.String("instructions")))
	from := t.describedCaller(caller, meta)
	t.describer.Page(describe.Profile, from, "", "", [][]byte{profile.Bytes()})
	if !slices.Contains(announced, toolList.capability) && t.describer.SeenAt(describe.Tools).IsZero() {
		t.describer.Page(describe.Tools, from, "", "", nil)
	}
}

// describeChange takes the server's word that the lists of a capability have changed.
func (t *Tracker) describeChange(caller *callers.Caller, meta rawjson.Object, capability string) {
	d := t.describer
	d.mu.Lock()
	if !slices.Contains(d.outdated, capability) {
		d.outdated = append(d.outdated, capability)
	}
	d.mu.Unlock()
	if !d.SeenAt(describe.Tools).IsZero() {
		t.describe(caller, meta)
	}
}

// describeAfterCall is for a server whose listings pass through other replicas, or stay in its clients' caches.
func (t *Tracker) describeAfterCall(caller *callers.Caller, meta rawjson.Object) {
	t.describer.afterCalls.Do(func() {
		if t.describer.called {
			t.describe(caller, meta)
		}
		t.describer.called = true
	})
}

// describe fills the gaps in the background, as that caller, and emits the description if it is due.
func (t *Tracker) describe(caller *callers.Caller, meta rawjson.Object) {
	d := t.describer
	if !t.opts.Describes() {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	retries := d.retry.Started() && d.retry.Over()
	if !retries && !d.Due() && (len(d.outdated) == 0 || !d.looks.Allow()) {
		return
	}
	if d.running {
		d.again = true
		return
	}
	meta = protocol.CloneMeta(meta)
	d.running = t.inBackground(func(ctx context.Context) {
		for more := true; more; {
			_ = t.guard(func() { t.describeNow(ctx, caller, meta) })
			d.mu.Lock()
			more = d.again && ctx.Err() == nil
			d.running, d.again = more, false
			d.mu.Unlock()
		}
	})
}

func (t *Tracker) describeNow(ctx context.Context, caller *callers.Caller, meta rawjson.Object) {
	d := t.describer
	if t.mayAsk(caller) {
		t.fillGaps(ctx, caller, meta)
	} else {
		select {
		case <-time.After(settleTime):
		case <-ctx.Done():
		}
		d.takeOutdated()
		if t.opts.Name == "" && t.lastServer().Name == "" {
			// Under another name than the server's, this would look like a second server.
			return
		}
	}
	if description, ok := d.Take(); ok {
		description.Server.Name = t.serverName(description.Server.Name)
		t.settings.Emit(&serverDescription{Description: description, opts: t.opts, injector: t.injector, at: time.Now()})
	}
}

// takeOutdated also reports whether we must pause after a failure.
func (d *describer) takeOutdated() (outdated []string, pausing bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	outdated, d.outdated = d.outdated, nil
	return outdated, !d.retry.Over()
}

// fillGaps asks for the handshake and the lists that were not seen lately.
func (t *Tracker) fillGaps(ctx context.Context, caller *callers.Caller, meta rawjson.Object) {
	d := t.describer
	outdated, pausing := d.takeOutdated()
	if pausing {
		return
	}
	// The lists of a new release must not be described under the old version.
	if d.SeenAt(describe.Profile).IsZero() || caller.Header != nil && t.identity.mayHaveChanged() {
		t.awaitHandshake(ctx, caller, meta)
	}
	announced := *cmp.Or(d.announced.Load(), &[]string{toolList.capability})

	if version := d.Server(); version != d.askedOf {
		d.askedOf = version
		clear(d.askedAt)
	}
	failed := false
	for _, kind := range listKinds {
		fresh := time.Since(d.SeenAt(kind.Kind)) < describeRetryDelay || time.Since(d.askedAt[kind.Kind]) < describeRetryDelay
		if !slices.Contains(announced, kind.capability) || fresh && !slices.Contains(outdated, kind.capability) {
			continue
		}
		ctx, cancel := context.WithTimeout(ctx, catalog.FetchTimeout)
		err := t.list(ctx, caller, meta, kind, func(page) {})
		cancel()
		if err == nil || errors.Is(err, errNotListed) && kind != toolList {
			d.askedAt[kind.Kind] = time.Now()
		} else {
			failed = true
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if !failed {
		d.retry = pause.Pause{}
		return
	}
	d.retry.Start(describeRetryDelay, describe.ResendInterval)
}
