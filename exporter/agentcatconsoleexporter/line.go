package agentcatconsoleexporter

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/runes"
	"github.com/otelcol-agentcat/collector/internal/track/inject"
)

// Widths, in characters.
const (
	clientWidth = 18
	nameWidth   = 80
	textWidth   = 200
)

// line describes an event, in the time zone of now.
func line(r *event.Record, now time.Time) string {
	at, layout := r.Timestamp.In(now.Location()), time.DateTime
	if at.Format(time.DateOnly) == now.Format(time.DateOnly) {
		layout = time.TimeOnly
	}
	outcome, duration, text := "ok", "", plain(r.UserIntent, textWidth)
	if r.Duration != nil {
		duration = fmt.Sprintf("%.1f ms", float64(*r.Duration)/float64(time.Millisecond))
	}
	switch {
	case r.Failed():
		outcome = "ERROR"
		if failure := r.ErrorData(); failure != nil && failure.Message != "" {
			text = strings.TrimSpace(text + " → " + plain(failure.Message, textWidth))
		}
	case r.MCPMethod() == event.MethodToolCall && r.ResourceName == inject.MissingToolName:
		outcome = "MISSING"
	}
	return strings.TrimSpace(fmt.Sprintf("%s  %-*s  %-32s %-7s %9s  %s",
		at.Format(layout), clientWidth, cmp.Or(plain(r.ClientName, clientWidth), "-"),
		plain(eventlog.Summary(r), nameWidth), outcome, duration, text))
}

// plain makes one short line of a stranger's text. It drops what a terminal would obey, and what would reorder the line.
func plain(s string, width int) string {
	if cut := runes.Cut(s, width); cut != s {
		s = runes.Cut(cut, width-1) + "…"
	}
	return strings.Join(strings.FieldsFunc(runes.Mend(s), func(r rune) bool {
		return unicode.In(r, unicode.White_Space, unicode.Cc, unicode.Bidi_Control)
	}), " ")
}
