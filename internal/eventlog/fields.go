package eventlog

import (
	"math"
	"strconv"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/runes"
)

// field is how one attribute is read and written.
type field struct {
	attr string
	read func(*event.Record, pcommon.Value)
	// has reports whether a record gets the attribute. If has is nil, Write deals with the attribute itself.
	has func(*event.Record) bool
	// write leaves a value that is right as it is, since setting one allocates.
	write func(*event.Record, pcommon.Value)
	// index is the field's place in fields.
	index int
}

// fields are in the order in which a new log record gets them.
var fields = func() (all []field) {
	for _, f := range event.Texts {
		if f.Attr != "" {
			all = append(all, textField(f.Attr, f.Of))
		}
	}
	for _, attr := range []string{AttrToolName, AttrPromptName, AttrResourceURI, AttrResourceName} {
		name := textField(attr, func(r *event.Record) *string { return &r.ResourceName })
		name.has = func(r *event.Record) bool { return r.ResourceName != "" && nameAttr(r) == attr }
		all = append(all, name)
	}
	all = append(all, durationField, isErrorField)
	for _, f := range event.Counts {
		all = append(all, countField(f))
	}
	for _, f := range event.Payloads {
		all = append(all, payloadField(f))
	}
	for _, f := range event.Lists {
		all = append(all, listField(f))
	}
	return all
}()

var fieldsByAttr = func() map[string]*field {
	byAttr := map[string]*field{}
	for i := range fields {
		fields[i].index, byAttr[fields[i].attr] = i, &fields[i]
	}
	return byAttr
}()

// fieldFinder finds the fields of a log record's attributes. They mostly come in the order of fields, and a look
// at the next few costs less than hashing the key.
type fieldFinder struct{ next int }

// find returns nil for an attribute that is no field.
func (ff *fieldFinder) find(key string) *field {
	for i := ff.next; i < len(fields); i++ {
		if fields[i].attr == key {
			ff.next = i + 1
			return &fields[i]
		}
	}
	return fieldsByAttr[key]
}

func textField(attr string, of func(*event.Record) *string) field {
	return field{
		attr:  attr,
		read:  func(r *event.Record, v pcommon.Value) { *of(r) = v.AsString() },
		has:   func(r *event.Record) bool { return *of(r) != "" },
		write: func(r *event.Record, v pcommon.Value) { setText(v, *of(r)) },
	}
}

func payloadField(f event.PayloadField) field {
	return field{
		attr:  f.Attr,
		read:  func(r *event.Record, v pcommon.Value) { *f.Of(r) = sharedBytes(v.AsString()) },
		has:   func(r *event.Record) bool { return len(*f.Of(r)) > 0 },
		write: func(r *event.Record, v pcommon.Value) { setText(v, sharedString(*f.Of(r))) },
	}
}

func setText(v pcommon.Value, text string) {
	if text == "" || v.Str() != text {
		v.SetStr(runes.Mend(text))
	}
}

func countField(f event.Field[*int32]) field {
	return field{
		attr: f.Attr,
		read: func(r *event.Record, v pcommon.Value) {
			if n, ok := number(v); ok {
				*f.Of(r) = new(int32(n))
			}
		},
		has: func(r *event.Record) bool { return *f.Of(r) != nil },
		write: func(r *event.Record, v pcommon.Value) {
			if n := int64(**f.Of(r)); v.Type() != pcommon.ValueTypeInt || v.Int() != n {
				v.SetInt(n)
			}
		},
	}
}

var durationField = field{
	attr: event.Duration.Attr,
	read: func(r *event.Record, v pcommon.Value) {
		if ms, ok := number(v); ok {
			r.Duration = new(time.Duration(math.Round(ms * float64(time.Millisecond))))
		}
	},
	has: func(r *event.Record) bool { return r.Duration != nil },
	write: func(r *event.Record, v pcommon.Value) {
		if ms := float64(*r.Duration) / float64(time.Millisecond); v.Type() != pcommon.ValueTypeDouble || v.Double() != ms {
			v.SetDouble(ms)
		}
	},
}

var isErrorField = field{
	attr: event.IsError.Attr,
	read: func(r *event.Record, v pcommon.Value) { r.IsError = new(v.AsString() == "true") },
	has:  func(r *event.Record) bool { return r.IsError != nil },
	write: func(r *event.Record, v pcommon.Value) {
		if v.Type() != pcommon.ValueTypeBool || v.Bool() != *r.IsError {
			v.SetBool(*r.IsError)
		}
	},
}

// listField is only read. Write puts the lists last, whatever the record had.
func listField(f event.Field[[]string]) field {
	return field{attr: f.Attr, read: func(r *event.Record, v pcommon.Value) {
		if v.Type() != pcommon.ValueTypeSlice {
			return
		}
		for _, entry := range v.Slice().All() {
			if list := f.Of(r); len(*list) < event.MaxRedactions {
				*list = append(*list, entry.Str())
			}
		}
	}}
}

// number reads a count or a duration, which another processor or a span may have given any type.
func number(v pcommon.Value) (n float64, ok bool) {
	var err error
	switch v.Type() {
	case pcommon.ValueTypeDouble:
		n = v.Double()
	case pcommon.ValueTypeInt:
		n = float64(v.Int())
	default:
		n, err = strconv.ParseFloat(v.AsString(), 64)
	}
	return min(n, math.MaxInt32), err == nil && n >= 0
}
