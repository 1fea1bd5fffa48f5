package payload

import (
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/redact/scan"
)

// MapStrings replaces each string value of a JSON text by what change makes of it.
// Keys stay. That of an array's item is given as "".
func MapStrings(raw []byte, change func(key, text string) (string, error)) ([]byte, error) {
	m := stringMapper{document: open(raw), change: change}
	switch err := m.value(""); {
	case m.failure != nil:
		return nil, m.failure
	case err != nil:
		return nil, ErrInvalid
	}
	return scan.Apply(raw, m.edits), nil
}

type stringMapper struct {
	*document
	change func(key, text string) (string, error)
	edits  []scan.Edit
	// failure is the error of change.
	failure error
}

func (m *stringMapper) value(key string) error {
	if kind := m.Peek(); kind == '{' || kind == '[' {
		return m.container(kind == '{')
	}
	s, err := m.next()
	if err != nil || m.raw[s.start] != '"' {
		return err
	}
	text := string(unquote(m.at(s)))
	// A content block whose type was changed would be taken for an unknown one.
	if key == "type" && keptBlock(text) {
		return nil
	}
	var changed string
	if changed, m.failure = m.change(key, text); changed != text {
		m.edits = append(m.edits, scan.Edit{Start: s.start, End: s.end, Text: string(rawjson.Quote(changed))})
	}
	return m.failure
}

func (m *stringMapper) container(isObject bool) error {
	err := m.Delimiter()
	for err == nil && m.More() {
		var key []byte
		if isObject {
			if key, err = m.Next(); err != nil {
				return err
			}
			key = unquote(key)
		}
		err = m.value(string(key))
	}
	if err != nil {
		return err
	}
	return m.Delimiter()
}
