package findings

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// Subject is what a finding is about. Stored states are filed under IDs that are made from it, so its values never change.
type Subject string

// The subjects.
const (
	// OneFailure is the calls of one error group, and AssortedFailures those of all groups that do not stand alone.
	OneFailure       Subject = "failure"
	AssortedFailures Subject = "assorted_failures"
	SlowCalls        Subject = "slow_calls"
	Loops            Subject = "loops"
	LargeResults     Subject = "large_results"
	// UnknownName is the calls of a tool that does not exist, and Requests those of get_more_tools.
	UnknownName Subject = "unknown_name"
	Requests    Subject = "requests"
	// Unused has no Tool where it stands for all of a server's unused tools.
	Unused  Subject = "unused"
	NoStart Subject = "no_start"
	// BadDefinition and BreakingChange are faults of a listing.
	BadDefinition  Subject = "bad_definition"
	BreakingChange Subject = "breaking_change"
)

// Identity tells one finding from another. It has no version, time or count, since a finding outlasts those.
type Identity struct {
	Subject      Subject
	Server, Tool string
	// Cause parts the findings of one subject and tool.
	Cause string
}

// ID returns the name by which every collector knows the finding.
func (i Identity) ID() string {
	var text []byte
	for _, part := range []string{string(i.Subject), i.Server, i.Tool, i.Cause} {
		text = fmt.Appendf(text, "%d:%s", len(part), part)
	}
	sum := sha256.Sum256(text)
	return "fnd_" + hex.EncodeToString(sum[:8])
}
