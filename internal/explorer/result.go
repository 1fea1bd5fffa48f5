package explorer

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// result is a tool's result, as far as the explorer looks into it.
type result struct {
	object rawjson.Object
	blocks []rawjson.Object
	// firstText is the first text block's string, still quoted.
	firstText []byte
	// textStart is how that text begins, after white space. It spares decoding the long texts that most results are.
	textStart string
	// data is the structured content, or else the JSON object that the first text block holds.
	data rawjson.Object
}

// textPeek is how much of a quoted text is enough to see how it starts.
const textPeek = 64

var resultShape = rawjson.Shape{"content": {}, "structuredContent": {}, "structured_content": {}}

func readResult(response []byte) result {
	var r result
	r.object, _ = rawjson.ParseShape(response, resultShape)
	r.blocks = r.object.Objects("content")
	if i := slices.IndexFunc(r.blocks, func(b rawjson.Object) bool { return rawjson.Kind(b.Get("text")) == '"' }); i >= 0 {
		r.firstText = r.blocks[i].Get("text")
		r.textStart = startOf(r.firstText)
	}
	// Python's SDK may spell the members of a result in snake case.
	for _, name := range []string{"structuredContent", "structured_content"} {
		if r.data.Raw == nil {
			r.data = r.object.Object(name)
		}
	}
	if r.data.Raw == nil && r.textStartsWith("{") {
		r.data, _ = rawjson.ParseObject([]byte(r.text()))
	}
	return r
}

func (r result) text() string { return strings.TrimSpace(rawjson.String(r.firstText)) }

var escapedSpace = strings.NewReplacer(`\n`, "", `\r`, "", `\t`, "")

func startOf(quoted []byte) string {
	return strings.TrimSpace(escapedSpace.Replace(string(quoted[1:min(len(quoted), textPeek)])))
}

func (r result) textStartsWith(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(r.textStart, prefix) })
}

// size returns the bytes that count towards a result's tokens.
func (r result) size() (n int) {
	for _, block := range r.blocks {
		n += rawjson.StringSize(block.Get("text")) + rawjson.StringSize(rawjson.Get(block.Get("resource"), "text"))
	}
	if len(r.blocks) == 0 {
		return len(r.data.Raw)
	}
	return n
}

// hiddenFailure returns the message of a result that is plainly an error, or "".
func (r result) hiddenFailure() string {
	switch {
	case rawjson.Kind(r.object.Get("isError")) == 't' || rawjson.Kind(r.object.Get("is_error")) == 't':
		return cmp.Or(r.text(), unknownError)
	case r.textStartsWith("Error:", "Failed to ", "Error executing tool", "Traceback (most recent call last)"):
		return r.text()
	case r.textStartsWith("ERROR:", "error:") && !strings.Contains(r.text(), "\n"):
		// With more lines, it is as likely to be a log or a compiler's output.
		return r.text()
	}
	return failureIn(r.data)
}

// failureIn returns the message of an object that reports a failure, or "".
func failureIn(data rawjson.Object) string {
	status, problem := strings.ToLower(data.String("status")), data.Get("error")
	var flag string
	switch {
	case data.Raw == nil:
		return ""
	case rawjson.Kind(data.Get("success")) == 'f':
		flag = "success is false"
	case rawjson.Kind(data.Get("ok")) == 'f':
		flag = "ok is false"
	case status == "error":
		flag = "status is error"
	case rawjson.Kind(data.Get("success")) == 't' || rawjson.Kind(data.Get("ok")) == 't' || status == "ok" || status == "success":
		return ""
	case rawjson.Kind(problem) == 't':
		flag = "error is true"
	case rawjson.Kind(problem) == '{' && len(data.Object("error").Members) > 0:
		flag = string(bytes.TrimSpace(problem))
	case !slices.Contains([]string{"", "none", "null", "false", "ok", "0"}, strings.ToLower(strings.TrimSpace(rawjson.String(problem)))):
	default:
		return ""
	}
	return cmp.Or(messageIn(data), flag)
}

// messageIn returns the sentence in an object that describes an error, or "".
func messageIn(data rawjson.Object) string {
	return strings.TrimSpace(cmp.Or(
		strings.TrimSpace(data.String("error")), data.Object("error").String("message"),
		data.String("message"), data.String("reason"), data.String("detail"),
	))
}

// unfinished reports whether the result says that some work is still going on.
func (r result) unfinished() bool {
	state := strings.ToLower(cmp.Or(r.data.String("status"), r.data.String("state")))
	return slices.Contains([]string{"working", "running", "pending", "queued", "processing", "in_progress", "in progress"}, state)
}
