package check

import (
	"cmp"
	"hash/maphash"
	"slices"
)

const (
	maxEventIDs = 5
	maxClients  = 10
	// maxResults bounds the groups. Later causes share one group for each verdict.
	maxResults = 1000
	maxMessage = 400
)

// Result is the calls of one tool that have one verdict for one reason.
type Result struct {
	Tool     string   `json:"tool"`
	Verdict  Verdict  `json:"verdict"`
	Reason   string   `json:"reason"`
	Calls    int      `json:"calls"`
	Sessions int      `json:"sessions"`
	EventIDs []string `json:"event_ids"`
	// Clients are the first few that made such a call.
	Clients []string `json:"clients"`
	Example Example  `json:"example"`
}

// Example is the first call of a result. Its texts are cut to a length that can be shown.
type Example struct {
	// Arguments is JSON as text.
	Arguments string `json:"arguments,omitempty"`
	// Before and After are its failure when it was recorded, and when it was sent again.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// Tally groups verdicts. It keeps only two hashes of each call. The zero Tally is empty.
type Tally struct {
	groups map[cause]*group
}

type cause struct {
	tool    string
	verdict Verdict
	reason  string
}

type group struct {
	Result
	// events counts an event once, though a file may have it twice.
	events, sessions set
}

// Add counts a call.
func (t *Tally) Add(c *Call, j Judgment) {
	key := cause{c.Tool, j.Verdict, j.Reason}
	if t.groups[key] == nil && len(t.groups) >= maxResults {
		key = cause{verdict: j.Verdict, reason: "Further causes, of which there are too many to list"}
	}
	g := t.groups[key]
	if g == nil {
		g = &group{Result: Result{Tool: shorten(key.tool, maxQuoted), Verdict: key.verdict, Reason: key.reason, Clients: []string{}}}
		g.Example = Example{Arguments: c.example(), Before: shorten(c.Failure, maxMessage), After: shorten(j.After, maxMessage)}
		if t.groups == nil {
			t.groups = map[cause]*group{}
		}
		t.groups[key] = g
	}
	g.events.add(c.EventID)
	if c.Session != "" {
		g.sessions.add(c.Session)
	}
	g.EventIDs = appendNew(g.EventIDs, c.EventID, maxEventIDs)
	g.Clients = appendNew(g.Clients, c.Client, maxClients)
}

func appendNew(list []string, s string, limit int) []string {
	if s == "" || len(list) == limit || slices.Contains(list, s) {
		return list
	}
	return append(list, s)
}

// Results returns the groups, worst first.
func (t *Tally) Results() []Result {
	var results []Result
	for _, g := range t.groups {
		g.Calls, g.Sessions = g.events.size(), g.sessions.size()
		slices.Sort(g.Clients)
		results = append(results, g.Result)
	}
	slices.SortFunc(results, func(a, b Result) int {
		return cmp.Or(slices.Index(Verdicts, a.Verdict)-slices.Index(Verdicts, b.Verdict), b.Calls-a.Calls, b.Sessions-a.Sessions,
			cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Reason, b.Reason))
	})
	return results
}

// set counts distinct strings by their hashes, in a fraction of a map's memory.
type set []uint64

var seed = maphash.MakeSeed()

func (s *set) add(text string) {
	if len(*s) == cap(*s) {
		n := s.size()
		*s = slices.Grow(*s, n/2+1)
	}
	*s = append(*s, maphash.String(seed, text))
}

func (s *set) size() int {
	slices.Sort(*s)
	*s = slices.Compact(*s)
	return len(*s)
}
