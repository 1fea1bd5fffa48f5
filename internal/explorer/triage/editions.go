package triage

import (
	"cmp"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// maxListings is how many of a server's latest listings are looked at for faults.
const maxListings = 100

// edition is a run of listings of one version that say the same about a tool.
type edition struct {
	version     string
	first, last time.Time
	// digests has none if the tool is not listed, and several if its name is there twice.
	digests []string
}

// listing is a moment at which a server is known to have listed its tools.
type listing struct {
	at      time.Time
	version string
	source  storage.Source
}

// editions returns the course of each tool that the filter picks, from its first listing on.
func (s *survey) editions() map[storage.ToolName][]edition {
	listings, definitions := s.listings(), map[storage.ToolName][]storage.Definition{}
	for _, d := range s.catalogue.All {
		if d.Tool != "" && cmp.Or(s.filter.Tool, d.Tool) == d.Tool {
			name := storage.ToolName{Server: d.Server, Tool: d.Tool}
			definitions[name] = append(definitions[name], d)
		}
	}
	all := map[storage.ToolName][]edition{}
	for name, own := range definitions {
		var editions []edition
		for _, l := range listings[name.Server] {
			digests, known := l.digests(own)
			switch n := len(editions); {
			case !known || n == 0 && digests == nil:
			case n > 0 && editions[n-1].version == l.version && slices.Equal(editions[n-1].digests, digests):
				editions[n-1].last = l.at
			default:
				editions = append(editions, edition{l.version, l.at, l.at, digests})
			}
		}
		all[name] = editions
	}
	return all
}

// digests returns what a listing had of a tool's definitions. A store keeps only the first and the last time of each.
func (l listing) digests(definitions []storage.Definition) (digests []string, known bool) {
	mayHaveHadIt := l.source == storage.SourcePage
	for i := range definitions {
		d := &definitions[i]
		if d.ServerVersion != l.version || d.Last.Before(l.at) {
			continue
		}
		if mayHaveHadIt = true; d.Source == l.source && (d.First.Equal(l.at) || d.Last.Equal(l.at)) {
			digests = append(digests, d.Digest)
		}
	}
	slices.Sort(digests)
	return digests, digests != nil || !mayHaveHadIt
}

// listings returns each server's listings in order. An old version that serves beside a newer one is left out, so that it
// neither opens nor closes a finding. Once it has served alone for a day, it is a rollback.
func (s *survey) listings() map[string][]listing {
	type release struct{ server, version string }
	all, active := map[string][]listing{}, map[release]time.Time{}
	see := func(r release, at time.Time) { active[r] = findings.Later(active[r], at) }
	for _, d := range s.catalogue.All {
		all[d.Server] = append(all[d.Server], listing{d.First, d.ServerVersion, d.Source}, listing{d.Last, d.ServerVersion, d.Source})
		see(release{d.Server, d.ServerVersion}, d.Last)
	}
	for name, cells := range s.calls {
		for i := range cells {
			see(release{name.Server, cells[i].Version}, cells[i].Last)
		}
	}
	for server, listings := range all {
		slices.SortFunc(listings, func(a, b listing) int {
			return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.version, b.version), cmp.Compare(a.source, b.source))
		})
		var kept []listing
		for _, l := range slices.Compact(listings) {
			if len(kept) > 0 {
				current := kept[len(kept)-1].version
				alone := active[release{server, l.version}].Sub(active[release{server, current}])
				if s.versions[server].Older(l.version, current) && alone < findings.Day {
					continue
				}
			}
			kept = append(kept, l)
		}
		all[server] = kept[max(0, len(kept)-maxListings):]
	}
	return all
}
