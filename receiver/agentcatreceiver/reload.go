package agentcatreceiver

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confignet"

	"github.com/otelcol-agentcat/collector/receiver/agentcatreceiver/internal/listener"
)

// To reload, the collector shuts every component down and starts new ones. Our listeners go on serving in between:
// the old receiver leaves them here, and the new one claims them.
var (
	keptEvents   kept[*eventsService]
	keptGateways kept[*gatewayService]
)

// claimTimeout is how long a listener is kept. One that is left then belongs to a receiver that was removed.
const claimTimeout = time.Minute

// service is a listener and what is behind it.
type service interface {
	listener() *listener.Listener
	// shutdown lets open requests finish, and ends the service.
	shutdown(context.Context)
}

type kept[S service] struct {
	mu      sync.Mutex
	waiting []*keptService[S]
}

type keptService[S service] struct {
	owner   component.ID
	service S
	expiry  *time.Timer
}

func (k *kept[S]) keep(owner component.ID, s S, timeout time.Duration) {
	k.mu.Lock()
	defer k.mu.Unlock()
	s.listener().Keep()
	entry := &keptService[S]{owner: owner, service: s}
	entry.expiry = time.AfterFunc(timeout, func() {
		if _, ok := k.take(func(e *keptService[S]) bool { return e == entry }); ok {
			s.shutdown(context.Background())
		}
	})
	k.waiting = append(k.waiting, entry)
}

// claim returns the service on that address, even if its receiver had another name, or else the owner's.
func (k *kept[S]) claim(owner component.ID, address confignet.AddrConfig) (S, bool) {
	// Port 0 stands for any port, and so does not tell services apart.
	if !strings.HasSuffix(address.Endpoint, ":0") {
		if s, ok := k.take(func(e *keptService[S]) bool { return e.service.listener().IsOn(address) }); ok {
			return s, true
		}
	}
	return k.take(func(e *keptService[S]) bool { return e.owner == owner })
}

func (k *kept[S]) take(wanted func(*keptService[S]) bool) (s S, ok bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	i := slices.IndexFunc(k.waiting, wanted)
	if i < 0 {
		return s, false
	}
	entry := k.waiting[i]
	entry.expiry.Stop()
	k.waiting = slices.Delete(k.waiting, i, i+1)
	return entry.service, true
}
