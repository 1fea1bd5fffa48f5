// Package options has the keys that say how a server is tracked.
package options

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// Modes say how far we change the conversation.
const (
	// ModeInject adds our arguments and get_more_tools to listings, and takes them out of calls.
	ModeInject = "inject"
	// ModeStrip leaves listings alone, but still serves clients that cached an injected one.
	ModeStrip = "strip"
	// ModeObserve changes no message.
	ModeObserve = "observe"
)

// What to do about headers that do not repeat the body as the specification says.
// See https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http#request-metadata.
const (
	ValidationObserve = "observe"
	ValidationEnforce = "enforce"
)

// Where the block that announces a session goes in a result's content. Empty means first.
const (
	NoticeFirst = "first"
	NoticeLast  = "last"
)

// Options are the counterpart of track()'s options. The receiver's README describes each key.
type Options struct {
	Name                     string             `mapstructure:"name"`
	ProjectID                string             `mapstructure:"project_id"`
	HeaderValidation         string             `mapstructure:"header_validation"`
	Methods                  []string           `mapstructure:"methods"`
	CaptureHeaders           []string           `mapstructure:"capture_headers"`
	Mode                     string             `mapstructure:"mode"`
	EnableTracing            bool               `mapstructure:"enable_tracing"`
	EnableToolCallContext    bool               `mapstructure:"enable_tool_call_context"`
	CustomContextDescription string             `mapstructure:"custom_context_description"`
	EnableReportMissing      bool               `mapstructure:"enable_report_missing"`
	EnableAgentTracking      bool               `mapstructure:"enable_agent_tracking"`
	ResolveSessionID         Sources            `mapstructure:"resolve_session_id"`
	Identify                 Identify           `mapstructure:"identify"`
	EventTags                map[string]Sources `mapstructure:"event_tags"`
	EventProperties          map[string]Sources `mapstructure:"event_properties"`
	SessionNotice            string             `mapstructure:"session_notice"`
	SchemaSizeLimits         []int              `mapstructure:"schema_size_limits"`
	MissingTool              MissingTool        `mapstructure:"missing_tool"`
	SendServerInfo           bool               `mapstructure:"send_server_info"`
}

// MissingTool describes the tool with which an agent reports what the server lacks.
type MissingTool struct {
	// Name is get_more_tools if it is empty. See [MissingToolName] for servers that share an agent.
	Name string `mapstructure:"name"`
}

// Identify says where to find the user behind a call.
type Identify struct {
	UserID   Sources            `mapstructure:"user_id"`
	UserName Sources            `mapstructure:"user_name"`
	UserData map[string]Sources `mapstructure:"user_data"`
}

// Default returns the defaults, which are track()'s where it has the option.
func Default() Options {
	return Options{
		HeaderValidation:      ValidationObserve,
		Methods:               []string{protocol.MethodToolCall, "resources/read", "prompts/get"},
		CaptureHeaders:        []string{"user-agent", "x-anthropic-client"},
		Mode:                  ModeInject,
		EnableTracing:         true,
		EnableToolCallContext: true,
		EnableReportMissing:   true,
		SessionNotice:         NoticeFirst,
		SchemaSizeLimits:      []int{4096, 5000},
		SendServerInfo:        true,
	}
}

// Validate names every key with a bad value.
func (o *Options) Validate() error {
	var errs []error
	fail := func(format string, args ...any) { errs = append(errs, fmt.Errorf(format, args...)) }
	if !slices.Contains([]string{ModeInject, ModeStrip, ModeObserve}, o.Mode) {
		fail("mode: %q is unknown: use inject, strip or observe", o.Mode)
	}
	switch {
	case o.HeaderValidation != ValidationObserve && o.HeaderValidation != ValidationEnforce:
		fail("header_validation: %q is unknown: use observe or enforce", o.HeaderValidation)
	case o.HeaderValidation == ValidationEnforce && o.Mode == ModeObserve:
		fail("header_validation: enforce changes messages, which mode observe never does: use mode strip")
	}
	if !slices.Contains([]string{"", NoticeFirst, NoticeLast}, o.SessionNotice) {
		fail("session_notice: %q is unknown: use first or last", o.SessionNotice)
	}
	for _, limit := range o.SchemaSizeLimits {
		if limit <= 0 {
			fail("schema_size_limits: %d is not a size: give bytes above 0, or an empty list for no limits", limit)
		}
	}
	if name := o.MissingTool.Name; len(name) > maxToolName || notInToolName.MatchString(name) {
		fail("missing_tool::name: %q is not a name that all clients take: use at most %d letters, digits, _ and -", name, maxToolName)
	}
	for _, method := range o.Methods {
		if method == "" || method != "*" && strings.ContainsAny(method, "* ") {
			fail(`methods: %q is not a method: name one such as tools/call, or use "*" alone`, method)
		}
	}
	for _, name := range o.CaptureHeaders {
		if callers.IsCredentialHeader(name) {
			fail("capture_headers: %q holds a credential, which is never recorded: remove it", name)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(o.EventTags)) {
		if err := agentcat.ValidateTag(key, ""); err != nil {
			fail("event_tags: rename %q: %w", key, err)
		} else if agentcat.IsReservedTag(key) {
			fail("event_tags: rename %q: tracking sets that tag itself", key)
		}
	}
	for key, sources := range o.recordedSources() {
		for _, s := range sources {
			if s.kind == SourceHeader && callers.IsCredentialHeader(s.name) {
				fail("%s: header %q holds a credential, which is never recorded: use a jwt: or auth: source", key, s.name)
			}
		}
	}
	return errors.Join(errs...)
}

// Uses reports whether any source is of that kind.
func (o *Options) Uses(kind string) bool {
	ofKind := func(s Source) bool { return s.kind == kind }
	for _, sources := range o.recordedSources() {
		if slices.ContainsFunc(sources, ofKind) {
			return true
		}
	}
	return slices.ContainsFunc(o.ResolveSessionID, ofKind)
}

// recordedSources returns the sources whose values are sent on as they are, by their keys.
func (o *Options) recordedSources() map[string]Sources {
	all := map[string]Sources{"identify::user_id": o.Identify.UserID, "identify::user_name": o.Identify.UserName}
	groups := map[string]map[string]Sources{
		"identify::user_data": o.Identify.UserData, "event_tags": o.EventTags, "event_properties": o.EventProperties,
	}
	for group, entries := range groups {
		for name, sources := range entries {
			all[group+"::"+name] = sources
		}
	}
	return all
}
