package check

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

const (
	schemaURL = "https://tool.invalid/schema"
	// A value gets baseSteps, and stepsPerByte more. References can make a small schema take exponential time.
	baseSteps, stepsPerByte = 20_000, 200
	// maxNodes and maxDepth bound a schema, since the cost of compiling it grows with the square of both.
	maxNodes, maxDepth = 10_000, 100
)

var (
	errTooCostly = errors.New("validating it takes too many steps")
	errTooLarge  = fmt.Errorf("it has over %d subschemas, or over %d levels", maxNodes, maxDepth)
)

// schema is the input or output schema of a tool. It is compiled when it is first needed.
type schema struct {
	rawjson.Object
	// member is its name in the tool.
	member string
	// nodes are the schema and its subschemas.
	nodes    []node
	tooLarge bool

	compiler *jsonschema.Compiler
	compiled *jsonschema.Schema
	err      error
	// steps is what the validation that is under way has left.
	steps int
}

// node is a subschema that is an object.
type node struct {
	rawjson.Object
	// at is the schema's member, followed by a JSON Pointer.
	at string
}

func newSchema(tool rawjson.Object, member string) *schema {
	s := &schema{Object: tool.Object(member), member: member}
	s.walk(s.Object, member, 0)
	return s
}

// walk follows only the keywords that hold schemas, so that a property named "pattern", or an example, is never taken for one.
func (s *schema) walk(o rawjson.Object, at string, depth int) {
	if o.Raw == nil {
		return
	}
	if len(s.nodes) == maxNodes || depth == maxDepth {
		s.tooLarge = true
		return
	}
	s.nodes = append(s.nodes, node{o, at})
	for _, m := range o.Members {
		switch keyword := string(m.Name); keyword {
		case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies":
			named, _ := rawjson.ParseObject(m.Value)
			for _, each := range named.Members {
				child, _ := rawjson.ParseObject(each.Value)
				s.walk(child, string(jsontext.Pointer(at+"/"+keyword).AppendToken(string(each.Name))), depth+1)
			}
		case "items", "prefixItems", "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "contains", "propertyNames",
			"additionalProperties", "additionalItems", "unevaluatedProperties", "unevaluatedItems":
			child, _ := rawjson.ParseObject(m.Value)
			s.walk(child, at+"/"+keyword, depth+1)
			for i, item := range rawjson.Objects(m.Value) {
				s.walk(item, at+"/"+keyword+"/"+strconv.Itoa(i), depth+1)
			}
		}
	}
}

// decode reads numbers as JavaScript does. The validator cannot take one with a huge exponent as text.
func decode(raw []byte) (value any, err error) {
	err = json.Unmarshal(raw, &value, rawjson.Lenient)
	return value, err
}

func newCompiler() *jsonschema.Compiler {
	c := jsonschema.NewCompiler()
	c.DefaultDraft(jsonschema.Draft2020)
	c.UseLoader(nil) // a $ref never reads a file or the network
	// Lint reports a broken pattern, and the rest of the schema can still judge.
	c.UseRegexpEngine(func(source string) (jsonschema.Regexp, error) { return compilePattern(source), nil })
	return c
}

// compile reads the schema in its own dialect.
func (s *schema) compile() error {
	switch {
	case s.compiled != nil || s.err != nil:
	case s.Raw == nil:
		s.err = errors.New("it is not an object")
	case s.tooLarge:
		s.err = errTooLarge
	default:
		s.err = s.compileAs(jsonschema.Draft2020)
		// Many generators write draft-07 and do not say so.
		if s.err != nil && !s.Has("$schema") && s.compileAs(jsonschema.Draft7) == nil {
			s.err = nil
		}
	}
	return s.err
}

func (s *schema) compileAs(draft *jsonschema.Draft) error {
	document, err := decode(s.Raw)
	if err != nil {
		return err
	}
	s.compiler = newCompiler()
	s.compiler.DefaultDraft(draft)
	s.compiler.AssertFormat()
	for _, format := range formats() {
		s.compiler.RegisterFormat(format)
	}
	s.compiler.AssertVocabs()
	s.compiler.RegisterVocabulary(&jsonschema.Vocabulary{
		URL: schemaURL + "/steps",
		Compile: func(*jsonschema.CompilerContext, map[string]any) (jsonschema.SchemaExt, error) {
			return stepCounter{s}, nil
		},
	})
	if err := s.compiler.AddResource(schemaURL, document); err != nil {
		return err
	}
	s.compiled, err = s.compiler.Compile(schemaURL)
	return err
}

// stepCounter runs in every subschema. The validator has no other way to be stopped than a panic.
type stepCounter struct{ schema *schema }

func (c stepCounter) Validate(*jsonschema.ValidatorContext, any) {
	if c.schema.steps--; c.schema.steps < 0 {
		panic(errTooCostly)
	}
}

// validate returns why the schema refuses a value of so many bytes, or nil. With an error, it could not tell.
func (s *schema) validate(value any, size int) (refusal *jsonschema.ValidationError, err error) {
	if err := s.compile(); err != nil {
		return nil, err
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	s.steps = baseSteps + stepsPerByte*size
	errors.As(s.compiled.Validate(value), &refusal)
	return refusal, nil
}

// lookUp follows a path through decoded JSON.
func lookUp(value any, path []string) (any, bool) {
	for _, step := range path {
		found := false
		switch container := value.(type) {
		case map[string]any:
			value, found = container[step]
		case []any:
			if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(container) {
				value, found = container[i], true
			}
		}
		if !found {
			return nil, false
		}
	}
	return value, true
}
