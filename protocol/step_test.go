package protocol_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol"
)

// wantSameWithALongHeader decodes a short map with its own header, and with one that only the general decoder takes.
func wantSameWithALongHeader(t *testing.T, frame []byte) {
	t.Helper()
	if len(frame) == 0 || !msgpcode.IsFixedMap(frame[0]) {
		return
	}
	decode := func(frame []byte) string {
		r, err := protocol.NewCodec().DecodeRequest(frame)
		if err != nil {
			return "a refusal"
		}
		return fmt.Sprint(r.Op, r.Actions, r.ActionRows, r.Mask, r.Mask == nil)
	}
	long := slices.Concat([]byte{msgpcode.Map16, 0, frame[0] & msgpcode.FixedMapMask}, frame[1:])
	if got, want := decode(frame), decode(long); got != want {
		t.Errorf("%x is read as %s, not %s", frame, got, want)
	}
}

func TestAStepOfBinsIsReadAsAnyOtherRequest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	entries := []pairs{
		{"op", "step"}, {"op", "step"}, {"op", "reset"}, {"other", nil},
		{"actions", []byte{0, 0, 128, 63}}, {"actions", make([]byte, 256)}, {"actions", make([]byte, 1<<16)},
		{"actions", []byte{}}, {"actions", []byte{1}}, {"actions", nil}, {"actions", list{1}},
		{"mask", []byte{1, 0}}, {"mask", []byte{2}}, {"mask", []byte{}}, {"mask", nil},
	}
	for range 2000 {
		message := pairs{"op", "step"}
		for range random.IntN(4) {
			message = append(message, entries[random.IntN(len(entries))]...)
		}
		frame, err := protocol.NewCodec().Encode(message)
		must(t, err)
		wantSameWithALongHeader(t, frame)
		for _, damaged := range [][]byte{frame[:random.IntN(len(frame))], append(frame, 0)} {
			if _, err := protocol.NewCodec().DecodeRequest(damaged); err == nil {
				t.Errorf("%x passes", damaged)
			}
		}
	}
}

func TestAStepIsEncodedAndDecodedWithoutAllocating(t *testing.T) {
	client, server := protocol.NewCodec(), protocol.NewCodec()
	newBatch := func() *env.Batch {
		return &env.Batch{Obs: []float32{1}, Reward: []float32{2}, Info: []float64{3},
			Terminated: []bool{false}, Truncated: []bool{false}, Active: []bool{true}}
	}
	request := protocol.Request{Op: protocol.Step, Actions: []float32{1}, Start: env.Start{Mask: []bool{true}}}
	sent, scratch, out := new(protocol.Tensors), new(protocol.Tensors), newBatch()
	sent.View(newBatch())
	if count := testing.AllocsPerRun(10, func() {
		frame, err := client.EncodeRequest(request)
		must(t, err)
		_, err = server.DecodeRequest(frame)
		must(t, err)
		frame, err = server.Encode(sent)
		must(t, err)
		must(t, client.DecodeBatch(frame, scratch, out))
	}); count > 0 {
		t.Errorf("a step allocates %v times", count)
	}

	direct, err := server.Encode(sent)
	must(t, err)
	reflected, err := client.Encode(*sent)
	must(t, err)
	if !bytes.Equal(direct, reflected) {
		t.Errorf("the reply is %x, and by the struct's tags %x", direct, reflected)
	}
}
