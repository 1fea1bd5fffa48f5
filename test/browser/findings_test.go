package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/test/browser/internal/chromium"
)

type parcelQuery struct {
	Parcel int `json:"parcel"`
}

// depot is a version of a real server. If it is broken, every other call fails.
func depot(version string, broken bool) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "depot", Version: version}, nil)
	tool := &mcp.Tool{Name: "find_parcel"}
	mcp.AddTool(server, tool, func(_ context.Context, _ *mcp.CallToolRequest, q parcelQuery) (*mcp.CallToolResult, any, error) {
		if broken && q.Parcel%2 == 0 {
			return nil, nil, errors.New("the shelf index is locked")
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "On shelf B"}}}, nil, nil
	})
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

// steadyLatency gives every event the same duration, so that a busy machine's delays do not look like a slower release.
const steadyLatency = `
processors:
  transform:
    log_statements:
      - set(log.attributes["agentcat.duration_ms"], 50.0)
service::pipelines::logs/explorer::processors: [agentcat_redact, transform]
`

func TestFourReleases(t *testing.T) {
	t.Parallel()
	const callsEach = 40
	type message struct {
		Type string
		Data struct{ URL string }
	}
	var mu sync.Mutex
	var messages []message
	receiver := harness.Serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var m message
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&m))
		mu.Lock()
		defer mu.Unlock()
		messages = append(messages, m)
	}))
	told := func() (types []string) {
		mu.Lock()
		defer mu.Unlock()
		for _, m := range messages {
			assert.Equal(t, messages[0].Data.URL, m.Data.URL, "it is one finding throughout")
			types = append(types, m.Type)
		}
		return types
	}
	var deployed atomic.Pointer[http.Handler]
	upstream := harness.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*deployed.Load()).ServeHTTP(w, r) }))
	c := harness.Start(t, harness.Setup{
		File: "configs/local.yaml", Env: []string{"MCP_UPSTREAM=" + upstream, "AGENTCAT_NOTIFY_URL=" + receiver},
		YAML: "exporters::agentcat_explorer::notify::interval: 100ms", Overrides: steadyLatency,
	})
	home := c.ExplorerURL + "/"
	desk := open(t, chromium.Screen{Width: 1280, Height: 900}, "")

	var want []string
	for i, release := range []struct {
		version                   string
		broken                    bool
		firstPage, badge, message string
	}{
		{"1.0.0", false, "Nothing to fix so far", "First version seen", ""},
		{"1.1.0", true, "find_parcel got worse from 1.0.0 to 1.1.0, and failed 20 of 40 calls", "1 tool got worse", "finding.opened"},
		{"1.2.0", false, "Nothing is open", "No tool got worse", "finding.fixed"},
		{"1.3.0", true, "find_parcel got worse from 1.2.0 to 1.3.0, and failed 20 of 40 calls", "1 tool got worse", "finding.regressed"},
	} {
		deployed.Store(new(depot(release.version, release.broken)))
		client := harness.Connect(t, &mcp.StreamableClientTransport{Endpoint: c.GatewayURL}, "")
		var calling sync.WaitGroup
		for parcel := range callsEach {
			calling.Go(func() {
				_, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: "find_parcel", Arguments: parcelQuery{parcel}})
				assert.NoError(t, err)
			})
		}
		calling.Wait()
		require.NoError(t, client.Close())
		if release.message != "" {
			want = append(want, release.message)
		}
		harness.Until(t, "the calls are stored, and the webhook is told", func() bool {
			return calls(t, home) == (i+1)*callsEach && len(told()) >= len(want)
		})

		desk.visit(home)
		assert.Contains(t, desk.text(".overview .card"), release.firstPage)
		switch release.message {
		case "finding.fixed":
			assert.Regexp(t, `Fixed in 1\.2\.0.* in 20 of 40 calls before 1\.2\.0, and in 0 of 40 calls since`, desk.text(".fixed-lately"))
			desk.check("fixed lately")
		case "finding.regressed":
			assert.Contains(t, desk.text(".first"), "Came back")
			assert.Empty(t, desk.texts(".fixed-lately"))
		}
		if release.broken {
			assert.Len(t, desk.texts(".findings > li"), 1, "one cause is one card")
		}
		desk.visit(home + "releases")
		assert.Equal(t, fmt.Sprint("depot ", release.version, " ", release.badge), desk.text(".release h2")+" "+desk.text(".release .badge"))
		assert.Equal(t, want, told())
	}

	desk.visit(messages[0].Data.URL)
	assert.Equal(t, []string{"Came back in 1.3.0", "Fixed in 1.2.0", "Began in 1.1.0"}, desk.texts(".life b"))
	desk.check("finding")
	desk.visit(home)
	for _, step := range [][2]string{{"Resolve", "Resolved"}, {"Reopen", "Open"}, {"Ignore", "Ignored"}} {
		desk.follow("button", step[0])
		assert.Equal(t, step[1], desk.text("[data-status] .badge"))
	}
	desk.visit(home + "?status=ignored")
	assert.Equal(t, []string{"Open 0", "Ignored 1"}, desk.texts(".states a"))
	assert.Equal(t, want, told())
	open(t, chromium.Screen{Width: 390, Height: 800}, messages[0].Data.URL).check("finding on a phone")
}
