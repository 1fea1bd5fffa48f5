package payload

import (
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/redact/scan"
)

// sampleKeywords hold values of a property, where the rest of its JSON Schema describes them.
// See https://json-schema.org/draft/2020-12/json-schema-validation#section-9.
var sampleKeywords = []string{"default", "const", "example", "examples"}

// schemaKeywords are those of JSON Schema's drafts and of OpenAPI, and the member that marks a cut.
var schemaKeywords = strings.Fields(`type title description default const example examples enum format pattern minLength maxLength
	minimum maximum exclusiveMinimum exclusiveMaximum multipleOf items prefixItems additionalItems unevaluatedItems contains minContains
	maxContains minItems maxItems uniqueItems properties patternProperties additionalProperties unevaluatedProperties propertyNames
	required minProperties maxProperties dependencies dependentRequired dependentSchemas allOf anyOf oneOf not if then else definitions
	contentEncoding contentMediaType contentSchema discriminator externalDocs xml enumNames enumDescriptions markdownDescription
	errorMessage placeholder annotations ` + ellipsis)

var schemaTypes = strings.Fields("string number integer boolean object array null")

// isSchema reports whether an object describes a value, where a page of Notion has the value itself under "properties".
func (r *Redactor) isSchema(doc *document, object span) bool {
	for name, s := range r.members(doc, object) {
		switch keyword, value := string(name), doc.at(s); {
		case keyword == "type" && value[0] == '"':
			if !slices.Contains(schemaTypes, strings.ToLower(string(unquote(value)))) {
				return false
			}
		case value[0] == 't' || value[0] == 'f' || value[0] == 'n':
			// A vendor's own switch holds no secret.
		case !slices.Contains(schemaKeywords, keyword) && !strings.HasPrefix(keyword, "$") && !strings.HasPrefix(keyword, "x-"):
			return false
		}
	}
	return true
}

// maskSamples masks the values in the schema of a property with a sensitive name.
func (r *Redactor) maskSamples(doc *document, schema span, label scan.Label) {
	for keyword, value := range r.members(doc, schema) {
		if !slices.Contains(sampleKeywords, string(keyword)) {
			continue
		}
		samples := []span{value}
		if doc.raw[value.start] == '[' {
			samples = r.items(nil, doc, value)
		}
		for _, sample := range samples {
			if raw := doc.at(sample); isScalar(raw) && label.Hides(textOf(raw)) {
				r.maskValue(doc, sample, keyword)
			}
		}
	}
}
