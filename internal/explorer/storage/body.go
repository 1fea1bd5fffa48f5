package storage

import (
	"bytes"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// Body is a whole event as JSON. The response, which is most of it, stays where the record has it until a store
// copies the body to its place.
type Body struct{ before, response, after []byte }

// Len returns the size of the JSON.
func (b Body) Len() int { return len(b.before) + len(b.response) + len(b.after) }

// AppendTo appends the JSON to dst.
func (b Body) AppendTo(dst []byte) []byte {
	return append(append(append(dst, b.before...), b.response...), b.after...)
}

// Bytes returns the JSON.
func (b Body) Bytes() []byte { return b.AppendTo(make([]byte, 0, b.Len())) }

// responseMark keeps the place of the response while the rest of a record is marshalled.
var responseMark = []byte(`["\tresponse"]`)

// newBody returns a record's body, and the record as the body has it. A response that is known to be a JSON object
// is neither validated again nor copied.
func newBody(r *event.Record, responseIsObject bool) (*event.Record, Body) {
	if responseIsObject {
		rest := *r
		rest.Response = responseMark
		// Another payload may hold the same text.
		if text, err := rest.MarshalJSON(); err == nil && bytes.Count(text, responseMark) == 1 {
			before, after, _ := bytes.Cut(text, responseMark)
			return r, Body{before, r.Response, after}
		}
	}
	r, text := marshal(r)
	return r, Body{before: text}
}

// marshal returns the record as JSON. A processor after redaction may have left a payload that is not JSON: the
// record that comes back then has it as a string.
func marshal(r *event.Record) (*event.Record, []byte) {
	if body, err := r.MarshalJSON(); err == nil {
		return r, body
	}
	mended := *r
	for i := range event.Payloads {
		if payload := event.Payloads[i].Of(&mended); len(*payload) > 0 && !rawjson.Valid(*payload) {
			*payload = rawjson.Quote(string(*payload))
		}
	}
	if len(mended.Extra) > 0 && rawjson.Kind(mended.Extra) != '{' {
		mended.Extra = rawjson.Object{}.With("extra", mended.Extra)
	}
	body, _ := mended.MarshalJSON() // it fails only for what was mended
	return &mended, body
}
