// Package describe puts a server's description together from the lists that its callers are shown, and says when to send it.
//
// Callers may be shown different lists. Each distinct one is a variant, and a description joins the
// variants. It is a change only when the same caller is shown something else than before.
package describe

import (
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/otelcol-agentcat/collector/internal/track/protocol"
)

const (
	// ResendInterval is how often a description that did not change is sent again.
	ResendInterval = time.Hour
	// MaxChanges may be sent in a row. After that, one more is allowed for each changeInterval.
	MaxChanges     = 5
	changeInterval = 10 * time.Minute

	maxCallers  = 4096
	maxPartial  = 4
	maxVersions = 64
)

// Kind is a part of a description.
type Kind int

// The kinds. Profile is a list of one item, the server's title and instructions.
const (
	Tools Kind = iota
	Resources
	Templates
	Prompts
	Profile
	kinds
)

// Caller says who was shown a list.
type Caller struct {
	// Account covers the credential and the client. Session covers the transport's session too.
	Account, Session uint64
}

// Description is all that is known of a server. It does not change.
type Description struct {
	Server protocol.Implementation
	// Lists are by kind, and nil for one that was not seen. An item may be in a list several times, and then the first counts.
	Lists [kinds][][]byte
}

type callerKey struct {
	kind Kind
	key  uint64
}

// Collector is safe for concurrent use.
type Collector struct {
	mu     sync.Mutex
	server protocol.Implementation
	// versions are those seen since the last resend.
	versions []protocol.Implementation
	lists    [kinds]variants
	// shown has the digest of the list that a caller saw last.
	shown   *simplelru.LRU[callerKey, uint64]
	partial *simplelru.LRU[callerKey, *listing]

	changed bool
	sentAt  time.Time
	// busyUntil moves on by changeInterval with each change that is sent.
	busyUntil time.Time
}

// NewCollector returns one that knows nothing.
func NewCollector() *Collector {
	c := &Collector{}
	c.shown, _ = simplelru.NewLRU[callerKey, uint64](maxCallers, nil) // fails only for a size below 1
	c.partial, _ = simplelru.NewLRU[callerKey, *listing](maxPartial, nil)
	return c
}

// Named takes what the server calls itself. A new version makes all lists void.
func (c *Collector) Named(server protocol.Implementation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// While a deployment rolls, old and new replicas answer in turn.
	if slices.Contains(c.versions, server) || len(c.versions) == maxVersions {
		return
	}
	if c.server != (protocol.Implementation{}) {
		c.lists = [kinds]variants{}
	}
	c.server, c.versions, c.changed = server, append(c.versions, server), true
}

// Server returns the newest version that was seen.
func (c *Collector) Server() protocol.Implementation {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.server
}

// Page takes a page of a list. The cursor is "" on the first page, and next is "" on the last.
// It reports false if the list is above [MaxListSize], and so will not be described.
func (c *Collector) Page(kind Kind, from Caller, cursor, next string, items [][]byte) bool {
	page := newListing(items)
	c.mu.Lock()
	defer c.mu.Unlock()
	key := callerKey{kind, from.Session}
	earlier, _ := c.partial.Peek(key)
	switch {
	case cursor == "":
	case earlier == nil || earlier.next != hash(cursor):
		return true
	default:
		page = &listing{items: append(earlier.items, page.items...), digest: earlier.digest + page.digest, size: earlier.size + page.size}
	}
	c.partial.Remove(key)
	switch {
	case page.size > MaxListSize:
		return false
	case next != "":
		page.next = hash(next)
		c.partial.Add(key, page)
	default:
		c.learn(kind, from, page)
	}
	return true
}

func (c *Collector) learn(kind Kind, from Caller, list *listing) {
	held := &c.lists[kind]
	held.expire()
	before, seen := c.shown.Get(callerKey{kind, from.Session})
	if !seen && held.index(list.digest) < 0 {
		before, seen = c.shown.Get(callerKey{kind, from.Account})
	}
	c.shown.Add(callerKey{kind, from.Session}, list.digest)
	c.shown.Add(callerKey{kind, from.Account}, list.digest)

	if replaced := seen && before != list.digest && held.replace(before, list); replaced || len(*held) == 0 {
		c.changed = true
	}
	// A user's resources and instructions are that user's, so one caller's stand for all.
	held.add(list, kind != Resources && kind != Profile)
}

// SeenAt returns when a list of that kind was last seen whole, or the zero Time.
func (c *Collector) SeenAt(kind Kind) (at time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, v := range c.lists[kind] {
		if v.seenAt.After(at) {
			at = v.seenAt
		}
	}
	return at
}

// Due reports whether there is a description to send.
func (c *Collector) Due() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.resendIsDue() || c.changeIsDue()
}

func (c *Collector) resendIsDue() bool { return time.Since(c.sentAt) >= ResendInterval }

func (c *Collector) changeIsDue() bool {
	return c.changed && time.Until(c.busyUntil) <= (MaxChanges-1)*changeInterval
}

// Take returns the description if it is due and has the tools, and counts it as sent.
func (c *Collector) Take() (Description, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch now := time.Now(); {
	case len(c.lists[Tools]) == 0:
		return Description{}, false
	case c.resendIsDue():
		c.versions = append(c.versions[:0], c.server)
	case c.changeIsDue():
		c.busyUntil = now.Add(max(time.Until(c.busyUntil), 0) + changeInterval)
	default:
		return Description{}, false
	}
	c.changed, c.sentAt = false, time.Now()
	d := Description{Server: c.server}
	for kind, held := range c.lists {
		d.Lists[kind] = held.items()
	}
	return d, true
}
