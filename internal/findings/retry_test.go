package findings

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestRetryCandidates(t *testing.T) {
	at := func(seconds float64) time.Time {
		return time.Unix(1e9, 0).Add(time.Duration(seconds * float64(time.Second)))
	}
	failure := Attempt{Start: at(0), Duration: 2 * time.Second, Failed: true}
	for name, c := range map[string]struct {
		later []Attempt
		want  [][]int
	}{
		"only the next call":             {[]Attempt{{Start: at(5)}, {Start: at(9)}}, [][]int{{0}, nil}},
		"at once, by a rounded clock":    {[]Attempt{{Start: at(1.9995)}}, [][]int{{0}}},
		"a parallel call, and the retry": {[]Attempt{{Start: at(1)}, {Start: at(5)}}, [][]int{nil, {0}}},
		"30 minutes later":               {[]Attempt{{Start: at(1800)}}, [][]int{nil}},
		"both rounds of a call":          {[]Attempt{{Start: at(5), AskedForInput: true}, {Start: at(9)}}, [][]int{{0}, {0}}},
		"a retry that fails":             {[]Attempt{{Start: at(5), Failed: true}, {Start: at(9)}}, [][]int{{0}, {1}}},
		"two parallel failures":          {[]Attempt{{Start: at(0), Failed: true}, {Start: at(9)}}, [][]int{nil, {0, 1}}},
	} {
		assert.Equal(t, c.want, RetryCandidates(append([]Attempt{failure}, c.later...))[1:], name)
	}
}

func TestChangesSubject(t *testing.T) {
	for change, want := range map[[3]string]bool{
		{"order", `"ORD-1001"`, `"ORD-1002"`}: true, {"id", `7`, `12`}: true, {"userId", `"3f2a-9c1"`, `"77b0-e12"`}: true,
		{"order_id", `48213`, `"ORD-48213"`}: false, {"order_id", `"48213"`, `"ORD48213"`}: false, {"order", `"ord-7"`, `"ORD-7"`}: false,
		{"id", `"7"`, `"007"`}: false, {"id", ``, `7`}: false, {"limit", `500`, `100`}: false, {"valid", `1`, `2`}: false,
		{"page", `4`, `6`}: true, {"page", `9`, `1`}: false, {"page", `0`, `1`}: false,
		{"since", `"2026-13-01"`, `"2026-12-01"`}: false,
	} {
		assert.Equal(t, want, ChangesSubject(change[0], []byte(change[1]), []byte(change[2])), change)
	}
}
