package explorer

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/findings"
)

// Release is a version of a server, against the one before it.
type Release struct {
	Server  string `json:"server"`
	Version string `json:"version"`
	// ReleasedAt is its first call of all that are kept.
	ReleasedAt time.Time `json:"released_at"`
	Figures
	// Previous is nil for a server's first version. It counts that version's calls also before the filter's From.
	PreviousVersion string   `json:"previous_version,omitempty"`
	Previous        *Figures `json:"previous,omitempty"`
	// Trend is worse if any tool is. It is same only if each tool that was called could have shown otherwise.
	Trend findings.Trend `json:"trend"`
	// Tools has those that got worse first, and then the most called, at most MaxLimit. MoreTools counts the others.
	Tools     []ToolComparison `json:"tools"`
	MoreTools int              `json:"more_tools,omitempty"`

	// place is ReleasedAt, but never later than that of a later version.
	place time.Time
}

// version is a named version of a server, with the one before it.
type version struct {
	server, name, previous string
	first                  time.Time
}

// versionsOf asks when each version of a server, or of all, was called.
func versionsOf(server string) Aggregation { return dailyBy(Filter{Server: server}.calls()) }

func readVersions(groups []Group) []version { return listVersions(orderVersions(talliesOf(groups))) }

// listVersions returns the versions of all servers, each server's oldest first.
func listVersions(byServer map[string]*findings.Versions) (versions []version) {
	for _, server := range slices.Sorted(maps.Keys(byServer)) {
		previous := ""
		for _, name := range byServer[server].Names() {
			versions, previous = append(versions, version{server, name, previous, byServer[server].Released(name)}), name
		}
	}
	return versions
}

// releaseFigures has the groups of some calls by version and tool. The empty tool has a version's totals.
type releaseFigures struct {
	all, successes map[serverVersion]map[string]*Group
}

func (q *Queries) releaseFigures(ctx context.Context, f Filter) (releaseFigures, error) {
	groups, err := q.store.Aggregate(ctx,
		figuresBy(f.calls(), ByServer, ByServerVersion), figuresBy(f.calls(), ByServer, ByServerVersion, ByTool),
		latencyBy(f.calls(), ByServer, ByServerVersion, ByTool))
	if err != nil {
		return releaseFigures{}, err
	}
	return releaseFigures{byVersion(slices.Concat(groups[0], groups[1])), byVersion(groups[2])}, nil
}

func byVersion(groups []Group) map[serverVersion]map[string]*Group {
	versions := map[serverVersion]map[string]*Group{}
	for i := range groups {
		g := &groups[i]
		key := serverVersion{g.Key[ByServer], g.Key[ByServerVersion]}
		if versions[key] == nil {
			versions[key] = map[string]*Group{}
		}
		versions[key][g.Key[ByTool]] = g
	}
	return versions
}

func (r releaseFigures) side(v serverVersion, tool string) Figures {
	return sideOf(r.all[v][tool], r.successes[v][tool])
}

func (r releaseFigures) sample(v serverVersion, tool string) (s findings.Sample) {
	if g := r.all[v][tool]; g != nil {
		s.Count = findings.Count{Hits: g.figures().Failures(), Calls: g.Events}
	}
	if g := r.successes[v][tool]; g != nil {
		s.Durations = tallyOf(g).Durations
	}
	return s
}

var releaseSorts = sorts[Release]{"released_at": descending(func(r *Release) int64 { return r.place.UnixMicro() })}

// Releases lists the server versions that have a selected call, newest first.
func (q *Queries) Releases(ctx context.Context, f Filter, p Page) (List[Release], error) {
	return ask(ctx, q, f, func(ctx context.Context) (List[Release], error) {
		c, err := q.newComparer(ctx, f)
		if err != nil {
			return List[Release]{}, err
		}
		var releases []Release
		places := map[string]time.Time{}
		for _, v := range slices.Backward(listVersions(c.survey.versions)) {
			if place, ok := places[v.server]; !ok || v.first.Before(place) {
				places[v.server] = v.first
			}
			total := c.selected.all[serverVersion{v.server, v.name}][""]
			if total == nil {
				continue
			}
			r := Release{
				Server: v.server, Version: v.name, ReleasedAt: v.first, Figures: total.figures(), PreviousVersion: v.previous, place: places[v.server],
			}
			if v.previous != "" {
				r.Previous = new(cmp.Or(c.baseline.all[serverVersion{v.server, v.previous}][""], &Group{}).figures())
			}
			releases = append(releases, r)
		}
		list, err := sortedPage(releases, p, "released_at", releaseSorts)
		for i := range list.Items {
			c.compareTools(&list.Items[i])
		}
		return list, err
	})
}
