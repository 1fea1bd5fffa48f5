package notify

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/otelcol-agentcat/collector/internal/explorer/triage"
	"github.com/otelcol-agentcat/collector/internal/runes"
)

// maxLine is the most characters of a summary that a chat gets.
const maxLine = 600

type message struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	// Text is what a Slack-style webhook shows.
	Text string `json:"text"`
	Data data   `json:"data"`
}

type data struct {
	ID      string             `json:"id"`
	Kind    triage.FindingKind `json:"kind"`
	Server  string             `json:"server"`
	Tool    string             `json:"tool"`
	Summary string             `json:"summary"`
	URL     string             `json:"url"`
	FixedIn string             `json:"fixed_in,omitempty"`
	// Counts has the number of changes of each type, in a summary.
	Counts map[string]int `json:"counts,omitempty"`
}

// bodyOf words a change. A summary needs no finding.
func bodyOf(c *change, f *triage.Finding, linkBase string) []byte {
	d := data{ID: f.ID, Kind: f.Kind, Server: f.Server, Tool: f.Tool, Summary: f.Summary, URL: linkBase + "/findings/" + f.ID}
	var line string
	switch c.Type {
	case typeOpened:
		line = fmt.Sprintf("New in %s: %s", f.Server, f.Summary)
	case typeRegressed:
		line = fmt.Sprintf("Back in %s: %s", f.Server, f.Summary)
	case typeFixed:
		d.FixedIn = f.FixedIn
		line = fmt.Sprintf("Fixed in %s: %s", strings.TrimSpace(f.Server+" "+f.FixedIn), f.Summary)
	default:
		line = fmt.Sprintf("Many findings changed: %d opened, %d came back and %d were fixed",
			c.Counts[typeOpened], c.Counts[typeRegressed], c.Counts[typeFixed])
		d = data{Summary: line, URL: linkBase + "/", Counts: c.Counts}
	}
	body, _ := json.Marshal(message{c.Type, c.Time, inert(runes.Cut(line, maxLine)) + " " + d.URL, d}) // it has only text and numbers
	return body
}

var (
	// A zero-width space breaks what a chat would take for a mention, an address or a link, and leaves it readable.
	chatSyntax = strings.NewReplacer(
		"&", "&amp;", "<", "&lt;", ">", "&gt;",
		"@", "@\u200b", "#", "#\u200b", "](", "]\u200b(", "//", "/\u200b/",
	)
	// These are the dot of a host's name, and the colon of a scheme such as mailto.
	bareLink = regexp.MustCompile(`([\pL\pN]\.)(\pL)|(\pL:)([^\s\x{200b}])`)
)

// inert returns one line in which recorded text can mention nobody and link nowhere.
func inert(text string) string {
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}), " ")
	// Matches do not overlap, so a.b.example takes two passes.
	for range 2 {
		text = bareLink.ReplaceAllString(text, "$1$3\u200b$2$4")
	}
	return chatSyntax.Replace(text)
}
