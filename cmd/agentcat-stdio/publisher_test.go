package main

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

// publish sends records to a collector that answers with status, and returns the bodies that it took and our warnings.
func publish(t *testing.T, status func(body []byte) int, records ...*event.Record) (taken []string, warnings string) {
	bodies := make(chan string, len(records))
	collector := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		code := status(body)
		if code == http.StatusAccepted {
			bodies <- string(body)
		}
		w.WriteHeader(code)
	}))
	defer collector.Close()
	var stderr strings.Builder
	p := newPublisher(collector.URL+"/secret-token", log.New(&stderr, "", 0))
	p.send(t.Context(), records)
	p.close()
	for len(bodies) > 0 {
		taken = append(taken, <-bodies)
	}
	return taken, stderr.String()
}

func TestRetriesWithOneWarning(t *testing.T) {
	var posts atomic.Int64
	taken, warnings := publish(t, func([]byte) int {
		if posts.Add(1) < 3 {
			return http.StatusServiceUnavailable
		}
		return http.StatusAccepted
	}, new(event.Record))
	assert.Len(t, taken, 1)
	assert.Equal(t, 1, strings.Count(warnings, "\n"))
	assert.NotContains(t, warnings, "secret-token")
}

func TestEventTooLargeForTheCollectorLosesOnlyItsPayloads(t *testing.T) {
	large := &event.Record{Event: agentcat.Event{Response: []byte(`"` + strings.Repeat("x", 2000) + `"`), Tags: map[string]string{}}}
	small := &event.Record{Event: agentcat.Event{Response: []byte(`"kept"`)}}
	taken, warnings := publish(t, func(body []byte) int {
		if len(body) > 1000 {
			return http.StatusRequestEntityTooLarge
		}
		return http.StatusAccepted
	}, large, small)
	require.Len(t, taken, 2)
	assert.Contains(t, taken[0], event.TagPayloadOmitted)
	assert.Contains(t, taken[1], "kept")
	assert.Empty(t, warnings)
}
