package storage

import (
	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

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
