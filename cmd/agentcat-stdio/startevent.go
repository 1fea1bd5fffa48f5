package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"regexp"
	"strings"
	"time"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/internal/track"
	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/options"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

const (
	// maxLastWords leaves room for the summary in the 2,048 characters at which redaction cuts the end off a message.
	maxLastWords = 1800
	// requestGrace is how long a failure waits for the client to say who it is.
	requestGrace = 200 * time.Millisecond
)

// startEvents records a start that fails, and the first that works after it, each as an initialize.
type startEvents struct {
	startup   *startup
	lastRun   *lastRun
	redaction *redaction
	options   options.Options
	settings  track.Settings
}

func (e startEvents) failed(failure startFailure) {
	name := cmp.Or(e.options.Name, e.lastRun.read(noteName), e.settings.FallbackName)
	e.lastRun.write(noteFailed, name)
	message := strings.TrimSpace(failure.summary + "\n" + e.lastWords())
	e.emit(name, func(x *track.Exchange) { x.Fail(&outcome.Failure{Type: event.ErrorStartFailed}) }, func(r *event.Record) {
		r.SetError(agentcat.ErrorData{Message: message, Type: event.ErrorStartFailed, Code: failure.code})
	})
}

// answered ends the finding about a failed start, also for a server that is then never called.
func (e startEvents) answered() {
	if name := e.lastRun.read(noteFailed); name != "" {
		e.lastRun.write(noteFailed, "")
		e.emit(name, (*track.Exchange).Uninspected, func(*event.Record) {})
	}
}

// emit has a tracker of its own make the event, which so gets the client, user and tags of any other.
func (e startEvents) emit(server string, end func(*track.Exchange), edit func(*event.Record)) {
	duration := time.Since(e.startup.began)
	select {
	case <-e.startup.asked:
	case <-time.After(requestGrace):
	}
	options, settings := e.options, e.settings
	options.Name, options.Methods, options.SendServerInfo = server, []string{"initialize"}, false
	settings.Emit = func(report outcome.Report) {
		e.settings.Emit(editedReport{report, func(r *event.Record) {
			r.Timestamp, r.Duration = e.startup.began, &duration
			edit(r)
		}})
	}
	tracker := track.New(options, settings)
	defer tracker.Close()
	end(tracker.Request(context.Background(), &callers.Caller{Session: rand.Text()}, e.initializeRequest()))
}

// initializeRequest returns the client's own, or one in its name: since 2026-07-28 clients open with another method.
func (e startEvents) initializeRequest() []byte {
	var params rawjson.Builder
	if request := e.startup.request.Load(); request != nil {
		if request.Method() == "initialize" && request.ID().Key() != "" {
			return request.Raw
		}
		meta := request.Params().Object("_meta")
		params.Raw("clientInfo", meta.Get("io.modelcontextprotocol/clientInfo"))
		params.Raw("_meta", meta.Raw)
	}
	return []byte(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":` + string(params.Bytes()) + `}`)
}

// lastWords redacts before it cuts, since a cut could part a secret from the label that gives it away.
func (e startEvents) lastWords() string {
	colors := regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)
	output := strings.ReplaceAll(colors.ReplaceAllString(e.startup.written(), ""), "\r\n", "\n")
	words := strings.TrimSpace(e.redaction.processOutput(output))
	if len(words) <= maxLastWords {
		return words
	}
	words = words[len(words)-maxLastWords:]
	if _, lines, ok := strings.Cut(words, "\n"); ok {
		return "…\n" + lines
	}
	return "…" + strings.ToValidUTF8(words, "")
}

// editedReport is a report whose record passes through a function, off the path of the calls.
type editedReport struct {
	outcome.Report
	edit func(*event.Record)
}

func (e editedReport) Record() *event.Record {
	r := e.Report.Record()
	e.edit(r)
	return r
}
