package inject

import (
	"bytes"
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// detachRoot returns a schema that means the same, and in which nothing refers to the root: such references lead
// to a copy under $defs. Otherwise each nested node would need our arguments. It reports false if that cannot be done.
// See https://json-schema.org/draft/2020-12/json-schema-core#name-base-uri-anchors-and-derefe.
func detachRoot(s objectSchema) (objectSchema, bool) {
	// A keyword with $ is spelled with that or with an escape.
	if !bytes.ContainsAny(s.Raw, `$\`) {
		return s, true
	}
	found, err := findReferences(s.Raw)
	if err != nil {
		return s, false
	}
	if len(found.references) == 0 {
		return s, true
	}
	root := readRootNames(s)
	toRoot := slices.DeleteFunc(found.references, func(r reference) bool { return !root.mayBeMeantBy(r.target, found.nestedID) })
	if len(toRoot) == 0 {
		return s, true
	}
	// Some validators refuse a schema that has both keywords.
	keyword := "$defs"
	if s.Has("definitions") && !s.Has(keyword) {
		keyword = "definitions"
	}
	definitions := s.Object.Object(keyword)
	// Validators disagree on dynamic references to anything but an anchor, and a copy would repeat identifiers.
	if found.nestedID || found.nestedAnchor || slices.ContainsFunc(toRoot, func(r reference) bool { return r.dynamic }) ||
		s.Has(keyword) && definitions.Raw == nil {
		return s, false
	}
	name := "Root"
	if definitions.Has(name) {
		if name = "OriginalRoot"; definitions.Has(name) {
			return s, false
		}
	}

	var text []byte
	done := 0
	for _, r := range toRoot {
		text = rawjson.AppendQuote(append(text, s.Raw[done:r.start]...), "#/"+keyword+"/"+name)
		done = r.end
	}
	redirected := objectOrZero(append(text, s.Raw[done:]...))
	original := redirected.Without("$schema", "$id", "id", "$anchor", "$dynamicAnchor", "$recursiveAnchor", "$defs", "definitions")
	return readSchema(redirected.With(keyword, appendMember(redirected.Object(keyword), rawjson.Entry(name, original)))), true
}

// rootNames are the ways to name a schema's root.
type rootNames struct {
	base *url.URL
	// fragments include "/", which some validators take for the root.
	fragments []string
}

func readRootNames(s objectSchema) rootNames {
	// Any absolute URL serves to compare relative identifiers.
	base := &url.URL{Scheme: "schema", Host: "tool", Path: "/"}
	id, anchor, _ := strings.Cut(cmp.Or(s.String("$id"), s.String("id")), "#")
	if resolved, err := base.Parse(id); err == nil {
		base = resolved
	}
	return rootNames{base, []string{"", "/", anchor, s.String("$anchor"), s.String("$dynamicAnchor")}}
}

// mayBeMeantBy reports whether a reference leads to the root. If a subschema has an $id, a relative one may have another base.
func (n rootNames) mayBeMeantBy(reference string, otherBases bool) bool {
	document, fragment, _ := strings.Cut(reference, "#")
	if unescaped, err := url.PathUnescape(fragment); err != nil || !slices.Contains(n.fragments, unescaped) {
		return false
	}
	target, err := url.Parse(document)
	return document == "" || err != nil || otherBases && !target.IsAbs() ||
		strings.EqualFold(n.base.ResolveReference(target).String(), n.base.String())
}

// reference is the value of a $ref or its like, and where that stands in the schema's text.
type reference struct {
	target     string
	start, end int
	dynamic    bool
}

// referenceFinder reads a schema in one pass.
type referenceFinder struct {
	*rawjson.Decoder
	references []reference
	// nestedID reports a subschema with a base of its own, and nestedAnchor a named one outside the root's definitions.
	nestedID, nestedAnchor bool
	inDefinitions          bool
}

func findReferences(schema []byte) (referenceFinder, error) {
	f := referenceFinder{Decoder: rawjson.NewDecoder(schema)}
	err := f.value(f.keyword)
	return f, err
}

// value reads the next value, and has member read the value of each member of an object.
func (f *referenceFinder) value(member func(name string) error) error {
	kind := f.PeekKind()
	if kind != '{' && kind != '[' {
		return f.SkipValue()
	}
	_, err := f.ReadToken()
	for err == nil && f.PeekKind() != '}' && f.PeekKind() != ']' {
		var name []byte
		if kind == '[' {
			err = f.value(f.keyword)
		} else if name, err = f.Next(); err == nil {
			err = member(rawjson.String(name))
		}
	}
	if err == nil {
		_, err = f.ReadToken()
	}
	return err
}

// keyword reads the value of a schema's member. An unknown one may hold schemas, since a reference can lead anywhere.
func (f *referenceFinder) keyword(name string) error {
	atRoot := f.StackDepth() == 1
	if atRoot {
		f.inDefinitions = name == "$defs" || name == "definitions"
	}
	switch name {
	case "const", "default", "enum", "examples", "example":
		return f.SkipValue()
	case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies":
		return f.value(func(string) error { return f.value(f.keyword) })
	}
	if f.PeekKind() != '"' {
		return f.value(f.keyword)
	}
	raw, err := f.Next()
	switch name {
	case "$ref", "$dynamicRef", "$recursiveRef":
		end := int(f.InputOffset())
		f.references = append(f.references, reference{rawjson.String(raw), end - len(raw), end, name != "$ref"})
	case "$id", "id", "$anchor", "$dynamicAnchor":
		isAnchor := strings.HasSuffix(strings.ToLower(name), "anchor") || strings.HasPrefix(rawjson.String(raw), "#")
		f.nestedID = f.nestedID || !atRoot && !isAnchor
		f.nestedAnchor = f.nestedAnchor || !atRoot && isAnchor && !f.inDefinitions
	}
	return err
}
