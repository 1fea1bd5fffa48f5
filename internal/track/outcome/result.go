package outcome

import (
	"math"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// resultText joins the text blocks of a tool's result.
// See https://modelcontextprotocol.io/specification/2026-07-28/server/tools#tool-result.
func resultText(r rawjson.Object) string {
	var texts []string
	for _, block := range r.Objects("content") {
		if block.String("type") == "text" {
			texts = append(texts, block.String("text"))
		}
	}
	return strings.TrimSpace(strings.Join(texts, " "))
}

// outputTokens estimates what a tool's result costs a model to read, as AgentCat's SDKs do.
func outputTokens(r rawjson.Object) *int32 {
	blocks := r.Objects("content")
	switch {
	case r.Raw == nil:
		return nil
	case rawjson.Kind(r.Get("content")) != '[':
		return estimate(compactSize(r.Raw))
	case len(blocks) == 0:
		return estimate(compactSize(r.Get("structuredContent")))
	}
	size := 0
	for _, block := range blocks {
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
