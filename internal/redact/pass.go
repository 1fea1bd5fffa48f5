package redact

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/redact/payload"
	"github.com/otelcol-agentcat/collector/internal/redact/scan"
	"github.com/otelcol-agentcat/collector/internal/runes"
)

// maxRounds bounds how often an event is scanned again after it was cut.
const maxRounds = 16

// Pass is the work on one event. It collects what was masked, by path.
type Pass struct {
	*Redactor
	// Hooks start as the Redactor's. A change holds for this pass only.
	Hooks Hooks

	ctx      context.Context
	payloads *payload.Redactor
	// found are the paths of rules that led to a value.
	found []*target
}

// Record takes an event through every step: the rules that it met, the hooks, the scan and the limits.
// It adds what the pass has masked so far to r.Redactions.
func (p *Pass) Record(r *event.Record, rules []*Rule) error {
	p.ApplyRules(rules, r)
	if err := p.callHooks(r); err != nil {
		return err
	}
	// A cut can turn JSON into text, or a long number into a card's. Going round until
	// nothing changes is also what leaves a second collector nothing to do.
	for round := range maxRounds {
		textsCut := p.redactTexts(r)
		payloadsCut, err := p.redactPayloads(r)
		if err != nil {
			return err
		}
		p.redactTags(r)
		shrunk, err := p.holdSize(r)
		if err != nil {
			return err
		}
		if textsCut || payloadsCut || shrunk {
			continue
		}
		// A cut can also bring a rule's path to light. The last rounds leave the rules out: one
		// that masks the type of a content block would mask the notice that replaces it, for ever.
		if round >= maxRounds/2 || !p.ApplyRules(rules, r) {
			err := p.redactDescriptions(r)
			p.ListMasks(r)
			return err
		}
	}
	return Unsettled
}

// Text masks what the detectors of set find in text, and notes it under path.
func (p *Pass) Text(text, path string, set scan.Set) string {
	return p.payloads.Text(runes.Mend(text), payload.Field{Name: path, Set: set})
}

// ShortText masks text and cuts it to limit characters, until neither changes it.
func (p *Pass) ShortText(text, path string, set scan.Set, limit int) string {
	for range maxRounds {
		masked := p.Text(text, path, set)
		if text = payload.CutText(masked, limit); text == masked {
			return text
		}
	}
	return p.Mask(text, scan.Pattern, path)
}

// Mask returns the mask for all of text, and notes it under path.
func (p *Pass) Mask(text string, kind scan.Kind, path string) string {
	return p.payloads.Mask(text, kind, path)
}

// MaskBinary returns the notice that stands for binary data, and notes it under path.
func (p *Pass) MaskBinary(path string) string {
	p.payloads.Add(path, scan.Binary)
	return scan.BinaryNotice
}

// Sensitive reports whether value must be masked for its key.
func (p *Pass) Sensitive(key, value string) bool { return p.payloads.Sensitive(key, value) }

// IsCard reports whether a number must be masked as a payment card.
func (p *Pass) IsCard(digits string) bool { return p.scanner.IsCard([]byte(digits), scan.All) }

func (p *Pass) dropFields(why Reason, n int) {
	if n > 0 && p.observer != nil {
		p.observer.DroppedFields(p.ctx, why, n)
	}
}

// redactionSeparator stands between the kind and the path of an entry of agentcat.redactions.
const redactionSeparator = " at "

// ListMasks adds what the pass has masked so far to r.Redactions and r.Credentials.
// Entries of an earlier pass stay if they are well formed.
func (p *Pass) ListMasks(r *event.Record) {
	kinds := earlierEntries(make([]maskEntry, 0, 8), r.Redactions, func(name string) bool {
		_, known := scan.ParseKind(name)
		return known
	})
	credentials := earlierEntries(nil, r.Credentials, scan.IsCredential)
	for _, f := range p.payloads.Findings {
		kinds = append(kinds, maskEntry{f.Kind.String(), f.Path})
		if name := f.Credential.String(); name != "" {
			credentials = append(credentials, maskEntry{name, f.Path})
		}
	}
	r.Redactions, r.Credentials = p.spell(kinds), p.spell(credentials)
}

// maskEntry is what was masked, and where.
type maskEntry struct{ name, path string }

func earlierEntries(entries []maskEntry, list []string, known func(name string) bool) []maskEntry {
	for _, entry := range list[:min(len(list), payload.MaxFindings)] {
		if name, path, _ := strings.Cut(entry, redactionSeparator); path != "" && known(name) {
			entries = append(entries, maskEntry{name, path})
		}
	}
	return entries
}

// spell returns the sorted entries of a list. Past its bound, each name keeps one entry before any has a second.
func (p *Pass) spell(entries []maskEntry) []string {
	var list, others []string
	for i, e := range entries {
		// Paths are made of the sender's keys, and earlier ones may be anything.
		if len(e.path) > payload.MaxPathLength || !utf8.ValidString(e.path) || p.payloads.NeedsMask(e.path) {
			e.path = "*"
		}
		switch text := e.name + redactionSeparator + e.path; {
		case !slices.ContainsFunc(entries[:i], func(above maskEntry) bool { return above.name == e.name }):
			list = append(list, text)
		case !slices.Contains(list, text) && !slices.Contains(others, text):
			others = append(others, text)
		}
	}
	list = append(list, others...)
	list = list[:min(len(list), payload.MaxFindings)]
	slices.Sort(list)
	return list
}
