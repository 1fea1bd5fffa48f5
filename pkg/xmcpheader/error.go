package xmcpheader

import (
	"cmp"
	"fmt"
)

// Rule is one of the specification's constraints on an annotation.
type Rule int

// The rules, in the order in which each annotation is checked.
const (
	// RuleNonEmpty is that the annotation is a string, and not an empty one.
	RuleNonEmpty Rule = iota + 1
	// RuleToken is that it is an HTTP token. Control characters fall under the next rule.
	RuleToken
	// RuleNoControl is that it has no control character.
	RuleNoControl
	// RuleUnique is that no other annotation of the tool equals it, in any case.
	RuleUnique
	// RulePrimitive is that its property's type is exactly "string", "boolean" or "integer".
	RulePrimitive
	// RuleReachable is that only "properties" keys lead to its property.
	RuleReachable
)

var ruleTexts = map[Rule]string{
	RuleNonEmpty:  "must be a non-empty string",
	RuleToken:     "must be an HTTP field-name token",
	RuleNoControl: "must not contain control characters",
	RuleUnique:    "must be unique in the schema, ignoring case",
	RulePrimitive: "must be on a property of type string, boolean or integer",
	RuleReachable: `must be on a property that is reachable through "properties" alone`,
}

// String states the rule.
func (r Rule) String() string { return cmp.Or(ruleTexts[r], fmt.Sprintf("Rule(%d)", int(r))) }

// AnnotationError is the reason why a tool's definition is invalid.
type AnnotationError struct {
	// Pointer is the JSON Pointer of the schema that carries the annotation: "" for the root.
	Pointer string
	// Value is the annotation, or its JSON text if it is not a string.
	Value string
	// Rule is the first rule that the annotation breaks.
	Rule Rule
}

// Error returns one line of bounded length, with control bytes quoted, that is fit for a log.
func (e *AnnotationError) Error() string {
	where := "the schema root"
	if e.Pointer != "" {
		where = fmt.Sprintf("%.256q", e.Pointer)
	}
	return fmt.Sprintf("x-mcp-header %.64q at %s %s", e.Value, where, e.Rule)
}
