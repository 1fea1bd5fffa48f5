package check

import (
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Verdict is what becomes of a recorded call.
type Verdict string

// The verdicts.
const (
	Breaks     Verdict = "breaks"
	StillFails Verdict = "still_fails"
	Unsure     Verdict = "unsure"
	Skipped    Verdict = "skipped"
	Fixed      Verdict = "fixed"
	OK         Verdict = "ok"
)

// Verdicts has them all, worst first.
var Verdicts = []Verdict{Breaks, StillFails, Unsure, Skipped, Fixed, OK}

// Judgment is a verdict with its cause. Calls of a tool with equal verdicts and reasons are one result.
type Judgment struct {
	Verdict Verdict
	Reason  string
	// After is what the server said, if the call was sent and failed.
	After string
}

// reading is what a schema makes of a call.
type reading struct {
	// Judgment is the one for a call that succeeded.
	Judgment
	// arguments are those that the tool would get.
	arguments []byte
	// masked reports that they are not what the agent sent.
	masked bool
	// ignored reports that the call is accepted, with an argument that is not declared.
	ignored bool
}

// Judge holds a call against the schemas.
func (l *Listing) Judge(c *Call) Judgment {
	j := l.read(c).Judgment
	switch {
	case c.Failure == "" || j.Verdict == Skipped:
		return j
	case j.Verdict == OK:
		return Judgment{Verdict: OK, Reason: "The schema accepts it, but it had failed. Only --run shows whether it still does"}
	}
	return Judgment{Verdict: Skipped, Reason: "It had already failed when it was recorded"}
}

func (l *Listing) read(c *Call) (r reading) {
	with := func(verdict Verdict, reason string) reading {
		r.Verdict, r.Reason = verdict, reason
		return r
	}
	switch {
	case c.Tool == "" || obscured(c.Tool):
		return with(Skipped, "The tool's name was not recorded")
	case !l.Has(c.Tool):
		return with(Breaks, l.whyMissing(c.Tool))
	case c.Arguments == nil:
		return with(Skipped, "Its arguments were not recorded")
	}
	t := l.byName[c.Tool]
	arguments := c.argumentsFor(t)
	value, err := decode(arguments)
	if err != nil {
		return with(Skipped, "Its arguments have a number that is out of range, or too many levels")
	}
	r.arguments, r.masked = arguments, c.Ruled != nil || obscured(value)
	refusal, err := t.input.validate(value, len(arguments))
	if err != nil {
		return with(Skipped, "inputSchema cannot judge it: "+compileFailure(err))
	}

	var certain, doubtful []string
	for _, f := range t.input.faults(refusal, value) {
		switch {
		case f.doubtful:
			doubtful = append(doubtful, f.text)
		case f.missing != "" && c.mayHaveLost(f.missing):
			doubtful = append(doubtful, f.text+", but a redaction rule may have removed it")
		default:
			certain = append(certain, f.text)
		}
	}
	if len(certain) > 0 {
		return with(Breaks, sentence(certain))
	}
	ignored := undeclared(parts(t.input.compiled, nil), value, "")
	r.ignored = len(ignored) > 0
	if doubtful = append(doubtful, ignored...); len(doubtful) > 0 {
		return with(Unsure, sentence(doubtful))
	}
	return with(OK, "The schema accepts it")
}

// sentence joins clauses in an order that does not depend on the validator's.
func sentence(clauses []string) string {
	slices.Sort(clauses)
	return listSome(slices.Compact(clauses))
}

// parts returns a schema and those that apply to the same value.
func parts(s *jsonschema.Schema, found []*jsonschema.Schema) []*jsonschema.Schema {
	if s == nil || slices.Contains(found, s) {
		return found
	}
	found = append(found, s)
	for _, list := range [][]*jsonschema.Schema{s.AllOf, s.AnyOf, s.OneOf, {s.Ref, s.If, s.Then, s.Else}} {
		for _, part := range list {
			found = parts(part, found)
		}
	}
	for _, part := range s.DependentSchemas {
		found = parts(part, found)
	}
	return found
}

// declares reports whether the schema names an argument.
func (s *schema) declares(name string) bool {
	if s.compile() != nil {
		return s.Object.Object("properties").Has(name)
	}
	return slices.ContainsFunc(parts(s.compiled, nil), func(part *jsonschema.Schema) bool { return part.Properties[name] != nil })
}

// undeclared returns a clause for each member that a schema takes without knowing it. Most servers drop those in silence.
func undeclared(schemas []*jsonschema.Schema, value any, at string) (clauses []string) {
	switch value := value.(type) {
	case []any:
		var items []*jsonschema.Schema
		for _, s := range schemas {
			older, _ := s.Items.(*jsonschema.Schema)
			items = parts(older, parts(s.Items2020, items))
		}
		for _, item := range value {
			clauses = append(clauses, undeclared(items, item, at+"[]")...)
		}
	case map[string]any:
		// An object without properties is a dictionary, unless it is that of a tool without arguments.
		named := at == "" || slices.ContainsFunc(schemas, func(s *jsonschema.Schema) bool { return len(s.Properties) > 0 })
		named = named && !slices.ContainsFunc(schemas, isDictionary)
		for name, member := range value {
			var declared []*jsonschema.Schema
			for _, s := range schemas {
				declared = parts(s.Properties[name], declared)
			}
			switch member.(type) {
			case []any, map[string]any:
				clauses = append(clauses, undeclared(declared, member, join(at, name))...)
			}
			if named && declared == nil && !obscured(name) {
				clauses = append(clauses, quote(join(at, name))+" is not declared, so it may be ignored")
			}
		}
	}
	return clauses
}

// isDictionary reports whether a schema expects members whose names it does not know.
func isDictionary(s *jsonschema.Schema) bool {
	others, described := s.AdditionalProperties.(*jsonschema.Schema)
	open := described || s.AdditionalProperties == true
	return len(s.PatternProperties) > 0 || described && others.Bool == nil || open && len(s.Properties) == 0
}

func join(at, name string) string {
	if at == "" {
		return name
	}
	return at + "." + name
}
