package sqlite

import (
	"cmp"
	"math"
	"slices"

	"github.com/ncruces/go-sqlite3"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// factColumns start with one column for each storage.Dimension, in order.
const factColumns = `class, outcome, type, server, server_version, tool, client, client_version, error_group, redactions, session, user,
	time, duration_ms, input_tokens, output_tokens, looping, seq`

const (
	timeField = int(storage.Dimensions) + iota
	durationField
	inputField
	outputField
	loopingField
	seqField
	factFields
)

// fact is what a segment keeps of an event, besides what its cell says.
type fact struct {
	time                         int64
	session, user, input, output uint32
	latency, offset              uint16
}

// cellKey has the names of a cell, and then its flags.
type cellKey [cellDimensions + 1]uint32

// pack makes a segment of the events that are left from firstSeq up to endSeq.
func (c *conn) pack(firstSeq, endSeq int64) (h header, p *packed) {
	h = header{firstSeq: firstSeq, endSeq: endSeq, minTime: math.MaxInt64, maxTime: math.MinInt64, minSession: math.MaxInt64}
	var keys []cellKey
	cells := map[cellKey][]fact{}
	for row := range c.query("SELECT "+factColumns+" FROM events WHERE seq >= ? AND seq < ?", firstSeq, endSeq).rows() {
		key, f := readFact(row, firstSeq)
		if cells[key] == nil {
			keys = append(keys, key)
		}
		cells[key] = append(cells[key], f)
		h.events++
		h.minTime, h.maxTime = min(h.minTime, f.time), max(h.maxTime, f.time)
		if f.session != 0 {
			h.minSession, h.maxSession = min(h.minSession, int64(f.session)), max(h.maxSession, int64(f.session))
		}
	}
	p = new(packed)
	for _, key := range keys {
		p.appendCell(key, cells[key])
	}
	return h, p
}

func readFact(row *sqlite3.Stmt, firstSeq int64) (key cellKey, f fact) {
	for d := range cellDimensions {
		key[d] = uint32(row.ColumnInt64(int(d)))
	}
	f = fact{
		time: row.ColumnInt64(timeField), offset: uint16(row.ColumnInt64(seqField) - firstSeq),
		session: uint32(row.ColumnInt64(int(storage.BySession))), user: uint32(row.ColumnInt64(int(storage.ByUser))),
		input: uint32(row.ColumnInt64(inputField)), output: uint32(row.ColumnInt64(outputField)),
	}
	if row.ColumnType(durationField) != sqlite3.NULL {
		f.latency = 1 + uint16(storage.LatencyBucket(row.ColumnFloat(durationField)))
	}
	if f.output >= storage.LargeResultTokens {
		key[cellDimensions] |= flagLarge
	}
	if row.ColumnBool(loopingField) {
		key[cellDimensions] |= flagLooping
	}
	return key, f
}

func (p *packed) appendCell(key cellKey, facts []fact) {
	slices.SortFunc(facts, func(a, b fact) int { return cmp.Compare(a.time, b.time) })
	start := len(p[offsetColumn]) / 2
	var input, output uint64
	var maxOutput uint32
	for _, f := range facts {
		input, output, maxOutput = input+uint64(f.input), output+uint64(f.output), max(maxOutput, f.output)
		p[timeColumn] = le.AppendUint64(p[timeColumn], uint64(f.time))
		p[sessionColumn] = le.AppendUint32(p[sessionColumn], f.session)
		p[userColumn] = le.AppendUint32(p[userColumn], f.user)
		p[inputColumn] = le.AppendUint32(p[inputColumn], f.input)
		p[outputColumn] = le.AppendUint32(p[outputColumn], f.output)
		p[latencyColumn] = le.AppendUint16(p[latencyColumn], f.latency)
		p[offsetColumn] = le.AppendUint16(p[offsetColumn], f.offset)
	}
	record := p[cellColumn]
	for _, n := range key {
		record = le.AppendUint32(record, n)
	}
	record = le.AppendUint16(le.AppendUint16(record, uint16(start)), uint16(start+len(facts)))
	for _, n := range []uint64{uint64(facts[0].time), uint64(facts[len(facts)-1].time), input, output} {
		record = le.AppendUint64(record, n)
	}
	p[cellColumn] = le.AppendUint32(record, maxOutput)
}

// storeSegment packs a segment and stores it in place of its old form. One without events is removed.
func (w *writer) storeSegment(firstSeq, endSeq int64) {
	h, p := w.pack(firstSeq, endSeq)
	firstID := firstSeq * int64(columns)
	if h.events == 0 {
		w.exec("DELETE FROM segments WHERE first_seq = ?", firstSeq)
		w.exec("DELETE FROM segment_columns WHERE id >= ? AND id < ?", firstID, firstID+int64(columns))
		return
	}
	w.exec("INSERT OR REPLACE INTO segments VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		firstSeq, endSeq, w.state.revision, h.events, h.minTime, h.maxTime, h.minSession, h.maxSession)
	for col, data := range p {
		w.exec("INSERT OR REPLACE INTO segment_columns VALUES (?, ?)", firstID+int64(col), withChecksum(data))
	}
}
