package agentcat

import (
	"github.com/go-json-experiment/json"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// ErrorData describes a failure. AgentCat groups errors by Type and Frames, or by Type and Message.
type ErrorData struct {
	Message string `json:"message"`
	Type    string `json:"type,omitempty"`
	// Code is the JSON-RPC error code, if there was one.
	Code   int          `json:"code,omitzero"`
	Stack  string       `json:"stack,omitempty"`
	Frames []StackFrame `json:"frames,omitempty"`
	// ChainedErrors are the causes, from outer to inner.
	ChainedErrors []ChainedErrorData `json:"chained_errors,omitempty"`
	Platform      string             `json:"platform,omitempty"`
}

// ChainedErrorData is one cause of an error.
type ChainedErrorData struct {
	Message string       `json:"message"`
	Type    string       `json:"type,omitempty"`
	Stack   string       `json:"stack,omitempty"`
	Frames  []StackFrame `json:"frames,omitempty"`
}

// StackFrame is one call of a stack trace.
type StackFrame struct {
	Filename    string `json:"filename"`
	Function    string `json:"function"`
	Lineno      int    `json:"lineno,omitzero"`
	Colno       int    `json:"colno,omitzero"`
	InApp       bool   `json:"in_app"`
	AbsPath     string `json:"abs_path,omitempty"`
	Module      string `json:"module,omitempty"`
	ContextLine string `json:"context_line,omitempty"`
}

// SetError marks the event as failed, with data as its error.
func (e *Event) SetError(data ErrorData) {
	e.IsError = new(true)
	e.Error, _ = json.Marshal(data, rawjson.Lenient) // no field of ErrorData can fail to encode
}

// ErrorData reads the event's error, or returns nil if it has none. A value that is not an
// object becomes the message. Parts of another shape, such as truncation leaves, are skipped.
func (e *Event) ErrorData() *ErrorData {
	if !rawjson.Present(e.Error) {
		return nil
	}
	object, ok := rawjson.ParseObject(e.Error)
	if !ok {
		return &ErrorData{Message: rawjson.Text(e.Error)}
	}
	outer := readCause(object)
	return &ErrorData{
		Message:       outer.Message,
		Type:          outer.Type,
		Code:          readInt(object.Get("code")),
		Stack:         outer.Stack,
		Frames:        outer.Frames,
		ChainedErrors: readEach(object.Get("chained_errors"), readCause),
		Platform:      object.String("platform"),
	}
}

func readCause(o rawjson.Object) ChainedErrorData {
	return ChainedErrorData{
		Message: rawjson.Text(o.Get("message")),
		Type:    o.String("type"),
		Stack:   o.String("stack"),
		Frames:  readEach(o.Get("frames"), readFrame),
	}
}

func readFrame(o rawjson.Object) StackFrame {
	return StackFrame{
		Filename:    o.String("filename"),
		Function:    o.String("function"),
		Lineno:      readInt(o.Get("lineno")),
		Colno:       readInt(o.Get("colno")),
		InApp:       rawjson.Kind(o.Get("in_app")) == 't',
		AbsPath:     o.String("abs_path"),
		Module:      o.String("module"),
		ContextLine: o.String("context_line"),
	}
}

func readEach[T any](array []byte, read func(rawjson.Object) T) []T {
	var out []T
	for _, object := range rawjson.Objects(array) {
		if object.Raw != nil {
			out = append(out, read(object))
		}
	}
	return out
}

func readInt(raw []byte) int {
	n, _ := rawjson.SafeInteger(raw)
	return int(n)
}
