package server

import (
	"net"
	"syscall"
)

// A mutingListener gives mutingConns where the system allows.
type mutingListener struct{ net.Listener }

func (l mutingListener) Accept() (net.Conn, error) {
	wire, err := l.Listener.Accept()
	if plain, ok := wire.(*net.TCPConn); ok && canPoll {
		return newMutingConn(plain), nil
	}
	return wire, err
}

// A mutingConn is a socket that can be muted, so that arriving bytes wake nobody. Go keeps an idle thread waiting
// for all sockets, and each request that a session finds by spinning would wake that for nothing, often on the
// client's core. A read that has to wait ends the muting. Only the goroutine whose turn it is to read may mute.
type mutingConn struct {
	*net.TCPConn
	raw   syscall.RawConn
	muted bool
	// tryRead reads what is there into buffer, and sets count. It is stored so that Read does not allocate.
	tryRead func(descriptor uintptr) (done bool)
	buffer  []byte
	count   int
}

func newMutingConn(plain *net.TCPConn) *mutingConn {
	c := &mutingConn{TCPConn: plain}
	c.raw, _ = plain.SyscallConn() // which fails only for a zero value
	c.tryRead = func(descriptor uintptr) bool {
		if c.count = take(descriptor, c.buffer); c.count <= 0 {
			c.mute(descriptor, false)
		}
		return true
	}
	return c
}

// underlying returns the connection as it was accepted.
func underlying(wire net.Conn) net.Conn {
	if c, ok := wire.(*mutingConn); ok {
		return c.TCPConn
	}
	return wire
}

func (c *mutingConn) mute(descriptor uintptr, muted bool) {
	if muted != c.muted {
		c.muted = muted
		setMuted(descriptor, muted)
	}
}

func (c *mutingConn) Read(buffer []byte) (int, error) {
	if c.muted {
		c.buffer = buffer
		err := c.raw.Read(c.tryRead)
		c.buffer = nil
		if err != nil {
			return 0, err
		} else if c.count > 0 {
			return c.count, nil
		}
	}
	return c.TCPConn.Read(buffer)
}
