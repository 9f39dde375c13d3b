package conformance

import (
	"bytes"
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol"
)

// longestEpisode is how far a rule follows an episode before it gives up.
const longestEpisode = 2000

// A batch is a session with a batch of the environment under test. It checks the form and the
// sizes of every reply.
type batch struct {
	*session
	spec  protocol.Made
	slots []slotView
}

// A slotView is what a batch reply says of one slot.
type slotView struct {
	obs, info, reward, finalObs, finalInfo []byte
	terminated, truncated, active          bool
}

func (v slotView) ended() bool { return v.terminated || v.truncated }

func (v slotView) seed() uint64 { return uint64(floats[float64](v.info)[0]) }

// unchanged returns how the slot looks when a request leaves it alone.
func (v slotView) unchanged() slotView {
	return slotView{obs: v.obs, info: v.info, reward: make([]byte, 4), active: v.active}
}

// differs names the first key in which two views differ, or returns "".
func (v slotView) differs(w slotView) string {
	for _, c := range []struct {
		key   string
		equal bool
	}{
		{"terminated", v.terminated == w.terminated}, {"truncated", v.truncated == w.truncated},
		{"active", v.active == w.active}, {"obs", bytes.Equal(v.obs, w.obs)}, {"info", bytes.Equal(v.info, w.info)},
		{"reward", bytes.Equal(v.reward, w.reward)},
		{"final_obs", bytes.Equal(v.finalObs, w.finalObs)}, {"final_info", bytes.Equal(v.finalInfo, w.finalInfo)},
	} {
		if !c.equal {
			return c.key
		}
	}
	return ""
}

func (t *ruleTest) same(what string, got, want slotView) {
	key := got.differs(want)
	t.require(key == "", "%s: %s differs", what, key)
}

// repeats is same for two plays of one episode, which may differ if the environment is inexact.
func (t *ruleTest) repeats(what string, got, want slotView) {
	if !t.inexact {
		t.same(what, got, want)
	}
}

// needsExact ends a rule that has nothing to try unless episodes repeat.
func (t *ruleTest) needsExact() {
	if t.inexact {
		t.skip("the environment is inexact")
	}
}

func floats[T float32 | float64](data []byte) []T {
	numbers := make([]T, len(data)/binary.Size(T(0)))
	_, _ = binary.Decode(data, binary.LittleEndian, numbers) // the sizes fit
	return numbers
}

func tensor(numbers []float32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, numbers) // the type is one that it takes
	return data
}

// open makes a batch, with any further keys of make.
func (t *ruleTest) open(size int, keys object) *batch {
	if limit := t.catalogue.Limits.Envs; size > limit {
		t.skip("the rule needs %d slots, and max_num_envs is %d", size, limit)
	}
	b := &batch{session: t.connect()}
	request := object{"op": "make", "env": t.id, "num_envs": size}
	maps.Copy(request, keys)
	b.askInto(request, specForm(), &b.spec)
	t.must("the reply to make", b.spec.Check(size))
	t.inexact = b.spec.Inexact
	return b
}

// call sends a request that gets the batch reply. It ends the rule if a slot has failed.
func (b *batch) call(request object) {
	before := b.slots
	failures := b.exchange(request)
	if failures == nil {
		return
	}
	for _, f := range failures {
		v, want := b.slots[f.Slot], b.blank()
		if before != nil {
			want = before[f.Slot].unchanged()
		}
		want.active = false
		if !v.ended() { // otherwise the step succeeded, and the automatic reset after it failed
			b.same("a failed slot, which keeps its last rows and has no reward", v, want)
		}
	}
	mask := make([]byte, b.spec.Size)
	b.require(slices.Equal(b.exchange(b.stepRequest(mask...)), failures), "failures changes without a reset or a restore")
	mask[failures[0].Slot] = 1
	b.refuse("a step of a failed slot", b.stepRequest(mask...), env.BadState)
	b.skip("slot %d has failed, which the server reports as it should: %.200q", failures[0].Slot, failures[0].Message)
}

// blank returns the slotView of a slot that has never been reset.
func (b *batch) blank() slotView {
	return slotView{obs: make([]byte, 4*b.spec.Observation.Size()), info: make([]byte, 8*b.spec.Info.Size())}.unchanged()
}

// exchange sends a request, reads the batch reply into b.slots, and returns its failures.
func (b *batch) exchange(request object) []env.Failure {
	reply, size := b.ask(request, batchForm()), b.spec.Size
	rows := func(key string, count, rowBytes int) [][]byte {
		data := reply[key].([]byte)
		b.require(len(data) == count*rowBytes,
			"%s has %d bytes after %s; want %d rows of %d", key, len(data), request["op"], count, rowBytes)
		return slices.Collect(slices.Chunk(data, rowBytes))
	}
	flag := func(key string, slot int) bool {
		value := rows(key, size, 1)[slot][0]
		b.require(value <= 1, "%s holds %d; want 0 or 1", key, value)
		return value == 1
	}
	obsBytes, infoBytes := 4*b.spec.Observation.Size(), 8*b.spec.Info.Size()
	obs, info, reward := rows("obs", size, obsBytes), rows("info", size, infoBytes), rows("reward", size, 4)
	b.slots = make([]slotView, size)
	var ended []*slotView
	for i := range b.slots {
		b.slots[i] = slotView{
			obs: obs[i], info: info[i], reward: reward[i],
			terminated: flag("terminated", i), truncated: flag("truncated", i), active: flag("active", i),
		}
		if b.slots[i].ended() {
			ended = append(ended, &b.slots[i])
		}
	}
	finalObs, finalInfo := rows("final_obs", len(ended), obsBytes), rows("final_info", len(ended), infoBytes)
	for i, v := range ended {
		v.finalObs, v.finalInfo = finalObs[i], finalInfo[i]
	}
	if reply["failures"] == nil {
		return nil
	}
	var tensors protocol.Tensors
	b.must("failures", b.codec.Decode(b.frame, &tensors))
	b.require(len(tensors.Failures) > 0, "failures is there, but empty")
	previous := -1
	for _, f := range tensors.Failures {
		b.require(previous < f.Slot && f.Slot < size, "failures names slot %d out of order, or beyond the batch", f.Slot)
		b.require(!b.slots[f.Slot].active && f.Message != "", "failed slot %d is active, or has no message", f.Slot)
		previous = f.Slot
	}
	return tensors.Failures
}

func (b *batch) reset(seeds ...any) *batch {
	b.call(object{"op": "reset", "seeds": seeds})
	return b
}

// actions returns random actions within their bounds. They depend only on each slot's seed and
// observation, so that an episode gets the same ones wherever it is played.
func (b *batch) actions() []float32 {
	var actions []float32
	for slot := range b.spec.Size {
		random := env.NewRandom("", 0)
		if b.slots != nil {
			random = env.NewRandom(string(b.slots[slot].obs), b.slots[slot].seed())
		}
		for _, field := range b.spec.Action {
			for range field.Size() {
				x := random.Uniform(field.Low, field.High)
				if field.Type != env.Float {
					x = math.Round(x)
				}
				actions = append(actions, float32(x))
			}
		}
	}
	return actions
}

func (b *batch) stepRequest(mask ...byte) object {
	return object{"op": "step", "actions": tensor(b.actions()), "mask": mask}
}

func (b *batch) step(mask ...byte) { b.call(b.stepRequest(mask...)) }

// finish steps until the slot's episode ends, and calls each after every step.
func (b *batch) finish(slot int, each func()) {
	for steps := 0; steps == 0 || !b.slots[slot].ended(); steps++ {
		b.allowStep(steps)
		b.step()
		each()
	}
}

// allowStep ends the rule if an episode that has taken that many steps should not take another.
func (b *batch) allowStep(taken int) {
	b.require(taken < b.spec.MaxSteps, "an episode goes on after max_steps")
	if taken >= longestEpisode {
		b.skip("an episode goes on after the %d steps that the check will play", longestEpisode)
	}
}

// mirror steps two batches until a slot of the first is one step past the end of
// its episode, and requires a slot of the second to show the same throughout.
func mirror(what string, b *batch, slot int, twin *batch, twinSlot int) {
	b.needsExact()
	follow := func() {
		twin.step()
		b.same(what, twin.slots[twinSlot], b.slots[slot])
	}
	b.finish(slot, follow)
	b.step()
	follow()
}
