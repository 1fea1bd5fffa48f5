package userfile

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/redact"
	"github.com/otelcol-agentcat/collector/internal/redact/scan"
	"github.com/otelcol-agentcat/collector/internal/redact/settings"
)

// Apply returns a redacted copy of a record that is on its way to a collector, which will redact it again.
// An error is a [redact.Reason]: [redact.ByRule] if a rule drops the event. The public keys are session keys that are no secret.
func (f *File) Apply(original *event.Record, publicKeys []string) (*event.Record, error) {
	var r event.Record
	err := f.redactor.Run(context.Background(), func(p *redact.Pass) error {
		r = *original
		r.Tags = maps.Clone(r.Tags)
		var rules []*redact.Rule
		for i, rule := range f.rules {
			if r.EventType == event.TypeServerInfo || !rule.Covers(&r) {
				continue
			}
			if f.keys.Rules[i].Drop {
				return redact.ByRule
			}
			rules = append(rules, rule)
		}
		if err := p.Record(&r, rules); err != nil {
			return err
		}
		f.keepSession(p, original, &r, publicKeys)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &r, nil
}

// keepSession sees to it that redaction neither merges sessions nor splits them.
//
// A session is derived from a value and the project, which only the collector may know. So that the event joins those
// that came raw, the session is left to the collector wherever the value can go with it. Otherwise it is derived here.
func (f *File) keepSession(p *redact.Pass, original, r *event.Record, publicKeys []string) {
	if !redact.NeedsSession(r) {
		return
	}
	for _, name := range f.keys.Session.FromAttributes {
		value := attribute(original, name)
		if strings.TrimSpace(value) == "" {
			continue
		}
		if name == settings.SessionKeyAttribute && r.ProjectID == "" && revealsNothing(p, r, value, publicKeys) {
			r.SessionKey = value
		}
		if attribute(r, name) != value {
			raw := *original
			redact.DeriveSession(&raw, value)
			r.SessionID = raw.SessionID
		}
		return
	}
}

// attribute returns the text that the record has under that name once it is a log record.
func attribute(r *event.Record, name string) string {
	if tag, ok := strings.CutPrefix(name, event.Tags.Attr); ok {
		return r.Tags[tag]
	}
	if i := slices.IndexFunc(event.Texts, func(f event.TextField) bool { return f.Attr == name }); i >= 0 {
		return *event.Texts[i].Of(r)
	}
	return ""
}

// revealsNothing reports whether a session key is harmless, and in the redacted record or public anyway. That no
// detector finds it is not enough: it may be the value of an argument that was masked for its name, such as api_key.
func revealsNothing(p *redact.Pass, r *event.Record, key string, publicKeys []string) bool {
	isValue := func(text string) bool { return bytes.Contains(r.Parameters, []byte(text)) }
	inRequest := isValue(string(rawjson.Quote(key))) || isValue(":"+key+",") || isValue(":"+key+"}")
	return (inRequest || slices.Contains(publicKeys, key)) && p.Text(key, "session_key", scan.All) == key
}

// ProcessOutput masks what a process wrote. A server that fails to start often quotes its token with no label
// by which a detector could know it, so the values of the sensitive variables in environment go as well.
func (f *File) ProcessOutput(text string, environment []string) (masked string, err error) {
	const minSecret = 8
	err = f.redactor.Run(context.Background(), func(p *redact.Pass) error {
		for _, variable := range environment {
			name, value, _ := strings.Cut(variable, "=")
			if len(value) >= minSecret && name != "PWD" && name != "OLDPWD" && p.Sensitive(name, value) {
				text = strings.ReplaceAll(text, value, p.Mask(value, scan.Key, "error"))
			}
		}
		masked = p.Text(text, "error", scan.All)
		return nil
	})
	return masked, err
}
