package payload

import (
	"bytes"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/redact/scan"
)

// maskDeclared masks the values that their object declares secret: by a flag, by its type, or by being a Kubernetes Secret.
func (r *Redactor) maskDeclared(doc *document, members []member) {
	var isSecret, hasData bool
	for _, m := range members {
		switch raw := doc.at(m.value); {
		case m.role == scan.PairName && raw[0] == '{':
			return // the model of a map, whose key and value are types
		case m.role == scan.SecretFlag:
			isSecret = isSecret || string(raw) == "true" || string(raw) == `"true"`
		case m.role == scan.FieldType && raw[0] == '"':
			isSecret = isSecret || scan.IsSecretType(unquote(raw))
			hasData = hasData || scan.IsKubernetesSecret(unquote(raw))
		}
	}
	if !isSecret && !hasData {
		return
	}
	for _, m := range members {
		r.path = append(r.path, m.key)
		switch {
		case isSecret && (m.role == scan.PairValue || string(m.key) == "text"):
			r.maskValue(doc, m.value)
		case hasData && m.role == scan.Rows && doc.raw[m.value.start] == '{':
			r.eachMember(doc, m.value, func(_ string, value span) { r.maskValue(doc, value) })
		}
		r.path = r.path[:len(r.path)-1]
	}
}

// eachMember visits the members of an object that has been read, with the path at each.
func (r *Redactor) eachMember(doc *document, object span, visit func(name string, value span)) {
	for name, value := range r.members(doc, object) {
		step := anyItem
		if r.verdict(name).clean {
			step = name
		}
		r.path = append(r.path, step)
		visit(string(name), value)
		r.path = r.path[:len(r.path)-1]
	}
}

// terraformMarks gives, for each member of Terraform's JSON that holds values, the sibling that says which of them are sensitive.
// See https://developer.hashicorp.com/terraform/internals/json-format.
var terraformMarks = map[string]string{
	"values": "sensitive_values", "after": "after_sensitive", "before": "before_sensitive", "attributes": "sensitive_attributes",
}

// maskSensitivePaths masks what a plan or a state of Terraform marks as sensitive.
func (r *Redactor) maskSensitivePaths(doc *document, object span, members []member) {
	if !slices.ContainsFunc(members, func(m member) bool { return m.role == scan.SensitivePaths }) {
		return
	}
	marks := map[string][]byte{}
	for _, m := range members {
		if m.role == scan.SensitivePaths {
			marks[string(m.key)] = doc.at(m.value)
		}
	}
	r.eachMember(doc, object, func(name string, value span) {
		switch marked := marks[terraformMarks[name]]; {
		case marked == nil || !r.reread(len(marked)):
		case name == "attributes":
			r.maskAttributes(doc, value, marked)
		default:
			r.maskMarked(doc, value, marked)
		}
	})
}

// maskMarked masks each part of value at which marks, which has the same outline, is true.
func (r *Redactor) maskMarked(doc *document, value span, marks []byte) {
	switch kind := doc.raw[value.start]; {
	case string(marks) == "true":
		r.maskValue(doc, value)
	case !r.reread(len(marks)) || !bytes.Contains(marks, []byte("true")):
	case kind == '{' && marks[0] == '{':
		byName, inner := map[string][]byte{}, open(marks)
		r.eachMember(inner, span{0, len(marks)}, func(name string, mark span) { byName[name] = inner.at(mark) })
		r.eachMember(doc, value, func(name string, part span) { r.maskMarked(doc, part, byName[name]) })
	case kind == '[':
		inner, _ := rawjson.ParseArray(marks)
		r.path = append(r.path, anyItem)
		for i, item := range r.items(nil, doc, value) {
			if i < len(inner) {
				r.maskMarked(doc, item, inner[i])
			}
		}
		r.path = r.path[:len(r.path)-1]
	}
}

// maskAttributes masks each attribute of a state at which one of the paths starts.
func (r *Redactor) maskAttributes(doc *document, attributes span, paths []byte) {
	if doc.raw[attributes.start] != '{' {
		return
	}
	sensitive := map[string]bool{}
	list, _ := rawjson.ParseArray(paths)
	for _, path := range list {
		if steps, _ := rawjson.ParseArray(path); len(steps) > 0 {
			sensitive[rawjson.String(rawjson.Get(steps[0], "value"))] = true
		}
	}
	r.eachMember(doc, attributes, func(name string, value span) {
		if sensitive[name] {
			r.maskValue(doc, value)
		}
	})
}
