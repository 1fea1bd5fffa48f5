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

	"github.com/otelcol-agentcat/collector/internal/spool"
)

func TestEventIsGivenUpOnlyWhileTheCollectorTakesOthers(t *testing.T) {
	for _, status := range []int{http.StatusBadRequest, http.StatusNotFound, http.StatusRequestEntityTooLarge} {
		var down atomic.Bool
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); down.Load() || strings.Contains(string(body), "bad") {
				http.Error(w, `{"error":"no"}`, status)
				return
			}
			w.WriteHeader(http.StatusAccepted)
		}))
		var stderr strings.Builder
		c := newCollector(server.URL, newNotices(log.New(&stderr, "", 0)))

		// The second outage comes after the collector has taken events.
		for range 2 {
			down.Store(true)
			done, err := c.send(t.Context(), intents("a", "b"))
			require.ErrorIs(t, err, spool.ErrDeclined)
			assert.Zero(t, done)

			down.Store(false)
			done, err = c.send(t.Context(), intents("a", "bad", "b"))
			require.NoError(t, err)
			assert.Equal(t, 3, done)
		}
		c.notices.logLosses()
		assert.Contains(t, stderr.String(), "events lost to the collector's refusal: 2")
		server.Close()
	}
}
