package listening

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAddressesLastUntilReleased(t *testing.T) {
	var d Directory
	events := Address{Kind: Events, URL: "http://127.0.0.1:4330"}
	servers := []Address{{Kind: Gateway, URL: "http://127.0.0.1:4331/b"}}
	releaseGateway := d.Add(func() []Address { return servers })
	defer d.Add(func() []Address { return []Address{events} })()

	servers = append(servers, Address{Kind: Gateway, URL: "http://127.0.0.1:4331/a"})
	assert.Equal(t, []Address{events, servers[1], servers[0]}, d.All())
	releaseGateway()
	assert.Equal(t, []Address{events}, d.All())
}
