package spool

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
)

// segment is one file of a queue. Its name holds all of this.
type segment struct {
	queue    queue
	sequence int64
	// A sealed segment takes no more events, and has been delivered up to offset.
	sealed bool
	offset int64
}

var segmentName = regexp.MustCompile(`^([a-z0-9-]+)\.([1-9]\d{0,18})(?:\.(0|[1-9]\d{0,17}))?\.jsonl$`)

func (s segment) name() string {
	if s.sealed {
		return fmt.Sprintf("%s.%d.%d.jsonl", s.queue, s.sequence, s.offset)
	}
	return fmt.Sprintf("%s.%d.jsonl", s.queue, s.sequence)
}

func (s segment) sealedAt(offset int64) segment { return segment{s.queue, s.sequence, true, offset} }

// segmentsOf returns the segments among a folder's files, oldest first.
func segmentsOf(entries []fs.DirEntry) []segment {
	var segments []segment
	for _, entry := range entries {
		parts := segmentName.FindStringSubmatch(entry.Name())
		if parts == nil || !entry.Type().IsRegular() {
			continue
		}
		sequence, err := strconv.ParseInt(parts[2], 10, 64)
		offset, _ := strconv.ParseInt(parts[3], 10, 64) // an open segment has none
		if err == nil {
			segments = append(segments, segment{queue(parts[1]), sequence, parts[3] != "", offset})
		}
	}
	slices.SortFunc(segments, func(a, b segment) int { return cmp.Compare(a.sequence, b.sequence) })
	return segments
}

// scan gives each line from offset on to more, until that reports false. It reports whether the file ends there.
func (f folder) scan(s segment, offset int64, more func(line []byte) bool) (atEnd bool, err error) {
	file, err := os.Open(f.path(s.name()))
	if err != nil {
		return false, err
	}
	defer func() { _ = file.Close() }() // it was only read
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return false, err
	}
	for lines, wanted := bufio.NewReaderSize(file, 64<<10), true; ; {
		if _, err := lines.Peek(1); errors.Is(err, io.EOF) {
			return true, nil
		} else if err != nil || !wanted {
			return false, err
		}
		line, err := lines.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		wanted = more(line)
	}
}

// append adds whole lines to a segment of that size and syncs them, or leaves it as it was.
func (f folder) append(s segment, size int64, lines []byte) error {
	path := f.path(s.name())
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(lines)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		if size == 0 {
			f.syncNames()
		}
		return nil
	}
	// A full disk may have taken a part, which would be there twice after the next try.
	if size == 0 {
		_ = os.Remove(path)
	} else {
		_ = os.Truncate(path, size)
	}
	return err
}

// endsInLine reports false for a segment that a crash has cut. An event after the cut would be lost with that line.
func (f folder) endsInLine(s segment, size int64) bool {
	var last []byte
	_, err := f.scan(s, size-1, func(line []byte) bool { last = line; return false })
	return err == nil && string(last) == "\n"
}
