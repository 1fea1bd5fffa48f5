package listener

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/config/confignet"
)

// To reload, the collector shuts every component down and starts new ones. Our listeners go on serving in between:
// the old receiver leaves them here, and the new one claims them. This is global because no component outlives a reload.
var kept struct {
	sync.Mutex
	listeners []*keptListener
	reserved  []confignet.AddrConfig
}

type keptListener struct {
	*Listener
	owner   component.ID
	service Service
	expiry  *time.Timer
}

// Service is a listener and what is behind it.
type Service interface {
	// Shutdown lets open requests finish, and ends the service.
	Shutdown(context.Context)
}

// Reserve takes the addresses on which the newest configuration has one of our listeners. Only sockets on these stay
// open through a reload. Any other port may be another component's now, whose failure to bind would end the process.
func Reserve(addresses []confignet.AddrConfig) {
	kept.Lock()
	kept.reserved = addresses
	kept.Unlock()
	unbindKept(isUnreserved)
}

func isUnreserved(l *Listener) bool { return !slices.ContainsFunc(kept.reserved, l.isOn) }

// unbindKept closes the sockets of the kept listeners that are unwanted, and reports whether there were any.
func unbindKept(unwanted func(*Listener) bool) (found bool) {
	kept.Lock()
	defer kept.Unlock()
	for _, k := range kept.listeners {
		if unwanted(k.Listener) {
			k.Unbind()
			found = true
		}
	}
	return found
}

// Keep leaves the listener's service for [Claim], and shuts it down if nobody has claimed it within timeout.
// The socket stays open for as long as its address is reserved.
func (l *Listener) Keep(owner component.ID, service Service, timeout time.Duration) {
	entry := &keptListener{Listener: l, owner: owner, service: service}
	kept.Lock()
	entry.expiry = time.AfterFunc(timeout, func() {
		if _, ok := take[Service](func(k *keptListener) bool { return k == entry }); ok {
			service.Shutdown(context.Background())
		}
	})
	kept.listeners = append(kept.listeners, entry)
	kept.Unlock()
	unbindKept(isUnreserved)
}

// Claim returns the kept service of type S on that address, even if its receiver had another name, or else the owner's.
func Claim[S Service](owner component.ID, address confignet.AddrConfig) (S, bool) {
	// Port 0 stands for any port, and so does not tell services apart.
	if !strings.HasSuffix(address.Endpoint, ":0") {
		if s, ok := take[S](func(k *keptListener) bool { return k.isOn(address) }); ok {
			return s, true
		}
	}
	return take[S](func(k *keptListener) bool { return k.owner == owner })
}

func take[S Service](wanted func(*keptListener) bool) (none S, found bool) {
	kept.Lock()
	defer kept.Unlock()
	for i, k := range kept.listeners {
		if s, ok := k.service.(S); ok && wanted(k) {
			k.expiry.Stop()
			kept.listeners = slices.Delete(kept.listeners, i, i+1)
			return s, true
		}
	}
	return none, false
}
