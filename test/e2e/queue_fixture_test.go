package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/harness"
)

// Every release must deliver the queues of those before it, so a fixture is never made anew.
//
// The collector of release 0.1.0 wrote testdata/queue-0.1.0, with file_storage for agentcat, agentcat_sentry (tracing
// on) and agentcat_posthog. It was sent test/testdata/sdk-events and one server-info post, while every destination
// answered 500 except to Sentry's logs. After SIGTERM it was started with a queue_size of 2 for agentcat, and killed.
// So the files hold entries that were waiting, in flight, moved to the tail, in the .siding file, and delivered in part.
// Datadog is left out, because it takes no old events. The .jsonl file has what that release then posted to AgentCat.
//
// Release 0.2.0 wrote testdata/queue-0.2.0 with configs/vendors.yaml. It delivered five events, whose slots it then used
// again, was sent the same as above during the same outage, three of the events in one post, and was killed.
func TestQueuesOfEachReleaseAreDeliveredWhole(t *testing.T) {
	t.Parallel()
	for _, release := range []string{"0.1.0", "0.2.0"} {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			deliverFixture(t, "testdata/queue-"+release)
		})
	}
}

func deliverFixture(t *testing.T, fixture string) {
	want, err := os.ReadFile(fixture + ".jsonl")
	require.NoError(t, err)
	s := newVendorStack(t)
	setup := s.setup(t, "")
	require.NoError(t, os.CopyFS(filepath.Join(setup.Dir, "agentcat-queue"), os.DirFS(fixture)))

	collector := harness.Start(t, setup)
	s.awaitDelivery(t, collector, "agentcat", 8)
	s.awaitDelivery(t, collector, "agentcat_sentry", 7)
	s.awaitDelivery(t, collector, "agentcat_posthog", 7)
	assert.Zero(t, collector.Metric(deliveryDropped))
	require.NoError(t, collector.Stop())

	sidings, err := filepath.Glob(filepath.Join(setup.Dir, "agentcat-queue", "*.siding*"))
	require.NoError(t, err)
	assert.Empty(t, sidings)

	require.Len(t, s.api.ServerInfo(), 1)
	got := []string{string(s.api.ServerInfo()[0])}
	for _, post := range s.api.Events() {
		got = append(got, string(post.Body))
	}
	assert.ElementsMatch(t, strings.Split(strings.TrimSpace(string(want)), "\n"), got)
	assert.Empty(t, s.sentry.Logs(), "they had been delivered")
	assert.Len(t, s.sentry.Transactions(), 7)
	assert.Len(t, s.sentry.Errors(), 1)
	assert.Len(t, s.posthog.Items(), 7+1+3, "the events, an exception, and a span for each tool call")
}
