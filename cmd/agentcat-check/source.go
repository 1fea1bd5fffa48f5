package main

import (
	"cmp"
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
	// use gets each call that is taken, and may keep it.
	use func(*check.Call)

	taken int
	// servers are the names that were seen, whether taken or not.
	servers map[string]bool
	skipped map[eventfile.Skip]int
}

func (s *source) read(ctx context.Context) (err error) {
	s.servers, s.skipped = map[string]bool{}, map[eventfile.Skip]int{}
	if isAddress(s.calls) {
		err = s.readExplorer(ctx)
	} else if err = s.readFile(ctx); err != nil {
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

// take uses a call, if it is of the period and the server that were asked for.
func (s *source) take(c *check.Call) {
	if s.since > 0 && time.Since(c.Time) > s.since {
		return
	}
	if len(s.servers) < maxServers {
		s.servers[c.Server] = true
	}
	if s.server == "" || c.Server == s.server {
		s.taken++
		s.use(c)
	}
}

func (s *source) readFile(ctx context.Context) error {
	file, err := s.open(ctx, s.calls)
	if err != nil && strings.Contains(s.calls, ":") {
		return fmt.Errorf("%w. An explorer's address starts with http:// or https://", err)
	}
	if err != nil {
		return err
	}
	defer file.Close()
	if s.options.finding != "" {
		return s.findInFile(ctx, file)
	}
	return s.scan(ctx, file, s.take, nil)
}

// scan visits the calls in a file of events. It stops early once enough, which may be nil, reports true.
func (s *source) scan(ctx context.Context, events io.Reader, visit func(*check.Call), enough func() bool) error {
	for e, err := range eventfile.Events(events) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if e.Skipped != "" {
			s.skipped[e.Skipped]++
		} else if c, ok := check.CallOf(e.Record()); ok {
			visit(&c)
		}
		if enough != nil && enough() {
			break
		}
	}
	return nil
}
