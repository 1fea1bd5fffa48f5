package payload

import (
	"strconv"

	"github.com/otelcol-agentcat/collector/internal/redact/scan"
)

// keyVerdict is all that depends on a key alone. Keys repeat, so it is kept.
type keyVerdict struct {
	sensitive bool
	// clean is set if the key itself holds nothing to mask.
	clean bool
	role  scan.Role
	label scan.Label
}

// keptVerdict is a verdict with its key.
type keptVerdict struct {
	key string
	keyVerdict
}

// recentSlot returns the place of key among the recent ones. The rows of a result have the same few keys,
// and this costs a fraction of hashing them.
func recentSlot(key []byte) int {
	if len(key) == 0 {
		return 0
	}
	return (len(key) + 3*int(key[0]) + 7*int(key[len(key)-1])) % recentKeys
}

func (r *Redactor) verdict(key []byte) keyVerdict {
	recent := &r.recent[recentSlot(key)]
	if *recent != nil && (*recent).key == string(key) {
		return (*recent).keyVerdict
	}
	if kept := r.keys[string(key)]; kept != nil {
		*recent = kept
		return kept.keyVerdict
	}
	v := keyVerdict{r.scanner.Sensitive(key), r.scanner.Edits(key, scan.All) == nil, scan.RoleOf(key), r.scanner.LabelOf(key)}
	if len(key) <= maxKeptKeyLength && v.clean {
		if len(r.keys) == maxKeptKeys {
			clear(r.keys)
		}
		kept := &keptVerdict{string(key), v}
		r.keys[kept.key] = kept
	}
	return v
}

// Sensitive reports whether value must be masked for its key.
func (r *Redactor) Sensitive(key, value string) bool {
	v := r.verdict([]byte(key))
	return v.sensitive || v.label.Exists() && v.label.Hides([]byte(value))
}

// maskKey masks what the key itself holds, and reports whether what is left is a sensitive key.
func (r *Redactor) maskKey(doc *document, quoted span, set scan.Set, m *members) bool {
	key := unquote(doc.at(quoted))
	edits := r.scanner.Edits(key, set.Widen())
	if edits == nil {
		return false
	}
	masked := scan.Apply(key, edits)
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
