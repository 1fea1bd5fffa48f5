package eventfile

import (
	"bufio"
	"bytes"
	"io"
	"iter"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// maxObject bounds memory. The file exporter writes a whole batch as one object.
const maxObject = 256 << 20

// between is what may stand between objects: the punctuation of an array, and the byte order mark of a file that was joined on.
const between = "[,] \t\r\n\ufeff"

// Object is a JSON object of a file, or something that stands in the place of one.
type Object struct {
	// Line is where it starts, from 1.
	Line int
	// Text is the object. With Broken it is the rest of the line, and with TooLong it is empty.
	Text []byte
	// Skipped is Broken, TooLong or empty.
	Skipped Skip
}

// Objects yields the objects of a file, be they JSON Lines, indented or in an array. It holds one at a time.
// After one that is broken it goes on with the next line. The error, which is the reader's, comes last.
func Objects(r io.Reader) iter.Seq2[Object, error] { return objects(r, maxObject) }

func objects(r io.Reader, limit int) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		s := &splitter{limit: limit, line: 1}
		scanner := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
		scanner.Buffer(make([]byte, min(64<<10, limit)), limit)
		scanner.Split(s.split)
		for scanner.Scan() {
			if !yield(s.found, nil) {
				return
			}
		}
		if err := scanner.Err(); err != nil {
			yield(Object{}, err)
		}
	}
}

// splitter is the state of a [bufio.SplitFunc].
type splitter struct {
	limit, line int
	found       Object
	// tried is the length of the data in which no end was found. Waiting for twice as much keeps the cost linear.
	tried int
	// discarding is set for the rest of a line that is too long.
	discarding bool
}

func (s *splitter) split(data []byte, atEOF bool) (advance int, token []byte, _ error) {
	if !atEOF && len(data) < min(2*s.tried, s.limit) {
		return 0, nil, nil
	}
	s.tried = 0
	if s.discarding {
		if advance = bytes.IndexAny(data, "\r\n"); advance < 0 {
			return len(data), nil, nil
		}
		s.discarding = false
	}
	rest := bytes.TrimLeft(data[advance:], between)
	advance = len(data) - len(rest)
	s.line += bytes.Count(data[:advance], []byte("\n"))
	if len(rest) == 0 {
		return advance, nil, nil
	}

	full := len(rest) >= s.limit
	text, skipped, ended := next(rest, atEOF || full)
	switch {
	case !ended:
		s.tried = len(rest)
		return advance, nil, nil
	case full && len(text) == len(rest) && skipped != "":
		s.found, s.discarding = Object{Line: s.line, Skipped: TooLong}, true
	default:
		s.found = Object{Line: s.line, Text: bytes.Clone(text), Skipped: skipped}
	}
	s.line += bytes.Count(text, []byte("\n"))
	return advance + len(text), text, nil
}

// next returns the object that data starts with, or else its first line. Unless data is all there is, neither may have ended.
func next(data []byte, all bool) (text []byte, skipped Skip, ended bool) {
	if data[0] == '{' {
		r := rawjson.NewReader(data)
		object, err := r.Next()
		if err == nil {
			return object, "", true
		}
		// A fault in the last line may only be where the data ends.
		if !all && !bytes.ContainsAny(data[r.Start():], "\r\n") {
			return nil, "", false
		}
	}
	if end := bytes.IndexAny(data, "\r\n"); end >= 0 {
		return data[:end], Broken, true
	}
	return data, Broken, all
}
