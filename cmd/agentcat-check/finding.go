package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/otelcol-agentcat/collector/internal/check"
	"github.com/otelcol-agentcat/collector/internal/findings"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

const (
	// breakingChange is the kind of finding whose calls succeeded, and would not now.
	breakingChange = "breaking_change"
	// failedStart is the kind that only starting the server can show to be fixed.
	failedStart = "failed_start"
	// largeBytes is the explorer's 8,000 tokens.
	largeBytes = 28_000
)

var plainID = regexp.MustCompile(`^[\w-]+$`)

// finding is what the explorer says of one.
type finding struct {
	Kind string `json:"kind"`
	// EventsQuery picks its calls, and WorkedQuery those of its tool that succeeded.
	EventsQuery string `json:"events_query"`
	WorkedQuery string `json:"worked_query"`
	// SlowMS is set if it is about successful calls that took at least so long.
	SlowMS float64 `json:"slow_ms"`

	// failures counts its calls that failed.
	failures int
}

// needsNoCalls reports whether starting the server and linting it proves the fix.
func (f *finding) needsNoCalls() bool { return f.Kind == "bad_definition" || f.Kind == failedStart }

// flaw returns what is wrong with the calls of a finding about successes, if running them again can show that.
func (f *finding) flaw() string {
	switch {
	case f.SlowMS > 0:
		return "The call was slow"
	case f.Kind == "large_result":
		return "The result was large"
	}
	return ""
}

// flawIn returns the flaw, if a call that was run again still has it.
func (f *finding) flawIn(result findings.Result, took time.Duration) string {
	if f.SlowMS > 0 && took.Seconds()*1000 < f.SlowMS || f.SlowMS == 0 && result.Size() < largeBytes {
		return ""
	}
	return f.flaw()
}

func (j *job) findInExplorer(ctx context.Context) error {
	f := &j.finding
	if !plainID.MatchString(j.findingID) {
		return fmt.Errorf("%q is not the ID of a finding", j.findingID)
	}
	decode := func(body io.Reader) error {
		return json.UnmarshalRead(io.LimitReader(body, maxReply), f, rawjson.Lenient)
	}
	if err := j.get(ctx, "findings/"+j.findingID, nil, decode); err != nil {
		return fmt.Errorf("cannot read the finding %s: %w", j.findingID, err)
	}
	if f.EventsQuery == "" || f.needsNoCalls() {
		return nil
	}
	own, ownErr := url.ParseQuery(f.EventsQuery)
	worked, workedErr := url.ParseQuery(f.WorkedQuery)
	if err := errors.Join(ownErr, workedErr); err != nil {
		return fmt.Errorf("the explorer's finding cannot be read: %w", err)
	}
	err := j.export(ctx, own, func(c *check.Call) {
		if j.run {
			c.Failure = cmp.Or(c.Failure, f.flaw())
		}
		if c.Failure != "" {
			f.failures++
		}
		j.take(c)
	}, nil)
	if err != nil || j.taken == 0 || f.failures == 0 || f.flaw() != "" || len(worked) == 0 {
		return err
	}
	controls := 0
	return j.export(ctx, worked, func(c *check.Call) {
		if c.Failure == "" {
			controls++
			j.take(c)
		}
	}, func() bool { return controls == maxControls })
}

// findInFile knows a finding by its ID, which follows from the failure. That serves for all findings about failures.
func (j *job) findInFile(ctx context.Context, events io.Reader) error {
	const maxTools = 1000
	type tool struct{ server, name string }
	var found tool
	worked := map[tool][]*check.Call{}
	err := j.scan(ctx, events, func(c *check.Call) {
		switch key := (tool{c.Server, c.Tool}); {
		case c.Failure != "" && c.BelongsTo(j.findingID):
			found = key
			j.finding.failures++
			j.take(c)
		case c.Failure == "" && len(worked[key]) < maxControls && (len(worked) < maxTools || worked[key] != nil):
			worked[key] = append(worked[key], c)
		}
	}, nil)
	if j.taken > 0 {
		for _, c := range worked[found] {
			j.take(c)
		}
	}
	return err
}
