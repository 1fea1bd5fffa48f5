package payload

import (
	"strconv"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/redact/scan"
)

// keyVerdict is all that depends on a key alone. Keys repeat, so it is kept.
type keyVerdict struct {
	// clean is set if the key itself holds nothing to mask.
	clean bool
	role  scan.Role
	label scan.Label
	// opening is the key in quotes and a colon, if the key is plain: clean, and silent about its own value.
	opening []byte
	// next is the plain key that last came after this one, in whichever object.
	next *keyVerdict
}

// key is that of a plain verdict.
func (v *keyVerdict) key() []byte { return v.opening[1 : len(v.opening)-len(`":`)] }

func (r *Redactor) verdict(key []byte) *keyVerdict {
	if v := r.keys[string(key)]; v != nil {
		return v
	}
	v := &keyVerdict{clean: r.scanner.Edits(key, scan.All) == nil, role: scan.RoleOf(key), label: r.scanner.LabelOf(key)}
	if len(key) > maxKeptKeyLength || !v.clean {
		return v
	}
	if name := string(key); !v.label.MayHide() && rawjson.Escape(name) == name {
		v.opening = rawjson.Entry(name, nil)
	}
	if len(r.keys) == maxKeptKeys {
		clear(r.keys)
		r.lastKey = new(keyVerdict)
	}
	r.keys[string(key)] = v
	return v
}

// Sensitive reports whether value must be masked for its key.
func (r *Redactor) Sensitive(key, value string) bool {
	v := r.verdict([]byte(key))
	return v.label.Sensitive() || v.label.Hides([]byte(value))
}

// maskKey masks what the key itself holds, and reports whether what is left is a sensitive key.
func (r *Redactor) maskKey(doc *document, quoted span, set scan.Set, m *members) bool {
	key := unquote(doc.at(quoted))
	edits := r.scanner.Edits(key, set)
	if edits == nil {
		return false
	}
	masked := scan.Apply(key, edits)
	// The value is judged by the key as it was.
	r.shape.Unsettled = r.shape.Unsettled || r.scanner.LabelOf(key) != r.scanner.LabelOf(masked)
	if m.renamed == nil {
		m.renamed = map[string]int{}
	}
	// Most readers keep only one of several members with the same name.
	m.renamed[string(masked)]++
	if n := m.renamed[string(masked)]; n > 1 {
		last := &edits[len(edits)-1]
		last.Text, last.End = last.Text+string(key[last.End:])+" #"+strconv.Itoa(n), len(key)
		r.shape.Unsettled = true
	}
	mark := len(r.edits)
	r.add(edits)
	intoString(r.edits[mark:], key, doc, quoted)
	return r.scanner.LabelOf(masked).Sensitive()
}
