package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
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

// marks are the members by which a value is known to be more than a tool's own output.
var marks = []string{"resourceLogs", "resourceSpans", "event_type", "eventType", "jsonrpc"}

// form is how a tool's result came to the processor.
type form int

const (
	inEvent form = iota
	// bareResult came without an event, and plainText was not even a result of MCP's.
	bareResult
	plainText
)

// feed gives the processor the objects of a file, or else all of data as the text that a tool returned.
func (t *trial) feed(ctx context.Context, data []byte) error {
	first := true
	for object, err := range eventfile.Objects(bytes.NewReader(data)) {
		if err != nil {
			return err
		}
		if first && object.Skipped == eventfile.Broken && object.Text[0] != '{' {
			break
		}
		err = t.feedLine(ctx, object)
		if first && isText(err, data) {
			break
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", object.Line, err)
		}
		first = false
	}
	if !first {
		return nil
	}
	t.texts++
	result := `{"content":[{"type":"text","text":` + string(rawjson.Quote(string(data))) + `}]}`
	return t.consume(ctx, logsOf(toolCall(t.tool, nil, []byte(result))), plainText)
}

// isText reports whether a file whose first object fails so is a tool's own output. A damaged file of events has a mark.
func isText(err error, data []byte) bool {
	hasMark := func(mark string) bool { return bytes.Contains(data, []byte(`"`+mark+`"`)) }
	return errors.Is(err, errUnknown) || errors.Is(err, errNotJSON) && !slices.ContainsFunc(marks, hasMark)
}

var (
	errNotJSON = errors.New("not valid JSON")
	errUnknown = errors.New("neither an event, a tool's result, a JSON-RPC message nor a line of the file exporter")
)

// feedLine takes an object, or what can be saved of a line that is none.
func (t *trial) feedLine(ctx context.Context, object eventfile.Object) error {
	if object.Skipped == "" {
		return t.feedObject(ctx, object.Text)
	}
	err := errNotJSON
	for _, batch := range eventfile.Salvage(object.Text) {
		if err = t.feedObject(ctx, batch); err != nil {
			break
		}
	}
	return err
}

func (t *trial) feedObject(ctx context.Context, text []byte) error {
	object, _ := rawjson.ParseObject(text)
	r := new(event.Record)
	switch {
	case eventfile.KindOf(object) == eventfile.Batch:
		logs, err := new(plog.JSONUnmarshaler).UnmarshalLogs(object.Raw)
		if err != nil {
			return errors.New("resourceLogs is not as OTLP defines it")
		}
		return t.consume(ctx, logs, inEvent)
	case object.Has("resourceSpans"), object.Has("resource_spans"):
		traces, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces(object.Raw)
		if err != nil {
			return errors.New("resourceSpans is not as OTLP defines it")
		}
		t.spans += traces.SpanCount()
		return t.traces.ConsumeTraces(ctx, traces)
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
		r = toolCall(t.tool, nil, object.Get("result"))
		r.Error = object.Get("error")
		return t.consume(ctx, logsOf(r), bareResult)
	case redact.IsToolResult(object.Raw):
		return t.consume(ctx, logsOf(toolCall(t.tool, nil, object.Raw)), bareResult)
	default:
		return errUnknown
	}
	return t.consume(ctx, logsOf(r), inEvent)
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
func logsOf(r *event.Record) plog.Logs {
	r.ID = cmp.Or(strings.TrimSpace(r.ID), agentcat.NewID(agentcat.PrefixEvent))
	r.EventType = cmp.Or(strings.TrimSpace(r.EventType), agentcat.EventTypeCustom)
	if r.Timestamp.IsZero() {
		r.Timestamp = time.Now()
	}
	return eventlog.ToLogs(r)
}
