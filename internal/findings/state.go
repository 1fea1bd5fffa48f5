package findings

import (
	"slices"
	"time"
)

// Status is the state of a finding.
type Status string

// The statuses. The calls decide between the first two, and a person sets the others.
const (
	Open     Status = "open"
	Fixed    Status = "fixed"
	Resolved Status = "resolved"
	Ignored  Status = "ignored"
)

// Mark is a status that a person gave a finding. Open takes an earlier one back.
type Mark struct {
	Status Status    `json:"status"`
	At     time.Time `json:"time"`
	// Version was the server's newest at that time.
	Version string `json:"version,omitempty"`
}

// Memory is what is stored of a finding.
type Memory struct {
	// Marks are oldest first. They are stored apart.
	Marks []Mark `json:"-"`
	// Fix is the last that was seen. The calls that showed it expire, and it must outlast them.
	Fix *Fix `json:"fix,omitempty"`
}

var markChanges = map[Status]Change{Open: ChangeReopened, Resolved: ChangeResolved, Ignored: ChangeIgnored}

// Settle adds to a verdict what is remembered, and returns the finding's status.
func (v *Verdict) Settle(m Memory, versions Versions) Status {
	if m.Fix != nil && v.Fix == nil && v.Returned.Before(m.Fix.At) {
		returned := v.seenSince(m.Fix.At, m.Fix.Version, versions)
		if v.Close(m.Fix); returned {
			v.comeBack(m.Fix.At, m.Fix.Version, versions)
		}
	}
	var mark Mark
	for _, mark = range m.Marks {
		v.History = append(v.History, Moment{Time: mark.At, Change: markChanges[mark.Status]})
	}
	status := Open
	switch {
	case mark.Status == Ignored:
		status = Ignored
	case mark.Status == Resolved && !v.seenSince(mark.At, mark.Version, versions):
		status = Resolved
	case v.Fix != nil:
		status = Fixed
	case mark.Status == Resolved && !v.Returned.After(mark.At):
		v.comeBack(mark.At, mark.Version, versions)
	}
	slices.SortStableFunc(v.History, func(a, b Moment) int { return a.Time.Compare(b.Time) })
	return status
}

// seenSince reports whether a call that began after a time has the problem, in a version that is not older than one.
func (v *Verdict) seenSince(t time.Time, version string, versions Versions) bool {
	for in, last := range v.LastHits {
		if last.After(t) && !versions.Older(in, version) {
			return true
		}
	}
	return false
}

// comeBack opens the finding again, with the figures of the calls that seenSince counts.
func (v *Verdict) comeBack(after time.Time, version string, versions Versions) {
	// Began moves on as calls expire, which must not look like one more return.
	v.Fix, v.Returned = nil, justAfter(after)
	v.Began, v.From = Later(v.Returned, v.Began), Later(v.From, v.Returned)
	v.History = append(v.History, Moment{Time: v.Began, Change: ChangeReturned})
	if newer := slices.DeleteFunc(slices.Clone(v.Versions), func(in string) bool { return versions.Older(in, version) }); len(newer) > 0 {
		v.Versions = newer
	}
}
