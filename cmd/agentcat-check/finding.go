package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"

	"github.com/otelcol-agentcat/collector/internal/check"
)

// breakingChange is the kind of finding whose calls succeeded, and would not now.
const breakingChange = "breaking_change"

var findingID = regexp.MustCompile(`^[\w-]+$`)

// finding is what the explorer says of one.
type finding struct {
	Kind string `json:"kind"`
	// EventsQuery picks its calls, and WorkedQuery those of its tool that succeeded.
	EventsQuery string `json:"events_query"`
	WorkedQuery string `json:"worked_query"`

	// failures counts its calls that failed.
	failures int
}

// needsNoCalls reports whether starting the server and linting it proves the fix.
func (f *finding) needsNoCalls() bool { return f.Kind == "bad_definition" || f.Kind == "failed_start" }

func (s *source) findInExplorer(ctx context.Context, take func(*check.Call)) error {
	f := &s.finding
	if !findingID.MatchString(s.options.finding) {
		return fmt.Errorf("%q is not the ID of a finding", s.options.finding)
	}
	if err := s.getJSON(ctx, "findings/"+s.options.finding, f); err != nil {
		return err
	}
	if f.EventsQuery == "" || f.needsNoCalls() {
		return nil
	}
	own, ownErr := url.ParseQuery(f.EventsQuery)
	worked, workedErr := url.ParseQuery(f.WorkedQuery)
	if err := errors.Join(ownErr, workedErr); err != nil {
		return fmt.Errorf("the explorer's finding cannot be read: %w", err)
	}
	err := s.export(ctx, own, func(c *check.Call) bool {
		if c.Failure != "" {
			f.failures++
		}
		take(c)
		return true
	})
	if err != nil || s.taken == 0 || f.failures == 0 || len(worked) == 0 {
		return err
	}
	return s.export(ctx, worked, func(c *check.Call) bool { return s.takeControl(c, take) })
}

// takeControl takes a call that worked, which shows that a fix has not broken the rest. It reports whether more are wanted.
func (s *source) takeControl(c *check.Call, take func(*check.Call)) bool {
	if c.Failure == "" {
		s.controls++
		take(c)
	}
	return s.controls < maxControls
}

func (s *source) findInFile(context.Context, io.Reader, func(*check.Call)) error {
	return errors.New("--finding needs an explorer's address")
}
