package server

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/internal/simd"
	"github.com/wakegym/wakegym/protocol"
	"github.com/wakegym/wakegym/scenario"
)

// separator divides a script into frames. No msgpack value begins with it.
const separator = "\xc1"

// stockRequests are sound by themselves, and lead from any state to any other.
// The last snapshots taken fill in the restore.
func stockRequests(snapshots [][]byte) []map[string]any {
	type object = map[string]any
	type list = []any
	return []object{
		{"op": "make", "env": "Counter-v0", "num_envs": 2, "options": object{"max_steps": 2}},
		{"op": "make", "env": "Counter-v0", "num_envs": 2, "options": object{"longest": 3}, "autoreset": false},
		{"op": "make", "env": "Counter-v0", "num_envs": 2, "options": object{"max_steps": 1},
			"evaluate": object{"episodes": 3}},
		{"op": "reset"},
		{"op": "reset", "mask": list{1, 0}, "seeds": list{1, nil}},
		{"op": "step", "actions": list{0.5, -0.5}},
		{"op": "step", "actions": list{list{1}, list{0}}, "mask": []byte{0, 1}},
		{"op": "snapshot"},
		{"op": "snapshot", "mask": list{true, false}},
		{"op": "restore", "snapshots": snapshots},
		{"op": "score"},
		{"op": "list"},
		{"op": "close"},
		{"op": "render", "slot": 1, "width": 64},
		{"op": "render", "slot": 0, "width": 64},
		{"op": "restore", "snapshots": snapshots, "part": 0, "parts": 2},
		{"op": "restore", "snapshots": list{nil, nil}, "part": 1, "parts": 2},
	}
}

func encoded(t testing.TB, message any) []byte {
	frame, err := msgpack.Marshal(message)
	if err != nil {
		t.Fatal(err)
	}
	return frame
}

// stateOf returns all that a client could learn of the session's slots.
func stateOf(t *testing.T, s *session) []any {
	if s.batch == nil {
		return nil
	}
	out, mask := env.NewBatch(s.batch), make([]bool, s.batch.Size())
	if err := s.batch.Step(make([]float32, len(mask)*s.batch.Spec().Action.Size()), mask, out); err != nil {
		t.Fatal(err)
	}
	if !simd.Finite(out.Obs) {
		t.Fatalf("%s observes %v", s.batch.Spec().Identity, out.Obs)
	}
	state := []any{s.batch.Spec().Fingerprint, out}
	for slot := range mask {
		clear(mask)
		mask[slot] = true
		snapshots, err := s.batch.Snapshot(mask)
		state = append(state, snapshots, err)
	}
	return state
}

// FuzzSession plays a script of frames, in which one of a single byte stands for
// a stock request. No script may cause a fault, change the state by a refusal,
// or leave memory on the memory.
func FuzzSession(f *testing.F) {
	registry := append(scenario.Builtin(), envtest.Counter())
	script := func(frames ...[]byte) { f.Add(bytes.Join(frames, []byte(separator))) }
	stock := func(indices ...byte) [][]byte { return slices.Collect(slices.Chunk(indices, 1)) }
	script(stock(5, 0, 0, 5, 3, 5, 7, 5, 9, 6, 10, 11, 12, 1, 4, 8, 6, 3, 5, 5, 5, 9, 12, 2, 4, 3, 10, 5, 7, 5, 10, 5,
		3)...)
	script(stock(0, 3, 7, 5, 16, 15, 16, 15, 5, 16, 15, 15, 12)...)
	for _, request := range stockRequests(nil) {
		script([]byte{0}, []byte{3}, encoded(f, request), []byte{5})
	}
	for _, d := range registry {
		if _, err := d.Problem(nil); err != nil { // solving a flow would pass the fuzzer's limit on one input
			f.Fatal(err)
		}
		for _, o := range d.Options {
			options := env.Values{o.Name: o.Default}
			if len(o.When) > 0 {
				options["observe"] = "sensors"
			}
			script(append([][]byte{encoded(f, env.Values{"op": "make", "env": d.ID, "num_envs": 2, "options": options})},
				stock(3, 5, 7, 5, 9, 13, 14)...)...)
		}
	}
	f.Fuzz(func(t *testing.T, script []byte) {
		memory := &ledger{limits: Limits{Envs: 4, TotalBytes: 8 << 20}.orDefaults()}
		s := newSession(t.Context(), 1, &Server{Registry: registry}, new(directory), memory.open())
		var snapshots [][]byte
		const longestScript = 40
		for _, frame := range bytes.SplitN(script, []byte(separator), longestScript) {
			if len(frame) == 1 {
				stock := stockRequests(snapshots)
				frame = encoded(t, stock[int(frame[0])%len(stock)])
			}
			before := stateOf(t, s)
			reply, failure := s.answer(frame)
			if taken, ok := reply.(protocol.Snapshots); ok && failure == nil {
				snapshots = taken.Snapshots
			}
			sent, fault := s.encodeReply(reply, failure)
			if _, err := protocol.Guard(sent); fault != nil || err != nil {
				t.Fatalf("%x gets %x: %v", frame, sent, fault)
			}
			if refusal, ok := errors.AsType[*env.Error](failure); ok &&
				(!utf8.ValidString(refusal.Message) || !reflect.DeepEqual(stateOf(t, s), before)) {
				t.Fatalf("the refusal %q is no text, or changed the state", refusal.Message)
			}
			s.settle()
			held := s.footprint.total() + s.pending.booked + int64(len(s.viewers.bySlot))*s.footprint.viewer
			if memory.usage().Bytes != held {
				t.Fatalf("%d bytes are booked for a batch of %d", memory.usage().Bytes, held)
			}
		}
		stateOf(t, s)
		s.account.close()
		if memory.usage() != (Usage{}) {
			t.Errorf("%+v stays booked in the ledger", memory.usage())
		}
	})
}
