package cork

import (
	"io"
	"math/rand/v2"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func connect(t *testing.T) (ours *Conn, theirs net.Conn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = listener.Close() }()
	theirs, err = net.Dial("tcp", listener.Addr().String())
	require.NoError(t, err)
	accepted, err := listener.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = accepted.Close(), theirs.Close() })
	return Wrap(accepted).(*Conn), theirs
}

func TestBytesArriveInOrderHoweverTheyAreCorked(t *testing.T) {
	ours, theirs := connect(t)
	received := make(chan []byte)
	go func() {
		all, _ := io.ReadAll(theirs)
		received <- all
	}()
	source := rand.NewChaCha8([32]byte{1})
	rng := rand.New(source)
	var sent []byte
	for range 100 {
		corked := rng.IntN(4) > 0
		if corked {
			ours.Cork()
		}
		for range rng.IntN(4) {
			p := make([]byte, []int{0, 1, 4096, maxHeld - 4096, maxHeld, maxHeld + 1}[rng.IntN(6)])
			_, _ = source.Read(p)
			n, err := ours.Write(p)
			require.NoError(t, err)
			require.Len(t, p, n)
			sent = append(sent, p...)
		}
		if corked {
			require.NoError(t, ours.Uncork())
		}
	}
	require.NoError(t, ours.CloseWrite())
	assert.Equal(t, sent, <-received)
}

func TestUncorkReportsTheWriteThatWasHeld(t *testing.T) {
	ours, _ := connect(t)
	require.NoError(t, ours.Close())
	ours.Cork()
	_, err := ours.Write([]byte("held"))
	require.NoError(t, err)
	assert.ErrorIs(t, ours.Uncork(), net.ErrClosed)
}
