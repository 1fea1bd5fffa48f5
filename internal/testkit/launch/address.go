package launch

import (
	"errors"
	"net"
)

// FreeAddress returns a loopback address on which nothing listens. It leaves a connection in TIME_WAIT there, so for a
// minute Linux gives the port to no other listener or client. A server that asks for it with SO_REUSEADDR still gets it.
func FreeAddress() (string, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer func() { _ = l.Close() }()
	client, err := net.Dial("tcp", l.Addr().String())
	if err != nil {
		return "", err
	}
	server, err := l.Accept()
	if err != nil {
		return "", errors.Join(err, client.Close())
	}
	// The side that closes first is the one that waits.
	return l.Addr().String(), errors.Join(server.Close(), client.Close())
}
