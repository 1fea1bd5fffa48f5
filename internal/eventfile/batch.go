// Package eventfile reads files of events, for every command. A file has two kinds of object: an OTLP batch of log
// records, as the file exporter writes it, and a single event, as the explorer exports it and SDKs post it.
package eventfile

import (
	"bytes"
	"slices"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// ReplayHeader marks a post of events that were recorded earlier. Any value will do.
const ReplayHeader = "Agentcat-Replay"

// Kind is what a JSON object in a file holds.
type Kind int

// The kinds of object.
const (
	// Single is anything but OTLP.
	Single Kind = iota
	// Batch is OTLP logs.
	Batch
	// OtherSignal is OTLP traces, metrics or profiles.
	OtherSignal
)

// KindOf tells the kinds apart. OTLP's JSON may spell a member in either case.
func KindOf(object rawjson.Object) Kind {
	for _, m := range object.Members {
		switch string(m.Name) {
		case "resourceLogs", "resource_logs":
			return Batch
		case "resourceSpans", "resource_spans", "resourceMetrics", "resource_metrics", "resourceProfiles", "resource_profiles":
			return OtherSignal
		}
	}
	return Single
}

// BatchSize describes a batch, or as much of one as is valid JSON.
type BatchSize struct {
	Records, Objects int
	// End is the offset after the last whole record.
	End int
}

// recordsDepth is that of the array in {"resourceLogs":[{"scopeLogs":[{"logRecords":[…]}]}]}. No other array has it.
const recordsDepth = 6

// MeasureBatch counts what a batch holds, without building it.
func MeasureBatch(batch []byte) (size BatchSize) {
	d := rawjson.NewDecoder(batch)
	for {
		token, err := d.ReadToken()
		if err != nil {
			return size
		}
		if token.Kind() != '}' {
			continue
		}
		size.Objects++
		if container, _ := d.StackIndex(d.StackDepth()); container == '[' && d.StackDepth() == recordsDepth {
			size.Records, size.End = size.Records+1, int(d.InputOffset())
		}
	}
}

// batchStart cannot occur inside a batch, where quotes in strings are escaped.
var batchStart = []byte(`{"resourceLogs":`)

// Salvage returns batches with the whole records of a line that is not JSON. A collector that is killed leaves its last
// batch cut, and the next one that starts appends to the same line.
func Salvage(line []byte) (batches [][]byte) {
	for _, rest := range bytes.Split(line, batchStart)[1:] {
		batch := slices.Concat(batchStart, rest)
		if end := MeasureBatch(batch).End; end > 0 {
			batches = append(batches, append(batch[:end], "]}]}]}"...))
		}
	}
	return batches
}
