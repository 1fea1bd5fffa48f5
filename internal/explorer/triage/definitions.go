package triage

import (
	"fmt"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/check"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/findings"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// maxLinted and maxBreakages bound the caches. Findings are judged on every look, and these parts of them are costly.
const maxLinted, maxBreakages = 20_000, 500

// linted is what there is to know about an edition, whatever the calls.
type linted struct {
	errors []check.Problem
	// intact is false if redaction changed it, so that it proves nothing.
	intact bool
	// schema is equal for equal input schemas.
	schema string
}

// definitionFaults returns the findings of listings that clients refuse, and of those that refuse calls.
func (s *survey) definitionFaults() (found []Finding) {
	if s.filter.NarrowsCalls() {
		return nil
	}
	for name, editions := range s.editions() {
		found = append(found, s.badDefinition(name, editions), s.breakingChange(name, editions))
	}
	return slices.DeleteFunc(found, func(f Finding) bool { return !showsListing(s.filter, &f.verdict) })
}

// showsListing reports whether a fault of a listing lasted into the filter's time and version.
func showsListing(f query.Filter, v *findings.Verdict) bool {
	_, inVersion := v.LastHits[query.ExactValue(f.ServerVersion)]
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

// badDefinition returns the zero Finding if no edition has an error.
func (s *survey) badDefinition(name storage.ToolName, editions []edition) Finding {
	var v findings.Verdict
	var problems []check.Problem
	for _, e := range editions {
		switch l := s.lint(name, e); {
		case len(l.errors) > 0:
			problems = l.errors
			e.record(&v, e.last)
		case l.intact:
			e.mend(&v)
		}
	}
	if problems == nil {
		return Finding{}
	}
	f := newFinding(identityOf(findings.BadDefinition, name), BadDefinition, v)
	// Those whom it hurts make no call, so it ranks as one session.
	f.Problems, f.hurt, f.Events = problems, 1, query.Filter{}.ForTool(name)
	return f
}

func (s *survey) lint(name storage.ToolName, e edition) linted {
	key := fmt.Sprint(e.digests)
	if l, ok := s.linted.Get(key); ok {
		return l
	}
	texts := s.textsOf(name, e)
	l := linted{intact: len(texts) == len(e.digests) && !slices.ContainsFunc(texts, func(text []byte) bool { return !check.Intact(text) })}
	if l.intact && len(texts) > 0 {
		listing := check.NewListing(texts)
		listing.Modern = true // the revision is not recorded, and this one allows the most
		l.errors = slices.DeleteFunc(check.Lint(listing), func(p check.Problem) bool { return p.Severity != check.Error })
		l.schema = storage.DigestOf(rawjson.Get(texts[0], "inputSchema"))
	}
	if s.ctx.Err() == nil {
		s.linted.Add(key, l)
	}
	return l
}

// textsOf returns an edition's definitions.
func (s *survey) textsOf(name storage.ToolName, e edition) (texts [][]byte) {
	all, err := s.Store.Definitions(s.ctx, name.Server, name.Tool)
	s.failOn(err)
	for _, digest := range e.digests {
		if i := slices.IndexFunc(all, func(d storage.Definition) bool { return d.Digest == digest }); i >= 0 {
			texts = append(texts, all[i].JSON)
		}
	}
	return texts
}

func wordBadDefinition(f *Finding) (Sentence, string) {
	has := "has"
	if f.Fix != nil {
		has = "had"
	}
	s := about(f.Tool).say(" %s a definition that clients refuse: %s", has, f.Problems[0].Fault)
	if len(f.Problems) > 1 {
		s = s.say(", and %s", Counted(int64(len(f.Problems)-1), "other fault"))
	}
	return s, f.Problems[0].Message
}
