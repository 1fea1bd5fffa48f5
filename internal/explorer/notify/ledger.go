package notify

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/triage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// The types of message.
const (
	typeOpened    = "finding.opened"
	typeRegressed = "finding.regressed"
	typeFixed     = "finding.fixed"
	typeSummary   = "finding.summary"
)

const (
	ledgerKey = "webhook/"
	// stormSize is the most messages that wait one by one. More become one summary.
	stormSize = 10
	// forgetAfter is how long a ledger keeps a finding whose calls have all expired.
	forgetAfter = 90 * findings.Day
)

// ledger is what one webhook knows. It has no recorded text: a message is worded when it is sent.
type ledger struct {
	Began time.Time `json:"began"`
	// Changes counts all that were queued. With Began, it makes their IDs.
	Changes int64           `json:"changes"`
	Told    map[string]told `json:"told"`
	// Waiting is oldest first. Only the first can have been tried.
	Waiting []change `json:"waiting,omitempty"`
}

// told is a finding as it was last seen.
type told struct {
	Status   findings.Status `json:"status"`
	Returned time.Time       `json:"returned,omitzero"`
	// Gone is since when the explorer has not had it.
	Gone time.Time `json:"gone,omitzero"`
}

// change is a message that waits.
type change struct {
	ID   string    `json:"id"`
	Type string    `json:"type"`
	Time time.Time `json:"time"`
	// Finding is empty in a summary, which has the number of changes of each type.
	Finding string         `json:"finding,omitempty"`
	Counts  map[string]int `json:"counts,omitempty"`
}

// newLedger takes the findings of the moment as known.
func newLedger(found []triage.Finding, now time.Time) *ledger {
	l := &ledger{Began: now, Told: map[string]told{}}
	for i := range found {
		l.Told[found[i].ID] = told{Status: found[i].Status, Returned: found[i].Returned}
	}
	return l
}

// note queues what has changed, and reports whether the ledger needs to be stored.
func (l *ledger) note(found []triage.Finding, now time.Time) bool {
	before := l.Told
	l.Told = newLedger(found, now).Told
	for i := range found {
		f := &found[i]
		if was := before[f.ID]; was.Returned.After(f.Returned) {
			l.Told[f.ID] = told{Status: f.Status, Returned: was.Returned}
		}
		if kind := changeOf(before[f.ID], f); kind != "" {
			l.Waiting = append(l.Waiting, change{ID: l.nextID(), Type: kind, Time: now, Finding: f.ID})
		}
	}
	for id, t := range before {
		if t.Gone.IsZero() {
			t.Gone = now
		}
		if _, present := l.Told[id]; !present && now.Sub(t.Gone) < forgetAfter {
			l.Told[id] = t
		}
	}
	if len(l.Waiting) > stormSize {
		l.summarize(now)
	}
	return !maps.EqualFunc(before, l.Told, func(a, b told) bool {
		return a.Status == b.Status && a.Returned.Equal(b.Returned) && a.Gone.Equal(b.Gone)
	})
}

// changeOf returns the type of message for a finding, or "". What people do themselves is no news to them.
func changeOf(was told, f *triage.Finding) string {
	switch {
	case was.Status == findings.Ignored:
		return ""
	case f.Status == findings.Fixed && was.Status == findings.Open:
		return typeFixed
	case f.Status != findings.Open:
		return ""
	// It may have been closed and come back between two looks.
	case was.Status == findings.Fixed || f.Regressed && f.Returned.After(was.Returned):
		return typeRegressed
	case was.Status == "":
		return typeOpened
	}
	return ""
}

func (l *ledger) nextID() string {
	l.Changes++
	sum := sha256.Sum256(fmt.Append(nil, l.Began.UnixNano(), " ", l.Changes))
	return "msg_" + hex.EncodeToString(sum[:12])
}

// summarize makes one message of all that cannot have been tried yet.
func (l *ledger) summarize(now time.Time) {
	kept := 1
	if l.Waiting[0].Time.Equal(now) {
		kept = 0
	}
	summary := change{ID: l.nextID(), Type: typeSummary, Time: now, Counts: map[string]int{}}
	for _, c := range l.Waiting[kept:] {
		if c.Finding != "" {
			summary.Counts[c.Type]++
		}
		for kind, n := range c.Counts {
			summary.Counts[kind] += n
		}
	}
	l.Waiting = append(slices.Clone(l.Waiting[:kept]), summary)
}
