package payload

import (
	"slices"

	"github.com/otelcol-agentcat/collector/internal/redact/scan"
)

// sampleKeywords hold values of a property, where the rest of its JSON Schema describes them.
// See https://json-schema.org/draft/2020-12/json-schema-validation#section-9.
var sampleKeywords = []string{"default", "const", "example", "examples"}

// maskSamples masks the values in the schema of a property with a sensitive name.
func (r *Redactor) maskSamples(doc *document, schema span, label scan.Label) {
	for pair := range slices.Chunk(r.items(nil, doc, schema), 2) {
		keyword := unquote(doc.at(pair[0]))
		if len(pair) < 2 || !slices.Contains(sampleKeywords, string(keyword)) {
			continue
		}
		samples := pair[1:]
		if doc.raw[pair[1].start] == '[' {
			samples = r.items(nil, doc, pair[1])
		}
		r.path = append(r.path, keyword)
		for _, sample := range samples {
			if raw := doc.at(sample); isScalar(raw) && label.Hides(textOf(raw)) {
				r.maskValue(doc, sample)
			}
		}
		r.path = r.path[:len(r.path)-1]
	}
}
