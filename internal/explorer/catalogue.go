package explorer

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// catalogue is what servers' listings say about their tools.
type catalogue struct {
	// all has every definition of every version, oldest first.
	all []Definition
	// forms has each tool's definitions, oldest first, without those that repeat the one before.
	forms map[ToolName][]Definition
	// listed has the definitions in each server's latest listing.
	listed map[ToolName]Definition
	// added has the bytes that tracking adds to each tool of that listing. Those of ReportTool are all its own.
	added map[ToolName]int64
	// partial has the versions of which no whole listing is known.
	partial map[serverVersion]bool
	// newest has a definition of each server's latest listing.
	newest map[string]Definition
	// firstListed has the time of each server's earliest listing.
	firstListed map[string]time.Time
	// digests has the latest definition of each tool, and firstDigests the earliest, by server version.
	digests, firstDigests map[serverVersion]map[string]string
}

type serverVersion struct{ server, version string }

// catalogue reads the listings of a server, or of all. Given a tool, it has that tool's JSON as well.
func (q *Queries) catalogue(ctx context.Context, server, tool string) (*catalogue, error) {
	all, err := q.store.Definitions(ctx, server, "")
	if err != nil {
		return nil, err
	}
	if tool != "" {
		whole, err := q.store.Definitions(ctx, server, tool)
		if err != nil {
			return nil, err
		}
		all = append(slices.DeleteFunc(all, func(d Definition) bool { return d.Tool == tool }), whole...)
	}
	return newCatalogue(all), nil
}

// preferDescriptions drops the listings of each server version that has a description. Redaction cuts and masks an
// event more than a description, so mixing the two would show changes that never were. A listing still tells since
// when a tool has been there.
func preferDescriptions(all []Definition) []Definition {
	type tool struct {
		serverVersion
		name string
	}
	toolOf := func(d *Definition) tool { return tool{serverVersion{d.Server, d.ServerVersion}, d.Tool} }
	described, earliest := map[serverVersion]bool{}, map[tool]*Definition{}
	for i := range all {
		if d := &all[i]; d.Source == SourceDescription {
			described[toolOf(d).serverVersion] = true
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
	return slices.DeleteFunc(all, func(d Definition) bool { return d.Source != SourceDescription && described[toolOf(&d).serverVersion] })
}

func newCatalogue(all []Definition) *catalogue {
	var additions []Definition
	for _, d := range all {
		if d.Source == SourceTracking {
			additions = append(additions, d)
		}
	}
	all = preferDescriptions(slices.DeleteFunc(all, func(d Definition) bool { return d.Source == SourceTracking }))
	slices.SortFunc(all, func(a, b Definition) int {
		return cmp.Or(a.First.Compare(b.First), cmp.Compare(a.ServerVersion, b.ServerVersion), cmp.Compare(a.Digest, b.Digest), cmp.Compare(a.Source, b.Source))
	})

	c := &catalogue{
		forms: map[ToolName][]Definition{}, listed: map[ToolName]Definition{}, firstListed: map[string]time.Time{},
		newest: map[string]Definition{}, digests: map[serverVersion]map[string]string{}, firstDigests: map[serverVersion]map[string]string{},
		added: map[ToolName]int64{}, partial: map[serverVersion]bool{}, all: all,
	}
	for _, d := range all {
		c.firstListed[d.Server] = cmp.Or(c.firstListed[d.Server], d.First)
		if newest, ok := c.newest[d.Server]; !ok || !d.Last.Before(newest.Last) {
			c.newest[d.Server] = d
		}
	}
	for _, d := range all {
		version := serverVersion{d.Server, d.ServerVersion}
		if c.digests[version] == nil {
			c.digests[version], c.firstDigests[version] = map[string]string{}, map[string]string{}
			c.partial[version] = true
		}
		c.partial[version] = c.partial[version] && d.Source == SourcePage
		if d.Tool != "" {
			c.digests[version][d.Tool] = d.Digest
			c.firstDigests[version][d.Tool] = cmp.Or(c.firstDigests[version][d.Tool], d.Digest)
			c.add(d)
		}
	}
	for _, d := range additions {
		name := ToolName{d.Server, d.Tool}
		if listing := cmp.Or(c.listed[name].Last, c.newest[d.Server].Last); d.Last.Equal(listing) {
			c.added[name] = max(c.added[name], d.Bytes)
		}
	}
	return c
}

func (c *catalogue) add(d Definition) {
	name, newest := ToolName{d.Server, d.Tool}, c.newest[d.Server]
	// One page says nothing about the tools of the others.
	current := d.Last.Equal(newest.Last) || newest.Source == SourcePage && d.ServerVersion == newest.ServerVersion
	if current && !d.Last.Before(c.listed[name].Last) {
		c.listed[name] = d
	}
	forms := c.forms[name]
	if n := len(forms); n == 0 || forms[n-1].Digest != d.Digest {
		c.forms[name] = append(forms, d)
	} else if d.Last.After(forms[n-1].Last) {
		forms[n-1].Last = d.Last
	}
}

// tool returns a tool with all that the listings say about it.
func (c *catalogue) tool(name ToolName, figures Figures) Tool {
	d, listed := c.listed[name]
	return Tool{
		ToolName: name, Figures: figures, Listed: listed, Unlisted: !listed && c.lacks(name, figures),
		DefinitionBytes: d.Bytes, DefinitionTokens: tokens(d.Bytes), TrackingTokens: tokens(c.added[name]),
	}
}

// isPartial reports whether the server's latest listing was cut, or is one page of several.
func (c *catalogue) isPartial(server string) bool { return c.newest[server].Source == SourcePage }

// lacks reports whether a tool that the latest listing does not have is known to be gone, or never to have been there.
// Instances of one server can list different tools, and not every instance's listing is recorded.
func (c *catalogue) lacks(name ToolName, calls Figures) bool {
	newest, known := c.newest[name.Server]
	switch {
	case !known || c.isPartial(name.Server):
		return false
	case c.digests[serverVersion{name.Server, newest.ServerVersion}][name.Tool] != "":
		return false
	case calls.Calls == calls.Errors:
		return true
	}
	return len(c.forms[name]) > 0 && calls.LastSeen.Before(newest.Last)
}

// listedSince returns when a listed tool was first listed.
func (c *catalogue) listedSince(name ToolName) time.Time { return c.forms[name][0].First }

// difference says how a tool's definition differs between two versions, as ToolComparison.Definition does.
func (c *catalogue) difference(name ToolName, before, after string) string {
	older, newer := c.digests[serverVersion{name.Server, before}], c.digests[serverVersion{name.Server, after}]
	switch {
	case older == nil || newer == nil || older[name.Tool] == newer[name.Tool]:
		return ""
	case older[name.Tool] == "" && c.partial[serverVersion{name.Server, before}],
		newer[name.Tool] == "" && c.partial[serverVersion{name.Server, after}]:
		return ""
	case older[name.Tool] == "":
		return "added"
	case newer[name.Tool] == "":
		return "removed"
	}
	return "changed"
}
