package conformance

import (
	"bytes"
	"slices"

	"github.com/wakegym/wakegym/env"
)

// comparedSteps is the most steps of an episode that these rules compare with another batch's.
const comparedSteps = 6

// takes tells whether the server makes a batch with options that it is free to refuse.
func (t *ruleTest) takes(options object) bool {
	s := t.connect()
	s.send(object{"op": "make", "env": t.id, "options": options})
	_, refusal := s.receive("make")
	if refusal != nil {
		t.require(refusal.Code == env.BadOption, "make is refused with %.40q: %.200q", refusal.Code, refusal.Message)
	}
	s.ask(object{"op": "close"}, object{})
	return refusal == nil
}

// variable returns a numeric option that the server lets vary, and two values of it.
func (t *ruleTest) variable() (name string, values list) {
	const mostTries = 4
	tries := 0
	for _, o := range slices.Backward(t.listing().Options) {
		value, numeric := env.Number(o.Default)
		if !numeric || len(o.When) > 0 || value+1 > o.Max || tries == mostTries {
			continue
		}
		tries++
		if t.takes(varied(o.Name, list{value, value + 1})) {
			return o.Name, list{value, value + 1}
		}
	}
	t.skip("the server varies none of the numeric options that were tried")
	return "", nil
}

func varied(name string, values list) object { return object{env.Vary: object{name: values}} }

// playBeside resets two batches of one slot to a seed, gives both the actions of the first for a few steps,
// and calls compare at each step with the action that led to it.
func playBeside(b, twin *batch, seed uint64, compare func(action []float32)) {
	b.reset(seed)
	twin.reset(seed)
	compare(nil)
	for steps := 0; steps < comparedSteps && b.slots[0].active; steps++ {
		action := b.actions()
		request := object{"op": "step", "actions": tensor(action)}
		b.call(request)
		twin.call(request)
		compare(action)
	}
}

func (t *ruleTest) openWith(options object) *batch {
	return t.open(1, object{"options": options, "autoreset": false})
}

func variation(t *ruleTest) {
	name, values := t.variable()
	s, both := t.connect(), varied(name, values)
	both[name] = values[0]
	for what, options := range map[string]object{
		"an empty list": varied(name, list{}), "a list that repeats a value": varied(name, list{values[0], values[0]}),
		"an option that is both set and varied": both, "an unknown option that varies": varied(unknown, values),
	} {
		s.refuse(what, object{"op": "make", "env": t.id, "options": options}, env.BadOption)
	}

	b := t.openWith(varied(name, values))
	info := b.spec.Info
	t.require(info[len(info)-1].Name == env.VaryPrefix+name, "the info does not end with what the episode drew")
	seedOf := map[any]uint64{}
	for seed := uint64(0); len(seedOf) < len(values); seed++ {
		t.require(seed < 40, "40 episodes in a row drew the same value")
		drawn := floats[float64](b.reset(seed).slots[0].info)[info.Size()-1]
		t.require(slices.Contains(values, any(drawn)), "the info says that %v was drawn, which is not in the list", drawn)
		seedOf[drawn] = seed
	}
	for _, value := range values {
		plain := t.openWith(object{name: value})
		t.require(plain.spec.Fingerprint != b.spec.Fingerprint, "varying an option leaves the fingerprint as it is")
		t.needsExact()
		playBeside(b, plain, seedOf[value], func([]float32) {
			got, want := b.slots[0], plain.slots[0]
			got.info, got.finalInfo = got.info[:len(got.info)-8], want.finalInfo
			t.same("a varied episode and the plain one of its value", got, want)
		})
	}
}

func history(t *ruleTest) {
	const length = 3
	if !t.takes(object{"history": length}) {
		t.skip("the environment takes no history")
	}
	b, plain := t.openWith(object{"history": length}), t.openWith(nil)
	if b.spec.Observation.Offset(env.PastPrefix+"actions") < 0 {
		t.skip("the option history is the environment's own")
	}
	t.needsExact()
	for seed := range uint64(2) { // so that the second episode could show the first
		var seen [][]byte
		actions := make([]float32, (length-1)*b.spec.Action.Size())
		playBeside(b, plain, seed, func(action []float32) {
			seen, actions = append(seen, plain.slots[0].obs), append(actions[len(action):], action...)
			want, at := slices.Clone(plain.slots[0].obs), 0
			for _, f := range plain.spec.Observation {
				for step := len(seen) - length; step < len(seen)-1; step++ {
					want = append(want, seen[max(step, 0)][at:at+4*f.Size()]...)
				}
				at += 4 * f.Size()
			}
			t.require(bytes.Equal(b.slots[0].obs, append(want, tensor(actions)...)),
				"after %d steps, obs is not the last %d observations and the actions between them", len(seen)-1, length)
			t.require(bytes.Equal(b.slots[0].info, plain.slots[0].info), "a history changes the info")
		})
	}
}
