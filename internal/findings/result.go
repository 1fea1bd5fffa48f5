package findings

import (
	"cmp"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// Result is a tool's result, as far as the rules look into it.
type Result struct {
	object     rawjson.Object
	blocks     []rawjson.Object
	structured rawjson.Object
	// texts are the first text block, and a text that the structured content only wraps, without white space around them.
	texts []string
	// data are the structured content, and the JSON object that each of texts holds.
	data []rawjson.Object
}

var resultShape = rawjson.Shape{"content": {}, "structuredContent": {}, "structured_content": {}}

// ReadResult reads the result of a tools/call. It shares the bytes.
func ReadResult(response []byte) Result {
	var r Result
	r.object, _ = rawjson.ParseShape(response, resultShape)
	r.blocks = r.object.Objects("content")
	var first []byte
	if i := slices.IndexFunc(r.blocks, func(b rawjson.Object) bool { return rawjson.Kind(b.Get("text")) == '"' }); i >= 0 {
		first = r.blocks[i].Get("text")
		r.texts = append(r.texts, strings.TrimSpace(rawjson.String(first)))
	}
	// Python's SDK may spell the members of a result in snake case.
	if r.structured = r.object.Object("structuredContent"); r.structured.Raw == nil {
		r.structured = r.object.Object("structured_content")
	}
	// It also wraps what a tool returns, unless the tool's type says that it is an object.
	switch wrapped := r.structured.Get("result"); {
	case r.structured.Raw == nil:
	case len(r.structured.Members) > 1 || wrapped == nil:
		r.data = append(r.data, r.structured)
	case rawjson.Kind(wrapped) == '{':
		r.data = append(r.data, r.structured.Object("result"))
	case rawjson.Kind(wrapped) == '"' && !slices.Equal(first, wrapped):
		r.texts = append(r.texts, strings.TrimSpace(rawjson.String(wrapped)))
	}
	for _, text := range r.texts {
		if !strings.HasPrefix(text, "{") {
			continue
		}
		if object, ok := rawjson.ParseObject([]byte(text)); ok {
			r.data = append(r.data, object)
		}
	}
	return r
}

// Text returns the result's first text.
func (r Result) Text() string {
	if len(r.texts) == 0 {
		return ""
	}
	return r.texts[0]
}

// Size returns the bytes that count towards a result's tokens.
func (r Result) Size() (n int) {
	for _, block := range r.blocks {
		n += rawjson.StringSize(block.Get("text")) + rawjson.StringSize(rawjson.Get(block.Get("resource"), "text"))
	}
	if len(r.blocks) == 0 {
		return len(r.structured.Raw)
	}
	return n
}

// Unfinished reports whether the result says that some work is still going on.
func (r Result) Unfinished() bool {
	return slices.ContainsFunc(r.data, func(data rawjson.Object) bool {
		state := strings.ToLower(cmp.Or(data.String("status"), data.String("state")))
		return slices.Contains([]string{"working", "running", "pending", "queued", "processing", "in_progress", "in progress"}, state)
	})
}
