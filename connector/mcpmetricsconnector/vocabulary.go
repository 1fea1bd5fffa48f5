package mcpmetricsconnector

import (
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/eventlog"
	"github.com/otelcol-agentcat/collector/internal/rawjson"
	"github.com/otelcol-agentcat/collector/pkg/envelope"
)

const (
	// maxUnproven bounds the names that no listing has and whose calls have all failed. Any caller can fill it.
	maxUnproven = 20
	// maxFailures bounds error types, and status codes. maxProtocols bounds transports, and unknown protocol versions.
	maxFailures, maxProtocols = 50, 5
	// regularCalls is how many calls make a client a regular one. They are counted for the latest maxCandidates names.
	regularCalls, maxCandidates = 10, 1000
)

var eras = []envelope.Era{envelope.Era20241105, envelope.Era20250326, envelope.Era20250618, envelope.Era20251125, envelope.Era20260728}

// vocabulary is a bounded set of values, each with the time of its last call.
type vocabulary struct {
	limit    int
	lastCall map[string]time.Time
}

// has notes the call if the value has a place.
func (v *vocabulary) has(value string, now time.Time) bool {
	_, ok := v.lastCall[value]
	return ok && v.admit(value, now)
}

// admit notes the call if the value has a place, or there is room to give it one.
func (v *vocabulary) admit(value string, now time.Time) bool {
	if _, ok := v.lastCall[value]; !ok && len(v.lastCall) >= v.limit {
		return false
	}
	v.lastCall[value] = now
	return true
}

// label returns the text as a label's value, or _OTHER if it finds no place.
func (v *vocabulary) label(text string, now time.Time) string {
	if value := labelValue(text, maxValue); value == "" || v.admit(value, now) {
		return value
	}
	return eventlog.Other
}

// vocabularies decide which values a server's labels may have.
type vocabularies struct {
	cfg *Config
	all []*vocabulary
	// listing has the tools that the server described last.
	listing map[string]bool
	// A method with its name has a place in one of these three, so that invented names compete only with each other.
	listed, proven, unproven *vocabulary
	// Half of the clients' places are for regular ones, so that names which are used once cannot take them all.
	firstClients, regularClients *vocabulary
	candidates                   *simplelru.LRU[string, int]

	versions, errorTypes, statusCodes, protocols, transports *vocabulary
}

func newVocabularies(cfg *Config) *vocabularies {
	v, limits := &vocabularies{cfg: cfg}, cfg.Limits
	add := func(limit int) *vocabulary {
		v.all = append(v.all, &vocabulary{limit: limit, lastCall: map[string]time.Time{}})
		return v.all[len(v.all)-1]
	}
	v.listed, v.proven, v.unproven = add(limits.Tools), add(limits.Tools), add(min(limits.Tools, maxUnproven))
	v.firstClients, v.regularClients = add(limits.Clients-limits.Clients/2), add(limits.Clients/2)
	v.candidates, _ = simplelru.NewLRU[string, int](maxCandidates, nil) // fails only for a size below 1
	v.versions, v.errorTypes, v.statusCodes = add(limits.Versions), add(maxFailures), add(maxFailures)
	v.protocols, v.transports = add(maxProtocols), add(maxProtocols)
	return v
}

// list takes the tools of a server's description.
func (v *vocabularies) list(serverInfo []byte) {
	tools := rawjson.Objects(rawjson.Get(serverInfo, "features", "tools"))
	v.listing = map[string]bool{}
	for _, tool := range tools[:min(len(tools), v.cfg.Limits.Tools)] {
		v.listing[labelValue(tool.String("name"), event.MaxName)] = true
	}
}

func (v *vocabularies) labelsOf(r *event.Record, now time.Time) labels {
	l := labels{
		version:    v.versions.label(r.ServerVersion, now),
		errorType:  v.errorTypes.label(eventlog.ErrorType(r), now),
		statusCode: v.statusCodes.label(r.StatusCode, now),
		client:     v.client(r.ClientName, now),
		protocol:   strings.Clone(r.ProtocolVersion),
		transport:  v.transports.label(r.Transport, now),
	}
	if !slices.Contains(eras, envelope.Era(l.protocol)) {
		l.protocol = v.protocols.label(l.protocol, now)
	}
	l.method, l.name = v.operation(r, l.errorType == "" && l.statusCode == "", now)
	return l
}

// operation returns the method, and the name of the tool or prompt.
func (v *vocabularies) operation(r *event.Record, worked bool, now time.Time) (method, name string) {
	method = labelValue(r.MCPMethod(), maxValue)
	if hasName(method) {
		name = labelValue(r.ResourceName, event.MaxName)
	}
	// No label's value has a line break.
	switch key := method + "\n" + name; {
	case v.listed.has(key, now), v.proven.has(key, now),
		method == event.MethodToolCall && v.listing[name] && v.listed.admit(key, now),
		worked && v.proven.admit(key, now),
		v.unproven.admit(key, now):
		return method, name
	case hasName(method):
		return method, eventlog.Other
	}
	return eventlog.Other, ""
}

func (v *vocabularies) client(text string, now time.Time) string {
	name := labelValue(text, maxValue)
	if name == "" || slices.Contains(v.cfg.Clients, text) || v.regularClients.has(name, now) || v.firstClients.admit(name, now) {
		return name
	}
	calls, _ := v.candidates.Get(name)
	if calls+1 >= regularCalls && v.regularClients.admit(name, now) {
		v.candidates.Remove(name)
		return name
	}
	v.candidates.Add(name, calls+1)
	return eventlog.Other
}
