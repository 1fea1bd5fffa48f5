package explorer

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/redact/scan"
)

// Redaction is a place in a tool's events where one kind of value was masked. Tool is empty for other events.
type Redaction struct {
	storage.ToolName
	storage.Mask
	// Count is the number of events.
	Count    int64     `json:"count"`
	LastSeen time.Time `json:"last_seen"`
	// Events is the filter that lists them.
	Events query.Filter `json:"events_query"`
	// Credentials are those that were recognised here, the commonest first. Events from before 0.3.0 name none.
	Credentials []Credential `json:"credentials,omitempty"`
}

// Credential is a kind of credential, such as a GitHub token, and the events in which it stood at one place.
type Credential struct {
	Name     string       `json:"name"`
	Count    int64        `json:"count"`
	LastSeen time.Time    `json:"last_seen"`
	Events   query.Filter `json:"events_query"`
}

// addCredential counts the events of g, which had that credential at the place.
func (r *Redaction) addCredential(name string, g *storage.Group) {
	i := slices.IndexFunc(r.Credentials, func(c Credential) bool { return c.Name == name })
	if i < 0 {
		events := r.Events
		events.Mask = name + " at " + r.Path
		i, r.Credentials = len(r.Credentials), append(r.Credentials, Credential{Name: name, Events: events})
	}
	c := &r.Credentials[i]
	if c.Count += g.Events; g.Last.After(c.LastSeen) {
		c.LastSeen = g.Last
	}
}

// splitCredentials takes the entries that name a credential out of an event's masks, and gives each to the mask that hid it.
// One whose mask did not fit into the event's list stays among the masks.
func splitCredentials(entries []storage.Mask) (masks []storage.Mask, credentials map[storage.Mask][]string) {
	credentials = map[storage.Mask][]string{}
	for _, entry := range entries {
		hiding := storage.Mask{Kind: scan.Secrets.String(), Path: entry.Path}
		if !slices.Contains(entries, hiding) {
			hiding.Kind = scan.Key.String()
		}
		if scan.IsCredential(entry.Kind) && slices.Contains(entries, hiding) {
			credentials[hiding] = append(credentials[hiding], entry.Kind)
		} else {
			masks = append(masks, entry)
		}
	}
	return masks, credentials
}

var redactionSorts = query.Sorts[Redaction]{
	"count":     query.Descending(func(r *Redaction) int64 { return r.Count }),
	"last_seen": query.Descending(func(r *Redaction) int64 { return r.LastSeen.UnixMicro() }),
	"tool":      query.Alphabetical(func(r *Redaction) string { return r.Tool }),
	"kind":      query.Alphabetical(func(r *Redaction) string { return r.Kind }),
	"path":      query.Alphabetical(func(r *Redaction) string { return r.Path }),
}

// Redactions lists what was masked in events of every class. Sort is count (the default), last_seen, tool, kind or
// path. It can be reversed.
func (q *Queries) Redactions(ctx context.Context, f query.Filter, p query.Page) (query.List[Redaction], error) {
	return query.Ask(ctx, q.Reader, f, func(ctx context.Context) (query.List[Redaction], error) {
		groups, err := q.Store.Aggregate(ctx, storage.CountsBy(f.Selection(), storage.ByServer, storage.ByTool, storage.ByRedactions))
		if err != nil {
			return query.List[Redaction]{}, err
		}
		var all []Redaction
		type place struct {
			storage.ToolName
			storage.Mask
		}
		at := map[place]int{}
		for i := range groups[0] {
			g := &groups[0][i]
			masks, credentials := splitCredentials(storage.ReadMasks(g.Key[storage.ByRedactions]))
			for _, mask := range masks {
				p := place{g.ToolName(), mask}
				if _, ok := at[p]; !ok {
					events := f
					events.Server, events.Tool, events.Mask = p.Server, cmp.Or(p.Tool, query.None), mask.Kind+" at "+mask.Path
					at[p], all = len(all), append(all, Redaction{ToolName: p.ToolName, Mask: mask, Events: events})
				}
				r := &all[at[p]]
				if r.Count += g.Events; g.Last.After(r.LastSeen) {
					r.LastSeen = g.Last
				}
				for _, name := range credentials[mask] {
					r.addCredential(name, g)
				}
			}
		}
		for _, r := range all {
			slices.SortFunc(r.Credentials, func(a, b Credential) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Name, b.Name)) })
		}
		slices.SortFunc(all, func(a, b Redaction) int {
			return cmp.Or(a.Compare(b.ToolName), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Kind, b.Kind))
		})
		return query.SortedPage(all, p, "count", redactionSorts)
	})
}
