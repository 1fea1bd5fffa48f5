package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/cli"
	"github.com/otelcol-agentcat/collector/internal/eventfile"
	"github.com/otelcol-agentcat/collector/internal/refusal"
)

const (
	// A post is well below the limits of an events endpoint, and of the queues behind it.
	postEvents = 200
	postBytes  = 2 << 20
	// namedLines is how many line numbers a reason for skipping shows.
	namedLines       = 5
	progressInterval = time.Second
	defaultRetention = 30 * 24 * time.Hour
)

// replay sends one file.
type replay struct {
	name     string
	to       *sender
	progress io.Writer

	// refused has the events that were refused once, which may have been an outage.
	waiting, refused pending
	// old counts the events that an explorer keeps only if it is told to.
	sent, old int
	skips     map[string]skip
	// size is 0 for a pipe.
	size  int64
	input *io.LimitedReader
	shown time.Time
}

// item is one event, as an object that the events endpoint takes.
type item struct {
	json []byte
	line int
	// refusal is the collector's first.
	refusal error
}

type pending struct {
	items []item
	bytes int
}

func (b *pending) add(e item) { b.items, b.bytes = append(b.items, e), b.bytes+len(e.json) }

func (b *pending) hasRoom(bytes int) bool {
	return len(b.items) < postEvents && b.bytes+bytes <= postBytes
}

func (b *pending) take() []item {
	items := b.items
	*b = pending{}
	return items
}

type skip struct {
	count int
	lines []string
}

func (r *replay) file(ctx context.Context, stdin io.Reader) error {
	r.to.waiting = func(cause error, _ time.Duration) { r.say("waiting, since %v", cause) }
	r.input, r.skips, r.shown = &io.LimitedReader{R: stdin, N: math.MaxInt64}, map[string]skip{}, time.Now()
	if r.name != "-" {
		file, err := os.Open(r.name)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }() // it was only read
		r.input.R = file
		// The collector may be appending the replayed events to this very file, which then would never end.
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			r.size, r.input.N = info.Size(), info.Size()
		}
	}
	if err := r.events(ctx); err != nil {
		return err
	}
	if r.old > 0 {
		r.say("%s older than 30 days, which an explorer drops unless its retention is longer", cli.Count(r.old, "event"))
	}
	if r.sent == 0 && len(r.skips) > 0 {
		return fmt.Errorf("%s: no event was sent. The file must be uncompressed JSON Lines, or a JSON array, of events", r.name)
	}
	return nil
}

func (r *replay) events(ctx context.Context) error {
	for e, err := range eventfile.Events(r.input) {
		if err != nil {
			return err
		}
		if e.Skipped != "" {
			r.skip(string(e.Skipped), e.Line)
			continue
		}
		json := e.JSON()
		if !r.waiting.hasRoom(len(json)) {
			if err := r.flush(ctx); err != nil {
				return err
			}
		}
		r.waiting.add(item{json: json, line: e.Line})
		if at := e.Record().Timestamp; at.Unix() > 0 && time.Since(at) > defaultRetention {
			r.old++
		}
	}
	if err := r.flush(ctx); err != nil {
		return err
	}
	return r.settleRefusals(ctx)
}

func (r *replay) flush(ctx context.Context) error {
	err := r.send(ctx, r.waiting.take())
	// One large event at the start is no sign yet that the collector refuses all.
	if err == nil && !r.refused.hasRoom(0) && len(r.refused.items) > 1 {
		err = r.settleRefusals(ctx)
	}
	if err == nil && time.Since(r.shown) >= progressInterval {
		r.shown = time.Now()
		share := ""
		if r.size > 0 {
			share = fmt.Sprintf(" (%d%%)", 100*(r.size-r.input.N)/r.size)
		}
		r.say("%d events so far%s", r.sent, share)
	}
	return err
}

// send halves a post that is refused, until each event at fault stands alone.
func (r *replay) send(ctx context.Context, items []item) error {
	if len(items) == 0 {
		return nil
	}
	switch refused, err := r.post(ctx, items); {
	case !refused:
		return err
	case len(items) == 1:
		items[0].refusal = err
		r.refused.add(items[0])
		return nil
	}
	if err := r.send(ctx, items[:len(items)/2]); err != nil {
		return err
	}
	return r.send(ctx, items[len(items)/2:])
}

// post returns the collector's own answer if it refuses. Any other error ends the replay.
func (r *replay) post(ctx context.Context, items []item) (refused bool, err error) {
	switch err := r.to.post(ctx, items); {
	case err == nil:
		r.sent += len(items)
		return false, nil
	case refusal.ByCollector(err):
		return true, err
	default:
		return false, r.stoppedAt(items[0], err)
	}
}

// settleRefusals skips the events that the collector goes on refusing while it takes another.
func (r *replay) settleRefusals(ctx context.Context) error {
	items := r.refused.take()
	if len(items) > 0 && r.to.taken == nil {
		return r.stoppedAt(items[0], items[0].refusal)
	}
	postAnother := func() error {
		// The collector has taken this event before, so any failure is an outage.
		if err := r.to.retry(ctx, r.to.taken, r.to.passes); err != nil {
			return r.stoppedAt(items[0], err)
		}
		return nil
	}
	final, err := refusal.Confirm(items, postAnother, func(e item) (bool, error) {
		refused, err := r.post(ctx, []item{e})
		if refused {
			return true, nil
		}
		return false, err
	})
	for _, e := range final {
		r.skip(e.refusal.Error(), e.line)
	}
	return err
}

func (r *replay) say(format string, args ...any) {
	_, _ = fmt.Fprintf(r.progress, "%s: %s\n", r.name, fmt.Sprintf(format, args...))
}

func (r *replay) stoppedAt(e item, cause error) error {
	return fmt.Errorf("%s, line %d: %w", r.name, e.line, cause)
}

func (r *replay) skip(reason string, line int) {
	s := r.skips[reason]
	s.count++
	if number := strconv.Itoa(line); len(s.lines) <= namedLines && !slices.Contains(s.lines, number) {
		s.lines = append(s.lines, number)
	}
	r.skips[reason] = s
}

func (r *replay) report(w io.Writer) {
	_, _ = fmt.Fprintf(w, "%s: sent %s\n", r.name, cli.Count(r.sent, "event"))
	for _, reason := range slices.Sorted(maps.Keys(r.skips)) {
		s, noun := r.skips[reason], "lines"
		if len(s.lines) == 1 {
			noun = "line"
		} else if len(s.lines) > namedLines {
			s.lines[namedLines] = "…"
		}
		_, _ = fmt.Fprintf(w, "  skipped %d, at %s %s: %s\n", s.count, noun, strings.Join(s.lines, ", "), reason)
	}
}
