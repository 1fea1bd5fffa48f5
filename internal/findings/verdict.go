package findings

import (
	"slices"
	"time"
)

// Verdict is what the calls show of one problem.
type Verdict struct {
	// Began is when it was first seen, or seen again after a fix. Returned is zero unless it has come back.
	Began, Returned time.Time
	// Versions and From pick the calls that its figures are of. Nil is all versions.
	Versions []string
	From     time.Time
	// LastSeen is its last hit, and LastHits has that of each version.
	LastSeen time.Time
	LastHits map[string]time.Time
	// Release is nil unless a release or a new definition brought it.
	Release *Release
	// Fix is nil while it is open.
	Fix *Fix
	// SlowMS is the duration from which a call counts, for slow calls.
	SlowMS float64
	// History is oldest first.
	History []Moment
	// blamed has each version that was ever its Release.
	blamed []string
}

// Release is the stage that brought a problem, and the one before it.
type Release struct {
	Stage
	Against Stage
}

// Fix is the evidence that a problem has stopped.
type Fix struct {
	Reason Reason `json:"reason"`
	// Version is the one that does not have the problem, if that is known.
	Version string    `json:"version,omitempty"`
	At      time.Time `json:"time"`
	// Before counts the calls while it lasted, and After at least some of those since.
	Before Count `json:"before,omitzero"`
	After  Count `json:"after,omitzero"`
}

// Reason is a kind of evidence.
type Reason string

// The reasons.
const (
	// LaterVersion and Stopped are calls without the problem: of a later version, or of the same over a day or more.
	LaterVersion Reason = "later_version"
	Stopped      Reason = "stopped"
	// Withdrawn means that the version that brought it no longer serves.
	Withdrawn Reason = "withdrawn"
	// Unlisted means that the tool is gone from the listing, and Redefined that a later listing has it mended.
	Unlisted  Reason = "unlisted"
	Redefined Reason = "redefined"
	// Works means that the missing tool now works, and Answers that the server does.
	Works   Reason = "works"
	Answers Reason = "answers"
)

// Moment is a step in a finding's life.
type Moment struct {
	Time    time.Time `json:"time"`
	Change  Change    `json:"change"`
	Version string    `json:"version,omitempty"`
	// Redefined is set if a new definition of the tool came with it, and no new version.
	Redefined bool `json:"redefined,omitempty"`
	Fix       *Fix `json:"evidence,omitempty"`
}

// Change is what happened at a moment.
type Change string

// The changes. People make the last three.
const (
	ChangeBegan    Change = "began"
	ChangeWorsened Change = "worsened"
	ChangeFixed    Change = "fixed"
	ChangeReturned Change = "returned"
	ChangeResolved Change = "resolved"
	ChangeIgnored  Change = "ignored"
	ChangeReopened Change = "reopened"
)

// Begin records that the problem appeared. If it was fixed, it has come back.
func (v *Verdict) Begin(at time.Time, in Stage) {
	change := ChangeBegan
	if v.Fix != nil {
		change, v.Returned = ChangeReturned, at
	}
	v.Began, v.Fix, v.Release = at, nil, nil
	v.History = append(v.History, Moment{Time: at, Change: change, Version: in.Version, Redefined: in.Redefined})
}

// Close records a fix.
func (v *Verdict) Close(fix *Fix) {
	v.Fix = fix
	v.History = append(v.History, Moment{Time: fix.At, Change: ChangeFixed, Version: fix.Version, Fix: fix})
}

// blame names the release that brought the problem.
func (v *Verdict) blame(r *Release, at time.Time) {
	if v.Release = r; r.Version != r.Against.Version {
		v.blamed = append(slices.Clip(v.blamed), r.Version)
	}
	if last := v.History[len(v.History)-1]; last.Version != r.Version || last.Redefined != r.Redefined {
		v.History = append(v.History, Moment{Time: at, Change: ChangeWorsened, Version: r.Version, Redefined: r.Redefined})
	}
}

// TrendIn says whether a version brought the problem, fixed it, or did neither.
func (v *Verdict) TrendIn(version string) Trend {
	switch {
	case slices.Contains(v.blamed, version):
		return Worse
	case slices.ContainsFunc(v.History, func(m Moment) bool { return m.Fix != nil && m.Fix.Reason == LaterVersion && m.Version == version }):
		return Better
	}
	return Unknown
}

// See notes the last hits, from their cells. JudgeLatency knows only the days on which they came.
func (v *Verdict) See(hits []Cell) { v.see(periodsOf(Versions{}, nil, v.Covered(hits))) }

// see notes the last hits of periods.
func (v *Verdict) see(periods []period) {
	v.LastHits, v.LastSeen = map[string]time.Time{}, time.Time{}
	for _, p := range periods {
		if p.Hits > 0 {
			v.LastHits[p.Version], v.LastSeen = Later(v.LastHits[p.Version], p.lastHit), Later(v.LastSeen, p.lastHit)
		}
	}
}

// cover has the figures count the periods from start to end, and the hits with no version that came meanwhile.
func (v *Verdict) cover(periods []period, start, end int) {
	v.Versions = nil
	for i, p := range periods[:end+1] {
		counts := i >= start && p.Version != "" || p.Version == "" && p.Hits > 0 && !p.lastHit.Before(periods[start].first)
		if counts && !slices.Contains(v.Versions, p.Version) {
			v.Versions = append(v.Versions, p.Version)
		}
	}
	// A version alone does not tell these calls from earlier ones.
	if start > 0 && (slices.Contains(v.Versions, "") || periods[start].Redefined) {
		v.From = Later(v.From, periods[start].first)
	}
}

// Covered returns the cells that have calls which the figures are of.
func (v *Verdict) Covered(cells []Cell) []Cell {
	return slices.DeleteFunc(slices.Clone(cells), func(c Cell) bool {
		return c.Last.Before(v.From) || v.Versions != nil && !slices.Contains(v.Versions, c.Version)
	})
}
