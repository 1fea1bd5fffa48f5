package distribution

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/buffer"
	"go.uber.org/zap/zapcore"
)

const (
	// briefEncoding is the log's encoding when no configuration is given.
	briefEncoding = "brief"
	// componentField is the field by which the collector marks the logger of a component.
	componentField = "otelcol.component.id"
)

func init() {
	// This fails only for a name that is taken.
	_ = zap.RegisterEncoder(briefEncoding, func(zapcore.EncoderConfig) (zapcore.Encoder, error) {
		return briefEncoder{zapcore.NewMapObjectEncoder()}, nil
	})
}

var buffers = buffer.NewPool()

// briefEncoder writes the log for a person at a terminal. It leaves out the collector's account of its own start and
// end, and gives each note of a component with its first field only, such as an address. A warning has all its fields.
type briefEncoder struct {
	// The fields of the logger are not printed.
	*zapcore.MapObjectEncoder
}

func (e briefEncoder) Clone() zapcore.Encoder {
	clone := zapcore.NewMapObjectEncoder()
	maps.Copy(clone.Fields, e.Fields)
	return briefEncoder{clone}
}

func (e briefEncoder) EncodeEntry(entry zapcore.Entry, fields []zapcore.Field) (*buffer.Buffer, error) {
	line := buffers.Get()
	switch {
	case entry.Level != zapcore.InfoLevel:
		line.AppendString(entry.Time.Format(time.TimeOnly) + "  " + entry.Level.CapitalString() + "  " + printable(entry.Message))
		for _, field := range fields {
			line.AppendString("  " + field.Key + "=" + valueOf(field))
		}
	case e.Fields[componentField] == nil && entry.LoggerName != localKey:
		return line, nil
	case len(fields) == 0:
		line.AppendString(printable(entry.Message))
	default:
		line.AppendString(printable(entry.Message) + ": " + valueOf(fields[0]))
	}
	line.AppendByte('\n')
	return line, nil
}

func valueOf(field zapcore.Field) string {
	values := zapcore.NewMapObjectEncoder()
	field.AddTo(values)
	return printable(fmt.Sprint(values.Fields[field.Key]))
}

// printable quotes text that a terminal would obey, or that would start a line of its own.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
