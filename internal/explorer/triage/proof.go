package triage

import (
	"fmt"
	"net/http"
	"regexp"

	"github.com/otelcol-agentcat/collector/internal/explorer/storage"
)

// plainHost matches what a shell takes as it is.
var plainHost = regexp.MustCompile(`^[\w.:\[\]-]+$`)

// AddressOf returns the explorer's address as the sender of a request knows it.
func AddressOf(r *http.Request) string {
	switch {
	case !plainHost.MatchString(r.Host):
		return "EXPLORER_URL"
	case r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https":
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

// Runs reports whether it takes calls to prove its fix, and not only a listing.
func (f *Finding) Runs() bool {
	return f.Kind != BadDefinition && f.Kind != BreakingChange && f.Kind != FailedStart
}

// Proof returns the command that proves a fix before it ships, given the explorer's address. It holds no recorded text.
// Where only agents' behaviour can show a fix, as for a loop, it is "".
func (f *Finding) Proof(address string) string {
	if f.Kind == Loop || f.Kind == UnusedTool || f.Tool == storage.ReportTool {
		return ""
	}
	run := ""
	if f.Runs() {
		run = " --run"
	}
	return fmt.Sprintf("agentcat-check --calls %s --finding %s%s -- SERVER_COMMAND", address, f.ID, run)
}
