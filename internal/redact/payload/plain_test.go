package payload

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/redact/scan"
	"github.com/otelcol-agentcat/collector/internal/testkit/fake"
)

func randomValue(source fake.Source, depth int) string {
	list := func(entry func() string) string {
		entries := make([]string, source.IntN(6))
		for i := range entries {
			entries[i] = entry()
		}
		return strings.Join(entries, source.Pick(",", ",", ", ", " ,\n"))
	}
	switch n := source.IntN(9); {
	case depth > 0 && n < 3:
		return "{" + list(func() string {
			return `"` + source.Pick("id", "id", "note", "", "name", "value", "type", "text", "element", "columns", "rows", "password", "db_pass", "properties",
				"content", `\u0069d`, "a@example.com", "id 7") + source.Pick(`":`, `":`, `": `, `" :`) + randomValue(source, depth-1)
		}) + "}"
	case depth > 0 && n < 5:
		return "[" + list(func() string { return randomValue(source, depth-1) }) + "]"
	case depth > 0 && n == 5:
		return string(rawjson.Quote(source.Pick("", "", "see ") + randomValue(source, depth-1)))
	case n == 6:
		return source.Pick("7", "-1.5e3", "4711", "null", "true", source.Card())
	}
	return string(rawjson.Quote(source.Pick("", "ok", "hunter2", "password", "Password field", "image", "--token", "-pabc", "mysql", "id 7", "id%207", "a\nb",
		"2026-03-01T09:00:00Z", " [4711]", "\ufeff[4711]", "[redacted]", source.Email(), source.Token(), strings.Repeat("QUJD", source.IntN(40)/39*minBase64/4))))
}

// requireSameWithoutShortcut takes a Redactor with the shortcut, and one without.
func requireSameWithoutShortcut(t *testing.T, redactors [2]*Redactor, raw string, layout Layout) {
	type outcome struct {
		masked, text string
		shape        Shape
		err          error
		counts       [scan.Kinds]int
		found        []Finding
	}
	var outcomes [2]outcome
	for i, r := range redactors {
		r.Reset()
		masked, shape, err := r.JSON([]byte(raw), Field{Layout: layout, Set: scan.All})
		text := r.Text(strings.Trim(raw, `"`), Field{Set: scan.All})
		// No limit is lower.
		shape.String = max(shape.String, MinString)
		outcomes[i] = outcome{string(masked), text, shape, err, r.Counts, append([]Finding{}, r.Findings...)}
	}
	require.Equal(t, outcomes[1], outcomes[0], raw)
}

func redactorsToCompare(t testing.TB) [2]*Redactor {
	pattern, err := scan.Compile(`id \d|4711`)
	require.NoError(t, err)
	scanner := scan.New(scan.Options{Detectors: []scan.Kind{scan.Secrets, scan.Email, scan.PaymentCard}, Patterns: []*scan.Expression{pattern}})
	redactors := [2]*Redactor{NewRedactor(scanner), NewRedactor(scanner)}
	redactors[1].noShortcut = true
	return redactors
}

func TestPlainEntriesComeOutTheSame(t *testing.T) {
	source, redactors := fake.New(1), redactorsToCompare(t)
	for range 5000 {
		raw := randomValue(source, 3)
		if i := source.IntN(4 * len(raw)); i < len(raw) {
			raw = raw[:i] + source.Pick("", ",", `"`, "}", "]", ":", "\x01") + raw[i+source.IntN(2):]
		}
		requireSameWithoutShortcut(t, redactors, raw, []Layout{Free, Data, Result}[source.IntN(3)])
	}
}

func FuzzPlainEntries(f *testing.F) {
	source, redactors := fake.New(2), redactorsToCompare(f)
	for range 30 {
		f.Add(randomValue(source, 3))
	}
	f.Fuzz(func(t *testing.T, raw string) { requireSameWithoutShortcut(t, redactors, raw, Data) })
}
