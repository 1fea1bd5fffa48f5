package clickhouse

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/event"
	"github.com/otelcol-agentcat/collector/internal/testkit/awkward"
	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
	"github.com/otelcol-agentcat/collector/internal/testkit/traffic"
)

func TestSeveralCollectorsTellEachChangeOnce(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var types, ids []string
	receiver := harness.Serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var m struct {
			Type string
			Data struct{ ID string }
		}
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&m))
		mu.Lock()
		defer mu.Unlock()
		types, ids = append(types, m.Type), append(ids, m.Data.ID)
	}))
	told := func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(types)
	}
	e := startEngine(t, t.TempDir())
	setup := member(e.url)
	setup.YAML = fmt.Sprintf(`exporters::agentcat_explorer::notify: {interval: 1s, webhooks: [{endpoint: "%s"}]}`, receiver)
	fleet := []*harness.Collector{harness.Start(t, setup), harness.Start(t, setup), harness.Start(t, setup)}
	opts := e.as(manualName)
	last, store := fleet[2], open(t, opts)
	harness.Until(t, "the webhook has a ledger", func() bool {
		ledgers, _ := store.States(t.Context(), "webhook/")
		return len(ledgers) > 0
	})
	ships := func(version string, failures int) {
		var records []*event.Record
		for i := range 40 {
			r := awkward.Call(fmt.Sprint("evt_", version, i, len(told())), time.Now(), "", "shop", "get", `{}`)
			if r.ServerVersion, records = version, append(records, r); i < failures {
				awkward.Fail(r, "no")
			}
		}
		want := len(told()) + 1
		require.NoError(t, traffic.Post(t.Context(), last.EventsURL, records))
		harness.Until(t, "the webhook is told", func() bool { return len(told()) >= want })
	}

	ships("1.0", 20)
	route := "/api/v1/findings/" + ids[0]
	req, err := http.NewRequest(http.MethodPut, fleet[1].ExplorerURL+route+"/status", strings.NewReader(`{"status":"resolved"}`))
	require.NoError(t, err)
	resp, err := http.DefaultClient.Do(req)
	require.NoError(t, err)
	require.NoError(t, resp.Body.Close())
	assert.Contains(t, get(t, last.ExplorerURL+route), `"status":"resolved"`)
	ships("1.0", 20)
	// Whichever held the lease, another takes over.
	for i, failures := range []int{0, 20} {
		require.NoError(t, fleet[i].Stop())
		ships(fmt.Sprint("1.", i+1), failures)
	}
	require.NoError(t, last.Stop())
	assert.Equal(t, []string{"finding.opened", "finding.regressed", "finding.fixed", "finding.regressed"}, told())
	assert.Len(t, slices.Compact(ids), 1)
}
