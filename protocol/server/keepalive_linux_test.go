package server_test

import (
	"net"
	"syscall"
	"testing"

	"github.com/wakegym/wakegym/internal/nettest"
	"github.com/wakegym/wakegym/protocol/client"
	"github.com/wakegym/wakegym/protocol/server"
)

func TestBothEndsAskTheKernelToFindDeadPeers(t *testing.T) {
	s := &server.Server{Registry: registry()}
	listener, err := s.Listen("127.0.0.1:0")
	must(t, err)
	r := nettest.Record(listener, 1)
	go s.Serve(t.Context(), r) //nolint:errcheck // it ends with the test
	socket, err := client.Client{URL: s.URL(listener)}.Dial(t.Context(), nil)
	must(t, err)
	defer socket.Close()

	for wantSeconds, conn := range map[int]net.Conn{120: <-r.Accepted, 35: socket.NetConn()} {
		raw, err := conn.(*net.TCPConn).SyscallConn()
		must(t, err)
		must(t, raw.Control(func(descriptor uintptr) {
			option := func(level, name int) int {
				value, err := syscall.GetsockoptInt(int(descriptor), level, name)
				must(t, err)
				return value
			}
			const tcp = syscall.IPPROTO_TCP
			seconds := option(tcp, syscall.TCP_KEEPIDLE) + option(tcp, syscall.TCP_KEEPINTVL)*option(tcp, syscall.TCP_KEEPCNT)
			if on := option(syscall.SOL_SOCKET, syscall.SO_KEEPALIVE); on == 0 || seconds != wantSeconds {
				t.Errorf("keepalive is %d and gives up after %d s, want %d s", on, seconds, wantSeconds)
			}
		}))
	}
}
