// Package catalogue tells from servers' listings which tools they have, and had in each version.
package catalogue

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/otelcol-agentcat/collector/internal/check"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// Catalogue is what servers' listings say about their tools.
type Catalogue struct {
	// All has every definition of every version, oldest first.
	All []storage.Definition
	// Forms has each tool's definitions, oldest first, without those that repeat the one before.
	Forms map[storage.ToolName][]storage.Definition
	// Listed has the definitions in each server's latest listing.
	Listed map[storage.ToolName]storage.Definition
	// Added has the bytes that tracking adds to each tool of that listing. Those of ReportTool are all its own.
	Added map[storage.ToolName]int64
	// whole has the versions of which a whole listing is known.
	whole map[ServerVersion]bool
	// Newest has a definition of each server's latest listing.
	Newest map[string]storage.Definition
	// FirstListed has the time of each server's earliest listing.
	FirstListed map[string]time.Time
	// Digests has the latest definition of each tool, and firstDigests the earliest, by server version.
	Digests, firstDigests map[ServerVersion]map[string]string
}

// ServerVersion names a version of a server.
type ServerVersion struct{ Server, Version string }

// Read reads the listings of a server, or of all. Given a tool, it has that tool's JSON as well.
func Read(ctx context.Context, store storage.Store, server, tool string) (*Catalogue, error) {
	all, err := store.Definitions(ctx, server, "")
	if err != nil {
		return nil, err
	}
	if tool != "" {
		whole, err := store.Definitions(ctx, server, tool)
		if err != nil {
			return nil, err
		}
		all = append(slices.DeleteFunc(all, func(d storage.Definition) bool { return d.Tool == tool }), whole...)
	}
	return New(all), nil
}

// preferDescriptions drops the listings of each server version that has a description. Redaction cuts and masks an
// event more than a description, so mixing the two would show changes that never were. A listing still tells since
// when a tool has been there.
func preferDescriptions(all []storage.Definition) []storage.Definition {
	type tool struct {
		ServerVersion
		name string
	}
	toolOf := func(d *storage.Definition) tool { return tool{ServerVersion{d.Server, d.ServerVersion}, d.Tool} }
	described, earliest := map[ServerVersion]bool{}, map[tool]*storage.Definition{}
	for i := range all {
		if d := &all[i]; d.Source == storage.SourceDescription {
			described[toolOf(d).ServerVersion] = true
			if other := earliest[toolOf(d)]; other == nil || cmp.Or(d.First.Compare(other.First), cmp.Compare(d.Digest, other.Digest)) < 0 {
				earliest[toolOf(d)] = d
			}
		}
	}
	for i := range all {
		if first := earliest[toolOf(&all[i])]; first != nil && all[i].First.Before(first.First) {
			first.First = all[i].First
		}
	}
	return slices.DeleteFunc(all, func(d storage.Definition) bool {
		return d.Source != storage.SourceDescription && described[toolOf(&d).ServerVersion]
	})
}

// New makes a catalogue of definitions, which it reorders.
func New(all []storage.Definition) *Catalogue {
	additions := slices.DeleteFunc(slices.Clone(all), func(d storage.Definition) bool { return d.Source != storage.SourceTracking })
	all = preferDescriptions(slices.DeleteFunc(all, func(d storage.Definition) bool { return d.Source == storage.SourceTracking }))
	slices.SortFunc(all, func(a, b storage.Definition) int {
		return cmp.Or(a.First.Compare(b.First), cmp.Compare(a.ServerVersion, b.ServerVersion),
			cmp.Compare(a.Digest, b.Digest), cmp.Compare(a.Source, b.Source))
	})

	c := &Catalogue{
		Forms:  map[storage.ToolName][]storage.Definition{},
		Listed: map[storage.ToolName]storage.Definition{}, FirstListed: map[string]time.Time{},
		Newest: map[string]storage.Definition{}, Digests: map[ServerVersion]map[string]string{},
		firstDigests: map[ServerVersion]map[string]string{},
		Added:        map[storage.ToolName]int64{}, whole: map[ServerVersion]bool{}, All: all,
	}
	for _, d := range all {
		c.FirstListed[d.Server] = cmp.Or(c.FirstListed[d.Server], d.First)
		if newest, ok := c.Newest[d.Server]; !ok || !d.Last.Before(newest.Last) {
			c.Newest[d.Server] = d
		}
	}
	for _, d := range all {
		version := ServerVersion{d.Server, d.ServerVersion}
		if c.Digests[version] == nil {
			c.Digests[version], c.firstDigests[version] = map[string]string{}, map[string]string{}
		}
		c.whole[version] = c.whole[version] || d.Source != storage.SourcePage
		if d.Tool != "" {
			c.Digests[version][d.Tool] = d.Digest
			c.firstDigests[version][d.Tool] = cmp.Or(c.firstDigests[version][d.Tool], d.Digest)
			c.add(d)
		}
	}
	for _, d := range additions {
		name := storage.ToolName{Server: d.Server, Tool: d.Tool}
		if listing := cmp.Or(c.Listed[name].Last, c.Newest[d.Server].Last); d.Last.Equal(listing) {
			c.Added[name] = max(c.Added[name], d.Bytes)
		}
	}
	return c
}

func (c *Catalogue) add(d storage.Definition) {
	name, newest := storage.ToolName{Server: d.Server, Tool: d.Tool}, c.Newest[d.Server]
	// One page says nothing about the tools of the others.
	current := d.Last.Equal(newest.Last) || newest.Source == storage.SourcePage && d.ServerVersion == newest.ServerVersion
	if current && !d.Last.Before(c.Listed[name].Last) {
		c.Listed[name] = d
	}
	forms := c.Forms[name]
	if n := len(forms); n == 0 || forms[n-1].Digest != d.Digest {
		c.Forms[name] = append(forms, d)
	} else if d.Last.After(forms[n-1].Last) {
		forms[n-1].Last = d.Last
	}
}

// IsPartial reports whether the server's latest listing was cut, or is one page of several.
func (c *Catalogue) IsPartial(server string) bool {
	return c.Newest[server].Source == storage.SourcePage
}

// Lacks reports whether a tool that the latest listing does not have is known to be gone, or never to have been there.
// Instances of one server can list different tools, and not every instance's listing is recorded.
func (c *Catalogue) Lacks(name storage.ToolName, calls storage.Figures) bool {
	newest, known := c.Newest[name.Server]
	switch {
	case !known || c.IsPartial(name.Server):
		return false
	case c.Digests[ServerVersion{name.Server, newest.ServerVersion}][name.Tool] != "":
		return false
	case calls.Calls == calls.Errors:
		return true
	}
	return len(c.Forms[name]) > 0 && calls.LastSeen.Before(newest.Last)
}

// ListedSince returns when a listed tool was first listed.
func (c *Catalogue) ListedSince(name storage.ToolName) time.Time { return c.Forms[name][0].First }

// Nearest returns the name of the server's tool that is most like a name, or "". A server that never described itself
// is known by the tools that worked.
func (c *Catalogue) Nearest(name storage.ToolName, worked iter.Seq[storage.ToolName]) string {
	known := worked
	if _, described := c.Newest[name.Server]; described {
		known = maps.Keys(c.Listed)
	}
	var tools []string
	for other := range known {
		if other.Server == name.Server {
			tools = append(tools, other.Tool)
		}
	}
	return check.Nearest(name.Tool, tools)
}

// Difference says how a tool's definition differs between two versions, as ToolComparison.Definition does.
func (c *Catalogue) Difference(name storage.ToolName, before, after string) string {
	was, is := ServerVersion{name.Server, before}, ServerVersion{name.Server, after}
	switch older, newer := c.Digests[was][name.Tool], c.Digests[is][name.Tool]; {
	case older == newer, older == "" && !c.whole[was], newer == "" && !c.whole[is]:
		return ""
	case older == "":
		return "added"
	case newer == "":
		return "removed"
	}
	return "changed"
}

// Redefined returns the new form of the tools whose latest change of definition came with no new version.
func (c *Catalogue) Redefined(most int) map[storage.ToolName]storage.Definition {
	var changed []storage.Definition
	for name, forms := range c.Forms {
		if d := forms[len(forms)-1]; c.firstDigests[ServerVersion{name.Server, d.ServerVersion}][name.Tool] != d.Digest {
			changed = append(changed, d)
		}
	}
	slices.SortFunc(changed, func(a, b storage.Definition) int {
		return cmp.Or(b.First.Compare(a.First), cmp.Compare(a.Server, b.Server), cmp.Compare(a.Tool, b.Tool))
	})
	byTool := map[storage.ToolName]storage.Definition{}
	for _, d := range changed[:min(len(changed), most)] {
		byTool[storage.ToolName{Server: d.Server, Tool: d.Tool}] = d
	}
	return byTool
}

// LacksTool reports whether a group of errors says that its tool does not exist, and no listing says otherwise.
func (c *Catalogue) LacksTool(g *storage.Group) bool {
	_, listed := c.Listed[g.ToolName()]
	return !listed && g.Key[storage.ByOutcome] == string(storage.OutcomeError) &&
		findings.NamesMissingTool(g.Key[storage.ByErrorGroup], g.Key[storage.ByTool])
}
