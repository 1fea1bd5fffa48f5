package agentcatexplorerexporter

import (
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.opentelemetry.io/collector/config/configretry"
)

// retryPacer applies retry_on_failure to the store as a whole, so that a long backlog makes no more attempts than a short one.
type retryPacer struct {
	cfg configretry.BackOffConfig

	mu      sync.Mutex
	backoff backoff.ExponentialBackOff
	next    time.Time
}

func newRetryPacer(cfg configretry.BackOffConfig) *retryPacer {
	return &retryPacer{cfg: cfg, backoff: backoff.ExponentialBackOff{
		InitialInterval: cfg.InitialInterval, MaxInterval: cfg.MaxInterval,
		Multiplier: cfg.Multiplier, RandomizationFactor: cfg.RandomizationFactor,
	}}
}

// record takes the result of a write.
func (p *retryPacer) record(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch now := time.Now(); {
	case err == nil:
		p.backoff.Reset()
		p.next = time.Time{}
	case now.After(p.next):
		p.next = now.Add(p.backoff.NextBackOff())
	}
}

// pause returns how long retries must still wait.
func (p *retryPacer) pause() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Until(p.next)
}

// allows reports whether an event that has been failing for so long gets another attempt.
func (p *retryPacer) allows(failingFor time.Duration) bool {
	return p.cfg.Enabled && (p.cfg.MaxElapsedTime == 0 || failingFor < p.cfg.MaxElapsedTime)
}
