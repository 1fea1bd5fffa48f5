//go:build unix

package inline

import (
	"errors"
	"net"
	"syscall"
)

const canProbe = true

// probe looks at an idle connection without waiting. http.Transport has a goroutine read each one instead.
type probe struct{ socket syscall.RawConn }

func newProbe(socket net.Conn) (p probe) {
	if plain, ok := socket.(syscall.Conn); ok {
		p.socket, _ = plain.SyscallConn() // nil if it fails
	}
	return p
}

// quiet reports that the server has neither closed the connection nor sent anything on it.
func (p probe) quiet() (quiet bool) {
	return p.socket != nil && p.socket.Control(func(fd uintptr) {
		var b [1]byte
		_, err := syscall.Read(int(fd), b[:])
		quiet = errors.Is(err, syscall.EAGAIN)
	}) == nil && quiet
}
