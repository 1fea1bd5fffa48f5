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
	found, root := referenceFinder{Decoder: rawjson.NewDecoder(s.Raw)}, readRootNames(s)
	found.schemas()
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

// schemas reads a schema, a list of schemas, or any other value.
func (f *referenceFinder) schemas() {
	for name := range f.Entries {
		f.keyword(name)
	}
}

// keyword reads the value of a schema's member. An unknown one may hold schemas, since a reference can lead anywhere.
func (f *referenceFinder) keyword(name string) {
	atRoot := f.StackDepth() == 1
	if atRoot {
		f.inDefinitions = name == "$defs" || name == "definitions"
	}
	switch name {
	case "const", "default", "enum", "examples", "example":
		_ = f.SkipValue() // the text is valid
		return
	case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies":
		for range f.Entries {
			f.schemas()
		}
		return
	}
	if f.PeekKind() != '"' {
		f.schemas()
		return
	}
	raw, _ := f.Next()
	switch name {
	case "$ref", "$dynamicRef", "$recursiveRef":
		end := int(f.InputOffset())
		f.references = append(f.references, reference{rawjson.String(raw), end - len(raw), end, name != "$ref"})
	case "$id", "id", "$anchor", "$dynamicAnchor":
		isAnchor := strings.HasSuffix(strings.ToLower(name), "anchor") || strings.HasPrefix(rawjson.String(raw), "#")
		f.nestedID = f.nestedID || !atRoot && !isAnchor
		f.nestedAnchor = f.nestedAnchor || !atRoot && isAnchor && !f.inDefinitions
	}
}
