package payload

import (
	"bytes"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/redact/scan"
)

// span is a range of a document.
type span struct{ start, end int }

// document is JSON text that is being read.
type document struct {
	rawjson.Reader
	raw []byte
}

func open(raw []byte) *document { return &document{rawjson.NewReader(raw), raw} }

func (d *document) at(s span) []byte { return d.raw[s.start:s.end] }

// next reads one value or name.
func (d *document) next() (span, error) {
	value, err := d.Next()
	return span{d.Offset() - len(value), d.Offset()}, err
}

// delimiter reads a bracket or brace, and returns the offset after it.
func (d *document) delimiter() (int, error) {
	err := d.Delimiter()
	return d.Offset(), err
}

// readUpTo returns how far the reader got, which is at least one byte. Going on from there keeps the time linear.
func (d *document) readUpTo() int { return max(1, d.Start()) }

const whitespace = " \t\r\n"

// unquote returns the text of a JSON string, which is a part of quoted if that has no escapes.
func unquote(quoted []byte) []byte {
	inner := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(inner, '\\') < 0 {
		return inner
	}
	// The string may have been cut off.
	return rawjson.AppendUnescaped(make([]byte, 0, len(inner)), inner)
}

// intoString turns edits of text, which the string at s holds, into edits of the document.
func intoString(edits []scan.Edit, text []byte, doc *document, s span) {
	locator := rawjson.NewLocator(doc.raw[s.start+1:s.end-1], text)
	for i := range edits {
		e := &edits[i]
		e.Start = s.start + 1 + locator.Find(e.Start)
		e.End = s.start + 1 + locator.Find(e.End)
		e.Text = rawjson.Escape(e.Text)
	}
}
