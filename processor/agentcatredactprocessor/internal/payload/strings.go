package payload

import (
	"bytes"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/processor/agentcatredactprocessor/internal/scan"
)

// MapStrings replaces each string value of a JSON text by what change makes of it. Keys stay.
func MapStrings(raw []byte, change func(string) (string, error)) ([]byte, error) {
	doc := open(raw)
	defer doc.Release()
	var edits []scan.Edit
	for first := true; first || doc.StackDepth() > 0; first = false {
		kind, length := doc.StackIndex(doc.StackDepth())
		if doc.PeekKind() != '"' || kind == '{' && length%2 == 0 {
			if _, err := doc.delimiter(); err != nil {
				return nil, ErrInvalid
			}
			continue
		}
		s, err := doc.next()
		if err != nil {
			return nil, ErrInvalid
		}
		text := unquote(doc.at(s))
		// A content block whose type was changed would be taken for an unknown one.
		if keptBlock(string(text)) && bytes.HasSuffix(bytes.TrimRight(raw[:s.start], whitespace+":"), []byte(`"type"`)) {
			continue
		}
		changed, err := change(string(text))
		if err != nil {
			return nil, err
		}
		if changed != string(text) {
			edits = append(edits, scan.Edit{Start: s.start, End: s.end, Text: string(rawjson.Quote(changed))})
		}
	}
	return scan.Apply(raw, edits), nil
}
