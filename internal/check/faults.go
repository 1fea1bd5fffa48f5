package check

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// fault is one reason for which a schema refuses a value. Its text quotes no value, so that calls with one cause are equal.
type fault struct {
	text string
	// doubtful is set if the real call may well be accepted.
	doubtful bool
	// missing is the name of a required member, if that is the fault.
	missing string
}

// faults words a refusal of root.
func (s *schema) faults(e *jsonschema.ValidationError, root any) (found []fault) {
	if e == nil {
		return nil
	}
	value, _ := lookUp(root, e.InstanceLocation)
	at := pathOf(root, e.InstanceLocation)
	switch k := e.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range e.Causes {
			found = append(found, s.faults(cause, root)...)
		}
		return found
	case *kind.AnyOf, *kind.OneOf:
		if len(e.Causes) > 0 {
			return s.nearestBranch(e, root, at)
		}
	case *kind.Required:
		return s.missing(e.SchemaURL, k.Missing, value, at)
	case *kind.AdditionalProperties:
		for _, name := range k.Properties {
			found = append(found, excuse(quote(join(at, name))+" is not allowed", obscured(name)))
		}
		return found
	}
	return []fault{excuse(subject(at)+" "+demand(e.ErrorKind), hides(value, e))}
}

func excuse(text string, masked bool) fault {
	if masked {
		text += ", but the recorded value was masked or cut"
	}
	return fault{text: text, doubtful: masked}
}

// hides reports whether redaction may be all that stands between a value and a keyword.
func hides(value any, e *jsonschema.ValidationError) bool {
	switch k := e.ErrorKind.(type) {
	case *kind.Type:
		text, _ := value.(string)
		return wholeMark.MatchString(text)
	case *kind.FalseSchema:
		// The value does not matter, unless it is only the mark of a cut.
		return value == "[MaxProperties ~]"
	case *kind.PropertyNames:
		return obscured(k.Property)
	case *kind.MinItems, *kind.MinProperties:
		return wasCut(value)
	case *kind.MaxItems, *kind.MaxProperties, *kind.AdditionalItems, *kind.Dependency, *kind.DependentRequired:
		return false
	}
	return obscured(value)
}

// wasCut reports whether a container has lost its last entries.
func wasCut(container any) bool {
	if items, _ := container.([]any); len(items) > 0 {
		return items[len(items)-1] == "[MaxProperties ~]"
	}
	_, cut := lookUp(container, []string{ellipsis})
	return cut
}

// missing words required members that an object lacks.
func (s *schema) missing(location string, names []string, object any, at string) (found []fault) {
	owner, _ := s.compiler.Compile(location) // it is compiled already
	for _, name := range names {
		var declared []*jsonschema.Schema
		for _, part := range parts(owner, nil) {
			declared = parts(part.Properties[name], declared)
		}
		text := quote(join(at, name)) + " is required"
		switch word, ours := ownArguments[name]; {
		case ours && at == "" && len(declared) > 0 && strings.Contains(declared[0].Description, word):
			// The candidate is tracked too, and tracking takes a call without its arguments.
		case slices.ContainsFunc(declared, func(s *jsonschema.Schema) bool { return s.Default != nil }):
			found = append(found, fault{text: text + ", but has a default that the server may apply", doubtful: true})
		case wasCut(object):
			found = append(found, excuse(text, true))
		default:
			found = append(found, fault{text: text, missing: name})
		}
	}
	return found
}

// nearestBranch words an anyOf or oneOf by the branch that comes nearest to taking the value.
func (s *schema) nearestBranch(e *jsonschema.ValidationError, root any, at string) []fault {
	var types []string
	var candidates [][]fault
	for _, branch := range e.Causes {
		faults := s.faults(branch, root)
		if !slices.ContainsFunc(faults, func(f fault) bool { return !f.doubtful }) {
			return faults
		}
		if wrongType, ok := branch.ErrorKind.(*kind.Type); ok && len(branch.InstanceLocation) == len(e.InstanceLocation) {
			types = append(types, wrongType.Want...)
		} else {
			candidates = append(candidates, faults)
		}
	}
	if len(candidates) == 0 {
		return []fault{{text: subject(at) + " must be of type " + strings.Join(slices.Compact(types), " or ")}}
	}
	return slices.MinFunc(candidates, func(a, b []fault) int { return len(a) - len(b) })
}

// pathOf writes a place in a value, with every index as [].
func pathOf(value any, location []string) (at string) {
	for i, step := range location {
		if _, isArray := value.([]any); isArray {
			at += "[]"
		} else {
			at = join(at, step)
		}
		value, _ = lookUp(value, location[i:i+1])
	}
	return at
}

func subject(at string) string {
	if at == "" {
		return "The whole object"
	}
	return quote(at)
}

// demand says what a keyword wants.
func demand(k jsonschema.ErrorKind) string {
	switch k := k.(type) {
	case *kind.Type:
		return fmt.Sprintf("must be of type %s, not %s", strings.Join(k.Want, " or "), k.Got)
	case *kind.Enum:
		return "must be one of " + encode(k.Want)
	case *kind.Const:
		return "must be " + encode(k.Want)
	case *kind.Format:
		return "must have the format " + k.Want
	case *kind.Pattern:
		return "must match " + shorten(k.Want, maxQuoted)
	case *kind.MinLength:
		return fmt.Sprintf("must have at least %d characters", k.Want)
	case *kind.MaxLength:
		return fmt.Sprintf("must have at most %d characters", k.Want)
	case *kind.MinItems:
		return fmt.Sprintf("must have at least %d items", k.Want)
	case *kind.MaxItems:
		return fmt.Sprintf("must have at most %d items", k.Want)
	case *kind.Minimum:
		return "must be at least " + number(k.Want)
	case *kind.Maximum:
		return "must be at most " + number(k.Want)
	case *kind.ExclusiveMinimum:
		return "must be more than " + number(k.Want)
	case *kind.ExclusiveMaximum:
		return "must be less than " + number(k.Want)
	case *kind.MultipleOf:
		return "must be a multiple of " + number(k.Want)
	case *kind.FalseSchema:
		return "is not allowed"
	case *kind.Not:
		return "has a form that the keyword not forbids"
	case *kind.OneOf:
		return "matches more than one branch of oneOf"
	}
	return "is refused by the keyword " + shorten(strings.Join(k.KeywordPath(), "/"), maxQuoted)
}

func number(n *big.Rat) string {
	value, _ := n.Float64()
	return encode(value)
}

// encode returns decoded JSON as text that is short enough for a sentence.
func encode(value any) string {
	text, _ := json.Marshal(value, rawjson.Lenient, json.Deterministic(true)) // it came from JSON
	return shorten(string(text), maxQuoted)
}
