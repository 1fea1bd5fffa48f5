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

// readCalls takes the calls that the flags ask for.
func (j *job) readCalls(ctx context.Context) (err error) {
	j.servers, j.skipped = map[string]bool{}, map[eventfile.Skip]int{}
	if isAddress(j.calls) {
		err = j.readExplorer(ctx)
	} else if err = j.readFile(ctx); err != nil {
		err = fmt.Errorf("--calls %s: %w", j.calls, err)
	}
	if err != nil {
		return err
	}

	var skipped []string
	for _, reason := range slices.Sorted(maps.Keys(j.skipped)) {
		skipped = append(skipped, fmt.Sprintf("%d %s", j.skipped[reason], reason))
	}
	servers := strings.Join(slices.Sorted(maps.Keys(j.servers)), ", ")
	switch {
	case j.server == "" && j.findingID == "" && len(j.servers) > 1:
		return fmt.Errorf("the calls are of several servers. Pick one with --server: %s", servers)
	case j.taken == 0 && !j.finding.needsNoCalls():
		return j.noCalls(servers, skipped)
	case len(skipped) > 0:
		j.report.note("Left out of the source: %s.", strings.Join(skipped, "; "))
	}
	return nil
}

func (j *job) noCalls(servers string, skipped []string) error {
	text := "found no calls"
	if j.findingID != "" {
		text += " of the finding " + j.findingID
	}
	if j.server != "" {
		text += fmt.Sprintf(" of the server %q", j.server)
	}
	if period := j.period(); period > 0 {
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
func (j *job) period() time.Duration {
	if j.since == 0 && isAddress(j.calls) && j.findingID == "" {
		return 7 * 24 * time.Hour
	}
	return j.since
}

// take uses a call, if it is of the period and the server that were asked for.
func (j *job) take(c *check.Call) {
	if j.since > 0 && time.Since(c.Time) > j.since {
		return
	}
	if len(j.servers) < maxServers {
		j.servers[c.Server] = true
	}
	if j.server != "" && c.Server != j.server {
		return
	}
	j.taken++
	if j.save != "" {
		j.suite.Add(c)
	}
	if j.run {
		j.toRun = append(j.toRun, c)
	} else if j.listing != nil {
		j.tally.Add(c, j.listing.Judge(c))
	}
}

func (j *job) readFile(ctx context.Context) error {
	file, err := j.open(ctx, j.calls)
	if err != nil && strings.Contains(j.calls, ":") {
		return fmt.Errorf("%w. An explorer's address starts with http:// or https://", err)
	}
	if err != nil {
		return err
	}
	defer file.Close()
	if j.findingID != "" {
		return j.findInFile(ctx, file)
	}
	return j.scan(ctx, file, j.take, nil)
}

// scan visits the calls in a file of events. It stops early once enough, which may be nil, reports true.
func (j *job) scan(ctx context.Context, events io.Reader, visit func(*check.Call), enough func() bool) error {
	reading, stop := context.WithCancel(ctx)
	defer stop()
	batches := make(chan batch, 2)
	go readBatches(reading, events, batches)
	for b := range batches {
		for _, reason := range b.skipped {
			j.skipped[reason]++
		}
		for _, c := range b.calls {
			if visit(c); enough != nil && enough() {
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

// readBatches runs beside the judging of calls, which takes about as long as reading them. On two cores that saves a third of the time.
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
