package redact

import (
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/redact/payload"
	"github.com/otelcol-agentcat/collector/internal/redact/scan"
	"github.com/otelcol-agentcat/collector/internal/runes"
)

// bodyPayloads are part of the API's body, and are held within the limits. The descriptions of a server are not.
var bodyPayloads, descriptions = func() (body, others []*event.PayloadField) {
	for i := range event.Payloads {
		if f := &event.Payloads[i]; f.Place == event.InBody {
			body = append(body, f)
		} else {
			others = append(others, f)
		}
	}
	return body, others
}()

func payloadNamed(name string) *event.PayloadField {
	return bodyPayloads[slices.IndexFunc(bodyPayloads, func(f *event.PayloadField) bool { return f.Name == name })]
}

// redactTexts treats each text as its class asks, and reports whether it cut one.
func (p *Pass) redactTexts(r *event.Record) (cut bool) {
	for i := range event.Texts {
		f := &event.Texts[i]
		text := f.Of(r)
		if *text == "" {
			continue
		}
		switch f.Class {
		case event.ClassSystem:
			*text = runes.Mend(*text)
		case event.ClassText, event.ClassName, event.ClassResource:
			masked := p.Text(*text, f.Path(), textSet(f.Class, r))
			*text = payload.CutText(masked, f.Limit)
			cut = cut || *text != masked
		case event.ClassSession:
			*text = p.SafeSession(*text, r.ProjectID)
		case event.ClassSessionKey:
			*text = ""
		case event.ClassIdentity:
			*text = p.identity(*text, f.Path(), f.Limit)
		case event.ClassOpaqueID:
			*text = p.opaqueID(*text, f)
		case event.ClassAddress, event.ClassTraceState:
			*text = p.wholeOrNothing(*text, f)
		case event.ClassTraceParent:
			*text = event.TrimTraceParent(*text)
		case event.ClassOrigin:
			if *text != event.OriginSpan {
				*text = ""
			}
		default:
			panic("redact: no treatment for the class of " + f.Name)
		}
	}
	return cut
}

// textSet returns what to mask inside a text of that class, which is nothing if the text is treated as a whole.
func textSet(class event.Class, r *event.Record) scan.Set {
	switch class {
	case event.ClassText:
		return scan.All
	case event.ClassName:
		return scan.SecretsOnly
	case event.ClassResource:
		if r.NamesTool() || r.MCPMethod() == event.MethodPromptGet {
			return scan.SecretsOnly
		}
		return scan.All
	}
	return 0
}

// wholeOrNothing is for a text with a syntax, which a mask or a cut would break.
func (p *Pass) wholeOrNothing(text string, f *event.TextField) string {
	if p.Text(text, f.Path(), scan.All) != text || len(text) > f.Limit {
		return ""
	}
	return text
}

var traceStateField = &event.Texts[slices.IndexFunc(event.Texts, func(f event.TextField) bool { return f.Class == event.ClassTraceState })]

// TraceState returns a W3C tracestate as it is, or "" if it needs a mask.
func (p *Pass) TraceState(state string) string { return p.wholeOrNothing(state, traceStateField) }

// treatment returns how to scan a payload of f's class.
func (p *Pass) treatment(f *event.PayloadField) payload.Field {
	t := payload.Field{Name: f.Path(), Set: scan.All}
	if f.Place == event.InBody && !p.scanAll {
		t.Limits = p.limits
	}
	switch f.Class {
	case event.ClassJSON, event.ClassError, event.ClassMembers:
	case event.ClassRequest:
		t.Layout = payload.Data
	case event.ClassResult:
		t.Layout = payload.Result
	case event.ClassServerInfo:
		t.Layout = payload.ServerInfo
	case event.ClassOwnTools:
		t.Layout = payload.OwnTools
	case event.ClassUserData:
		if !p.hashIdentity {
			t.Set = scan.SecretsOnly
		}
	default:
		panic("redact: no treatment for the class of " + f.Name)
	}
	return t
}

// redactPayloads reports whether it cut one.
func (p *Pass) redactPayloads(r *event.Record) (cut bool, err error) {
	for _, f := range bodyPayloads {
		raw := f.Of(r)
		if len(*raw) == 0 {
			continue
		}
		kept, limits := p.trim(*raw, f)
		masked, shape, err := p.scanPayload(kept, f)
		if errors.Is(err, Unsettled) {
			return false, err
		}
		if err != nil || f.Class == event.ClassMembers && rawjson.Kind(masked) != '{' {
			*raw = nil
			p.dropFields(reasonOf(err), 1)
			tagOmitted(r, f)
			continue
		}
		short := masked
		if f.Class == event.ClassError {
			short = payload.CutError(short)
		}
		// A mask may be longer than what it replaced.
		if !shape.Within(limits) || len(masked) > limits.String {
			short = payload.Cut(short, limits)
		}
		*raw = short
		cut = cut || string(short) != string(masked)
	}
	return cut, nil
}

// trim drops what a large payload would lose anyway, and returns the limits to cut the rest with.
func (p *Pass) trim(raw []byte, f *event.PayloadField) ([]byte, payload.Limits) {
	if !p.limits.IsLarge(len(raw)) || p.scanAll {
		return raw, p.limits
	}
	if f.Class == event.ClassError {
		raw = payload.CutStack(raw)
	}
	return p.payloads.Trim(raw, p.limits)
}

// scanPayload goes on until a further pass would find nothing, so that no cut can fall within a secret.
func (p *Pass) scanPayload(raw []byte, f *event.PayloadField) ([]byte, payload.Shape, error) {
	if !utf8.Valid(raw) {
		raw = []byte(runes.Mend(string(raw)))
	}
	for range maxRounds {
		masked, shape, err := p.payloads.JSON(raw, p.treatment(f))
		if raw = masked; !shape.Unsettled {
			return masked, shape, err
		}
	}
	return nil, payload.Shape{}, Unsettled
}

// reasonOf returns why a payload cannot be redacted.
func reasonOf(err error) Reason {
	switch {
	case errors.Is(err, payload.ErrTooMany):
		return TooLarge
	case errors.Is(err, Unsettled):
		return Unsettled
	}
	return InvalidJSON
}

// redactDescriptions applies no limits, so that every tool stays listed.
func (p *Pass) redactDescriptions(r *event.Record) error {
	for _, f := range descriptions {
		if raw := f.Of(r); len(*raw) > 0 {
			masked, _, err := p.scanPayload(*raw, f)
			if err != nil {
				return reasonOf(err)
			}
			*raw = masked
		}
	}
	return nil
}
