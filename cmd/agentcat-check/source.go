package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/check"
	"github.com/otelcol-agentcat/collector/internal/eventfile"
)

const (
	// maxControls is how many calls that worked go with a finding's own, to show that a fix has not broken the rest.
	maxControls = 20
	// maxServers is how many names an error offers.
	maxServers = 20
)

// source picks the calls that the flags ask for.
type source struct {
	*job
	finding finding

	taken int
	// servers are the names that were seen, whether taken or not.
	servers map[string]bool
	skipped map[eventfile.Skip]int
}

// read hands each call to use, which may keep it.
func (s *source) read(ctx context.Context, use func(*check.Call)) (err error) {
	s.servers, s.skipped = map[string]bool{}, map[eventfile.Skip]int{}
	take := func(c *check.Call) {
		if s.wants(c) {
			s.taken++
			use(c)
		}
	}
	if isAddress(s.calls) {
		err = s.readExplorer(ctx, take)
	} else if err = s.readFile(ctx, take); err != nil {
		err = fmt.Errorf("--calls %s: %w", s.calls, err)
	}
	if err != nil {
		return err
	}

	var skipped []string
	for _, reason := range slices.Sorted(maps.Keys(s.skipped)) {
		skipped = append(skipped, fmt.Sprintf("%d %s", s.skipped[reason], reason))
	}
	servers := strings.Join(slices.Sorted(maps.Keys(s.servers)), ", ")
	switch {
	case s.server == "" && s.options.finding == "" && len(s.servers) > 1:
		return fmt.Errorf("the calls are of several servers. Pick one with --server: %s", servers)
	case s.taken == 0 && !s.finding.needsNoCalls():
		return s.noCalls(servers, skipped)
	case len(skipped) > 0:
		s.report.note("Left out of the source: %s.", strings.Join(skipped, "; "))
	}
	return nil
}

func (s *source) noCalls(servers string, skipped []string) error {
	text := "found no calls"
	if s.options.finding != "" {
		text += " of the finding " + s.options.finding
	}
	if s.server != "" {
		text += fmt.Sprintf(" of the server %q", s.server)
	}
	if period := s.period(); period > 0 {
		text += " since " + time.Now().Add(-period).Format(time.DateTime) + " (see --since)"
	}
	if servers != "" {
		text += ". The source has calls of: " + servers
	}
	if len(skipped) > 0 {
		text += ". Left out: " + strings.Join(skipped, "; ")
	}
	return errors.New(text)
}

// period returns how far back calls are taken, or 0 for all.
func (s *source) period() time.Duration {
	if s.since == 0 && isAddress(s.calls) && s.options.finding == "" {
		return 7 * 24 * time.Hour
	}
	return s.since
}

func (s *source) wants(c *check.Call) bool {
	if s.since > 0 && time.Since(c.Time) > s.since {
		return false
	}
	if len(s.servers) < maxServers {
		s.servers[c.Server] = true
	}
	return s.server == "" || c.Server == s.server
}

func (s *source) readFile(ctx context.Context, take func(*check.Call)) error {
	file, err := s.open(ctx, s.calls)
	if err != nil && strings.Contains(s.calls, ":") {
		return fmt.Errorf("%w. An explorer's address starts with http:// or https://", err)
	}
	if err != nil {
		return err
	}
	defer file.Close()
	if s.options.finding != "" {
		return s.findInFile(ctx, file, take)
	}
	return s.scan(ctx, file, func(c *check.Call) bool {
		take(c)
		return true
	})
}

// scan hands over the calls in a file of events, until more returns false. The caller then closes the file.
func (s *source) scan(ctx context.Context, events io.Reader, more func(*check.Call) bool) error {
	reading, stop := context.WithCancel(ctx)
	defer stop()
	batches := make(chan batch, 2)
	go readBatches(reading, events, batches)
	for b := range batches {
		for _, reason := range b.skipped {
			s.skipped[reason]++
		}
		for _, c := range b.calls {
			if !more(c) {
				return nil
			}
		}
		if b.err != nil {
			return errors.Join(b.err, context.Cause(ctx))
		}
	}
	return context.Cause(ctx)
}

// batch is a part of a file of events. An error comes after its calls.
type batch struct {
	calls   []*check.Call
	skipped []eventfile.Skip
	err     error
	// bytes is about the memory that it holds.
	bytes int
}

// readBatches runs beside the judging of calls, which takes about as long as reading them.
func readBatches(ctx context.Context, events io.Reader, batches chan<- batch) {
	const batchBytes, eventBytes = 128 << 10, 512
	defer close(batches)
	var b batch
	send := func() bool {
		select {
		case batches <- b:
			b = batch{}
		case <-ctx.Done():
		}
		return ctx.Err() == nil
	}
	for e, err := range eventfile.Events(events) {
		if b.err = err; err != nil {
			break
		}
		if e.Skipped != "" {
			b.skipped = append(b.skipped, e.Skipped)
		} else if c, ok := check.CallOf(e.Record()); ok {
			b.calls, b.bytes = append(b.calls, &c), b.bytes+len(c.Arguments)+len(c.Failure)
		}
		if b.bytes += eventBytes; b.bytes >= batchBytes && !send() {
			return
		}
	}
	send()
}
