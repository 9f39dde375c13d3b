package conformance

import (
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol"
)

// This file has the rules for what a server may announce in its handshake. Each is skipped if it does not.

func heartbeat(t *ruleTest) {
	asked := http.Header{}
	protocol.SetHeartbeat(asked, protocol.MinHeartbeat)
	s, err := t.dial(t.Client, asked)
	t.must("connecting", err)
	announced := s.announced.Get(protocol.HeartbeatHeader)
	if announced == "" {
		t.skip("the server announces no heartbeat")
	}
	t.require(protocol.Heartbeat(s.announced) == protocol.MinHeartbeat,
		"a heartbeat of %v is asked for, and %.40q seconds announced", protocol.MinHeartbeat, announced)

	const allowance = 2 * time.Second // for a busy machine
	enough, pongs := errors.New("enough pongs"), 0
	s.socket.SetPingHandler(func(string) error { return errors.New("the server sends a ping") })
	s.socket.SetPongHandler(func(string) error {
		pongs++
		if pongs == 2 {
			return enough
		}
		return s.socket.SetReadDeadline(time.Now().Add(allowance))
	})
	t.must("setting a deadline", s.socket.SetReadDeadline(time.Now().Add(allowance)))
	_, _, err = s.socket.ReadMessage()
	t.require(err != nil, "the server sends a message unasked")
	t.require(errors.Is(err, enough), "a silent session gets %d pongs, and then: %v", pongs, err)
}

func restoreInParts(t *ruleTest) {
	b := t.open(2, nil)
	announced := b.announced.Get(protocol.FrameBytesHeader)
	if announced == "" {
		t.skip("the server takes no restore in parts")
	}
	limit := t.catalogue.Limits.FrameBytes
	t.require(announced == strconv.Itoa(limit), "max_frame_bytes is %d, but the handshake says %.40q", limit, announced)
	t.needsExact()
	b.reset(7, 8)
	saved := b.slots
	taken := b.takeSnapshots()
	t.conform("snapshots", taken, list{aBin})
	t.require(len(taken) == 2, "there are %d snapshots of 2 slots", len(taken))
	if max(len(taken[0].([]byte)), len(taken[1].([]byte)))+100 > limit {
		t.skip("a snapshot does not fit the server's max_frame_bytes")
	}
	part := func(number int, snapshots ...any) object {
		return object{"op": "restore", "snapshots": snapshots, "part": number, "parts": 2}
	}
	first, last := part(0, taken[0], nil), part(1, nil, taken[1])

	before := b.reset(1, 2).slots
	b.refuse("a part beyond the last", part(2, nil, nil), env.BadValue, "part")
	b.refuse("a last part alone", last, env.BadState)
	b.ask(first, object{})
	b.refuse("a damaged snapshot in the last part", part(1, nil, []byte("damaged")), env.BadSnapshot, "slot 1")
	b.ask(first, object{})
	b.step(0, 0)
	b.refuse("a last part after another request", last, env.BadState)
	for slot, v := range b.slots {
		t.same("a slot after parts that led to no restore", v, before[slot].unchanged())
	}

	b.ask(first, object{})
	b.call(last)
	for slot, v := range b.slots {
		t.same("a slot restored in parts", v, saved[slot].unchanged())
	}
}
