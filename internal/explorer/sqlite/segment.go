package sqlite

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"iter"
	"slices"
	"sort"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

const (
	// segmentEvents is how many events are sealed together. An offset must fit 16 bits.
	segmentEvents = 8192
	// segmentTermBytes seals a segment early, so that events with many tags cannot make sealing take much memory.
	segmentTermBytes = 4 << 20
)

// column is one array of a segment. Each is little-endian, and stored with its CRC-32C after it.
type column int64

const (
	cellColumn    column = iota // a cell's record for each cell
	timeColumn                  // int64: Unix microseconds, ascending within a cell
	sessionColumn               // uint32
	userColumn                  // uint32
	inputColumn                 // uint32: tokens
	outputColumn                // uint32: tokens
	latencyColumn               // uint16: 1 + storage.LatencyBucket, or 0 without a duration
	offsetColumn                // uint16: seq - first_seq
	columns
)

// packed is the columns of a segment.
type packed [columns][]byte

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

func withChecksum(data []byte) []byte { return le.AppendUint32(data, crc32.Checksum(data, castagnoli)) }

// checked returns what withChecksum was given, or nil if it is damaged.
func checked(stored []byte) []byte {
	if end := len(stored) - crc32.Size; end > 0 && crc32.Checksum(stored[:end], castagnoli) == le.Uint32(stored[end:]) {
		return stored[:end]
	}
	return nil
}

type (
	uint16s []byte
	uint32s []byte
	int64s  []byte
)

func (c uint16s) at(i int) uint16         { return le.Uint16(c[2*i:]) }
func (c uint32s) at(i int) uint32         { return le.Uint32(c[4*i:]) }
func (c uint32s) len() int                { return len(c) / 4 }
func (c uint32s) part(lo, hi int) uint32s { return c[4*lo : 4*hi] }
func (c int64s) at(i int) int64           { return int64(le.Uint64(c[8*i:])) }

// search returns the first row from lo up to hi whose time is at least t, or hi.
func (c int64s) search(lo, hi int, t int64) int {
	return lo + sort.Search(hi-lo, func(i int) bool { return c.at(lo+i) >= t })
}

// cellDimensions are those before the session and the user, which vary too much to sort rows by.
const cellDimensions = storage.BySession

// A cell's record has a uint32 for each of cellDimensions, and then these.
const (
	cellFlags     = 4 * int(cellDimensions) // uint32
	cellStart     = cellFlags + 4           // uint16: its first row
	cellEnd       = cellStart + 2           // uint16: the row after its last
	cellFirst     = cellEnd + 2             // int64: the least time
	cellLast      = cellFirst + 8           // int64: the greatest time
	cellInput     = cellLast + 8            // int64: the sum of input tokens
	cellOutput    = cellInput + 8           // int64: the sum of output tokens
	cellMaxOutput = cellOutput + 8          // uint32
	cellSize      = cellMaxOutput + 4
)

const (
	flagLarge uint32 = 1 << iota
	flagLooping
)

// cell is the record of the rows of a segment that agree in cellDimensions and in their flags.
type cell []byte

func (c cell) name(d storage.Dimension) uint32 { return le.Uint32(c[4*d:]) }
func (c cell) flags() uint32                   { return le.Uint32(c[cellFlags:]) }
func (c cell) rows() (lo, hi int)              { return int(le.Uint16(c[cellStart:])), int(le.Uint16(c[cellEnd:])) }
func (c cell) int64(field int) int64           { return int64(le.Uint64(c[field:])) }

// header is what is known of a segment without reading it.
type header struct {
	// It holds events from firstSeq up to endSeq. Each change gives it a new revision.
	firstSeq, endSeq, revision int64
	events                     int64
	minTime, maxTime           int64
	// The sessions are bounded without 0.
	minSession, maxSession int64
	// tail has the columns of the events that are not sealed yet. It is nil for a stored segment.
	tail *packed
}

// segment reads the columns of one segment as they are needed.
type segment struct {
	*header
	view   *view
	loaded packed
	// inMemory is set if loaded has all that there is.
	inMemory bool
}

// open returns a segment, whose columns are valid until the next is opened.
func (v *view) open(h *header) *segment {
	if h.tail != nil {
		return &segment{header: h, view: v, loaded: *h.tail, inMemory: true}
	}
	return &segment{header: h, view: v}
}

var rowWidths = [columns]int64{
	timeColumn: 8, sessionColumn: 4, userColumn: 4, inputColumn: 4, outputColumn: 4, latencyColumn: 2, offsetColumn: 2,
}

func (s *segment) column(col column) []byte {
	if s.loaded[col] == nil && !s.inMemory {
		s.load(col)
	}
	return s.loaded[col]
}

func (s *segment) load(col column) {
	v := s.view
	buffer := v.buffers[col][:0]
	for row := range v.query("SELECT data FROM segment_columns WHERE id = ?", s.firstSeq*int64(columns)+int64(col)).rows() {
		buffer = append(buffer, row.ColumnRawBlob(0)...)
	}
	v.buffers[col] = buffer
	if s.loaded[col] = checked(buffer); s.loaded[col] != nil {
		return
	}
	v.fail(fmt.Errorf("%w: column %d of segment %d", errDamaged, col, s.firstSeq))
	// The query's answer is discarded, and zeros let it get there.
	s.loaded[col] = make([]byte, s.events*rowWidths[col])
}

func (s *segment) uint16s(col column) uint16s { return s.column(col) }
func (s *segment) uint32s(col column) uint32s { return s.column(col) }
func (s *segment) times() int64s              { return s.column(timeColumn) }
func (s *segment) offset(row int) uint32      { return uint32(s.uint16s(offsetColumn).at(row)) }
func (s *segment) seq(row int) int64          { return s.firstSeq + int64(s.offset(row)) }

func (s *segment) cells() iter.Seq[cell] { return slices.Chunk(cell(s.column(cellColumn)), cellSize) }
