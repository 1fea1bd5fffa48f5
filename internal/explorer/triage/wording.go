package triage

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
	"github.com/otelcol-agentcat/collector/internal/findings"
)

// Sentence is text in parts, so that a page can set recorded text apart from our own words.
type Sentence []Phrase

// Phrase is a part of a sentence.
type Phrase struct {
	Role Role
	Text string
}

// Role says what a phrase is.
type Role int

// The roles.
const (
	RoleWords Role = iota
	// RoleName is the tool or the server that the sentence is about.
	RoleName
	RoleMessage
	RoleCode
)

func (s Sentence) String() string {
	var text strings.Builder
	for _, p := range s {
		text.WriteString(p.Text)
	}
	return text.String()
}

func about(name string) Sentence { return Sentence{{RoleName, name}} }

func (s Sentence) say(format string, values ...any) Sentence {
	return append(s, Phrase{RoleWords, fmt.Sprintf(format, values...)})
}

// wordings make a finding's summary and its advice from its fields.
var wordings = map[findings.Subject]func(*Finding) (Sentence, string){
	findings.OneFailure:       wordFailure,
	findings.AssortedFailures: wordFailure,
	findings.SlowCalls:        wordSlowCalls,
	findings.Loops:            wordLoops,
	findings.LargeResults:     wordLargeResults,
	findings.UnknownName:      wordUnknownName,
	findings.Requests:         wordRequests,
	findings.Unused:           wordUnused,
	findings.NoStart:          wordNoStart,
	findings.BadDefinition:    wordBadDefinition,
	findings.BreakingChange:   wordBreakingChange,
}

func (f *Finding) share(noun string) string {
	rate := float64(f.Calls) / float64(max(f.ToolCalls, 1))
	return fmt.Sprintf("%s of %s (%s)", Grouped(f.Calls), Counted(f.ToolCalls, noun), percent(rate))
}

// change names what brought a regression.
func (f *Finding) change() string {
	if f.Version == "" {
		return "when its definition changed"
	}
	return fmt.Sprintf("from %s to %s", f.Comparison.Against, f.Version)
}

func (f *Finding) regressionAdvice() string {
	if f.Comparison.Definition == "changed" {
		return "The tool's definition changed at the same time. Read its diff first."
	}
	return "Look at what changed in this tool, and compare these calls with earlier ones."
}

func wordFailure(f *Finding) (s Sentence, advice string) {
	if s = about(f.Tool); f.Comparison != nil {
		s = s.say(" got worse %s, and", f.change())
	}
	verb, advice := "failed", "Read the failed calls. Fix the cause, or make the error say what the agent should do instead."
	switch f.Outcome {
	case storage.OutcomeHiddenFailure:
		verb = "reported an error as a success in"
		advice = "Set isError on these results, so that agents and monitoring see that the call failed."
	case storage.OutcomeFailedTask:
		verb = "started a task that failed in"
		advice = "Check what you can before the task starts, so that the agent learns of the failure at once."
	}
	if s = s.say(" %s %s%s", verb, f.share("call"), inSessions(f.Sessions)); f.Message != "" {
		s = append(s.say(": "), Phrase{RoleMessage, f.Message})
	} else {
		s = s.say(", with %s", Counted(int64(f.Messages), "different message"))
	}
	switch r := f.Recovery; {
	case r == nil || f.Outcome == storage.OutcomeHiddenFailure:
	case len(r.Fixes) > 0 && r.Fixes[0].Count >= r.Unchanged:
		paths := cmp.Or(r.Fixes[0].Paths(), "the arguments")
		s = append(s.say("; it worked after a change to "), Phrase{RoleCode, paths})
		advice = "Agents got past this by changing " + paths + ". " +
			"Say in the tool's description or schema what is valid there, or accept what they send."
	case r.Unchanged > 0:
		advice = "The same call worked when it was tried again, so the cause is passing. " +
			"Retry inside the server, or say in the error when to try again."
	}
	if f.Comparison != nil {
		advice = f.regressionAdvice()
	}
	return s, advice
}

func wordSlowCalls(f *Finding) (Sentence, string) {
	slow := fmt.Sprintf("took %s or more in %s%s", milliseconds(f.SlowMS), f.share("successful call"), inSessions(f.Sessions))
	if f.Comparison == nil {
		return about(f.Tool).say(" %s", slow),
			"Most of its calls are far quicker. See what these have in common, and put a time limit on what they wait for."
	}
	before, after := f.Comparison.Before, f.Comparison.After
	name, was, is := "p95", before.P95MS, after.P95MS
	if after.P50MS*before.P95MS > after.P95MS*before.P50MS {
		name, was, is = "p50", before.P50MS, after.P50MS
	}
	return about(f.Tool).say(" got slower %s: %s rose from %s to %s. It %s", f.change(), name, milliseconds(was), milliseconds(is), slow),
		f.regressionAdvice()
}

func wordLoops(f *Finding) (Sentence, string) {
	return about(f.Tool).say(" was called again and again with the same arguments: %s%s", Counted(f.Calls, "call"), inSessions(f.Sessions)),
		"Agents repeat a call when its result does not tell them what to do next. Say so in the result, also when it is empty."
}

func wordLargeResults(f *Finding) (Sentence, string) {
	s := about(f.Tool).say(" returned %s on average, and up to %s,", Counted(f.Tokens, "token"), Grouped(f.MaxTokens))
	return s.say(" in %s of %s%s", Grouped(f.Calls), Counted(f.ToolCalls, "call"), inSessions(f.Sessions)),
		"Results this large crowd out the agent's task. Page them, or let the caller pick fields and a limit."
}

func wordUnknownName(f *Finding) (Sentence, string) {
	s := about(f.Tool).say(" does not exist, and was called %s%s", Counted(f.Calls, "time"), inSessions(f.Sessions))
	switch {
	case f.Fix != nil:
		return about(f.Tool).say(" was called %s before it existed%s", Counted(f.Calls, "time"), inSessions(f.Sessions)), "Keep this name."
	case f.Nearest == "":
		return s, "Agents expect this tool. Their intents say what for."
	}
	return append(s.say("; the nearest name is "), Phrase{RoleCode, f.Nearest}),
		fmt.Sprintf("If they mean %s, accept this name too, or name it in the error. If not, their intents say what to build.", f.Nearest)
}

func wordRequests(f *Finding) (Sentence, string) {
	return Sentence{}.say("Agents told %s %s that it lacks a tool%s", f.Server, Counted(f.Calls, "time"), inSessions(f.Sessions)),
		"Read what they asked for, and the calls that led there. Build the tool, or describe the one that does it better."
}

func wordUnused(f *Finding) (Sentence, string) {
	calls, cost := Counted(f.ServerCalls, "call"), Counted(f.Tokens, "token")
	if len(f.Unused) > 1 {
		return about(f.Server).say(" lists %d tools that were in none of %s, and cost %s in every listing", len(f.Unused), calls, cost),
			"Remove them, or rewrite their names and descriptions so that agents see when to use them."
	}
	return about(f.Tool).say(" was in none of %s to %s, and costs %s in every listing", calls, f.Server, cost),
		"Remove it, or rewrite its name and description so that agents see when to use it."
}

func wordNoStart(f *Finding) (Sentence, string) {
	does := "does"
	if f.Fix != nil {
		does = "did"
	}
	if f.Start.Type == event.ErrorStartFailed {
		return about(f.Server).say(" %s not start. %s", does, f.Start.Cause),
			"Check its command and environment in the client's configuration. Clients pass on few of your shell's variables."
	}
	return about(f.Server).say(" %s not answer the handshake. %s", does, f.Start.Cause),
		"Start the server, or correct the gateway's upstream: MCP_UPSTREAM in the ready configurations."
}

// Evidence says in a sentence what shows that a finding is fixed.
func Evidence(fix *findings.Fix) string {
	before := fmt.Sprintf("%s of %s", Grouped(fix.Before.Hits), Counted(fix.Before.Calls, "call"))
	after := fmt.Sprintf("%s of %s", Grouped(fix.After.Hits), Counted(fix.After.Calls, "call"))
	switch fix.Reason {
	case findings.LaterVersion:
		return fmt.Sprintf("It was in %s before %s, and in %s since.", before, fix.Version, after)
	case findings.Stopped:
		return fmt.Sprintf("It was in %s, and then in %s over a day or more.", before, after)
	case findings.Withdrawn:
		return fmt.Sprintf("The version that brought it no longer serves: %s has had %s since.", fix.Version, Counted(fix.After.Calls, "call"))
	case findings.Unlisted:
		return "The server no longer lists the tool."
	case findings.Works:
		return "The tool now exists, and a call of it has worked."
	case findings.Answers:
		return "The server has answered since."
	}
	return "A later listing no longer has the fault."
}
