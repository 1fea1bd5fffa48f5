package agentcatreceiver

import (
	"context"
	"io"
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/pkg/agentcat"
)

func TestShutdownDelayServesOnAndSendsClientsAway(t *testing.T) {
	upstream := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"jsonrpc":"2.0","id":1,"result":{"content":[]}}`)
	}))
	r := start(t, `{project_id: proj_1, shutdown_delay: 1h, events: {endpoint: "localhost:0"},
		gateway: {endpoint: "localhost:0", servers: [{name: s, mode: observe, upstream: {endpoint: "`+upstream+`"}}]}}`)
	gatewayURL := r.logs.FilterFieldKey("url").All()[1].ContextMap()["url"].(string)
	requests := map[string]string{
		r.origin + agentcat.EventsPath: `{}`,
		gatewayURL:                     `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"t"}}`,
	}
	send := func(wantClosed bool) {
		for url, body := range requests {
			resp, err := r.client.Do(r.request(t.Context(), http.MethodPost, url, body))
			require.NoError(t, err)
			_, err = io.Copy(io.Discard, resp.Body)
			require.NoError(t, err)
			require.NoError(t, resp.Body.Close())
			assert.Less(t, resp.StatusCode, 300, url)
			assert.Equal(t, wantClosed, resp.Close, url)
		}
	}

	ctx, endDelay := context.WithCancel(t.Context())
	var stopping sync.WaitGroup
	defer stopping.Wait()
	defer endDelay()
	send(false)
	stopping.Go(func() { assert.NoError(t, r.receiver.Shutdown(ctx)) })
	r.until(func() bool { return r.logs.FilterFieldKey("shutdown_delay").Len() == 1 })
	send(true) // on the open connections
	send(true) // on new ones
	r.records(6)

	endDelay()
	stopping.Wait()
	_, err := r.client.Get(gatewayURL) //nolint:bodyclose // there is no response
	assert.ErrorContains(t, err, "refused")
}

func TestShutdownDelayMustNotBeNegative(t *testing.T) {
	_, err := loadConfig(`{events: , shutdown_delay: -1s}`)
	assert.ErrorContains(t, err, "shutdown_delay: must not be negative")
}
