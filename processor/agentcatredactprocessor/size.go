package agentcatredactprocessor

import (
	"maps"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
	"github.com/otelcol-agentcat/collector/processor/agentcatredactprocessor/internal/payload"
)

// fit holds the event under max_event_size, and reports whether it had to shrink it.
func (p pass) fit(r *event.Record) (bool, error) {
	limit, fields := p.cfg.Limits.MaxEventSize, p.payloadsOf(r)
	payloads := sizeOf(fields[:])
	if payloads+frameBound(r) <= limit {
		return false, nil
	}
	room := limit - frameSize(r.Event, fields[:])
	if payloads <= room {
		return false, nil
	}
	if room < limit/4 && p.shrinkFrame(r) {
		return true, nil
	}
	if room < 0 {
		return false, tooLarge
	}
	// The arguments go last, but leave the rest a little room, so that a failure can still be read.
	parameters, rest := fields[0], fields[1:]
	share := max(room-len(*parameters.at), room/16)
	slices.SortStableFunc(rest, func(a, b payloadField) int { return len(*a.at) - len(*b.at) })
	for i, f := range rest {
		p.fitPayload(f, share/(len(rest)-i))
		share -= len(*f.at)
	}
	p.fitPayload(parameters, room-sizeOf(rest))
	return true, nil
}

func (p pass) fitPayload(f payloadField, size int) {
	if len(*f.at) <= size {
		return
	}
	if *f.at = payload.Fit(*f.at, size, p.limits); *f.at == nil {
		p.dropPayload(f, tooLarge)
	}
}

// shrinkFrame is for a limit so low that texts and tags crowd out the payloads. It reports whether it gained anything.
func (p pass) shrinkFrame(r *event.Record) bool {
	if short := payload.CutText(r.UserIntent, maxName); short != r.UserIntent {
		r.UserIntent = short
		return true
	}
	before := len(r.Tags)
	maps.DeleteFunc(r.Tags, func(key, _ string) bool { return !agentcat.IsReservedTag(key) })
	p.metrics.dropFields(p.ctx, tooLarge, before-len(r.Tags))
	return len(r.Tags) < before
}

func sizeOf(fields []payloadField) int {
	size := 0
	for _, f := range fields {
		size += len(*f.at)
	}
	return size
}

// frameSize returns the size of the event's JSON without the values of its payloads.
func frameSize(e agentcat.Event, fields []payloadField) int {
	e.Parameters, e.Response, e.Error, e.Properties, e.IdentifyData, e.Extra = nil, nil, nil, nil, nil, nil
	body, _ := e.MarshalJSON() // only a payload can make it fail
	size := len(body)
	for _, f := range fields {
		if len(*f.at) > 0 && f.Name != fieldExtra {
			size += len(`,"":`) + len(f.Name)
		}
	}
	return size
}

// frameBound is at least frameSize, and costs far less.
func frameBound(r *event.Record) int {
	const namesAndNumbers, longestEscape = 1024, len(`\u0000`)
	text := len(r.ID) + len(r.ProjectID) + len(r.SessionID) + len(r.EventType) + len(r.IPAddress) +
		len(r.IdentifyActorGivenID) + len(r.IdentifyActorName) + len(r.ActorID)
	for _, f := range textsOf(r) {
		text += len(*f.at)
	}
	for key, value := range r.Tags {
		text += len(key) + len(value) + 1
	}
	return namesAndNumbers + longestEscape*text
}
