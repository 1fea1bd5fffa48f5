package explorer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/check"
	"github.com/otelcol-agentcat/collector/internal/findings"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

const (
	// usagePeriod is how far back the calls reach against which a new listing is held.
	usagePeriod = 7 * findings.Day
	// maxUsage is how many of a tool's latest calls in that period are read.
	maxUsage = 2000
	// maxLinted and maxBreakages bound the caches. Findings are judged on every look, and these parts of them are costly.
	maxLinted, maxBreakages = 20_000, 500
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
	calls Filter
	// hurt is the number of sessions, with one for each call that has none.
	hurt int
}

// linted is what there is to know about an edition, whatever the calls.
type linted struct {
	errors []check.Problem
	// intact is false if redaction changed it, so that it proves nothing.
	intact bool
	// schema is equal for equal input schemas.
	schema string
}

// definitionFaults returns the findings of listings that clients refuse, and of those that refuse calls.
func (q *Queries) definitionFaults(ctx context.Context, s *survey) (found []Finding, _ error) {
	if s.filter.narrowsCalls() {
		return nil, nil
	}
	for name, editions := range s.editions() {
		bad, err := q.badDefinition(ctx, name, editions)
		if err != nil {
			return nil, err
		}
		breaking, err := q.breakingChange(ctx, s, name, editions)
		if err != nil {
			return nil, err
		}
		found = append(found, bad, breaking)
	}
	return slices.DeleteFunc(found, func(f Finding) bool { return !s.filter.showsListing(&f.verdict) }), nil
}

// showsListing reports whether a fault of a listing lasted into the filter's time and version.
func (f Filter) showsListing(v *findings.Verdict) bool {
	_, inVersion := v.LastHits[exactValue(f.ServerVersion)]
	return len(v.LastHits) > 0 && (f.ServerVersion == "" || inVersion) &&
		(f.To.IsZero() || v.History[0].Time.Before(f.To)) && (v.Fix == nil || !v.Fix.At.Before(f.From))
}

// record notes that an edition has the fault, as seen last at a time.
func (e *edition) record(v *findings.Verdict, seen time.Time) {
	if v.LastHits == nil || v.Fix != nil {
		v.Begin(e.first, findings.Stage{Version: e.version})
	}
	if v.LastHits == nil {
		v.LastHits = map[string]time.Time{}
	}
	v.LastSeen, v.LastHits[e.version] = seen, seen
}

// mend notes that an edition does not have the fault.
func (e *edition) mend(v *findings.Verdict) {
	reason := findings.Redefined
	if len(e.digests) == 0 {
		reason = findings.Unlisted
	}
	if v.LastHits != nil && v.Fix == nil {
		v.Close(&findings.Fix{Reason: reason, Version: e.version, At: e.first})
	}
}

func (q *Queries) badDefinition(ctx context.Context, name ToolName, editions []edition) (Finding, error) {
	var v findings.Verdict
	var problems []check.Problem
	for _, e := range editions {
		switch l, err := q.lint(ctx, name, e); {
		case err != nil:
			return Finding{}, err
		case len(l.errors) > 0:
			problems = l.errors
			e.record(&v, e.last)
		case l.intact:
			e.mend(&v)
		}
	}
	if problems == nil {
		return Finding{}, nil
	}
	f := newFinding(findings.Identity{Subject: findings.BadDefinition, Server: name.Server, Tool: name.Tool}, BadDefinition, v)
	// Those whom it hurts make no call, so it ranks as one session.
	f.Problems, f.hurt, f.Events = problems, 1, Filter{}.forTool(name)
	return f, nil
}

func (q *Queries) lint(ctx context.Context, name ToolName, e edition) (linted, error) {
	key := fmt.Sprint(e.digests)
	if l, ok := q.linted.Get(key); ok {
		return l, nil
	}
	texts, err := q.textsOf(ctx, name, e)
	if err != nil {
		return linted{}, err
	}
	l := linted{intact: len(texts) == len(e.digests) && !slices.ContainsFunc(texts, func(text []byte) bool { return !check.Intact(text) })}
	if l.intact && len(texts) > 0 {
		listing := check.NewListing(texts)
		listing.Modern = true // the revision is not recorded, and this one allows the most
		l.errors = slices.DeleteFunc(check.Lint(listing), func(p check.Problem) bool { return p.Severity != check.Error })
		l.schema = digestOf(rawjson.Get(texts[0], "inputSchema"))
	}
	q.linted.Add(key, l)
	return l, nil
}

// textsOf returns an edition's definitions.
func (q *Queries) textsOf(ctx context.Context, name ToolName, e edition) (texts [][]byte, _ error) {
	all, err := q.store.Definitions(ctx, name.Server, name.Tool)
	for _, digest := range e.digests {
		if i := slices.IndexFunc(all, func(d Definition) bool { return d.Digest == digest }); i >= 0 {
			texts = append(texts, all[i].JSON)
		}
	}
	return texts, err
}

// breakingChange holds each edition of the last week against the calls before it. After that, its break is no news.
func (q *Queries) breakingChange(ctx context.Context, s *survey, name ToolName, editions []edition) (Finding, error) {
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
		switch b, err := q.breakage(ctx, name, before, e, broke.first); {
		case err != nil:
			return Finding{}, err
		case b == nil:
		case len(b.ids) > 0:
			shown = b
			e.record(&v, broke.first)
		default:
			e.mend(&v)
		}
	}
	if shown == nil {
		return Finding{}, nil
	}
	f := newFinding(findings.Identity{Subject: findings.BreakingChange, Server: name.Server, Tool: name.Tool}, BreakingChange, v)
	// The harm is only foreseen, and many agents adapt, so it ranks by one day's share of the week.
	f.Breakage, f.Events, f.hurt = shown, shown.calls, float64(shown.hurt)/float64(usagePeriod/findings.Day)
	f.evidence = new(shown.calls.selection())
	if f.evidence.IDs = shown.ids; len(editions[len(editions)-1].digests) == 0 {
		f.Nearest = check.Nearest(name.Tool, s.toolsOf(name.Server))
	}
	return f, nil
}

// breakage returns the calls before a time that one edition takes and a later one refuses, or nil if that cannot be told.
func (q *Queries) breakage(ctx context.Context, name ToolName, before, after edition, until time.Time) (*Breakage, error) {
	older, olderErr := q.lint(ctx, name, before)
	newer, newerErr := q.lint(ctx, name, after)
	if err := cmp.Or(olderErr, newerErr); err != nil || !newer.intact {
		return nil, err
	}
	b := &Breakage{Version: after.version, calls: Filter{From: until.Add(-usagePeriod), To: until, Outcome: string(OutcomeOK)}.forTool(name)}
	if older.schema == newer.schema && older.intact {
		return b, nil
	}
	succeeded := b.calls.calls().with(ByOutcome, string(OutcomeOK))
	groups, err := q.store.Aggregate(ctx, countsBy(succeeded))
	if err != nil {
		return nil, err
	}
	// The count changes when calls arrive late, expire or are erased.
	total := only(groups[0]).Events
	key := fmt.Sprintf("%q %q %q %v %v %d %d", name.Server, name.Tool, after.version, before.digests, after.digests, until.UnixMicro(), total)
	if known, ok := q.breakages.Get(key); ok {
		return known, nil
	}
	was, wasErr := q.textsOf(ctx, name, before)
	is, isErr := q.textsOf(ctx, name, after)
	rows, rowsErr := q.store.Rows(ctx, RowQuery{Selection: succeeded, Limit: maxUsage})
	if err := cmp.Or(wasErr, isErr, rowsErr); err != nil {
		return nil, err
	}
	b.Checked, b.Sampled = int64(len(rows)), total > int64(len(rows))
	if err := q.judgeRows(ctx, b, rows, check.NewListing(was), check.NewListing(is)); err != nil {
		return nil, err
	}
	q.breakages.Add(key, b)
	return b, nil
}

func (q *Queries) judgeRows(ctx context.Context, b *Breakage, rows []Row, before, after *check.Listing) error {
	var tally check.Tally
	sessions := map[string]bool{}
	for page := range slices.Chunk(rows, exportPage) {
		events, err := q.whole(ctx, page)
		if err != nil {
			return err
		}
		for _, e := range events {
			if err := ctx.Err(); err != nil {
				return err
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
	return nil
}

func wordBadDefinition(f *Finding) (Sentence, string) {
	has := "has"
	if f.Fix != nil {
		has = "had"
	}
	s := about(f.Tool).say(" %s a definition that clients refuse: ", has)
	if s = append(s, Phrase{RoleMessage, f.Problems[0].Fault}); len(f.Problems) > 1 {
		s = s.say(", and %s", counted(int64(len(f.Problems)-1), "other fault"))
	}
	return s, f.Problems[0].Message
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
	s = s.say(", which breaks %s of %s%s that had worked%s: ", grouped(f.Calls), which, counted(b.Checked, "call"), inSessions(f.Sessions))
	if s = append(s, Phrase{RoleMessage, b.Reason}); f.Nearest != "" {
		s = append(s.say("; the nearest name is "), Phrase{RoleCode, f.Nearest})
	}
	return s, "Clients with a cached listing, scripts and prompts still send such calls. Accept the old form too, or resolve this if you meant it."
}
