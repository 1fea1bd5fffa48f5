package interop

import (
	"net"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin"
)

func TestTasksOfTheTypeScriptSDK(t *testing.T) {
	t.Parallel()
	const session = "ses_2cOHEO0LYGADMzRvWTXXVbbgxgm"
	upstream := func(t *testing.T) string {
		address := harness.FreeAddress(t)
		_, port, _ := net.SplitHostPort(address)
		startServer(t, node(t, "tasks_server.mjs", port), address)
		return "http://" + address
	}
	harness.OnOneReplicaAndTwo(t, upstream, func(t *testing.T, api *standin.API, fleet harness.Fleet) {
		// A replica opens no session of its own with a server that may hold only one, so each must see a client's.
		for _, replica := range fleet.Replicas {
			harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: replica.GatewayURL + "mcp", DisableStandaloneSSE: true}, "2025-11-25")
		}
		output, err := node(t, "tasks_client.mjs", fleet.URL+"/mcp", session).CombinedOutput()
		require.NoError(t, err, string(output))
		harness.Events(t, api, 6)
		assert.InDelta(t, 3, fleet.Metric("otelcol_receiver_agentcat_calls"), 0)
		for _, replica := range fleet.Replicas {
			require.NoError(t, replica.Stop())
		}

		counts := map[string]int{}
		for _, e := range api.Events() {
			status := e.Tags[event.TagTask]
			counts[e.EventType+" "+status]++
			assert.Equal(t, "exports", e.ServerName)
			// The replica that did not see this session open cannot vouch for its version.
			if len(fleet.Replicas) == 1 || e.ServerVersion != "" {
				assert.Equal(t, "2.0", e.ServerVersion)
			}
			assert.Equal(t, status == event.TaskFailed || status == event.TaskCancelled, e.Failed())
			if status == event.TaskCreated || len(fleet.Replicas) > 1 {
				continue
			}
			assert.Equal(t, []string{"export", session, "An export that is " + status}, []string{e.ResourceName, e.SessionID, e.UserIntent})
			if status == event.TaskFailed {
				assert.Equal(t, "The export has failed", e.ErrorData().Message)
				assert.GreaterOrEqual(t, *e.Duration, 190*time.Millisecond)
			}
		}
		assert.Equal(t, map[string]int{"mcp:tools/call created": 3, "mcp:tasks/result completed": 1, "mcp:tasks/result failed": 1, "mcp:tasks/result cancelled": 1}, counts)
	})
}
