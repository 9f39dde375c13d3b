package server

import (
	"net"
	"runtime"
	"sync/atomic"
	"testing"
)

func TestVigilBacksOffAndTakesNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	defer listener.Close()
	client, err := net.Dial("tcp", listener.Addr().String())
	must(err)
	defer client.Close()
	wire, err := listener.Accept()
	must(err)
	defer wire.Close()

	v, watches := newVigil(wire, new(atomic.Bool)), 0
	watch := v.watch
	v.watch = func(descriptor uintptr) { watches++; watch(descriptor) }
	for range 1000 {
		v.keep()
	}
	if watches != 9 {
		t.Errorf("a silent client was watched %d times in 1000, want 9", watches)
	}

	_, err = client.Write([]byte("ab"))
	must(err)
	next := make([]byte, 1)
	_, err = wire.Read(next) // so that the second byte has arrived
	must(err)
	for range longestRest + 1 {
		v.keep()
	}
	if v.rest != 0 || v.backoff != 0 {
		t.Errorf("a prompt client leaves a rest of %d and a backoff of %d", v.rest, v.backoff)
	}
	if _, err := wire.Read(next); err != nil || next[0] != 'b' {
		t.Errorf("read %q and %v after the vigil, want b", next, err)
	}
}
