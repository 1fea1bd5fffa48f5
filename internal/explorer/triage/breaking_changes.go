package triage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/check"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

const (
	// usagePeriod is how far back the calls reach against which a new listing is held.
	usagePeriod = 7 * findings.Day
	// maxUsage is how many of a tool's latest calls in that period are read.
	maxUsage = 2000
)

// Breakage is what a new listing does to the calls that succeeded in the week before it.
type Breakage struct {
	// Version is that of the listing.
	Version string `json:"version,omitempty"`
	// Reason is the most frequent cause.
	Reason string `json:"reason"`
	// Checked counts the calls that were read. Sampled is set if there were earlier ones.
	Checked int64 `json:"checked"`
	Sampled bool  `json:"sampled,omitempty"`

	// ids are those of the refused calls. The cache holds nothing else of them, since their user may be erased.
	ids []string
	// calls picks all that succeeded in that week.
	calls query.Filter
	// hurt is the number of sessions, with one for each call that has none.
	hurt int
}

// breakingChange holds each edition of the last week against the calls before it. After that, its break is no news.
// It returns the zero Finding if none broke any.
func (s *survey) breakingChange(name storage.ToolName, editions []edition) Finding {
	var v findings.Verdict
	var shown *Breakage
	// While a break lasts, later editions must take the calls that it refused.
	var before, broke edition
	for i, e := range editions {
		if i == 0 || v.Fix == nil && shown == nil && s.newest.Sub(e.first) > usagePeriod {
			continue
		}
		if shown == nil || v.Fix != nil {
			before, broke = editions[i-1], e
		}
		switch b := s.breakage(name, before, e, broke.first); {
		case b == nil:
		case len(b.ids) > 0:
			shown = b
			e.record(&v, broke.first)
		default:
			e.mend(&v)
		}
	}
	if shown == nil {
		return Finding{}
	}
	f := newFinding(identityOf(findings.BreakingChange, name), BreakingChange, v)
	// The harm is only foreseen, and many agents adapt, so it ranks by one day's share of the week.
	f.Breakage, f.Events, f.hurt = shown, shown.calls, float64(shown.hurt)/float64(usagePeriod/findings.Day)
	f.evidence = new(shown.calls.Selection())
	if f.evidence.IDs = shown.ids; len(editions[len(editions)-1].digests) == 0 {
		f.Nearest = s.catalogue.Nearest(name, maps.Keys(s.successes))
	}
	return f
}

// breakage returns the calls before a time that one edition takes and a later one refuses, or nil if that cannot be told.
func (s *survey) breakage(name storage.ToolName, before, after edition, until time.Time) *Breakage {
	older, newer := s.lint(name, before), s.lint(name, after)
	if !newer.intact {
		return nil
	}
	week := query.Filter{From: until.Add(-usagePeriod), To: until, Outcome: string(storage.OutcomeOK)}
	b := &Breakage{Version: after.version, calls: week.ForTool(name)}
	if older.schema == newer.schema && older.intact {
		return b
	}
	succeeded := b.calls.Calls().With(storage.ByOutcome, string(storage.OutcomeOK))
	// The count changes when calls arrive late, expire or are erased.
	total := s.total(succeeded).Events
	key := fmt.Sprintf("%q %q %v %v %d %d", name, after.version, before.digests, after.digests, until.UnixMicro(), total)
	if known, ok := s.breakages.Get(key); ok {
		return known
	}
	rows := s.rows(storage.RowQuery{Selection: succeeded, Limit: maxUsage})
	b.Checked, b.Sampled = int64(len(rows)), total > int64(len(rows))
	s.judgeRows(b, rows, check.NewListing(s.textsOf(name, before)), check.NewListing(s.textsOf(name, after)))
	if s.ctx.Err() == nil {
		s.breakages.Add(key, b)
	}
	return b
}

func (s *survey) judgeRows(b *Breakage, rows []storage.Row, before, after *check.Listing) {
	var tally check.Tally
	sessions := map[string]bool{}
	for page := range slices.Chunk(rows, query.WholeBatch) {
		for _, e := range s.events(page) {
			if s.ctx.Err() != nil {
				return
			}
			// A server may take what its schema refuses, and then a schema that still refuses it breaks nothing.
			call, _ := check.CallOf(e.Record)
			if j := after.Judge(&call); j.Verdict == check.Breaks && before.Judge(&call).Verdict != check.Breaks {
				tally.Add(&call, j)
				b.ids, sessions[cmp.Or(e.Session, e.ID)] = append(b.ids, e.ID), true
			}
		}
	}
	if b.hurt = len(sessions); b.hurt > 0 {
		b.Reason = tally.Results()[0].Reason
	}
}

// withoutRealisedBreaks drops a breaking change once its release makes the tool's calls fail. One cause is one card,
// and the regression's shows the changed definition too.
func withoutRealisedBreaks(all []Finding) []Finding {
	type release struct {
		storage.ToolName
		version string
	}
	failing := map[release]bool{}
	for i := range all {
		if f := &all[i]; f.Kind == Regression && f.Status == findings.Open && f.isFailure() {
			failing[release{f.ToolName, f.Version}] = true
		}
	}
	return slices.DeleteFunc(all, func(f Finding) bool {
		return f.Kind == BreakingChange && f.Status == findings.Open && failing[release{f.ToolName, f.Breakage.Version}]
	})
}

func wordBreakingChange(f *Finding) (Sentence, string) {
	b, which := f.Breakage, ""
	if b.Sampled {
		which = "the last "
	}
	s := about(f.Tool).say(" changed")
	if b.Version != "" {
		s = s.say(" in %s", b.Version)
	}
	s = s.say(", which breaks %s of %s%s that had worked%s: ", Grouped(f.Calls), which, Counted(b.Checked, "call"), inSessions(f.Sessions))
	if s = s.say("%s", b.Reason); f.Nearest != "" {
		s = append(s.say("; the nearest name is "), Phrase{RoleCode, f.Nearest})
	}
	return s, "Clients with a cached listing, scripts and prompts still send such calls. " +
		"Accept the old form too, or resolve this if you meant it."
}
