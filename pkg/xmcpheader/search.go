package xmcpheader

import (
	"errors"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// node is an object or array of the schema. Nodes share their ancestors, so that many deep bindings stay cheap.
type node struct {
	parent *node
	key    string
	// names is set on an object whose keys the author chose, such as the value of "properties".
	names bool
	// reachable is set while only "properties" keys and property names lead here.
	reachable bool
	// typ is the "type" keyword, if that is a string.
	typ Type
}

// owner returns the schema that declares the property n.
func (n *node) owner() *node { return n.parent.parent }

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func (n *node) pointer() string {
	var tokens []string
	for ; n.parent != nil; n = n.parent {
		tokens = append(tokens, "/"+pointerEscapes.Replace(n.key))
	}
	slices.Reverse(tokens)
	return strings.Join(tokens, "")
}

type annotation struct {
	schema *node
	value  []byte
	// shadowed is how many annotations, from this one on, a repeated key has replaced.
	shadowed int
}

// searcher finds annotations in one pass over the text.
type searcher struct {
	*rawjson.Decoder
	found []annotation
}

// errNotJSON leaves out the parser's message, which quotes the input.
var errNotJSON = errors.New("inputSchema is not valid JSON, or is nested more than 10000 levels deep")

func search(schema []byte) ([]annotation, error) {
	if !rawjson.Valid(schema) {
		return nil, errNotJSON
	}
	s := searcher{Decoder: rawjson.NewDecoder(schema)}
	s.value(node{reachable: true})

	var live []annotation
	for i := 0; i < len(s.found); i += max(1, s.found[i].shadowed) {
		if s.found[i].shadowed == 0 {
			live = append(live, s.found[i])
		}
	}
	return live, nil
}

// next reads a whole value. It cannot fail, since the text is valid.
func (s *searcher) next() []byte {
	raw, _ := s.Next()
	return raw
}

func (s *searcher) value(at node) {
	n, isArray := &at, s.PeekKind() == '['
	type span struct{ start, length int }
	annotated := map[string]span{}
	for key := range s.Entries {
		if earlier, repeated := annotated[key]; repeated {
			s.found[earlier.start].shadowed = earlier.length
		}
		start := len(s.found)
		switch {
		case isArray:
			s.value(node{parent: n, key: key})
		case n.names:
			s.value(node{parent: n, key: key, reachable: n.reachable})
		default:
			s.keyword(n, key)
		}
		if len(s.found) > start {
			annotated[key] = span{start, len(s.found) - start}
		}
	}
}

func (s *searcher) keyword(schema *node, key string) {
	switch key {
	case "x-mcp-header":
		s.found = append(s.found, annotation{schema: schema, value: s.next()})
	case "type":
		schema.typ = Type(rawjson.String(s.next()))
	case "default", "const", "enum", "examples":
		s.next()
	case "properties":
		s.value(node{parent: schema, key: key, names: true, reachable: schema.reachable})
	case "patternProperties", "$defs", "definitions", "dependentSchemas", "dependentRequired", "dependencies":
		s.value(node{parent: schema, key: key, names: true})
	default:
		s.value(node{parent: schema, key: key})
	}
}
