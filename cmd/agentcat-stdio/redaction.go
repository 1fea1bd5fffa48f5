package main

import (
	"os"
	"sync"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/redact"
	"github.com/otelcol-agentcat/collector/internal/redact/userfile"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// withheld stands for the text of an error while the user's rules are not known.
const withheld = "The text is not recorded, since redact.yaml cannot be understood."

// redaction applies the user's redact.yaml to all that leaves the wrapper.
type redaction struct {
	path string
	// publicKeys are the session keys that are no secret.
	publicKeys []string
	notices    *notices
	defaults   func() *userfile.File

	mu sync.Mutex
	// file is nil if there is none, or if err says why it cannot be understood.
	file *userfile.File
	err  error
}

func newRedaction(path string, publicKeys []string, notices *notices) *redaction {
	return &redaction{path: path, publicKeys: publicKeys, notices: notices, defaults: sync.OnceValue(userfile.Default)}
}

// refresh comes before each batch: a wrapper may run for weeks, and a new rule must hold at once.
func (r *redaction) refresh() {
	r.mu.Lock()
	defer r.mu.Unlock()
	file, err := userfile.Reread(r.path, r.file)
	if hadFile := r.file != nil || r.err != nil; hadFile && err == nil && (file == nil || len(file.YAML) == 0) {
		// While an editor saves the file, it is empty or gone for a moment.
		return
	}
	if err != nil && (r.err == nil || r.err.Error() != err.Error()) {
		r.notices.logger.Printf("no payload is recorded until you correct %v. The server is not affected", err)
	}
	r.file, r.err = file, err
}

func (r *redaction) current() (*userfile.File, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.file, r.err
}

// forCollector leaves a record raw if the user has no file, so that the collector's own keys decide what is masked and how.
func (r *redaction) forCollector(record *event.Record) (*event.Record, error) {
	if file, err := r.current(); file == nil && err == nil {
		return record, nil
	}
	return r.forDisk(record)
}

// forDisk returns a redacted copy of a record, or [redact.ByRule] if it is not to be recorded.
func (r *redaction) forDisk(record *event.Record) (*event.Record, error) {
	switch file, err := r.current(); {
	case file != nil:
		return file.Apply(record, r.publicKeys)
	case err == nil:
		return r.defaults().Apply(record, r.publicKeys)
	case isServerInfo(record):
		return nil, redact.ByRule
	}
	return r.defaults().Apply(withoutPayloads(record), r.publicKeys)
}

// processOutput returns what a server wrote, redacted, or "" if that fails.
func (r *redaction) processOutput(text string) string {
	r.refresh()
	file, _ := r.current() // after an error the text goes with the other payloads
	if file == nil {
		file = r.defaults()
	}
	masked, _ := file.ProcessOutput(text, os.Environ())
	return masked
}

// withoutPayloads keeps what was called, when, and how it ended. It names what stays, so that a new field is left out.
func withoutPayloads(r *event.Record) *event.Record {
	bare := &event.Record{
		Event: agentcat.Event{
			ID: r.ID, ProjectID: r.ProjectID, SessionID: r.SessionID, EventType: r.EventType,
			Timestamp: r.Timestamp, Duration: r.Duration, InputTokens: r.InputTokens, OutputTokens: r.OutputTokens,
			ServerName: r.ServerName, ServerVersion: r.ServerVersion, ClientName: r.ClientName, ClientVersion: r.ClientVersion,
			SDKLanguage: r.SDKLanguage, AgentCatVersion: r.AgentCatVersion,
			Tags: map[string]string{event.TagPayloadOmitted: "request response"},
		},
		Facts: event.Facts{
			SessionKey: r.SessionKey, TransportSession: r.TransportSession, CallID: r.CallID,
			Method: r.Method, ProtocolVersion: r.ProtocolVersion, Transport: r.Transport, StatusCode: r.StatusCode, ErrorType: r.ErrorType,
		},
	}
	// A resource's URI is a payload, whereas the server chose the name of a tool or a prompt.
	if r.NamesTool() || r.MCPMethod() == event.MethodPromptGet {
		bare.ResourceName = r.ResourceName
	}
	for _, tag := range []string{event.TagSessionSource, event.TagTask, event.TagMRTR} {
		if value, ok := r.Tags[tag]; ok {
			bare.Tags[tag] = value
		}
	}
	if failure := r.ErrorData(); failure != nil {
		bare.SetError(agentcat.ErrorData{Message: withheld, Type: failure.Type, Code: failure.Code})
	}
	return bare
}
