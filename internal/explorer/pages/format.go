package pages

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/explorer/diff"
	"github.com/otelcol-agentcat/collector/internal/explorer/query"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/explorer/triage"
	"github.com/otelcol-agentcat/collector/internal/runes"
)

var functions = template.FuncMap{
	"asset":     assetPath,
	"bar":       bar,
	"bytes":     byteSize,
	"cells":     func(f storage.Figures, rows link, most int64) figureCells { return figureCells{f, rows, most} },
	"count":     count,
	"counted":   counted,
	"cut":       cut,
	"diff":      diffLines,
	"shorten":   diff.FirstChanges,
	"duration":  duration,
	"exactly":   query.Exactly,
	"int64":     func(n int) int64 { return int64(n) },
	"kind":      kindOf,
	"length":    length,
	"large":     func(tokens int64) bool { return tokens >= storage.LargeResultTokens },
	"least":     func(a, b int) int { return min(a, b) },
	"evidence":  triage.Evidence,
	"moment":    momentText,
	"state":     stateOf,
	"statement": statementHTML,
	"most":      most,
	"ms":        milliseconds,
	"offset":    offset,
	"outcome":   outcomeLabel,
	"path":      pathHTML,
	"pattern":   patternHTML,
	"plain":     plainHTML,
	"payload":   func(raw []byte) template.HTML { return payloadHTML(raw, wholePayload) },
	"percent":   percent,
	"share":     share,
	"text":      textHTML,
	"when":      timeHTML,
}

// Pages write counts as the sentences of findings do.
var count, counted = triage.Grouped, triage.Counted

// compact writes a count for an axis.
func compact(n float64) string {
	switch {
	case n >= 1e6:
		return threeDigits(n/1e6) + "M"
	case n >= 1e3:
		return threeDigits(n/1e3) + "k"
	}
	return threeDigits(n)
}

func threeDigits(n float64) string {
	scale := 1.0
	for scale < 1000 && n*scale < 100 {
		scale *= 10
	}
	return strconv.FormatFloat(math.Round(n*scale)/scale, 'f', -1, 64)
}

func share(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) }

// percent never rounds some to none, or nearly all to all.
func percent(share float64) string {
	switch {
	case share == 0:
		return "0%"
	case share < 0.001:
		return "<0.1%"
	case share > 0.999 && share < 1:
		return ">99.9%"
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*share), ".0") + "%"
}

func milliseconds(ms float64) string {
	switch {
	case ms >= 120_000:
		return length(time.Duration(ms * float64(time.Millisecond)))
	case ms >= 999.5:
		return threeDigits(ms/1000) + " s"
	case ms >= 10:
		return fmt.Sprintf("%.0f ms", ms)
	case ms >= 1:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", ms), ".0") + " ms"
	}
	return threeDigits(ms) + " ms"
}

// duration is for an event, which its sender may not have timed.
func duration(ms *float64) string {
	if ms == nil {
		return "–"
	}
	return milliseconds(*ms)
}

func length(d time.Duration) string {
	two := func(large time.Duration, largeUnit string, small time.Duration, smallUnit string) string {
		if rest := d % large / small; rest > 0 {
			return fmt.Sprintf("%d %s %d %s", d/large, largeUnit, rest, smallUnit)
		}
		return fmt.Sprintf("%d %s", d/large, largeUnit)
	}
	switch {
	case d >= day:
		return two(day, "d", time.Hour, "h")
	case d >= time.Hour:
		return two(time.Hour, "h", time.Minute, "min")
	case d >= time.Minute:
		return two(time.Minute, "min", time.Second, "s")
	case d >= time.Second || d == 0:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", d.Seconds()), ".0") + " s"
	}
	return fmt.Sprintf("%d ms", d.Milliseconds())
}

// offset writes the time since a session began. It keeps the seconds, which tell a long session's steps apart.
func offset(d time.Duration) string {
	seconds := int64(d / time.Second)
	switch {
	case d >= time.Hour:
		return fmt.Sprintf("+%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	case d >= time.Minute:
		return fmt.Sprintf("+%d:%02d", seconds/60, seconds%60)
	}
	return "+" + length(d)
}

func byteSize(n int64) string {
	size, units := float64(n), []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for ; size >= 1024 && len(units) > 1; size /= 1024 {
		units = units[1:]
	}
	return threeDigits(size) + " " + units[0]
}

func cut(n int, s string) string {
	if short := runes.Cut(s, n); short != s {
		return short + "…"
	}
	return s
}

// timeLayouts are what a reader without the script sees. The script has a format of each name.
var timeLayouts = map[string]string{
	"minute":  "Jan 2 2006, 15:04 UTC",
	"second":  "Jan 2 2006, 15:04:05 UTC",
	"precise": "Jan 2 2006, 15:04:05.000 UTC",
	"clock":   "15:04:05 UTC",
	"ago":     "Jan 2 2006, 15:04 UTC",
}

// timeHTML writes a time that the script moves to the reader's zone.
func timeHTML(format string, t time.Time) template.HTML {
	if t.IsZero() {
		return `<span class="none">–</span>`
	}
	t = t.UTC()
	return template.HTML(fmt.Sprintf(`<time datetime="%s" data-format="%s">%s</time>`,
		t.Format("2006-01-02T15:04:05.000Z"), format, t.Format(timeLayouts[format])))
}

var (
	masks = regexp.MustCompile(`\[redacted(:[\w-]+)*\]|\[[a-z ]+ redacted - not supported by AgentCat\]`)
	// With these characters, a text can make itself read as another.
	directionControls = regexp.MustCompile(`[\x{202A}-\x{202E}\x{2066}-\x{2069}]`)
	placeholders      = regexp.MustCompile(`&lt;(n|id|path|value)&gt;`)
)

// escape makes recorded text safe in an element, with its masks marked. A mask has no character that is escaped.
func escape(s string) string {
	s = directionControls.ReplaceAllStringFunc(s, func(control string) string { return strings.Trim(strconv.QuoteToASCII(control), `"`) })
	return masks.ReplaceAllString(template.HTMLEscapeString(s), `<mark>$0</mark>`)
}

// textHTML isolates recorded text, so that right-to-left text does not reorder what stands beside it.
func textHTML(s string) template.HTML { return template.HTML("<bdi>" + escape(s) + "</bdi>") }

// plainHTML is textHTML for a part of a text, which is isolated as a whole.
func plainHTML(s string) template.HTML { return template.HTML(escape(s)) }

// patternHTML is textHTML for an error group's message, which has placeholders.
func patternHTML(s string) template.HTML {
	if s == "" {
		return "No message"
	}
	return template.HTML(placeholders.ReplaceAllString(string(textHTML(s)), `<var>$0</var>`))
}

// pathHTML is textHTML for a path, which may wrap after its dots.
func pathHTML(s string) template.HTML {
	return template.HTML(strings.ReplaceAll(string(textHTML(s)), ".", ".<wbr>"))
}

// bar draws a share beside the figure that states it.
func bar(part, whole int64) template.HTML {
	width := 100 * min(share(part, whole), 1)
	if part > 0 {
		width = max(width, 3)
	}
	return template.HTML(fmt.Sprintf(`<svg class="bar" aria-hidden="true"><rect width="%.1f%%" height="100%%" rx="2"/></svg>`, width))
}

var outcomeLabels = map[storage.Outcome]string{
	storage.OutcomeError: "Error", storage.OutcomeHiddenFailure: "Hidden failure", storage.OutcomeFailedTask: "Failed task",
}

func outcomeLabel(outcome storage.Outcome) string { return cmp.Or(outcomeLabels[outcome], "OK") }
