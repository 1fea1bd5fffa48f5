package main

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var formats = map[string]func(*report) string{"text": asText, "json": asJSON, "junit": asJUnit, "markdown": asMarkdown}

func asJSON(r *report) string {
	// No field of a report can fail to encode.
	text, _ := json.Marshal(r, json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return string(text) + "\n"
}

// asText starts no line with recorded text, which a CI runner could take for a command.
func asText(r *report) string {
	var b strings.Builder
	for _, e := range r.entries(false) {
		fmt.Fprintf(&b, "%s  %s: %s\n", strings.ToUpper(e.label), printable(cmp.Or(e.tool, "the server")), e.extent)
		for _, d := range e.details {
			fmt.Fprintf(&b, "  %-8s %s\n", d.name, printable(d.value))
		}
		b.WriteString("\n")
	}
	for _, note := range r.Notes {
		fmt.Fprintln(&b, printable(note))
	}
	if r.Tools != nil {
		fmt.Fprintln(&b, r.summary())
	}
	return b.String()
}

// maxMarkdown leaves room within the 65,536 characters of a comment on GitHub.
const maxMarkdown = 50_000

func asMarkdown(r *report) string {
	var b strings.Builder
	b.WriteString("### agentcat-check\n\n")
	if r.Tools != nil {
		fmt.Fprintf(&b, "**%s**\n\n", strings.ReplaceAll(r.summary(), "_", `\_`))
	}
	for _, note := range append([]string{r.Incomplete}, r.Notes...) {
		if note != "" {
			fmt.Fprintf(&b, "Note: %s\n\n", codeSpan(note))
		}
	}
	entries := r.entries(false)
	for i, e := range entries {
		if b.Len() > maxMarkdown {
			fmt.Fprintf(&b, "- And %d more, which `--format text` shows.\n", len(entries)-i)
			break
		}
		fmt.Fprintf(&b, "- **%s** %s: %s\n", e.label, codeSpan(cmp.Or(e.tool, "the server")), e.extent)
		for _, d := range e.details {
			value := codeSpan(d.value)
			if d.name == "see" {
				value = d.value // one of our own links
			}
			fmt.Fprintf(&b, "  - %s: %s\n", d.name, value)
		}
	}
	return b.String()
}

// codeSpan is the one place in Markdown where text can neither link, mention, nor be HTML.
func codeSpan(text string) string {
	fence := "`"
	for strings.Contains(text, fence) {
		fence += fence
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + printable(text) + fence
}

type junitSuites struct {
	XMLName xml.Name   `xml:"testsuites"`
	Suite   junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
	Output   string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func asJUnit(r *report) string {
	suite := junitSuite{Name: "agentcat-check", Output: printable(strings.Join(r.Notes, " "))}
	// This case also keeps the suite of a clean server from being empty, which some readers take for a failure.
	whole := junitCase{Class: "agentcat-check", Name: "the check ran to its end"}
	if r.Incomplete != "" {
		whole.Error, suite.Errors = &junitMessage{Message: printable(r.Incomplete)}, 1
	}
	for _, e := range r.entries(true) {
		why := printable(e.details[0].value)
		text := e.extent + "\n"
		for _, d := range e.details {
			text += d.name + ": " + printable(d.value) + "\n"
		}
		c := junitCase{Class: printable(cmp.Or(e.tool, "the server")), Name: e.label + ": " + why}
		switch {
		case e.fails:
			c.Failure = &junitMessage{why, text}
			suite.Failures++
		case e.undecided:
			c.Skipped = &junitMessage{why, text}
			suite.Skipped++
		default:
			c.Output = text
		}
		suite.Cases = append(suite.Cases, c)
	}
	suite.Cases = append(suite.Cases, whole)
	suite.Tests = len(suite.Cases)
	text, _ := xml.MarshalIndent(junitSuites{Suite: suite}, "", "  ") // strings and numbers cannot fail to encode
	return xml.Header + string(text) + "\n"
}
