package agentcatreceiver

import (
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// shortOfMemory is the text of memory_limiter's error. The text is all that tells it from the failure of one output among
// several, since its package cannot be imported. TestFailingOutputDoesNotHarmAHealthyOne in test/e2e fails when the collector changes it.
const shortOfMemory = "data refused due to high memory usage"

func isShortOfMemory(err error) bool {
	return err != nil && strings.Contains(err.Error(), shortOfMemory)
}

// newMemoryBackOff gives the pauses between offers of a batch that memory_limiter refuses. Those below the longest add up to 25 s.
func newMemoryBackOff() *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{InitialInterval: 100 * time.Millisecond, Multiplier: 2, MaxInterval: 25 * time.Second}
}
