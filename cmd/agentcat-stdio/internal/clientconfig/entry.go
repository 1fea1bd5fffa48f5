package clientconfig

import (
	"bytes"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// Action is what was done to an entry.
type Action string

// The actions.
const (
	Wrapped   Action = "wrapped"
	Updated   Action = "updated"
	Unwrapped Action = "unwrapped"
	LeftAlone Action = "left alone"
)

const wrappedByHand = "it was wrapped by hand"

// change is the plan for one entry.
type change struct {
	action Action
	reason string
	edits  []edit
}

func leave(reason string) change { return change{action: LeftAlone, reason: reason} }

func (w Wrapper) wrap(d *document, s server) change {
	if entry, ours := w.read(s); ours {
		return w.update(d, s, entry)
	}
	if w.isIn(s) {
		return leave(wrappedByHand)
	}
	if reason := d.obstacle(s); reason != "" {
		return leave(reason)
	}
	front := append(quoteAll(argsOf(w.flagsFor(s))), quote("--"))
	if s.line != nil {
		return change{action: Wrapped, edits: []edit{d.insertBefore(s.command.node, append([]string{quote(w.Path)}, front...))}}
	}
	// The command moves as it is written, so that its quotes and escapes come back the same.
	front = append(front, d.source(s.command.node))
	var args edit
	switch {
	case s.args == absent:
		args = edit{s.command.next, s.command.next, s.command.argsKey + "[" + strings.Join(front, ", ") + "]"}
	case len(s.args.items) == 0:
		args = edit{s.args.start + 1, s.args.start + 1, strings.Join(front, ", ")}
	default:
		args = d.insertBefore(s.args.items[0], front)
	}
	return change{action: Wrapped, edits: []edit{{s.command.start, s.command.end, quote(w.Path)}, args}}
}

// update gives an entry that is already wrapped the wrapper's present path, and the flags that were given this time.
func (w Wrapper) update(d *document, s server, entry wrapped) change {
	var edits []edit
	if s.command.text != w.Path {
		edits = append(edits, edit{s.command.start, s.command.end, quote(w.Path)})
	}
	if args := argsOf(w.updated(s.name, entry.flags)); !slices.Equal(args, argsOf(entry.flags)) {
		edits = append(append(edits, d.insertBefore(s.args.items[0], quoteAll(args))), d.removeFront(s.args.node, entry.separator))
	}
	if edits == nil {
		return leave("it is wrapped already")
	}
	return change{action: Updated, edits: edits}
}

func (w Wrapper) unwrap(d *document, s server) change {
	entry, ours := w.read(s)
	if !ours && w.isIn(s) {
		return leave(wrappedByHand)
	}
	if !ours {
		return leave("it is not wrapped")
	}
	if s.line != nil {
		// The wrapper's path, its flags and the separator.
		return change{action: Unwrapped, edits: []edit{d.removeFront(s.line, 1+entry.separator+1)}}
	}
	args := d.removeFront(s.args.node, entry.separator+2)
	// The list is ours alone if nothing is left in it, and it still stands where we put it.
	if entry.addedArgs() && args == (edit{start: s.args.start + 1, end: s.args.end - 1}) && d.onlySeparators(s.command.next, s.args.keyStart) {
		args = edit{start: s.command.next, end: s.args.end}
	}
	command := d.source(s.args.items[entry.separator+1])
	return change{action: Unwrapped, edits: []edit{{s.command.start, s.command.end, command}, args}}
}

func (d *document) insertBefore(item *node, texts []string) edit {
	separator := d.separatorLike(item.start)
	return edit{item.start, item.start, strings.Join(texts, separator) + separator}
}

// removeFront removes the first n items of a list with their commas, and keeps the comments among them.
func (d *document) removeFront(list *node, n int) edit {
	e := edit{start: list.items[0].start}
	var gap string
	for i, item := range list.items[:n] {
		if e.end = list.end - len("]"); i+1 < len(list.items) {
			e.end = list.items[i+1].start
		}
		gap = string(d.data[item.end:e.end])
		if comma := d.skipBlank(item.end); d.data[comma] == ',' {
			gap = string(d.data[item.end:comma]) + string(d.data[comma+1:e.end])
		}
		if strings.Trim(gap, whitespace) != "" {
			e.text, gap = e.text+gap, ""
		}
	}
	if n == len(list.items) {
		if e.start == list.start+1 {
			e.text += gap // the space that an empty list had in it
		} else if e.text == "" && d.onlySeparators(list.start+1, e.start) {
			e.start = list.start + 1 // the lines over which a client has spread the list
		}
	}
	return e
}

func (d *document) onlySeparators(start, end int) bool {
	return start <= end && len(bytes.Trim(d.data[start:end], whitespace+",")) == 0
}

// quote returns a string of JSON, which with DEL escaped is also one of TOML.
func quote(text string) string {
	return strings.ReplaceAll(string(rawjson.Quote(text)), "\x7f", `\u007f`)
}

func quoteAll(texts []string) []string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return quoted
}
