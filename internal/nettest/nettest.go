// Package nettest lets a test reach a server's end of its connections.
package nettest

import "net"

// A Recorder is a listener that also sends each connection to Accepted.
type Recorder struct {
	net.Listener
	Accepted chan net.Conn
}

// Record returns a Recorder whose channel has room for that many connections.
func Record(listener net.Listener, room int) Recorder {
	return Recorder{listener, make(chan net.Conn, room)}
}

// Accept implements [net.Listener].
func (r Recorder) Accept() (net.Conn, error) {
	conn, err := r.Listener.Accept()
	if err == nil {
		r.Accepted <- conn
	}
	return conn, err
}
