package findings

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

const (
	// RetryWindow is how long after a failure the next call can be its retry. An agent answers an error within its turn.
	RetryWindow = 5 * time.Minute
	// clockStep is the rounding of the SDKs' times and durations.
	clockStep = time.Millisecond
	// maxParallelFailures bounds the failures that one call is compared with.
	maxParallelFailures = 5
)

// Attempt is a call of one tool by one agent in one session.
type Attempt struct {
	Start    time.Time
	Duration time.Duration
	Failed   bool
	// AskedForInput is set on a round that the call's next round takes up.
	AskedForInput bool
}

// RetryCandidates takes attempts in the order of their starts. For each it returns the failures that it could be a retry
// of, by their times: those that ended shortly before it began, and that no other attempt has followed.
func RetryCandidates(attempts []Attempt) [][]int {
	candidates := make([][]int, len(attempts))
	var open []int
	for i, next := range attempts {
		var stillOpen []int
		for _, f := range open {
			failure := attempts[f]
			wait := next.Start.Sub(failure.Start) - failure.Duration
			parallel := wait < -clockStep || !next.Start.After(failure.Start)
			if !parallel && wait <= RetryWindow {
				candidates[i] = append(candidates[i], f)
			}
			if parallel || next.AskedForInput {
				stillOpen = append(stillOpen, f)
			}
		}
		if next.Failed {
			stillOpen = append(stillOpen, i)
		}
		open = stillOpen[max(len(stillOpen)-maxParallelFailures, 0):]
	}
	return candidates
}

var (
	idName = regexp.MustCompile(`^(?i:id|uuid)$|(?:[_-](?i:id)|[a-z](?:Id|ID))$`)
	// codeValue is such as "ORD-48213", whatever its argument is called.
	codeValue = regexp.MustCompile(`^"[A-Za-z#]+[-_]?\d[\w-]*"$`)
	pageName  = regexp.MustCompile(`(?i)^(?:page(?:_?number)?|offset|skip)$`)
	idRun     = regexp.MustCompile(`[[:alnum:]]*\d[[:alnum:]]*`)
	nonDigit  = regexp.MustCompile(`\D`)
)

// ChangesSubject reports whether a change to an argument makes a call one about something else: it puts one ID in the
// place of another of the same form. A retry mends the form, as from 48213 to "ORD-48213". Going on to a later page is no
// retry either. The values are JSON.
func ChangesSubject(name string, before, after []byte) bool {
	if !rawjson.Present(before) || !rawjson.Present(after) {
		return false
	}
	if pageName.MatchString(name) {
		from, _ := strconv.Atoi(string(before))
		to, _ := strconv.Atoi(string(after))
		return from > 0 && to > from
	}
	if !idName.MatchString(name) && !codeValue.Match(before) {
		return false
	}
	form := func(value []byte) string { return idRun.ReplaceAllLiteralString(string(value), "0") }
	number := func(value []byte) string {
		return strings.TrimLeft(nonDigit.ReplaceAllLiteralString(string(value), ""), "0")
	}
	return form(before) == form(after) && number(before) != number(after)
}
