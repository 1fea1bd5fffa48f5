package agentcatexporter

import (
	"net/http"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/otelcol-agentcat/collector/internal/testkit/deliverytest"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin"
)

func TestDestinationThatFailsAsAWholeGetsOnlyProbes(t *testing.T) {
	t.Parallel()
	// The cases mostly wait, so they all run at once, however few processors there are.
	var cases sync.WaitGroup
	defer cases.Wait()
	for status, batch := range map[int]int{503: 1, 401: 250, 429: 10, 404: 100, 400: 5} {
		run := func(t *testing.T) {
			const events = 1500
			api, disk := newAPI(t), deliverytest.NewDisk(deliverytest.FileStorage(t, t.TempDir()))
			answer(api, func(*standin.Post) int { return status })
			// Without a short backoff for each event, the events' own would hide a missing limit.
			rig := deliverytest.StartOn(t, disk, NewFactory(), diskConfig(api))
			for range events / batch {
				rig.Send(deliverytest.Calls("tool", batch)...)
			}
			rig.Until("it is an outage", func() bool { return rig.Health() != "" })
			// The requests that were under way must not count as probes.
			rig.Until("no attempt is left from before", func() bool { return rig.Count("in_flight_requests") == 0 })

			start, before := time.Now(), rig.Count("agentcat_failed_requests")
			rig.Until("it has probed", func() bool { return rig.Count("agentcat_failed_requests") >= before+5 })
			probes := rig.Count("agentcat_failed_requests") - before
			assert.LessOrEqual(t, float64(probes), 1+5*time.Since(start).Seconds())
			assert.Less(t, before, 500)
			assert.Equal(t, events/batch, disk.Transactions(), "only the events' arrival used the disk")
			assert.Contains(t, rig.Health(), "no events are being delivered: the destination answered "+strconv.Itoa(status))
			assert.Regexp(t, "takes no events.*"+http.StatusText(status), rig.Logged())

			// At the pace of the probes, this would take ten times as long as Settle waits.
			api.Intercept(nil)
			rig.Settle(events)
			assert.Equal(t, events, api.Count())
			assert.Empty(t, rig.Health())
		}
		cases.Go(func() { t.Run(strconv.Itoa(status), run) })
	}
}

func TestNewEventsPassABacklogThatKeepsFailing(t *testing.T) {
	t.Parallel()
	api := newAPI(t)
	failTool(api, "doomed")
	rig := start(t, api, onDisk+deliverytest.Fast)
	for range 200 {
		rig.Send(deliverytest.Calls("doomed", 50)...)
	}
	rig.Until("it has given up on speed", func() bool { return rig.Count("agentcat_failed_requests") >= 350 })
	for range 100 {
		rig.Send(deliverytest.Calls("good", 5)...)
	}
	rig.Settle(500)
	assert.Less(t, rig.Count("agentcat_failed_requests"), 9000, "they did not wait for a try at each of the others")
}

func TestRecoveryEndsEveryBackoff(t *testing.T) {
	t.Parallel()
	api := newAPI(t)
	takeDown(api)
	rig := start(t, api, "retry_on_failure: {initial_interval: 1h, max_interval: 1h}")
	rig.Send(deliverytest.Calls("tool", 5)...)
	rig.Until("they have failed", func() bool { return rig.Count("agentcat_failed_requests") == 5 })
	rig.Until("it is an outage", func() bool { return rig.Health() != "" })
	api.Intercept(nil)
	rig.Send(deliverytest.Calls("tool", 1)...)
	rig.Settle(6)
	assert.Equal(t, 6, api.Count())
}

func TestBlockOnOverflowWhileEventsKeepFailing(t *testing.T) {
	api := newAPI(t)
	failTool(api, "doomed")
	rig := start(t, api, "sending_queue: {queue_size: 8, num_consumers: 4, block_on_overflow: true, storage: file_storage}"+deliverytest.Fast)
	for range 7 {
		rig.Send(deliverytest.Calls("doomed", 1)...)
	}
	for range 200 {
		rig.Send(deliverytest.Calls("good", 1)...)
	}
	rig.Settle(200)
	assert.Equal(t, 200, api.Count())
}
