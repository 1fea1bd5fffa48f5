package inject

import (
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// objectSchema is a JSON Schema that applies to the arguments or the result as a whole.
// See https://modelcontextprotocol.io/specification/2026-07-28/basic#json-schema-usage.
type objectSchema struct {
	rawjson.Object
	properties rawjson.Object
	required   [][]byte
}

func readSchema(raw []byte) objectSchema {
	s := objectSchema{Object: objectOrZero(raw)}
	s.properties = s.Object.Object("properties")
	s.required, _ = rawjson.ParseArray(s.Get("required"))
	return s
}

// dependencyKeywords map a property to the names or the schema that its presence calls for.
var dependencyKeywords = []string{"dependentRequired", "dependentSchemas", "dependencies"}

// declares reports whether the schema itself names the property.
func (s objectSchema) declares(name string) bool {
	for _, keyword := range dependencyKeywords {
		for _, m := range s.Object.Object(keyword).Members {
			if names, _ := rawjson.ParseArray(m.Value); string(m.Name) == name || hasString(names, name) {
				return true
			}
		}
	}
	return s.properties.Has(name) || hasString(s.required, name)
}

// indirect are the keywords through which a schema can declare or forbid a property that "properties" does not show.
var indirect = []string{
	"oneOf", "allOf", "anyOf", "$ref", "$dynamicRef", "$recursiveRef", "if", "dependentSchemas",
	"patternProperties", "propertyNames", "maxProperties", "enum", "const",
}

// extensible reports whether the properties can be added without a change to what the others mean.
func (s objectSchema) extensible(names ...string) bool {
	kind := s.Get("type")
	kinds, _ := rawjson.ParseArray(kind)
	return s.Raw != nil && !slices.ContainsFunc(indirect, s.Has) &&
		(kind == nil || hasString(append(kinds, kind), "object")) &&
		(!rawjson.Present(s.Get("properties")) || s.properties.Raw != nil) &&
		(!rawjson.Present(s.Get("required")) || rawjson.Kind(s.Get("required")) == '[') &&
		(&probe{root: s, names: names}).subschemasIgnore(s)
}

// others returns the schema of the properties that are not declared, or nil.
func (s objectSchema) others() []byte {
	if additional := s.Get("additionalProperties"); additional != nil {
		return additional
	}
	return s.Get("unevaluatedProperties")
}

// open reports whether a property that is not declared may have any value.
func (s objectSchema) open() bool { return allowsAll(s.others()) }

// closed reports whether there may be no such property.
func (s objectSchema) closed() bool { return rawjson.Kind(s.others()) == 'f' }

func allowsAll(schema []byte) bool {
	object, ok := rawjson.ParseObject(schema)
	return schema == nil || rawjson.Kind(schema) == 't' ||
		ok && len(objectOrZero(object.Without("title", "description", "$comment")).Members) == 0
}

// withProperty returns the schema with entry as its last property.
func (s objectSchema) withProperty(entry []byte) []byte {
	return s.With("properties", appendMember(s.properties, entry))
}

func appendMember(object rawjson.Object, entry []byte) []byte {
	if object.Raw == nil {
		return rawjson.Append([]byte("{}"), entry)
	}
	return rawjson.Append(object.Raw, entry)
}

func hasString(items [][]byte, want string) bool {
	return slices.ContainsFunc(items, func(item []byte) bool { return rawjson.String(item) == want })
}

// maxProbed bounds the subschemas that a probe reads, and so ends a cycle of references.
const maxProbed = 64

// probe finds out whether a schema gives the same verdict with and without some properties. In doubt it says no.
type probe struct {
	root   objectSchema
	names  []string
	probed int
}

var countOrCompareProperties = []string{
	"$dynamicRef", "$recursiveRef", "patternProperties", "minProperties", "maxProperties", "enum", "const",
}

func (p *probe) ignores(raw []byte) bool {
	if p.probed++; p.probed > maxProbed {
		return false
	}
	s := readSchema(raw)
	if s.Raw == nil {
		return rawjson.Kind(raw) == 't' || rawjson.Kind(raw) == 'f'
	}
	// Below the root, an $id changes what references mean.
	rebased := s.Has("$id") && len(s.Raw) != len(p.root.Raw)
	names := s.Get("propertyNames")
	return !rebased && s.open() && (allowsAll(names) || string(rawjson.Minimal(names)) == `{"type":"string"}`) &&
		!slices.ContainsFunc(countOrCompareProperties, s.Has) && !slices.ContainsFunc(p.names, s.declares) && p.subschemasIgnore(s)
}

// subschemasIgnore probes the subschemas that apply to the same value as s.
func (p *probe) subschemasIgnore(s objectSchema) bool {
	var subschemas [][]byte
	for _, m := range s.Members {
		switch string(m.Name) {
		case "not", "if", "then", "else":
			subschemas = append(subschemas, m.Value)
		case "allOf", "anyOf", "oneOf":
			items, _ := rawjson.ParseArray(m.Value)
			subschemas = append(subschemas, items...)
		case "dependentSchemas", "dependencies":
			for _, dependency := range objectOrZero(m.Value).Members {
				if rawjson.Kind(dependency.Value) != '[' {
					subschemas = append(subschemas, dependency.Value)
				}
			}
		}
	}
	if s.Has("$ref") {
		subschemas = append(subschemas, p.root.definition(s.String("$ref")))
	}
	return !slices.ContainsFunc(subschemas, func(raw []byte) bool { return !p.ignores(raw) })
}

// definition returns what a plain reference such as #/$defs/Order leads to. For any other it returns nil.
func (s objectSchema) definition(ref string) []byte {
	steps := strings.SplitN(ref, "/", 4)
	if len(steps) != 3 || steps[0] != "#" || strings.ContainsAny(ref, "~%") {
		return nil
	}
	return s.Object.Object(steps[1]).Get(steps[2])
}

func stringSchema(description string) []byte {
	var schema rawjson.Builder
	schema.String("type", "string")
	schema.String("description", description)
	return schema.Bytes()
}
