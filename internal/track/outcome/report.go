package outcome

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/otelcol-agentcat/collector/internal/event"
)

// Report is something that a tracker learned, such as the [Outcome] of a call. It is a plain
// value that does not refer to the tracker, so that making its record can wait for a worker.
type Report interface {
	// Size returns about how many bytes the report holds.
	Size() int
	// Record makes a new record, and changes nothing. Call it through [Records], which survives a panic.
	Record() *event.Record
}

// Records makes the record of each report. A panic costs that one record, and lost is told of it.
func Records(reports []Report, lost func(error)) []*event.Record {
	records := make([]*event.Record, 0, len(reports))
	for _, report := range reports {
		if err := CatchPanic(func() { records = append(records, report.Record()) }); err != nil {
			lost(err)
		}
	}
	return records
}

// CatchPanic calls f, and returns its panic as an error with the stack. The error is safe to log: it
// quotes only the runtime's own messages, since any other value may hold a part of a payload.
func CatchPanic(f func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case runtime.Error:
			err = fmt.Errorf("panic: %w\n%s", cause, debug.Stack())
		default:
			err = fmt.Errorf("panic with a value of type %T\n%s", cause, debug.Stack())
		}
	}()
	f()
	return nil
}
