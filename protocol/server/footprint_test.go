package server_test

import (
	"cmp"
	"testing"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol"
	"github.com/wakegym/wakegym/protocol/client"
	"github.com/wakegym/wakegym/protocol/server"
	"github.com/wakegym/wakegym/scenario"
)

func TestTheLedgerCoversWhatABatchReallyTakes(t *testing.T) {
	builtin := scenario.Builtin()
	url, _ := start(t, &server.Server{Registry: builtin})
	configs := []env.Config{
		// Nearly all the memory of these is what their slots share.
		{ID: "Vortex-v0", Size: 1, Options: env.Values{"observe": "sensors", "sensor_count": 1024, "max_steps": 2}},
		{ID: "Vortex400-v0", Size: 1, Options: env.Values{"observe": "latent", "sensor_count": 1024, "max_steps": 2}},
	}
	for _, d := range builtin {
		configs = append(configs, env.Config{ID: d.ID, Size: cmp.Or(d.TestSlots, 512)})
	}
	for _, config := range configs {
		// Another batch loads the data that all share. With the same sensors, it would share their tables too.
		other := config.Options
		if other != nil {
			other = other.With(env.Values{"layout_seed": 1})
		}
		warm, _ := begin(t, client.Client{URL: url}, config.ID, other, 0)
		spec := warm.Spec()
		heap, booked := liveHeap(), usage(t, url).Bytes
		conn, _ := dial(t, url, nil, protocol.Subprotocol)
		ask(t, conn, object{"op": "make", "env": config.ID, "options": config.Options, "num_envs": config.Size}, "")
		ask(t, conn, object{"op": "reset"}, "")
		for range spec.MaxSteps {
			ask(t, conn, object{"op": "step", "actions": make([]byte, 4*config.Size*spec.Action.Size())}, "")
		}
		heap, booked = liveHeap()-heap, usage(t, url).Bytes-booked
		t.Logf("%s: %d bytes booked, %d taken", spec, booked, heap)
		if heap > booked || 8*heap < booked {
			t.Errorf("the estimate for %s is off", spec)
		}
	}
}
