package server

import (
	"errors"
	"io"
	"net"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestTheBusyPollBacksOffAndTakesNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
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
	wire, err := mutingListener{listener}.Accept()
	must(err)
	defer wire.Close()

	h := &handler{ledger: ledger{used: Usage{Sessions: 2}}}
	p, spins, sleeps := newBusyPoll(wire, h), 0, 0
	p.spin = func(descriptor uintptr) { spins++; p.spinOn(descriptor) }
	p.sleep = func(descriptor uintptr) { sleeps++; p.sleepOn(descriptor) }
	if p.wait(0); spins+sleeps > 0 {
		t.Error("a session holds the only thread, which others need")
	}
	h.ledger.used.Sessions = 1
	if p.wait(time.Second); spins+sleeps > 0 {
		t.Error("a session polls after a long request")
	}
	for range 1000 {
		p.wait(0)
	}
	if spins != 9 || sleeps != 9 {
		t.Errorf("a silent client got %d spins and %d sleeps in 1000 waits, want 9 of each", spins, sleeps)
	}

	_, err = client.Write([]byte("ab"))
	must(err)
	next := make([]byte, 1)
	_, err = wire.Read(next) // so that the second byte has arrived
	must(err)
	for range 2 * maxBackoff {
		p.wait(0)
	}
	if spins < maxBackoff {
		t.Errorf("a prompt client got only %d spins in %d waits", spins, 2*maxBackoff)
	}
	if _, err := wire.Read(next); err != nil || next[0] != 'b' {
		t.Errorf("read %q and %p after polling, want b", next, err)
	}
}

func TestABackoffOutlastsFrequentFailuresButNotRareOnes(t *testing.T) {
	for period, wanted := range map[int]bool{2: false, 4: false, 20: true, 500: true} {
		b, tries := backoff{length: maxBackoff}, 0
		for range 100_000 {
			if b.due() {
				tries++
				b.note(tries%period != 0)
			}
		}
		if tries > 50_000 != wanted {
			t.Errorf("with a failure in every %d tries, %d of 100,000 are made", period, tries)
		}
	}
}

func TestAReadOfAMutedSocketMissesNothing(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	const sent = "bytes that come before a read, and during one"
	go func() {
		if client, err := net.Dial("tcp", listener.Addr().String()); err == nil {
			defer client.Close()
			for _, word := range strings.SplitAfter(sent, " ") {
				_, _ = client.Write([]byte(word))
				_, _ = client.Read(make([]byte, 1)) // so that only a word can wake the reader
				time.Sleep(time.Millisecond)
			}
		}
	}()
	accepted, err := mutingListener{listener}.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer accepted.Close()
	wire, next, got := accepted.(*mutingConn), make([]byte, 1), ""
	err = wire.SetDeadline(time.Now().Add(time.Minute))
	for err == nil {
		_ = wire.raw.Control(func(descriptor uintptr) { wire.mute(descriptor, true) })
		var count int
		count, err = wire.Read(next)
		if got += string(next[:count]); count > 0 && (next[0] == ' ' || got == sent) {
			_, err = wire.Write(next)
		}
	}
	if got != sent || !errors.Is(err, io.EOF) {
		t.Errorf("read %q, and then met %v", got, err)
	}
}
