package delivery

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"go.opentelemetry.io/collector/config/configretry"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func TestBudget(t *testing.T) {
	ago := func(seconds time.Duration) time.Time { return epoch.Add(-seconds * time.Second) }
	soon := epoch.Add(time.Millisecond)
	for name, c := range map[string]struct {
		budget
		tokens                        int
		untried, retry, probe, scarce bool
	}{
		"a healthy destination":        {budget{tokens: 300, succeededAt: ago(1)}, 300, true, true, false, false},
		"an idle one":                  {budget{tokens: 300}, 300, true, true, false, false},
		"the first failures":           {budget{tokens: 200, failingSince: ago(2)}, 200, true, true, false, false},
		"down":                         {budget{tokens: 200, failingSince: ago(3)}, 1, true, true, true, true},
		"down, between probes":         {budget{failingSince: ago(9), refillAt: soon}, 0, false, false, true, true},
		"down, time for a probe":       {budget{failingSince: ago(9)}, 1, true, true, true, true},
		"many failures and no success": {budget{failingSince: ago(1)}, 1, true, true, true, true},
		"many failures and a success":  {budget{failingSince: ago(1), succeededAt: ago(1)}, refill, true, true, false, true},
		"retries leave a reserve":      {budget{tokens: untriedReserve, succeededAt: ago(1), refillAt: soon}, untriedReserve, true, false, false, true},
	} {
		c.capacity = 300
		b := c.at(epoch, 0.5)
		assert.Equal(t, c.tokens, b.tokens, name)
		assert.Equal(t, []bool{c.untried, c.retry, c.probe, c.scarce}, []bool{b.allows(epoch, false), b.allows(epoch, true), b.probing(epoch), b.scarce()}, name)
	}
}

// simulate sends as many requests as the budget allows, at most 64 in 10 ms, and returns when each began.
func simulate(length time.Duration, takes func(at time.Duration) bool) (taken, failed []time.Duration) {
	random, b := rand.New(rand.NewPCG(1, 2)), newBudget(128)
	for at := time.Duration(0); at < length; at += 10 * time.Millisecond {
		now := epoch.Add(at)
		b = b.at(now, random.Float64())
		started := min(b.tokens, 64)
		b.tokens -= started
		for range started {
			if takes(at) {
				b, taken = b.succeeded(now), append(taken, at)
			} else {
				b, failed = b.failed(now), append(failed, at)
			}
		}
	}
	return taken, failed
}

func between(times []time.Duration, from, length time.Duration) (n int) {
	for _, at := range times {
		if at >= from && at <= from+length {
			n++
		}
	}
	return n
}

func TestOutageGetsFewProbesAndRecoveryFullSpeed(t *testing.T) {
	const begin, end = time.Second, 10 * time.Minute
	taken, failed := simulate(end+2*time.Second, func(at time.Duration) bool { return at < begin || at >= end })
	assert.Less(t, between(failed, begin, 5*time.Second), 800)
	gaps := map[time.Duration]bool{}
	for i, at := range failed {
		if at >= begin+5*time.Second {
			assert.LessOrEqual(t, between(failed, at, time.Second), 4)
			gaps[at-failed[i-1]] = true
		}
	}
	assert.Greater(t, len(gaps), 10, "probes have jitter")
	assert.Equal(t, 64, between(taken, end+maxInterval+30*time.Millisecond, 0))
}

func TestFailuresAmongSuccessesAreBounded(t *testing.T) {
	n := 0
	taken, failed := simulate(time.Minute, func(time.Duration) bool { n++; return n%20 == 0 })
	assert.InDelta(t, 100, between(failed, 10*time.Second, 40*time.Second)/40, 15)
	assert.Greater(t, len(taken), 250)
}

func TestTimeoutMeansDownAtOnceUnlessOthersSucceeded(t *testing.T) {
	start := epoch.Add(-requestTimeout)
	assert.True(t, newBudget(1).failed(start).down(epoch))
	assert.False(t, newBudget(1).succeeded(epoch.Add(-time.Second)).failed(start).down(epoch))
}

func TestRetryWait(t *testing.T) {
	cfg := DefaultRetryConfig()
	cfg.RandomizationFactor = 0
	for failures, want := range map[int]time.Duration{
		0: time.Second, 2: 2250 * time.Millisecond, 9: 30 * time.Second, 1 << 30: 30 * time.Second,
	} {
		assert.Equal(t, want, RetryWait(cfg, failures), failures)
	}
	assert.Zero(t, RetryWait(configretry.BackOffConfig{Multiplier: 2}, 1<<30))
}

func TestMayRetry(t *testing.T) {
	limited := configretry.BackOffConfig{Enabled: true, MaxElapsedTime: time.Minute}
	assert.True(t, MayRetry(limited, time.Minute-1))
	assert.False(t, MayRetry(limited, time.Minute))
	assert.True(t, MayRetry(DefaultRetryConfig(), 1000*time.Hour))
	assert.False(t, MayRetry(configretry.BackOffConfig{}, 0))
}

func TestWaitsForLimit(t *testing.T) {
	assert.True(t, waitsForLimit(0, maxLimitWait))
	assert.False(t, waitsForLimit(0, time.Minute))
	assert.False(t, waitsForLimit(maxLimitWait, time.Second))
}
