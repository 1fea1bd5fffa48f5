package redact

import (
	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/redact/scan"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// redactTags masks the values of tags, and drops the tags that AgentCat would refuse.
func (p *Pass) redactTags(r *event.Record) {
	if len(r.Tags) == 0 {
		return
	}
	valid := len(r.Tags) <= agentcat.MaxTags
	for key, value := range r.Tags {
		switch {
		case key == event.TagSessionSource && isSessionSource(value):
			continue
		case agentcat.IsReservedTag(key):
			value = p.Text(value, tagsPrefix+key, scan.All)
		case p.Text(key, tagsPrefix+"*", scan.All) != key:
			// No valid key can hold a mask.
			delete(r.Tags, key)
			p.dropFields(InvalidTag, 1)
			continue
		case p.Sensitive(key, value) && value != "true" && value != "false":
			value = p.Mask(value, scan.Key, tagsPrefix+key)
		default:
			value = p.Text(value, tagsPrefix+key, scan.All)
		}
		r.Tags[key] = value
		valid = valid && agentcat.ValidateTag(key, value) == nil
	}
	if !valid {
		var dropped []string
		r.Tags, dropped = agentcat.ValidateTags(r.Tags)
		p.dropFields(InvalidTag, len(dropped))
	}
}

// tagOmitted says that the request or the response was left out, so that nobody takes it for an empty one.
func tagOmitted(r *event.Record, f *event.PayloadField) {
	omitted := map[string]string{fieldParameters: "request", "response": "response"}[f.Name]
	if omitted == "" {
		return
	}
	if earlier := r.Tags[event.TagPayloadOmitted]; earlier != "" && earlier != omitted {
		omitted = "request response"
	}
	if r.Tags == nil {
		r.Tags = map[string]string{}
	}
	r.Tags[event.TagPayloadOmitted] = omitted
}

// tagsPrefix starts the path of a tag.
const tagsPrefix = "tags."
