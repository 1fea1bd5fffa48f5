package findings

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Versions are those of one server, in order. The zero value has none.
type Versions struct {
	ordered []version
	ranks   map[string]int
}

type version struct {
	name string
	// numbers is nil for a name that has none, such as a commit's hash.
	numbers []int
	// cells are oldest first. Half of their calls came before middle.
	cells                  []Cell
	released, middle, last time.Time
}

// OrderVersions takes the cells of all calls of a server. Versions are in the order of their numbers where they have
// them, and else in the order in which most of their calls came.
func OrderVersions(cells []Cell) Versions {
	byName := map[string][]Cell{}
	for _, c := range cells {
		if c.Version != "" {
			byName[c.Version] = append(byName[c.Version], c)
		}
	}
	v := Versions{ranks: make(map[string]int, len(byName))}
	for name, own := range byName {
		v.ordered = append(v.ordered, newVersion(name, own))
	}
	slices.SortFunc(v.ordered, func(a, b version) int { return cmp.Or(a.middle.Compare(b.middle), cmp.Compare(a.name, b.name)) })

	// Those with numbers change places among themselves.
	numbered := slices.DeleteFunc(slices.Clone(v.ordered), func(a version) bool { return a.numbers == nil })
	slices.SortStableFunc(numbered, func(a, b version) int { return slices.Compare(a.numbers, b.numbers) })
	for i := range v.ordered {
		if v.ordered[i].numbers != nil {
			v.ordered[i], numbered = numbered[0], numbered[1:]
		}
		v.ranks[v.ordered[i].name] = i
		if i > 0 {
			v.ordered[i].skipStrays(v.ordered[i-1].last)
		}
	}
	return v
}

func newVersion(name string, cells []Cell) version {
	slices.SortFunc(cells, func(a, b Cell) int {
		return cmp.Or(a.First.Compare(b.First), a.Last.Compare(b.Last), cmp.Compare(a.Calls, b.Calls))
	})
	v := version{name: name, numbers: numbersOf(name), cells: cells, released: cells[0].First}
	remaining := Total(cells) / 2
	for _, c := range cells {
		if remaining -= c.Calls; remaining < 0 && v.middle.IsZero() {
			v.middle = c.First.Add(c.Last.Sub(c.First) / 2)
		}
		v.last = Later(v.last, c.Last)
	}
	return v
}

// skipStrays takes a call or two for the work of a slow clock, if they lie a day before all others and the version
// before went on serving.
func (v *version) skipStrays(previousLast time.Time) {
	strays, most := int64(0), max(1, Total(v.cells)/100)
	for i := 1; i < len(v.cells); i++ {
		before := &v.cells[i-1]
		if strays += before.Calls; strays > most || !before.Last.Before(previousLast) {
			return
		}
		if v.cells[i].First.Sub(before.Last) >= Day {
			v.released = v.cells[i].First
		}
	}
}

var (
	// numbered takes more than semantic versions: 2026.03.01, 1.2.3.4 and 1.0rc1 too. Many bare digits may be a hash.
	numbered    = regexp.MustCompile(`^v?(?:(\d{1,4})$|(\d+(?:\.\d+)+)(?:[-._]?(dev|alpha|a|beta|b|pre|rc)[-._]?(\d*)(?:$|\W))?)`)
	prereleases = map[string]int{"dev": -4, "alpha": -3, "a": -3, "beta": -2, "b": -2, "pre": -1, "rc": -1}
)

// numbersOf returns what a version is compared by. Any other suffix than a prerelease's is left to the order of calls.
func numbersOf(name string) []int {
	const places = 6
	parts := numbered.FindStringSubmatch(strings.ToLower(strings.TrimSpace(name)))
	if parts == nil {
		return nil
	}
	numbers := make([]int, places+2)
	for i, digits := range strings.SplitN(parts[1]+parts[2], ".", places) {
		numbers[i], _ = strconv.Atoi(digits) // too large a number becomes the greatest
	}
	numbers[places] = prereleases[parts[3]]
	numbers[places+1], _ = strconv.Atoi(parts[4]) // none is 0
	return numbers
}

// Names returns the versions, oldest first.
func (v Versions) Names() (names []string) {
	for i := range v.ordered {
		names = append(names, v.ordered[i].name)
	}
	return names
}

// Newest returns the last version, or "".
func (v Versions) Newest() string { return v.at(len(v.ordered) - 1).name }

// Previous returns the version before one, or "".
func (v Versions) Previous(name string) string { return v.at(v.rank(name) - 1).name }

// Older reports whether a is known to come before b. Either may have no calls.
func (v Versions) Older(a, b string) bool {
	if v.rank(a) >= 0 && v.rank(b) >= 0 {
		return v.rank(a) < v.rank(b)
	}
	first, second := numbersOf(a), numbersOf(b)
	return first != nil && second != nil && slices.Compare(first, second) < 0
}

// Released returns when a version's first call came.
func (v Versions) Released(name string) time.Time { return v.get(name).released }

func (v Versions) get(name string) *version { return v.at(v.rank(name)) }

func (v Versions) at(rank int) *version {
	if rank < 0 {
		return &version{}
	}
	return &v.ordered[rank]
}

// rank is -1 for a version with no calls.
func (v Versions) rank(name string) int {
	if i, ok := v.ranks[name]; ok {
		return i
	}
	return -1
}

// rankAt places a call that states no version. In the middle of a release it may be either version's, so it follows
// the new one only once that has had half of its calls.
func (v Versions) rankAt(t time.Time) int {
	for i := range slices.Backward(v.ordered) {
		if !v.ordered[i].middle.After(t) {
			return i
		}
	}
	return -1
}
