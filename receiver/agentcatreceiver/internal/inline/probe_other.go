//go:build !unix

package inline

import "net"

// Without a read that never waits, nothing tells whether the server has closed an idle connection.
const canProbe = false

type probe struct{}

func newProbe(net.Conn) probe { return probe{} }

func (probe) quiet() bool { return false }
