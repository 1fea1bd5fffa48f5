package sse

import (
	"bytes"
	"slices"
)

// Event is one event of a stream, as it was sent.
type Event struct {
	// Name is "" for a plain message.
	Name string
	// Data is the data lines joined by line feeds.
	Data []byte
	// HasID reports that the stream can be resumed after this event.
	HasID bool
	// Bare reports that the text is no event but starts like JSON, which a server has labelled as a stream. Data is all of it.
	Bare bool

	raw []byte
}

// IsMessage reports whether the event is of the default type and has data.
func (e *Event) IsMessage() bool {
	return !e.Bare && (e.Name == "" || e.Name == "message") && len(e.Data) > 0
}

func parse(raw []byte) *Event {
	e := &Event{raw: raw}
	var data [][]byte
	for line := range e.lines {
		switch name, value := field(line); string(name) {
		case "event":
			e.Name = string(value)
		case "id":
			e.HasID = len(value) > 0
		case "data":
			data = append(data, value)
		}
	}
	switch {
	case len(data) == 1:
		e.Data = data[0]
	case len(data) == 0 && startsLikeJSON(raw):
		e.Data, e.Bare = bytes.TrimRight(raw, "\r\n"), true
	default:
		e.Data = bytes.Join(data, []byte("\n"))
	}
	return e
}

func startsLikeJSON(text []byte) bool {
	text = bytes.TrimLeft(text, "\ufeff \t\r\n")
	return len(text) > 0 && (text[0] == '{' || text[0] == '[')
}

// withData returns the event's text with other data. Its other lines and its line ends stay.
func (e *Event) withData(data []byte) []byte {
	if e.Bare {
		return slices.Concat(data, e.raw[len(e.Data):])
	}
	out, written := make([]byte, 0, len(e.raw)-len(e.Data)+len(data)+16), false
	for line := range e.lines {
		if name, _ := field(line); string(name) != "data" {
			out = append(out, line...)
			continue
		}
		if written {
			continue
		}
		written = true
		end := line[len(bytes.TrimRight(line, "\r\n")):]
		if len(end) == 0 {
			end = []byte("\n")
		}
		for part := range bytes.SplitSeq(data, []byte("\n")) {
			out = append(append(append(out, "data: "...), part...), end...)
		}
	}
	return out
}

// lines yields each line with its end.
func (e *Event) lines(yield func([]byte) bool) {
	for rest := e.raw; len(rest) > 0; {
		_, n := lineEnd(rest)
		if !yield(rest[:n]) {
			return
		}
		rest = rest[n:]
	}
}

// lineEnd returns where the first line's text ends, and where its CR, LF or CRLF does. Both are len(b) if it has none.
func lineEnd(b []byte) (text, end int) {
	// Two searches for one byte are far faster than one for either; windows keep them linear when only CR is used.
	const window = 512
	for start := 0; start < len(b); start += window {
		part := b[start:min(start+window, len(b))]
		lf := bytes.IndexByte(part, '\n')
		if lf >= 0 {
			part = part[:lf]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			if text = start + cr; text+1 < len(b) && b[text+1] == '\n' {
				return text, text + 2
			}
			return text, text + 1
		}
		if lf >= 0 {
			return start + lf, start + lf + 1
		}
	}
	return len(b), len(b)
}

func field(line []byte) (name, value []byte) {
	line = bytes.TrimPrefix(bytes.TrimRight(line, "\r\n"), []byte("\ufeff"))
	name, value, _ = bytes.Cut(line, []byte(":"))
	return name, bytes.TrimPrefix(value, []byte(" "))
}
