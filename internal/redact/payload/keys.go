package payload

import (
	"strconv"

	"github.com/otelcol-agentcat/collector/internal/redact/scan"
)

// keyVerdict is all that depends on a key alone. Keys repeat, so it is kept.
type keyVerdict struct {
	key       string
	sensitive bool
	// clean is set if the key itself holds nothing to mask.
	clean bool
	// plain is set if the key is clean and says nothing about its own value.
	plain bool
	role  scan.Role
	label scan.Label
}

// recentSlot returns the place of key among the recent ones. The rows of a result have the same few keys,
// and this costs a fraction of hashing them.
func recentSlot(key []byte) uint {
	if len(key) == 0 {
		return 0
	}
	return (uint(len(key)) + 3*uint(key[0]) + 7*uint(key[len(key)-1]) + 19*uint(key[len(key)/2])) % recentKeys
}

func (r *Redactor) verdict(key []byte) *keyVerdict {
	recent := &r.recent[recentSlot(key)]
	if v := *recent; v != nil && v.key == string(key) {
		return v
	}
	if v := r.keys[string(key)]; v != nil {
		*recent = v
		return v
	}
	v := &keyVerdict{
		sensitive: r.scanner.Sensitive(key), clean: r.scanner.Edits(key, scan.All) == nil, role: scan.RoleOf(key), label: r.scanner.LabelOf(key),
	}
	v.plain = v.clean && !v.sensitive && !v.label.MayHide()
	if len(key) <= maxKeptKeyLength && v.clean {
		if len(r.keys) == maxKeptKeys {
			clear(r.keys)
		}
		v.key = string(key)
		r.keys[v.key] = v
	}
	return v
}

// Sensitive reports whether value must be masked for its key.
func (r *Redactor) Sensitive(key, value string) bool {
	v := r.verdict([]byte(key))
	return v.sensitive || v.label.Hides([]byte(value))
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
	return r.scanner.Sensitive(masked)
}
