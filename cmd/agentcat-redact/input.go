package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventfile"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/redact"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const maxFileSize = 512 << 20

func readFile(name string, stdin io.Reader) ([]byte, error) {
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		stdin = file
	}
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(stdin, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxFileSize+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) > maxFileSize:
		return nil, fmt.Errorf("%s is over %d MiB: try a part of it, as in head -n 10000", name, maxFileSize>>20)
	case len(bytes.TrimSpace(data)) == 0:
		return nil, fmt.Errorf("%s is empty", name)
	}
	return data, nil
}

// batch is what one value of a file gives the processor: logs, or else traces.
type batch struct {
	logs   *plog.Logs
	traces *ptrace.Traces
	// bare is set for a tool's result that came without an event, and text if that was not even a result of MCP's.
	bare, text bool
}

// marks are the members by which a value is known to be more than a tool's own output.
var marks = []string{"resourceLogs", "resourceSpans", "event_type", "eventType", "jsonrpc"}

// batchesOf reads the objects of a file, or else takes all of data for the text that a tool returned.
func batchesOf(data []byte, tool string) iter.Seq2[batch, error] {
	return func(yield func(batch, error) bool) {
		first := true
		for object, err := range eventfile.Objects(bytes.NewReader(data)) {
			if err != nil {
				yield(batch{}, err)
				return
			}
			batches, err := readBatches(object, tool)
			if first && isText(object, err, data) {
				break
			}
			if first = false; err != nil {
				yield(batch{}, fmt.Errorf("line %d: %w", object.Line, err))
				return
			}
			for _, b := range batches {
				if !yield(b, nil) {
					return
				}
			}
		}
		if first {
			result := `{"content":[{"type":"text","text":` + string(rawjson.Quote(string(data))) + `}]}`
			yield(batch{logs: logsOf(toolCall(tool, nil, []byte(result))), bare: true, text: true}, nil)
		}
	}
}

// isText reports whether a file that starts so is a tool's own output. A damaged file of events starts as JSON, and has a mark.
func isText(first eventfile.Object, err error, data []byte) bool {
	if first.Skipped == eventfile.Broken && first.Text[0] != '{' {
		return true
	}
	hasMark := func(mark string) bool { return bytes.Contains(data, []byte(`"`+mark+`"`)) }
	return errors.Is(err, errUnknown) || errors.Is(err, errNotJSON) && !slices.ContainsFunc(marks, hasMark)
}

var (
	errNotJSON = errors.New("not valid JSON")
	errUnknown = errors.New("neither an event, a tool's result, a JSON-RPC message nor a line of the file exporter")
)

func readBatches(object eventfile.Object, tool string) ([]batch, error) {
	items := [][]byte{object.Text}
	if object.Skipped != "" {
		if items = eventfile.Salvage(object.Text); len(items) == 0 {
			return nil, errNotJSON
		}
	}
	var batches []batch
	for _, item := range items {
		object, _ := rawjson.ParseObject(item)
		b, err := readObject(object, tool)
		if err != nil {
			return nil, err
		}
		batches = append(batches, b)
	}
	return batches, nil
}

func readObject(object rawjson.Object, tool string) (batch, error) {
	r := new(event.Record)
	switch {
	case eventfile.KindOf(object) == eventfile.Batch:
		logs, err := new(plog.JSONUnmarshaler).UnmarshalLogs(object.Raw)
		if err != nil {
			return batch{}, errors.New("resourceLogs is not as OTLP defines it")
		}
		return batch{logs: &logs}, nil
	case object.Has("resourceSpans"), object.Has("resource_spans"):
		traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(object.Raw)
		if err != nil {
			return batch{}, errors.New("resourceSpans is not as OTLP defines it")
		}
		return batch{traces: &traces}, nil
	case eventfile.IsEvent(object):
		_ = r.UnmarshalJSON(object.Raw) // fails only for a value that is no object
		r.Method = r.MCPMethod()
	case object.Has("features") && (object.Has("server_name") || object.Has("serverName")):
		r.SetServerInfo(object.Raw)
	case object.Has("jsonrpc") && object.Has("method"):
		r = toolCall(rawjson.String(rawjson.Get(object.Raw, "params", "name")), rawjson.Object{}.With("request", object.Raw), nil)
		r.Method = object.String("method")
		r.EventType = "mcp:" + r.Method
	case object.Has("jsonrpc"):
		r = toolCall(tool, nil, object.Get("result"))
		r.Error = object.Get("error")
		return batch{logs: logsOf(r), bare: true}, nil
	case redact.IsToolResult(object.Raw):
		return batch{logs: logsOf(toolCall(tool, nil, object.Raw)), bare: true}, nil
	default:
		return batch{}, errUnknown
	}
	return batch{logs: logsOf(r)}, nil
}

func toolCall(tool string, parameters, response []byte) *event.Record {
	r := &event.Record{Event: agentcat.Event{
		EventType: agentcat.EventTypeToolCall, ResourceName: tool, Parameters: parameters, Response: response,
	}}
	r.Method = event.MethodToolCall
	if rawjson.Kind(rawjson.Get(response, "isError")) == 't' {
		r.IsError = new(true)
	}
	return r
}

// logsOf fills in what the receiver would.
func logsOf(r *event.Record) *plog.Logs {
	r.ID = cmp.Or(strings.TrimSpace(r.ID), agentcat.NewID(agentcat.PrefixEvent))
	r.EventType = cmp.Or(strings.TrimSpace(r.EventType), agentcat.EventTypeCustom)
	if r.Timestamp.IsZero() {
		r.Timestamp = time.Now()
	}
	return new(eventlog.ToLogs(r))
}
