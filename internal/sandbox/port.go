package sandbox

import (
	"math/rand/v2"
	"net"
	"sync/atomic"
)

// These ports lie below those that systems hand out by themselves, so no
// connection takes one before its server has started, or while that restarts.
const firstPort, portCount = 20000, 12000

var (
	portOffset = rand.IntN(portCount)
	portsTried atomic.Int32
)

// FreePort returns a loopback port that nothing listens on, and that it has not returned before.
func FreePort() (port int, err error) {
	for range 100 {
		port = firstPort + (portOffset+int(portsTried.Add(1)))%portCount
		var l net.Listener
		l, err = net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
		if err == nil {
			return port, l.Close()
		}
	}
	return 0, err
}
