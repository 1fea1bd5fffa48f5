package sqlite

import (
	"maps"
	"math"
	"slices"
	"unsafe"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// groupKey tells a group from the others.
type groupKey struct {
	// names is an index into totals.names.
	names         uint32
	session, user uint32
	step          int32
}

// group is a storage.Group while it is being counted.
type group struct {
	key                                 groupKey
	events, errors, hidden, failedTasks int64
	input, output, maxOutput            int64
	first, last                         int64
	// costly is nil unless the aggregation asks for any of it.
	costly *costlyFigures
}

type costlyFigures struct {
	// latencies lists each row's bucket until counting by bucket takes less memory.
	latencies       []uint16
	buckets         []int64
	sessions, users distinctSet
}

// totals are the groups of an aggregation, from the segments that were added.
type totals struct {
	// nameIndex and names number the combinations of names that groups have.
	nameIndex map[[cellDimensions]uint32]uint32
	names     [][cellDimensions]uint32
	index     map[groupKey]int32
	groups    []group
	// The distinct sets count from these.
	leastSession, leastUser uint32
}

func (t *totals) clone() *totals {
	c := *t
	c.nameIndex, c.names, c.index, c.groups = maps.Clone(t.nameIndex), slices.Clone(t.names), maps.Clone(t.index), slices.Clone(t.groups)
	for i := range c.groups {
		if f := c.groups[i].costly; f != nil {
			c.groups[i].costly = &costlyFigures{slices.Clone(f.latencies), slices.Clone(f.buckets), f.sessions.clone(), f.users.clone()}
		}
	}
	return &c
}

// size returns about how many bytes the totals take.
func (t *totals) size() int {
	const perName, perKey = 3 * 4 * int(cellDimensions), 40
	size := len(t.names)*perName + len(t.groups)*(int(unsafe.Sizeof(group{}))+perKey)
	for i := range t.groups {
		if f := t.groups[i].costly; f != nil {
			size += int(unsafe.Sizeof(*f)) + 2*cap(f.latencies) + 8*cap(f.buckets) + f.sessions.size() + f.users.size()
		}
	}
	return size
}

// counter adds rows to the totals of one aggregation.
type counter struct {
	*totals
	a *storage.Aggregation
	m *matcher
	// byNames are the dimensions of cells that it groups by.
	byNames           []storage.Dimension
	bySession, byUser bool
	step              int64
	// The numbers of the outcomes that are counted apart. One that no event has is 0, as no cell's is.
	isError, isHidden, isFailedTask uint32
}

func (v *view) newCounter(a *storage.Aggregation, m *matcher) *counter {
	c := &counter{
		a: a, m: m, step: a.Step.Microseconds(), bySession: slices.Contains(a.By, storage.BySession),
		byUser: slices.Contains(a.By, storage.ByUser),
		totals: &totals{
			nameIndex: map[[cellDimensions]uint32]uint32{}, index: map[groupKey]int32{},
			leastSession: v.least(sessions), leastUser: v.least(users),
		},
	}
	for d := range cellDimensions {
		if slices.Contains(a.By, d) {
			c.byNames = append(c.byNames, d)
		}
	}
	c.isError, _ = v.number(names, string(storage.OutcomeError))
	c.isHidden, _ = v.number(names, string(storage.OutcomeHiddenFailure))
	c.isFailedTask, _ = v.number(names, string(storage.OutcomeFailedTask))
	return c
}

func (c *counter) addSegment(seg *segment) {
	seg = seg.narrowedTo(c.m)
	var key groupKey
	var keyCell *byte
	c.m.each(seg, func(of cell, lo, hi int) {
		if &of[0] != keyCell {
			key.names, keyCell = c.namesOf(of), &of[0]
		}
		for lo < hi {
			end := c.nextRun(seg, of, &key, lo, hi)
			if (!c.bySession || key.session != 0) && (!c.byUser || key.user != 0) {
				c.addRun(c.group(key), seg, of, lo, end)
			}
			lo = end
		}
	})
}

func (c *counter) namesOf(of cell) uint32 {
	if len(c.byNames) == 0 && len(c.names) > 0 {
		return 0
	}
	var combination [cellDimensions]uint32
	for _, d := range c.byNames {
		combination[d] = of.name(d)
	}
	i, ok := c.nameIndex[combination]
	if !ok {
		i = uint32(len(c.names))
		c.nameIndex[combination], c.names = i, append(c.names, combination)
	}
	return i
}

// nextRun sets the parts of the key that vary within a cell to those of row lo, and returns where they next change.
func (c *counter) nextRun(seg *segment, of cell, key *groupKey, lo, hi int) int {
	if c.step != 0 {
		step := floorDivide(of.int64(cellFirst), c.step)
		if of.int64(cellLast) >= (step+1)*c.step {
			step = floorDivide(seg.times().at(lo), c.step)
			hi = seg.times().search(lo, hi, (step+1)*c.step)
		}
		key.step = int32(step)
	}
	if c.bySession {
		key.session, hi = equalRun(seg.uint32s(sessionColumn), lo, hi)
	}
	if c.byUser {
		key.user, hi = equalRun(seg.uint32s(userColumn), lo, hi)
	}
	return hi
}

func floorDivide(a, b int64) int64 {
	if a < 0 {
		a -= b - 1
	}
	return a / b
}

func equalRun(ids uint32s, lo, hi int) (id uint32, end int) {
	for id, end = ids.at(lo), lo+1; end < hi && ids.at(end) == id; {
		end++
	}
	return id, end
}

func (c *counter) group(key groupKey) *group {
	i, ok := c.index[key]
	if !ok {
		i = int32(len(c.groups))
		c.index[key], c.groups = i, append(c.groups, group{key: key, first: math.MaxInt64, last: math.MinInt64})
		if c.a.Latency || c.a.Sessions || c.a.Users {
			c.groups[i].costly = new(costlyFigures)
		}
	}
	return &c.groups[i]
}

func (c *counter) addRun(g *group, seg *segment, of cell, lo, hi int) {
	n := int64(hi - lo)
	g.events += n
	switch of.name(storage.ByOutcome) {
	case c.isError:
		g.errors += n
	case c.isHidden:
		g.hidden += n
	case c.isFailedTask:
		g.failedTasks += n
	}
	if start, end := of.rows(); lo == start && hi == end {
		g.first, g.last = min(g.first, of.int64(cellFirst)), max(g.last, of.int64(cellLast))
		g.input, g.output = g.input+of.int64(cellInput), g.output+of.int64(cellOutput)
		g.maxOutput = max(g.maxOutput, int64(le.Uint32(of[cellMaxOutput:])))
	} else {
		times, inputs, outputs := seg.times(), seg.uint32s(inputColumn), seg.uint32s(outputColumn)
		g.first, g.last = min(g.first, times.at(lo)), max(g.last, times.at(hi-1))
		for i := lo; i < hi; i++ {
			output := int64(outputs.at(i))
			g.input, g.output, g.maxOutput = g.input+int64(inputs.at(i)), g.output+output, max(g.maxOutput, output)
		}
	}
	if c.a.Latency {
		g.costly.addLatencies(seg.uint16s(latencyColumn), lo, hi)
	}
	if c.a.Sessions {
		g.costly.sessions.addAll(seg.uint32s(sessionColumn).part(lo, hi), c.leastSession)
	}
	if c.a.Users {
		g.costly.users.addAll(seg.uint32s(userColumn).part(lo, hi), c.leastUser)
	}
}

func (f *costlyFigures) addLatencies(latencies uint16s, lo, hi int) {
	if f.buckets == nil && len(f.latencies)+hi-lo > storage.LatencyBuckets {
		f.buckets = make([]int64, 1+storage.LatencyBuckets)
		for _, latency := range f.latencies {
			f.buckets[latency]++
		}
		f.latencies = nil
	}
	for i := lo; i < hi; i++ {
		if f.buckets != nil {
			f.buckets[latencies.at(i)]++
		} else {
			f.latencies = append(f.latencies, latencies.at(i))
		}
	}
}

func (f *costlyFigures) histogram() (h storage.Histogram) {
	for latency, n := range f.buckets {
		if latency > 0 && n > 0 {
			h = append(h, storage.Bucket{Index: latency - 1, Count: n})
		}
	}
	slices.Sort(f.latencies)
	for _, latency := range f.latencies {
		if n := len(h); n > 0 && h[n-1].Index == int(latency)-1 {
			h[n-1].Count++
		} else if latency > 0 {
			h = append(h, storage.Bucket{Index: int(latency) - 1, Count: 1})
		}
	}
	return h
}
