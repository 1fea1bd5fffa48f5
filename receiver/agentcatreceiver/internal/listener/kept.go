package listener

import (
	"slices"
	"sync"

	"go.opentelemetry.io/collector/config/confignet"
)

// kept has the sockets that are open through a reload. It is global because a reload replaces every component.
var kept keptSockets

type keptSockets struct {
	mu       sync.Mutex
	sockets  []*socket
	reserved []confignet.AddrConfig
}

// Reserve takes the addresses on which the newest configuration has one of our listeners. Only sockets on these stay
// open through a reload. Any other port may be another component's now, whose failure to bind would end the process.
func Reserve(addresses []confignet.AddrConfig) {
	kept.mu.Lock()
	kept.reserved = addresses
	kept.mu.Unlock()
	kept.closeUnreserved()
}

func (k *keptSockets) add(s *socket) {
	k.mu.Lock()
	k.sockets = append(k.sockets, s)
	k.mu.Unlock()
	k.closeUnreserved()
}

func (k *keptSockets) remove(s *socket) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.sockets = slices.DeleteFunc(k.sockets, func(other *socket) bool { return other == s })
}

func (k *keptSockets) closeUnreserved() {
	k.closeIf(func(s *socket) bool { return !slices.ContainsFunc(k.reserved, s.isOn) })
}

// release closes the socket on an address that has passed to another of our listeners, and reports whether there was one.
func (k *keptSockets) release(address confignet.AddrConfig) bool {
	return k.closeIf(func(s *socket) bool { return s.isOn(address) })
}

func (k *keptSockets) closeIf(unwanted func(*socket) bool) bool {
	k.mu.Lock()
	closing := slices.DeleteFunc(slices.Clone(k.sockets), func(s *socket) bool { return !unwanted(s) })
	k.mu.Unlock()
	for _, s := range closing {
		s.close()
	}
	return len(closing) > 0
}
