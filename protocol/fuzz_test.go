package protocol_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/env/evaluation"
	"github.com/wakegym/wakegym/env/pool"
	"github.com/wakegym/wakegym/protocol"
)

// FuzzDecodeRequest checks that whatever Guard passes is one whole value to the
// library too, and that every failure is a refusal.
func FuzzDecodeRequest(f *testing.F) {
	f.Add(pack(f, object{"op": "step", "actions": list{list{1, 0.5}}, "mask": []byte{1}}))
	f.Add(pack(f, object{"op": "step", "actions": []byte{0, 0, 0, 0}, "mask": []byte{1}}))
	f.Add(pack(f, object{"op": "reset", "seeds": list{nil, 1}, "options": list{object{"phase": 0.5}}}))
	f.Add(pack(f, object{"op": "make", "env": "A", "evaluate": object{"episodes": 3}}))
	f.Add(pack(f, object{"op": "restore", "snapshots": list{nil, []byte{1}}}))
	f.Add([]byte("\x81\xa1a\xdd\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, frame []byte) {
		if guard(frame) == nil {
			reader := bytes.NewReader(frame)
			if err := msgpack.NewDecoder(reader).Skip(); err != nil || reader.Len() > 0 {
				t.Fatalf("the library leaves %d bytes: %v", reader.Len(), err)
			}
		}
		wantSameWithALongHeader(t, frame)
		if _, err := protocol.NewCodec().DecodeRequest(frame); err != nil {
			if _, ok := errors.AsType[*env.Error](err); !ok {
				t.Fatalf("%v has no code", err)
			}
		}
	})
}

// FuzzDecodeReply reads a frame as each kind of reply, as the client does, and
// uses whatever passes.
func FuzzDecodeReply(f *testing.F) {
	registry := env.Registry{envtest.Counter()}
	e, err := pool.Local(registry)(env.Config{
		ID: "Counter-v0", Options: env.Values{"max_steps": 1}, Size: 2, Evaluate: &env.Evaluation{Episodes: 2},
	})
	must(f, err)
	out, tensors := env.NewBatch(e), new(protocol.Tensors)
	must(f, e.Reset(env.Start{}, out))
	must(f, e.Step([]float32{0, 0}, nil, out))
	tensors.View(out)
	score, err := evaluation.Of(e)
	must(f, err)
	for _, reply := range (list{
		protocol.Catalogue{Envs: registry.Listings()}, protocol.Made{Spec: e.Spec(), Size: 2}, tensors,
		protocol.Scored{Score: score},
		pairs{
			"obs", nil, "obs", []byte("eight by"), "reward", tensors.Reward, "info", tensors.Info, "final_obs", tensors.FinalObs,
			"final_info", tensors.FinalInfo, "terminated", tensors.Terminated, "truncated", tensors.Truncated,
			"active", tensors.Active,
		},
		protocol.Snapshots{Snapshots: [][]byte{nil, {1}}},
		protocol.Reply{Error: &env.Error{Code: env.BadState, Message: "no"}},
	}) {
		frame, err := protocol.NewCodec().Encode(reply)
		must(f, err)
		f.Add(frame)
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		codec := protocol.NewCodec()
		_ = codec.Decode(frame, new(protocol.Snapshots))

		var catalogue protocol.Catalogue
		if codec.Decode(frame, &catalogue) == nil {
			for _, listing := range catalogue.Envs {
				for _, o := range listing.Options {
					values, _ := listing.Options.Parse([]string{o.Name + "=" + env.Format(o.Default), o.Name + "=" + o.Allowed()})
					_, _ = listing.Options.Resolve(values)
				}
			}
		}
		var made protocol.Made
		if codec.Decode(frame, &made) == nil && made.Check(2) == nil {
			for _, size := range []int{made.Observation.Size(), made.Action.Size(), made.Info.Size()} {
				if size < 1 || size > protocol.MaxReplyBytes/8 {
					t.Errorf("a row of %d passes", size)
				}
			}
		}
		var scored protocol.Scored
		if codec.Decode(frame, &scored) == nil && scored.Check() == nil && scored.SuccessRate != nil {
			_ = scored.Successes[len(scored.Returns)-1]
		}

		got, tensors := env.NewBatch(e), new(protocol.Tensors)
		if codec.DecodeBatch(frame, tensors, got) != nil || tensors.Error != nil {
			return
		}
		var sent, kept protocol.Tensors
		must(t, codec.Decode(frame, &sent))
		kept.View(got)
		for _, pair := range [][2][]byte{
			{sent.Obs, kept.Obs}, {sent.Reward, kept.Reward}, {sent.Active, kept.Active}, {sent.FinalInfo, kept.FinalInfo},
		} {
			if !bytes.Equal(pair[0], pair[1]) {
				t.Errorf("%x is read as %x", pair[0], pair[1])
			}
		}
	})
}
