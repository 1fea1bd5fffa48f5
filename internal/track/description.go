package track

import (
	"slices"
	"strconv"
	"time"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track/describe"
	"github.com/otelcol-agentcat/collector/internal/track/inject"
	"github.com/otelcol-agentcat/collector/internal/track/options"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// serverDescription is the [outcome.Report] of what a server offers.
type serverDescription struct {
	describe.Description
	opts     *options.Resolved
	injector *inject.Injector
	at       time.Time
}

// Size implements [outcome.Report].
func (d *serverDescription) Size() int {
	size := outcome.Overhead
	for _, items := range d.Lists {
		for _, item := range items {
			size += len(item)
		}
	}
	return size
}

// Record implements [outcome.Report]. The body is the one that AgentCat's SDKs post.
func (d *serverDescription) Record() *event.Record {
	var features, info rawjson.Builder
	listed, own := d.tools()
	features.Raw(toolList.member, listed)
	for _, kind := range listKinds[describe.Tools+1:] {
		if d.Lists[kind.Kind] != nil {
			features.Raw(kind.member, rawjson.Array(d.items(kind)...))
		}
	}
	profile, _ := rawjson.ParseObject(slices.Concat(d.Lists[describe.Profile]...)) // one item that we wrote, or none
	info.String("project_id", d.opts.ProjectID)
	info.String("server_name", d.Server.Name)
	info.String("server_version", d.Server.Version)
	info.Raw("server_title", rawjson.Quote(profile.String("server_title")))
	info.Raw("instructions", rawjson.Quote(profile.String("instructions")))
	info.Raw("features", features.Bytes())
	return &event.Record{ServerInfo: info.Bytes(), OwnTools: own, Event: agentcat.Event{
		ID:            agentcat.NewID(agentcat.PrefixEvent),
		ProjectID:     d.opts.ProjectID,
		EventType:     event.TypeServerInfo,
		Timestamp:     d.at,
		ServerName:    d.Server.Name,
		ServerVersion: d.Server.Version,
	}}
}

// items returns each item of a list once, compacted.
func (d *serverDescription) items(kind listKind) (items [][]byte) {
	seen := map[string]bool{"": true}
	for _, item := range d.Lists[kind.Kind] {
		if key := rawjson.String(rawjson.Get(item, kind.key)); !seen[key] {
			seen[key], items = true, append(items, rawjson.Compact(item))
		}
	}
	return items
}

// tools returns them as clients get them, and as the server defines them.
func (d *serverDescription) tools() (forClients, own []byte) {
	items := d.items(toolList)
	var asListed, asDefined [][]byte
	addsMissing := d.opts.ListsMissingTool() && len(items) > 0
	for _, item := range items {
		definition := d.injector.Read(item)
		addsMissing = addsMissing && !slices.Contains([]string{inject.MissingToolName, d.opts.MissingToolName()}, definition.Name)
		asListed = appendListed(asListed, d.opts, definition)
		var entry rawjson.Builder
		entry.Raw("bytes", strconv.AppendInt(nil, int64(len(item)), 10))
		entry.Raw("tool", item)
		asDefined = append(asDefined, entry.Bytes())
	}
	if addsMissing {
		// It has the name that its events have.
		asListed = append(asListed, d.injector.MissingTool(inject.MissingToolName))
	}
	return rawjson.Array(asListed...), rawjson.Array(asDefined...)
}
