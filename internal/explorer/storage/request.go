package storage

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/findings"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// request is what an event says was asked for.
type request struct {
	// arguments are the tool's or prompt's own, or nil if they are not known.
	arguments []byte
	// continues is set on a later round of a call, which repeats the arguments of the first.
	continues bool
}

var requestShape = rawjson.Shape{"arguments": {}, "request": {"params": {"arguments": {}}}}

func readRequest(r *event.Record) request {
	if !strings.HasPrefix(r.EventType, "mcp:") {
		return request{}
	}
	params, _ := rawjson.ParseShape(r.Parameters, requestShape)
	if message := params.Object("request"); message.Raw != nil {
		params = message.Object("params")
	}
	req := request{continues: r.Tags[event.TagMRTR] == "continuation" ||
		rawjson.Present(params.Get("inputResponses")) || rawjson.Present(params.Get("requestState"))}
	switch arguments := params.Object("arguments"); {
	case !params.Has("arguments") && !params.Has("name"):
	case arguments.Raw != nil:
		req.arguments = ownArguments(r, arguments)
	case rawjson.Present(params.Get("arguments")):
		req.arguments = params.Get("arguments")
	default:
		req.arguments = []byte("{}")
	}
	return req
}

// pollingTool matches the names of tools that ask how work is going.
var pollingTool = regexp.MustCompile(`(?i)status|poll|wait|progress|task|job`)

// key returns the Row.ArgumentsKey of a call.
func (req request) key(row *Row, result findings.Result) int64 {
	if row.Session == "" || req.arguments == nil || req.continues || result.Unfinished() && pollingTool.MatchString(row.Tool) {
		return 0
	}
	arguments := Canonical(req.arguments)
	if IsObscured(arguments) {
		return 0
	}
	sum := sha256.Sum256(append([]byte(row.Server+"\x00"+row.Tool+"\x00"), arguments...))
	return int64(binary.BigEndian.Uint64(sum[:])>>1) | 1
}

// Canonical returns a copy of a JSON value that is the same however its members are ordered, spaced and escaped.
// Integers keep their digits.
func Canonical(raw []byte) []byte {
	value := jsontext.Value(bytes.Clone(raw))
	if value.Format(rawjson.Lenient, jsontext.ReorderRawObjects(true), jsontext.CanonicalizeRawFloats(true)) != nil {
		return raw
	}
	return value
}
