package triage

import (
	"fmt"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var english = message.NewPrinter(language.English)

// Grouped writes a count with a comma before each three digits.
func Grouped(n int64) string { return english.Sprintf("%d", n) }

// Counted writes a count with its noun, as in "1,200 calls".
func Counted(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Grouped(n) + " " + noun + "s"
}

// inSessions says nothing of calls that had no session.
func inSessions(n int64) string {
	if n == 0 {
		return ""
	}
	return ", in " + Counted(n, "session")
}

func percent(share float64) string {
	switch {
	case share > 0 && share < 0.001:
		return "under 0.1%"
	case share > 0.999 && share < 1:
		return "over 99.9%"
	case share > 0 && share < 0.095, share > 0.99 && share < 1:
		return fmt.Sprintf("%.1f%%", 100*share)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

func milliseconds(ms float64) string {
	if ms >= 1000 {
		return fmt.Sprintf("%.1f s", ms/1000)
	}
	return fmt.Sprintf("%.0f ms", ms)
}
