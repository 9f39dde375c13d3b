package conformance

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol"
)

// field asks for the values at some points, given as x, y, x, y, ...
func (b *batch) field(source env.FieldSource, points []float64, mask ...bool) env.FieldValues {
	data, _ := binary.Append([]byte{}, binary.LittleEndian, points) // the type is one that it takes
	var reply protocol.FieldValues
	b.askInto(object{"op": "field", "source": source, "points": data, "mask": mask},
		object{"channels": list{aString}, "bounds": list{aFloat}, "values": aBin}, &reply)
	field, err := reply.Read(env.FieldQuery{Mask: mask}.Slots(b.spec.Size), len(points)/2)
	b.must("the reply to field", err)
	return field
}

// sameNumbers takes NaN to equal NaN.
func sameNumbers(a, b []float32) bool {
	return slices.EqualFunc(a, b, func(x, y float32) bool { return x == y || isNaN(x) && isNaN(y) })
}

func isNaN(x float32) bool { return math.IsNaN(float64(x)) }

func fields(t *ruleTest) {
	b := t.open(2, object{"autoreset": false})
	if !b.offers(object{"op": "field", "mask": []byte{0, 0}}) {
		t.skip("the server gives no field of this environment")
	}
	b.refuse("the field of a new slot", object{"op": "field"}, env.BadState, "slot 0")
	b.tryField(env.TrueField, nil)

	b.refuse("half a point", object{"op": "field", "points": list{1, 2, 3}}, env.BadShape, "points")
	b.refuse("a point at NaN", object{"op": "field", "points": list{math.NaN(), 0}}, env.BadValue, "points")
	b.refuse("an unknown source", object{"op": "field", "source": unknown}, env.BadValue, "source")
	b.refuse("a short mask", object{"op": "field", "mask": []byte{1}}, env.BadShape, "mask")
	if b.spec.Encoder == nil {
		b.refuse("a reconstruction without an encoder", object{"op": "field", "source": env.Reconstruction}, env.Unsupported)
	}
}

// reconstructions tries the observation that by convention comes from an encoder, if the default one does not.
func reconstructions(t *ruleTest) {
	keys := object{"autoreset": false}
	b := t.open(2, keys)
	if b.spec.Encoder == nil {
		keys["options"] = object{env.ObserveOption: "latent"}
		s := t.connect()
		s.send(object{"op": "make", "env": t.id, "options": keys["options"]})
		if _, refusal := s.receive("make"); refusal != nil {
			t.skip("the environment has no encoder")
		}
		s.socket.Close()
		b.socket.Close()
		b = t.open(2, keys)
	}
	if !b.offers(object{"op": "field", "source": env.Reconstruction, "mask": []byte{0, 0}}) {
		t.skip("the server gives no reconstruction")
	}
	b.tryField(env.Reconstruction, keys["options"])
}

// tryField resets a batch of two slots, and checks its field from one source.
func (b *batch) tryField(source env.FieldSource, options any) {
	const side, far = 5, 1e30
	layout := b.field(source, nil, false, false)
	points, bounds, channels := []float64{far, -far}, layout.Bounds, len(layout.Channels)
	for i := range side * side {
		x, y := (float64(i%side)+0.5)/side, (float64(i/side)+0.5)/side
		points = append(points, bounds.X0+x*(bounds.X1-bounds.X0), bounds.Y0+y*(bounds.Y1-bounds.Y0))
	}
	twin := b.open(1, object{"autoreset": false, "options": options}).reset(2)
	b.reset(1, 2).step()
	both, second := b.field(source, points).Values, b.field(source, points, false, true).Values
	b.require(sameNumbers(both[len(second):], second), "a slot's field depends on the mask")
	b.require(!slices.ContainsFunc(second[:channels], func(x float32) bool { return !isNaN(x) }),
		"a point far beyond the bounds has a value; want NaN")
	b.require(slices.ContainsFunc(second, func(x float32) bool { return !isNaN(x) }), "no point in the bounds has a value")
	last := points[len(points)-2:]
	b.require(sameNumbers(b.field(source, last, false, true).Values, second[len(second)-channels:]),
		"the value at a point depends on the other points")
	var plain protocol.FieldValues
	b.askInto(object{"op": "field", "source": source, "points": list{last}, "mask": list{0, 1}}, object{}, &plain)
	b.require(sameNumbers(floats[float32](plain.Values), second[len(second)-channels:]),
		"an array of pairs gives other values than a tensor")

	twin.step()
	if b.slots[1].active && twin.slots[0].active {
		b.step(0, 1)
		twin.step()
		b.repeats("after reading the field", b.slots[1], twin.slots[0])
	}
	second = b.field(source, points, false, true).Values
	b.require(b.spec.Inexact || sameNumbers(twin.field(source, points).Values, second),
		"an episode has another field in another slot")
}

func (b *batch) plans(mask ...bool) []env.Plan {
	var reply protocol.Plans
	b.askInto(object{"op": "plan", "mask": mask}, object{"plans": list{anything}, "unreachable": aBin}, &reply)
	if mask == nil {
		for _, v := range b.slots {
			mask = append(mask, v.active)
		}
	}
	plans, err := reply.Read(mask, b.spec.Action.Size())
	b.must("the reply to plan", err)
	return plans
}

func planning(t *ruleTest) {
	b := t.open(2, object{"autoreset": false})
	if !b.offers(object{"op": "plan"}) {
		t.skip("the server has no planner for this environment")
	}
	b.refuse("a plan for a new slot", object{"op": "plan", "mask": []byte{0, 1}}, env.BadState, "slot 1")
	b.refuse("an effort of 0", object{"op": "plan", "effort": 0}, env.BadValue, "effort")
	b.refuse("too great an effort", object{"op": "plan", "effort": env.MaxEffort + 1}, env.BadValue, "effort")
	b.refuse("a short mask", object{"op": "plan", "mask": []byte{1}}, env.BadShape, "mask")

	b.call(object{"op": "reset", "mask": []byte{0, 1}, "seeds": list{nil, 2}})
	plan, size := b.plans()[1], b.spec.Action.Size()
	t.require(len(plan.Actions) <= size*b.spec.MaxSteps, "a plan is longer than max_steps")
	twin := t.open(1, object{"autoreset": false}).reset(2)
	for step := 0; b.slots[1].active && twin.slots[0].active; step++ {
		b.allowStep(step)
		action := plan.From(step, size).Actions[:size]
		b.call(object{"op": "step", "actions": tensor(slices.Concat(action, action)), "mask": []byte{0, 1}})
		twin.call(object{"op": "step", "actions": tensor(action)})
		t.repeats("after planning", b.slots[1], twin.slots[0])
	}
	if b.spec.Inexact {
		return
	}
	b.refuse("a plan for a finished slot", object{"op": "plan", "mask": []byte{0, 1}}, env.BadState, "slot 1")
	if at := b.spec.Info.Offset("success"); at >= 0 {
		t.require(plan.Unreachable || floats[float64](b.slots[1].info)[at] != 0,
			"a plan does not succeed, and is not called unreachable")
	}
	t.require(bytes.Equal(tensor(twin.reset(2).plans(true)[0].Actions), tensor(plan.Actions)),
		"an episode gets another plan in another slot")
}
