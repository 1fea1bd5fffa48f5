package check

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/otelcol-agentcat/collector/internal/check/candidate"
	"github.com/otelcol-agentcat/collector/internal/findings"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
)

// Runner judges calls by sending them, as far as that is safe.
type Runner struct {
	// Flaw, if set, returns why a successful call still counts as a failure, or "".
	Flaw func(result findings.Result, took time.Duration) string
	// Problems are those that only results show.
	Problems []Problem
	// Trouble is the first thing that kept the server from answering. Calls were skipped after it.
	Trouble error

	listing *Listing
	server  *candidate.Server
	allowed []string
	sent    map[[sha256.Size]byte]outcome
	// hung has the tools that gave no answer in time. Each further call could cost as much.
	hung map[string]bool
	// stopped is set once no call can succeed.
	stopped bool
}

// outcome is how a call that was sent ended.
type outcome struct {
	// failure is "" for a success, and then text is how the result starts.
	failure, text string
	// undecided says why it is neither.
	undecided string
}

// NewRunner calls the tools that the listing marks as read-only, and those that are allowed.
func NewRunner(l *Listing, server *candidate.Server, allowed []string) *Runner {
	return &Runner{listing: l, server: server, allowed: allowed, sent: map[[sha256.Size]byte]outcome{}, hung: map[string]bool{}}
}

// Judge sends a call, unless its schema settles it or an equal one was sent.
func (r *Runner) Judge(ctx context.Context, c *Call) Judgment {
	read := r.listing.read(c)
	failedBefore := c.Failure != ""
	switch {
	case read.Verdict == Breaks && !failedBefore, read.Verdict == Skipped && read.arguments == nil:
		return read.Judgment
	case !r.listing.Has(c.Tool):
		return Judgment{Verdict: StillFails, Reason: read.Reason}
	}

	now := r.send(ctx, r.listing.byName[c.Tool], read)
	group := func(message string) string { return shorten(findings.ErrorGroup(message, read.arguments), maxMessage) }
	// The author's own failure patterns are not known here, but the same words are the same failure.
	if failedBefore && now.failure == "" && now.text != "" && group(now.text) == group(shorten(c.Failure, maxText)) {
		now.failure = now.text
	}
	switch {
	case now.undecided != "" && read.Verdict == Unsure && !failedBefore:
		return read.Judgment
	case now.undecided != "":
		return Judgment{Verdict: Skipped, Reason: now.undecided}
	case now.failure != "" && failedBefore:
		return Judgment{Verdict: StillFails, Reason: "It still fails: " + group(now.failure), After: now.failure}
	case now.failure != "":
		return Judgment{Verdict: Breaks, Reason: "It now fails: " + group(now.failure), After: now.failure}
	case failedBefore:
		return Judgment{Verdict: Fixed, Reason: "It now succeeds, and had failed: " + group(c.Failure)}
	case read.ignored:
		return read.Judgment
	}
	return Judgment{Verdict: OK, Reason: "It succeeded, and still does"}
}

// send is the only way to the server, and so has every guard.
func (r *Runner) send(ctx context.Context, t *tool, read reading) outcome {
	switch {
	case !r.listing.readOnly(t.name) && !slices.Contains(r.allowed, t.name):
		return outcome{undecided: "Not run: the tool does not have readOnlyHint: true. If it is safe to call, name it with --allow"}
	case read.masked:
		return outcome{undecided: "Not run: an argument was masked or cut"}
	case t.Object.Object("execution").String("taskSupport") == "required":
		return outcome{undecided: "Not run: the tool runs only as a task"}
	}
	key := keyOf(t.name, read.arguments)
	known, ok := r.sent[key]
	switch {
	case ok:
		return known
	case r.stopped:
		return outcome{undecided: "Not run: the server had stopped taking calls"}
	case r.hung[t.name]:
		return outcome{undecided: "Not run: an earlier call of the tool got no answer"}
	}
	r.sent[key] = r.call(ctx, t, read.arguments)
	return r.sent[key]
}

// keyOf is equal for calls that differ only in the order, spacing and escapes of their arguments.
func keyOf(tool string, arguments []byte) [sha256.Size]byte {
	value := jsontext.Value(slices.Clone(arguments))
	_ = value.Format(rawjson.Lenient, jsontext.ReorderRawObjects(true), jsontext.CanonicalizeRawFloats(true)) // it was decoded before
	return sha256.Sum256(append(rawjson.Quote(tool), value...))
}

// maxText is how much of a result is remembered.
const maxText = 1024

func (r *Runner) call(ctx context.Context, t *tool, arguments []byte) outcome {
	start := time.Now()
	reply, err := r.server.Call(ctx, t.name, t.input.Raw, arguments)
	r.Trouble = cmp.Or(r.Trouble, err)
	switch {
	case errors.Is(err, candidate.ErrNoAnswer):
		r.hung[t.name] = true
		return outcome{failure: err.Error()}
	case errors.Is(err, candidate.ErrExited):
		r.stopped = true
		return outcome{failure: err.Error()}
	case err != nil:
		// A sign-in, a rate limit or the network says nothing about the tool.
		r.stopped = true
		return outcome{undecided: "Not run: the server had stopped taking calls"}
	}
	result := findings.ReadResult(reply.Result)
	failure := cmp.Or(reply.Error, result.HiddenFailure())
	if failure == "" && r.Flaw != nil {
		failure = r.Flaw(result, time.Since(start))
	}
	switch {
	case reply.Unfinished, reply.AskedClient && failure != "":
		return outcome{undecided: "The tool asks the client for input, or goes on as a task"}
	case failure != "":
		return outcome{failure: shorten(failure, maxText)}
	}
	r.lintResult(t, reply.Result)
	return outcome{text: shorten(result.Text(), maxText)}
}

// lintResult holds a successful result against the tool's outputSchema.
func (r *Runner) lintResult(t *tool, result []byte) {
	if t.output.Raw == nil || slices.ContainsFunc(r.Problems, func(p Problem) bool { return p.Tool == t.name }) {
		return
	}
	content := rawjson.Get(result, "structuredContent")
	places := when(content == nil, "The tool has an outputSchema, but a result has no structuredContent")
	if value, err := decode(content); err == nil {
		refusal, _ := t.output.validate(value, len(content)) // a schema that cannot judge refuses nothing
		for _, f := range t.output.faults(refusal, value) {
			places = append(places, "In a result's structuredContent, "+f.text)
		}
	}
	slices.Sort(places)
	r.Problems = append(r.Problems, badStructuredContent.problems(t.name, slices.Compact(places))...)
}
