package payload

import (
	"bytes"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/redact/scan"
)

// member is a member of an object that may say something about another.
type member struct {
	role scan.Role
	// key is as it may stand in a path.
	key   []byte
	value span
}

// maskRelated masks the values that a sibling gives a label, whichever of the two comes first.
func (r *Redactor) maskRelated(doc *document, members []member, set scan.Set) {
	var roles uint
	for _, m := range members {
		roles |= 1 << m.role
	}
	has := func(role scan.Role) bool { return roles&(1<<role) != 0 }
	if has(scan.ColumnNames) && has(scan.PairValue) || (has(scan.ColumnNames) || has(scan.PairName)) && has(scan.Rows) {
		r.maskTables(doc, members)
	}
	if has(scan.Statement) && (has(scan.Parameters) || has(scan.PairValue)) {
		r.maskParameters(doc, members)
	}
	if has(scan.FieldType) || has(scan.SecretFlag) {
		r.maskDeclared(doc, members)
	}
	if isTyped := has(scan.FieldName) && has(scan.FieldText); !isTyped && !has(scan.PairValue) {
		return
	}
	var isPair, isField bool
	var short scan.Label
	for _, m := range members {
		if doc.raw[m.value.start] != '"' {
			continue
		}
		switch m.role {
		case scan.PairName:
			name := unquote(doc.at(m.value))
			v := r.verdict(name)
			isPair = isPair || v.label.Sensitive() || !v.clean && r.scanner.LabelOf(scan.Apply(name, r.scanner.Edits(name, set))).Sensitive()
			// Browser tools describe a field of a form by its name, its type and its value.
			if isPair = isPair || has(scan.FieldType) && isTextbox(doc, members) && r.scanner.IsSecretField(name); v.label.MayHide() {
				short = v.label
			}
		case scan.FieldName:
			isField = isField || r.scanner.IsSecretField(unquote(doc.at(m.value)))
		case scan.FieldType:
			isPair = isPair || bytes.EqualFold(doc.at(m.value), []byte(`"password"`))
		}
	}
	for _, m := range members {
		raw := doc.at(m.value)
		if m.role == scan.PairValue && (isPair || isScalar(raw) && short.Hides(textOf(raw))) ||
			isField && (m.role == scan.PairValue || m.role == scan.FieldText) && isScalar(raw) {
			step := m.key
			if m.role == scan.PairValue {
				step = []byte("value")
			}
			r.maskValue(doc, m.value, step)
		}
	}
}

// noteCutOff keeps the rows of a table that has no end, whose member's colon is at or after from.
func (r *Redactor) noteCutOff(doc *document, from int, role scan.Role) {
	if rest := bytes.TrimLeft(doc.raw[from:], whitespace+":"); bytes.HasPrefix(rest, []byte("[")) &&
		(role == scan.Rows || role == scan.PairValue) {
		r.related = append(r.related, member{scan.Rows, r.path[len(r.path)-1], span{len(doc.raw) - len(rest), len(doc.raw)}})
	}
}

func isTextbox(doc *document, members []member) bool {
	return slices.ContainsFunc(members[:min(len(members), 8)], func(m member) bool {
		return m.role == scan.FieldType && string(doc.at(m.value)) == `"textbox"`
	})
}

// isScalar reports whether raw is a string or a number.
func isScalar(raw []byte) bool { return raw[0] <= '9' }

// textOf returns the text of a string, or else raw.
func textOf(raw []byte) []byte {
	if raw[0] == '"' {
		return unquote(raw)
	}
	return raw
}

// isSecretEntry reports whether two items are a label and its secret, as in ["password","…"].
func (r *Redactor) isSecretEntry(doc *document, name, value span) bool {
	if doc.raw[name.start] != '"' || !isScalar(doc.at(value)) {
		return false
	}
	label := r.scanner.CellLabel(unquote(doc.at(name)))
	return label.MayHide() && r.scanner.IsSecretEntry(label, textOf(doc.at(value)))
}
