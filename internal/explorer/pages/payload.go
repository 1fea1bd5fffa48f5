package pages

import (
	"bytes"
	"html/template"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/runes"
)

// Budgets say how many characters of a payload a page shows.
const (
	wholePayload = 1 << 20
	stepPayload  = 3000
)

const (
	// A value that is deeper is shown as plain text, which bounds the indentation and the work.
	maxDepth = 24
	// An object or array up to this size, with none inside it, stays on one line.
	oneLineBytes = 64
	// Below the top levels, a value of more bytes starts folded, unless it has a mask.
	foldedBytes = 8000
)

// payloadHTML writes JSON as a tree that folds. Members keep their order and numbers their digits.
func payloadHTML(raw []byte, budget int) template.HTML {
	t := tree{budget: budget}
	t.WriteString(`<div class="json">`)
	t.value("", bytes.TrimSpace(raw), 0)
	t.WriteString(`</div>`)
	return template.HTML(t.String())
}

type tree struct {
	strings.Builder
	budget int
}

// entry is a member of an object, or with no name an item of an array.
type entry struct {
	// label is HTML.
	label string
	value []byte
}

func (t *tree) text(class, s string) string {
	shown := runes.Cut(s, max(t.budget, 40))
	t.budget -= len(shown) + 8
	html := `<span class="` + class + `">` + escape(shown) + `</span>`
	if shown != s {
		html += `<span class="note">… ` + byteSize(int64(len(s)-len(shown))) + ` more</span>`
	}
	return html
}

// split returns the entries and brackets of an object or array, and no brackets for any other value.
func split(raw []byte) (entries []entry, brackets string) {
	if object, ok := rawjson.ParseObject(raw); ok {
		for _, m := range object.Members {
			entries = append(entries, entry{`<span class="key">` + escape(cut(200, string(m.Name))) + `</span>: `, m.Value})
		}
		return entries, "{}"
	}
	items, ok := rawjson.ParseArray(raw)
	if !ok {
		return nil, ""
	}
	for _, item := range items {
		entries = append(entries, entry{value: item})
	}
	return entries, "[]"
}

// embedded returns the object or array that a string holds, as the text of many results does, or nil.
func embedded(text string) []byte {
	raw := []byte(strings.TrimSpace(text))
	if isContainer(raw) && rawjson.Valid(raw) {
		return raw
	}
	return nil
}

func isContainer(raw []byte) bool { return rawjson.Kind(raw) == '{' || rawjson.Kind(raw) == '[' }

func (t *tree) scalar(raw []byte) string {
	if rawjson.Kind(raw) == '"' {
		return t.text("string", `"`+rawjson.String(raw)+`"`)
	}
	return t.text("literal", string(raw))
}

func (t *tree) value(label string, raw []byte, depth int) {
	if inner := embedded(rawjson.String(raw)); inner != nil && depth < maxDepth {
		raw, label = inner, label+`<span class="as-text">JSON in a string</span> `
	}
	var entries []entry
	var brackets string
	if depth < maxDepth && isContainer(raw) {
		entries, brackets = split(raw)
	}
	t.budget -= 4 + len(label)/4
	switch {
	case brackets == "":
		t.WriteString("<div>" + label + t.scalar(raw) + "</div>")
	case len(entries) == 0 || depth > 0 && len(raw) <= oneLineBytes && !bytes.ContainsAny(raw[1:], "{["):
		shown := make([]string, len(entries))
		for i, e := range entries {
			shown[i] = e.label + t.scalar(e.value)
		}
		t.WriteString("<div>" + label + brackets[:1] + strings.Join(shown, ", ") + brackets[1:] + "</div>")
	default:
		t.fold(label, entries, brackets, depth, depth < 2 || len(raw) <= foldedBytes || bytes.Contains(raw, []byte("[redacted")))
	}
}

func (t *tree) fold(label string, entries []entry, brackets string, depth int, open bool) {
	noun := "item"
	if brackets == "{}" {
		noun = "member"
	}
	if open {
		t.WriteString("<details open>")
	} else {
		t.WriteString("<details>")
	}
	t.WriteString("<summary>" + label + brackets[:1] + `<span class="folded"> <span class="note">` + counted(int64(len(entries)), noun) +
		"</span> " + brackets[1:] + `</span></summary><div class="entries">`)
	for i, e := range entries {
		if t.budget <= 0 {
			t.WriteString(`<div class="note">… ` + counted(int64(len(entries)-i), "more "+noun) + `</div>`)
			break
		}
		t.value(e.label, e.value, depth+1)
	}
	t.WriteString("</div>" + brackets[1:] + "</details>")
}

// resultHTML shows what an agent reads of a tool's result: its texts and its structured content, if it has no other blocks.
func resultHTML(response []byte, budget int) template.HTML {
	result, _ := rawjson.ParseObject(response)
	blocks := result.Objects("content")
	if len(blocks) == 0 || slices.ContainsFunc(blocks, func(block rawjson.Object) bool { return block.String("type") != "text" }) {
		return payloadHTML(response, budget)
	}
	t := tree{budget: budget}
	structured, omitted := result.Get("structuredContent"), int64(0)
	for _, block := range blocks {
		text := block.String("text")
		switch raw := embedded(text); {
		case t.budget <= 0:
			omitted++
		case raw != nil:
			t.value("", raw, 0)
		default:
			t.WriteString("<div>" + t.text("plain", text) + "</div>")
		}
	}
	if omitted > 0 {
		t.WriteString(`<div class="note">… ` + counted(omitted, "more text") + `</div>`)
	}
	if rawjson.Present(structured) {
		// Clients differ in which of the two they give to the model, so each has its own budget.
		t.budget = budget
		t.value(`<span class="key">structuredContent</span>: `, structured, 0)
	}
	return template.HTML(`<div class="json">` + t.String() + `</div>`)
}
