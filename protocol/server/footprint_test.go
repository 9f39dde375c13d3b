package server_test

import (
	"testing"

	"github.com/wakegym/wakegym/protocol"
	"github.com/wakegym/wakegym/protocol/server"
	"github.com/wakegym/wakegym/scenario"
)

func TestTheBooksCoverWhatABatchReallyTakes(t *testing.T) {
	builtin := scenario.Builtin()
	url, _ := start(t, &server.Server{Registry: builtin})
	for _, d := range builtin {
		warm, _ := open(t, url, d.ID, 1) // loads the data that batches share
		const slots = 512
		heap, booked := liveHeap(), usage(t, url).Bytes
		conn, _ := dial(t, url, nil, protocol.Subprotocol)
		send(t, conn, object{"op": "make", "env": d.ID, "num_envs": slots})
		send(t, conn, object{"op": "reset"})
		code(t, conn)
		for range warm.Spec().MaxSteps {
			send(t, conn, object{"op": "step", "actions": make([]byte, 4*slots*warm.Spec().Action.Size())})
			code(t, conn)
		}
		code(t, conn)
		heap, booked = liveHeap()-heap, usage(t, url).Bytes-booked
		if t.Logf("%s: %d bytes booked, %d taken", d.ID, booked, heap); heap > booked || 8*heap < booked {
			t.Errorf("the estimate for %s is off", d.ID)
		}
	}
}
