package xmcpheader

import (
	"encoding/json"
	"strings"
	"unicode"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

const headerPrefix = "Mcp-Param-"

// Validate gives one verdict on a tool's inputSchema: its bindings in the order of the text,
// or an [*AnnotationError] for the first annotation that breaks a [Rule].
//
// It searches the whole schema and never follows $ref, so an annotation under items, a composition,
// a conditional or $defs, or on the root, makes the tool invalid. A property named x-mcp-header is
// not an annotation, nor is anything under default, const, enum or examples.
//
// An absent schema has no bindings. Text that is not JSON, or is nested more than 10,000 levels deep,
// gets an error of another type.
func Validate(inputSchema json.RawMessage) ([]Binding, error) {
	if len(inputSchema) == 0 {
		return nil, nil
	}
	annotations, err := search(inputSchema)
	if err != nil {
		return nil, err
	}
	var bindings []Binding
	taken := make(map[string]bool, len(annotations))
	for _, a := range annotations {
		name, typ := rawjson.String(a.value), a.schema.typ
		folded := strings.ToLower(name)
		var broken Rule
		switch {
		case name == "":
			broken = RuleNonEmpty
		case strings.ContainsFunc(name, func(r rune) bool { return !isTokenChar(r) && !unicode.IsControl(r) }):
			broken = RuleToken
		case strings.ContainsFunc(name, unicode.IsControl):
			broken = RuleNoControl
		case taken[folded]:
			broken = RuleUnique
		case a.schema.parent == nil:
			// The root is no property, so its type is beside the point.
			broken = RuleReachable
		case typ != String && typ != Boolean && typ != Integer:
			broken = RulePrimitive
		case !a.schema.reachable:
			broken = RuleReachable
		default:
			taken[folded] = true
			bindings = append(bindings, Binding{header: headerPrefix + name, typ: typ, property: a.schema})
			continue
		}
		if rawjson.Kind(a.value) != '"' {
			name = string(a.value)
		}
		return nil, &AnnotationError{Pointer: a.schema.pointer(), Value: name, Rule: broken}
	}
	return bindings, nil
}

// isTokenChar is tchar of RFC 9110, section 5.6.2.
func isTokenChar(r rune) bool {
	return r > ' ' && r <= '~' && !strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
}
