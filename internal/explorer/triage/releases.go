package triage

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/catalogue"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// Release is a version of a server, against the one before it.
type Release struct {
	Server  string `json:"server"`
	Version string `json:"version"`
	// ReleasedAt is its first call of all that are kept.
	ReleasedAt time.Time `json:"released_at"`
	// The percentiles, here and in Previous, are those of successful calls, as a tool's are.
	storage.Figures
	// Previous is nil for a server's first version. It counts that version's calls also before the filter's From.
	PreviousVersion string           `json:"previous_version,omitempty"`
	Previous        *storage.Figures `json:"previous,omitempty"`
	// Trend is worse if any tool is. It is same only if each tool that was called could have shown otherwise.
	Trend findings.Trend `json:"trend"`
	// Tools has those that got worse first, and then the most called, at most MaxLimit. MoreTools counts the others.
	Tools     []ToolComparison `json:"tools"`
	MoreTools int              `json:"more_tools,omitempty"`

	// place is ReleasedAt, but never later than that of a later version.
	place time.Time
}

// VersionsOf asks when each version of a server, or of all, was called. ReadVersions takes its groups.
func VersionsOf(server string) storage.Aggregation {
	return dailyBy(query.Filter{Server: server}.Calls())
}

// ReadVersions returns the versions of each server.
func ReadVersions(groups []storage.Group) map[string]findings.Versions {
	return orderVersions(talliesOf(groups))
}

// releaseFigures has some calls by version and tool. The empty tool has a version's totals.
type releaseFigures map[catalogue.ServerVersion]map[string]side

func (r releaseFigures) of(server, version string) map[string]side {
	return r[catalogue.ServerVersion{Server: server, Version: version}]
}

func (q *Queries) releaseFigures(ctx context.Context, f query.Filter) (releaseFigures, error) {
	groups, err := q.Store.Aggregate(ctx,
		storage.FiguresBy(f.Calls(), storage.ByServer, storage.ByServerVersion),
		storage.FiguresBy(f.Calls(), storage.ByServer, storage.ByServerVersion, storage.ByTool),
		latencyBy(f.Calls(), storage.ByServer, storage.ByServerVersion),
		latencyBy(f.Calls(), storage.ByServer, storage.ByServerVersion, storage.ByTool))
	if err != nil {
		return nil, err
	}
	successes := map[storage.Key]storage.Group{}
	for _, g := range slices.Concat(groups[2], groups[3]) {
		successes[g.Key] = g
	}
	figures := releaseFigures{}
	for _, g := range slices.Concat(groups[0], groups[1]) {
		version := catalogue.ServerVersion{Server: g.Key[storage.ByServer], Version: g.Key[storage.ByServerVersion]}
		if figures[version] == nil {
			figures[version] = map[string]side{}
		}
		figures[version][g.Key[storage.ByTool]] = side{g, successes[g.Key]}
	}
	return figures, nil
}

var releaseSorts = query.Sorts[Release]{"released_at": query.Descending(func(r *Release) int64 { return r.place.UnixMicro() })}

// Releases lists the server versions that have a selected call, newest first.
func (q *Queries) Releases(ctx context.Context, f query.Filter, p query.Page) (query.List[Release], error) {
	return query.Ask(ctx, q.Reader, f, func(ctx context.Context) (query.List[Release], error) {
		c, err := q.newComparer(ctx, f)
		if err != nil {
			return query.List[Release]{}, err
		}
		var releases []Release
		for _, server := range slices.Backward(slices.Sorted(maps.Keys(c.survey.versions))) {
			versions, place := c.survey.versions[server], time.Time{}
			for _, name := range slices.Backward(versions.Names()) {
				place = findings.Earlier(place, versions.Released(name))
				total, ok := c.selected.of(server, name)[""]
				if !ok {
					continue
				}
				r := Release{Server: server, Version: name, ReleasedAt: versions.Released(name), Figures: total.figures(), place: place}
				if r.PreviousVersion = versions.Previous(name); r.PreviousVersion != "" {
					r.Previous = new(c.baseline.of(server, r.PreviousVersion)[""].figures())
				}
				releases = append(releases, r)
			}
		}
		list, err := query.SortedPage(releases, p, "released_at", releaseSorts)
		for i := range list.Items {
			c.compareTools(&list.Items[i])
		}
		return list, err
	})
}
