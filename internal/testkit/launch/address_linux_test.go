package launch

import (
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAFreeAddressIsGivenToNobodyElse(t *testing.T) {
	reserved := map[string]bool{}
	for range 50 {
		address, err := FreeAddress()
		require.NoError(t, err)
		reserved[address] = true
	}
	// Unreserved, about one in 150 of these would take one of the addresses.
	for range 3000 {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		require.NoError(t, l.Close())
		require.False(t, reserved[l.Addr().String()], "%s was given out again", l.Addr())
	}
	for address := range reserved {
		l, err := net.Listen("tcp", address)
		require.NoError(t, err)
		require.NoError(t, l.Close())
	}
}
