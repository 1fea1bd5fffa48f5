package payload

import (
	"bytes"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// embeddedJSON masks the cells of tables and the texts of forms in JSON that has prose around it or was cut off, and
// reports whether there were any. The scanner finds the rest of such a text, but it sees no further than a value's key.
// It reads the JSON that starts before end, each to its own end.
func (r *Redactor) embeddedJSON(text []byte, end int) bool {
	if r.nesting == maxNesting || end == len(text) && !r.scanner.MayHoldLabel(text) && !bytes.Contains(text, []byte(`"-`)) {
		return false
	}
	mark := len(r.edits)
	r.nesting, r.siblingsOnly = r.nesting+1, true
	for from := nextJSON(text[:end], 0); from >= 0 && !r.full; {
		first, doc := len(r.edits), open(text[from:])
		_, _ = r.value(doc, position{}) // it need not be valid to its end
		shift(r.edits[first:], from)
		from = nextJSON(text[:end], min(end, from+doc.readUpTo()))
	}
	r.nesting, r.siblingsOnly = r.nesting-1, false
	r.settle(mark, text)
	return len(r.edits) > mark
}

// mayEmbedJSON is quick for a text without a quote, as most are.
func mayEmbedJSON(text []byte) bool { return bytes.IndexByte(text, '"') >= 0 && nextJSON(text, 0) >= 0 }

// nextJSON returns where an object or an array of more than numbers starts, from i on, or else -1.
func nextJSON(text []byte, i int) int {
	for {
		n := bytes.IndexAny(text[i:], "{[")
		if n < 0 {
			return -1
		}
		if i += n + 1; opensJSON(text[i:]) && (text[i-1] == '[' || rawjson.Kind(text[i:]) == '"') {
			return i - 1
		}
	}
}
