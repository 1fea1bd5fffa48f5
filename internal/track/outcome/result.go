package outcome

import (
	"math"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// result is a tool's result, read as far as the event needs.
// See https://modelcontextprotocol.io/specification/2026-07-28/server/tools#tool-result.
type result struct {
	rawjson.Object
	// blocks are those of content.
	blocks []rawjson.Object
}

func readResult(object rawjson.Object) result {
	return result{Object: object, blocks: object.Objects("content")}
}

// text joins the text blocks.
func (r result) text() string {
	var texts []string
	for _, block := range r.blocks {
		if block.String("type") == "text" {
			texts = append(texts, block.String("text"))
		}
	}
	return strings.TrimSpace(strings.Join(texts, " "))
}

// tokens estimates what the result costs a model to read, as AgentCat's SDKs do.
func (r result) tokens() *int32 {
	switch {
	case r.Raw == nil:
		return nil
	case rawjson.Kind(r.Get("content")) != '[':
		return estimate(compactSize(r.Raw))
	case len(r.blocks) == 0:
		return estimate(compactSize(r.Get("structuredContent")))
	}
	size := 0
	for _, block := range r.blocks {
		switch block.String("type") {
		case "text":
			size += rawjson.StringSize(block.Get("text"))
		case "resource":
			size += rawjson.StringSize(block.Object("resource").Get("text"))
		}
	}
	return estimate(size)
}

func inputTokens(arguments []byte) *int32 {
	if !rawjson.Present(arguments) {
		return nil
	}
	return estimate(compactSize(arguments))
}

// compactSize does not depend on how the sender spaced or escaped its JSON.
func compactSize(raw []byte) int {
	if !rawjson.Present(raw) {
		return 0
	}
	return len(rawjson.Minimal(raw))
}

// estimate counts a token for each 3.5 bytes, rounded up.
func estimate(size int) *int32 {
	return new(int32(min((2*int64(size)+6)/7, math.MaxInt32)))
}
