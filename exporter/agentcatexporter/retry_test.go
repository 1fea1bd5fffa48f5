package agentcatexporter

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-agentcat/collector/internal/testkit/deliverytest"
	"github.com/otelcol-agentcat/collector/internal/testkit/standin"
)

// failFirst has the API answer each event's first post with the status that its tool is named after.
func failFirst(api *standin.API) {
	var seen sync.Map
	answer(api, func(post *standin.Post) int {
		if _, again := seen.LoadOrStore(post.ID, true); again {
			return 0
		}
		if post.ResourceName == "abort" {
			panic(http.ErrAbortHandler)
		}
		status, _ := strconv.Atoi(post.ResourceName)
		return status
	})
}

func TestOnlyTheFailedEventsOfABatchAreSentAgain(t *testing.T) {
	api := newAPI(t)
	failFirst(api)
	rig := start(t, api, deliverytest.Fast)
	batch := deliverytest.Calls("ok", 20)
	for _, tool := range []string{"abort", "400", "401", "403", "404", "408", "413", "422", "429", "500", "502", "503", "504"} {
		batch = append(batch, deliverytest.Calls(tool, 1)...)
	}
	rig.Send(batch...)
	rig.Settle(len(batch))
	assert.Equal(t, len(batch), api.Count())
	assert.Equal(t, len(batch), rig.Delivered())
	assert.Zero(t, api.Repeats())
}

func TestEventThatIsRefusedWhileOthersAreTakenIsGivenUp(t *testing.T) {
	api := newAPI(t)
	answer(api, func(post *standin.Post) int {
		status, _ := strconv.Atoi(post.ResourceName)
		return status
	})
	rig := start(t, api, deliverytest.Fast)
	for _, tool := range []string{"400", "404", "409", "413", "415", "422", "401", "500"} {
		rig.Send(deliverytest.Calls(tool, 1)...)
	}
	sent := rig.UntilRejected(6)
	rig.Until("only 401 and 500 are left", func() bool { return rig.Count("queue_size") == 2 })
	assert.Equal(t, sent, api.Count())
	assert.Equal(t, 6, rig.Count("agentcat_dropped_events"))
	assert.Equal(t, 1, rig.Log.FilterMessageSnippet("Dropping").Len(), "the log is bounded")
}

func TestRefusalsAtRandomCostNoEvent(t *testing.T) {
	api := newAPI(t)
	var posts atomic.Int32
	answer(api, func(*standin.Post) int { return int(posts.Add(1)%2) * http.StatusNotFound })
	rig := start(t, api, deliverytest.Fast)
	rig.Send(deliverytest.Calls("tool", 200)...)
	rig.Settle(200)
	assert.Equal(t, 200, api.Count())
}

func TestRedirectIsNotFollowed(t *testing.T) {
	elsewhere := newAPI(t)
	server := httptest.NewServer(http.RedirectHandler(elsewhere.URL+"/v1/public/events/", http.StatusTemporaryRedirect))
	defer server.Close()
	rig := deliverytest.Start(t, NewFactory(), "endpoint: "+server.URL+deliverytest.Fast)
	rig.Send(deliverytest.Calls("tool", 1)...)
	rig.Until("it has tried again", func() bool { return rig.Count("agentcat_failed_requests", "cause", "307") > 1 })
	assert.Zero(t, elsewhere.Count())
	assert.Zero(t, rig.Count("agentcat_dropped_events"))
}

func TestRetryAfterIsHonoured(t *testing.T) {
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		for _, consumers := range []int{1, 64} {
			t.Run(fmt.Sprint(status, consumers), func(t *testing.T) {
				t.Parallel()
				api := newAPI(t)
				var refusedAt atomic.Pointer[time.Time]
				api.Intercept(func(w http.ResponseWriter, _ *standin.Post) bool {
					if !refusedAt.CompareAndSwap(nil, new(time.Now())) {
						assert.GreaterOrEqual(t, time.Since(*refusedAt.Load()), time.Second)
						return false
					}
					w.Header().Set("Retry-After", "1")
					w.WriteHeader(status)
					return true
				})
				rig := start(t, api, fmt.Sprintf("sending_queue: {num_consumers: %d}%s", consumers, deliverytest.Fast))
				rig.Send(deliverytest.Calls("tool", 1)...)
				rig.Until("the post failed", func() bool { return rig.Count("agentcat_failed_requests") == 1 })
				if status == http.StatusTooManyRequests {
					// A rate limit concerns other events too.
					rig.Send(deliverytest.Calls("other", 1)...)
					rig.Settle(2)
				}
				rig.Settle(1)
				assert.Equal(t, api.Count(), rig.Delivered())
			})
		}
	}
}

func TestEachPostHasItsOwnTimeout(t *testing.T) {
	api := newAPI(t)
	release := make(chan struct{})
	defer close(release)
	var first atomic.Bool
	answer(api, func(*standin.Post) int {
		if first.CompareAndSwap(false, true) {
			<-release
		}
		return 0
	})
	rig := start(t, api, "timeout: 200ms\nmax_concurrent_requests: 1"+deliverytest.Fast)
	rig.Send(deliverytest.Calls("tool", 3)...)
	rig.Settle(3)
	assert.Equal(t, 3, api.Count())
	assert.Positive(t, rig.Count("agentcat_failed_requests", "cause", "timeout"))
}

func TestRetryLimitsAreCounted(t *testing.T) {
	for name, yaml := range map[string]string{
		"off":                    "retry_on_failure: {enabled: false}",
		"deadline":               "retry_on_failure: {initial_interval: 5ms, max_interval: 5ms, max_elapsed_time: 50ms}",
		"deadline, one consumer": "retry_on_failure: {initial_interval: 5ms, max_interval: 5ms, max_elapsed_time: 50ms}\nsending_queue: {num_consumers: 1}",
	} {
		t.Run(name, func(t *testing.T) {
			api := newAPI(t)
			answer(api, func(*standin.Post) int { return http.StatusInternalServerError })
			rig := start(t, api, yaml)
			rig.Send(deliverytest.Calls("tool", 3)...)
			rig.Settle(3)
			assert.Equal(t, 3, rig.Dropped("retries_exhausted"))
		})
	}
}

// The API answers nothing until as many posts are open as the exporter should allow.
func TestPostsRunConcurrentlyUpToTheLimit(t *testing.T) {
	for name, batch := range map[string]int{"single events": 1, "one batch": 256} {
		t.Run(name, func(t *testing.T) {
			api := newAPI(t)
			var open atomic.Int32
			full := make(chan struct{})
			release := sync.OnceFunc(func() { close(full) })
			defer release()
			answer(api, func(*standin.Post) int {
				defer open.Add(-1)
				n := open.Add(1)
				assert.LessOrEqual(t, n, int32(defaultConcurrency))
				if n == defaultConcurrency {
					release()
				}
				<-full
				return 0
			})
			rig := start(t, api, "timeout: 5m\nsending_queue: {storage: file_storage}")
			for range 256 / batch {
				rig.Send(deliverytest.Calls("tool", batch)...)
			}
			rig.Settle(256)
			require.Equal(t, 256, api.Count())
		})
	}
}

func TestRetryOnlyProbesAnAPIThatIsDown(t *testing.T) {
	api := newAPI(t)
	var mu sync.Mutex
	posts := map[string]int{}
	third := make(chan int, 1)
	answer(api, func(post *standin.Post) int {
		mu.Lock()
		defer mu.Unlock()
		if posts[post.ID]++; posts[post.ID] == 3 && len(third) == 0 {
			once := 0
			for _, n := range posts {
				once += max(2-n, 0)
			}
			third <- once
		}
		return http.StatusServiceUnavailable
	})
	rig := start(t, api, "max_concurrent_requests: 1"+deliverytest.Fast)
	rig.Send(deliverytest.Calls("tool", 200)...)
	// With whole attempts, every event would have been posted twice by then.
	assert.Positive(t, <-third)
	api.Intercept(nil)
	rig.Settle(200)
	assert.Equal(t, 200, api.Count())
}
