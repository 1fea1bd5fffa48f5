package agentcatredactprocessor

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/otelcol-agentcat/collector/internal/testkit/fake"
)

// vocabulary has the pairs of letters and the words that make detectors look twice.
var vocabulary = strings.Fields(`the of and to a in is that for it was with as on be by this would have from which between back work
	customer order, shipment (delayed) account content because service should number about their people before system provides
	London Monday "urgent" follow-up 2026 15% note: second version process without example`)

func (g generator) sentence() string {
	words := make([]string, 6+g.IntN(12))
	for i := range words {
		words[i] = g.Pick(vocabulary...)
	}
	return "The " + strings.Join(words, " ") + ". "
}

func (g generator) codeLine() string {
	name := func() string {
		return g.Pick("order", "rowCount", "ctx", "result", "MaxItems", "buffer", "userID", "err", "options")
	}
	line := g.Pick("\t%s := load(%s, %s)\n", "\tif %s != nil && len(%s) > %s {\n", "\t\treturn fmt.Errorf(\"cannot read %s: %%w\", %s.%s)\n\t}\n",
		"// The %s is kept until %s has seen the %s.\n", "\tfor key, value := range %s[%s].%s {\n", "}\n\nfunc (s *Store) %s(%s string, %s int) error {\n")
	return fmt.Sprintf(line, name(), name(), name())
}

func (g generator) row(note string) string {
	return fmt.Sprintf(`{"id":%q,"name":%q,"updated":"2026-03-%02dT09:%02d:00Z","price":%d.5,"url":"https://example.com/items/%d","note":%s}`,
		g.UUID(), g.Pick("Blue kettle", "Desk", "USB-C cable"), 1+g.IntN(28), g.IntN(60), g.IntN(900), g.IntN(99999), quoted(note))
}

// repeated joins pieces until they have that size.
func repeated(size int, separator string, piece func() string) string {
	var text strings.Builder
	for text.WriteString(piece()); text.Len() < size; {
		text.WriteString(separator + piece())
	}
	return text.String()
}

// shapes make results of about a size, of the kinds that tools return.
var shapes = []struct {
	name string
	make func(g generator, size int) string
}{
	{"Prose", func(g generator, size int) string {
		return textResult(repeated(size, "", func() string { return g.sentence() + g.Pick("", "", "", "\n\n") }))
	}},
	{"Code", func(g generator, size int) string { return textResult(repeated(size, "", g.codeLine)) }},
	{"Log", func(g generator, size int) string {
		return textResult(repeated(size, "\n", func() string {
			return fmt.Sprintf("2026-03-01T09:%02d:11Z INFO request_id=%s status=200 path=/v1/items/%d took=%dms", g.IntN(60), g.Text(fake.Hex, 16), g.IntN(9999), g.IntN(99))
		}))
	}},
	{"Rows", func(g generator, size int) string { return textResult(g.rows(size, g.sentence)) }},
	{"Lines", func(g generator, size int) string {
		return textResult(repeated(size, "\n", func() string { return g.row(g.sentence()) }))
	}},
	{"Pretty", func(g generator, size int) string {
		var pretty bytes.Buffer
		_ = json.Indent(&pretty, []byte(g.rows(size*3/4, g.sentence)), "", "  ")
		return textResult(pretty.String())
	}},
	{"NonASCII", func(g generator, size int) string { return textResult(g.rows(size, g.foreignSentence)) }},
	{"EscapedNonASCII", func(g generator, size int) string {
		escape := func(char string) string { return fmt.Sprintf(`\u%04x`, []rune(char)[0]) }
		return textResult(regexp.MustCompile(`[^ -~]`).ReplaceAllStringFunc(g.rows(size/2, g.foreignSentence), escape))
	}},
	{"Structured", func(g generator, size int) string { return `{"structuredContent":` + g.rows(size, g.sentence) + `}` }},
	{"SmallStrings", func(g generator, size int) string {
		return `{"structuredContent":[` + repeated(size, ",", func() string {
			return "[" + repeated(400, ",", func() string { return quoted(g.Pick("ok", "DE", "open", "Berlin", "n/a", "x-large", "7")) }) + "]"
		}) + `]}`
	}},
	{"Documents", func(g generator, size int) string {
		return textResult(g.rows(size, func() string { return repeated(size/50, "", g.sentence) }))
	}},
	{"Image", func(g generator, size int) string {
		return `{"content":[{"type":"image","data":"` + g.Text(fake.Alnum+"+/", size) + `"}]}`
	}},
}

func (g generator) foreignSentence() string {
	return repeated(90, "", func() string {
		return g.Pick("ご注文の商品は明日発送されます。", "Заказ уже в пути. ", "Größe geändert – ", "订单已取消，")
	})
}

func (g generator) rows(size int, note func() string) string {
	return `{"items":[` + repeated(size, ",", func() string { return g.row(note()) }) + `],"more":false}`
}

// BenchmarkShapes keeps the speed from being fitted to the workload. Compare each with its own validation.
func BenchmarkShapes(b *testing.B) {
	for _, shape := range shapes {
		for _, size := range []int{16, 4000} {
			b.Run(fmt.Sprintf("%s/%dKB", shape.name, size), func(b *testing.B) {
				r := toolCall("{}", shape.make(generator{fake.New(1)}, size*1000))
				b.Run("redact", func(b *testing.B) { benchmark(b, createDefaultConfig().(*Config), r) })
				b.Run("validate", func(b *testing.B) { validate(b, r) })
			})
		}
	}
}
