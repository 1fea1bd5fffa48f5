package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/otelcol-agentcat/collector/internal/check"
	"github.com/otelcol-agentcat/collector/internal/check/candidate"
	"github.com/otelcol-agentcat/collector/internal/cli"
	"github.com/otelcol-agentcat/collector/internal/eventfile"
)

const maxListing = 64 << 20

// job is one run of the command.
type job struct {
	*options
	stdin  io.Reader
	report report

	// listing is nil if calls are only saved, and connection unless a server runs.
	listing    *check.Listing
	connection *candidate.Server

	finding finding
	// servers are the names in the source, whether their calls were taken or not.
	servers map[string]bool
	skipped map[eventfile.Skip]int
	taken   int
	// toRun wait until the whole source has proved to be readable, and of one server.
	toRun []*check.Call
	suite check.Suite
	tally check.Tally
}

func (j *job) do(ctx context.Context) error {
	err := j.list(ctx)
	if j.connection != nil {
		defer j.connection.Close()
	}
	if err != nil {
		return err
	}
	if j.listing != nil {
		j.report.Tools, j.report.Problems = new(j.listing.Len()), check.Lint(j.listing)
	}
	if j.calls != "" {
		if err := j.checkCalls(ctx); err != nil {
			return err
		}
	}
	if j.connection != nil {
		j.report.Problems = append(j.report.Problems, check.Noise(j.connection.Noise())...)
	}
	check.SortProblems(j.report.Problems)
	return nil
}

// list gets the candidate's tools.
func (j *job) list(ctx context.Context) (err error) {
	switch {
	case j.tools != "":
		if j.listing, err = j.readListing(ctx); err != nil {
			return fmt.Errorf("--tools %s: %w", j.tools, err)
		}
		return nil
	case j.address != "":
		j.connection, err = candidate.Dial(ctx, j.address, j.header, j.timeout)
	case j.command != nil:
		j.connection, err = candidate.Start(ctx, j.command, j.timeout)
	}
	if j.connection == nil {
		return err
	}
	definitions, err := j.connection.Tools(ctx)
	j.listing = check.NewListing(definitions)
	j.listing.Server, j.listing.Modern = j.connection.Name, j.connection.Modern()
	j.report.Server, j.report.Version = j.connection.Name, j.connection.Version
	return err
}

func (j *job) readListing(ctx context.Context) (*check.Listing, error) {
	file, err := j.open(ctx, j.tools)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxListing+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxListing {
		return nil, errors.New("it is larger than 64 MiB")
	}
	return check.ParseListing(text)
}

// open opens a file, or standard input. An interrupt ends a read that waits for a terminal or a pipe.
func (j *job) open(ctx context.Context, name string) (io.ReadCloser, error) {
	if name != "-" {
		file, err := os.Open(name)
		return file, errors.Unwrap(err) // the caller names the file
	}
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(writer, j.stdin)
		writer.CloseWithError(err)
	}()
	return reader, nil
}

func (j *job) checkCalls(ctx context.Context) error {
	if err := j.readCalls(ctx); err != nil {
		return err
	}
	if j.save != "" {
		if err := j.saveSuite(); err != nil {
			return fmt.Errorf("--save: %w", err)
		}
	}
	if j.listing == nil {
		return nil
	}
	if j.run {
		j.runCalls(ctx)
	} else if j.findingID != "" {
		j.report.Incomplete = j.unprovenWithoutRun()
	}
	j.report.Finding = j.findingID
	j.report.setResults(j.tally.Results())
	if totals := j.report.Totals; !j.run && len(totals) == 1 && totals[check.Skipped] > 0 {
		j.report.Incomplete = cmp.Or(j.report.Incomplete, "no call could be judged")
	}
	return nil
}

// unprovenWithoutRun returns why a check that sends no call cannot show that a finding is fixed, or "" if it can.
func (j *job) unprovenWithoutRun() string {
	switch {
	case j.finding.Kind == failedStart && j.connection == nil:
		return "no server was started, so nothing shows that the finding is fixed. Give its command in place of --tools"
	case j.finding.needsNoCalls() || j.finding.Kind == breakingChange:
		return ""
	}
	return "no call was sent, so nothing shows that the finding is fixed. Add --run"
}

func (j *job) runCalls(ctx context.Context) {
	for _, name := range j.allow {
		if !j.listing.Has(name) {
			j.report.note("--allow names %q, which the server does not list.", name)
		}
	}
	// An explorer gives the newest first, but a call may need what an earlier one made.
	slices.SortStableFunc(j.toRun, func(a, b *check.Call) int { return a.Time.Compare(b.Time) })
	runner := check.NewRunner(j.listing, j.connection, j.allow)
	runner.Flaw = j.finding.flawIn
	decided := false
	for _, c := range j.toRun {
		judgment := runner.Judge(ctx, c)
		j.tally.Add(c, judgment)
		decided = decided || judgment.Verdict != check.Skipped && (c.Failure != "" || j.finding.Kind == breakingChange)
	}
	j.report.Problems = append(j.report.Problems, runner.Problems...)
	switch {
	case runner.Trouble != nil:
		j.report.Incomplete = runner.Trouble.Error()
	case j.findingID == "" || decided || j.finding.needsNoCalls():
	case j.finding.failures == 0:
		j.report.Incomplete = "none of the finding's calls failed, so their outcomes cannot show that it is fixed"
	default:
		j.report.Incomplete = "none of the finding's calls could be run, so nothing shows that it is fixed"
	}
}

func (j *job) saveSuite() error {
	var text []byte
	calls := j.suite.Calls()
	for _, c := range calls {
		line, err := c.MarshalJSON()
		if err != nil {
			return err
		}
		text = append(append(text, line...), '\n')
	}
	j.report.note("Saved %s to %s. They hold real arguments, so read them before you commit them.", cli.Count(len(calls), "call"), j.save)
	if j.suite.Overflow > 0 {
		j.report.note("The suite had no room for %s with further shapes or failures.", cli.Count(j.suite.Overflow, "call"))
	}
	return os.WriteFile(j.save, text, 0o600)
}
