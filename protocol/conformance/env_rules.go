package conformance

import (
	"bytes"
	"math"
	"slices"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/errtext"
	"github.com/wakegym/wakegym/protocol"
)

func envRules() []Rule {
	return []Rule{
		{"make", spec, true,
			"The spec has every key, with its type, and sound fields, metrics and stretches of a record; " +
				"the fingerprint ignores `num_envs` and `autoreset`"},
		{"tensors", tensors, true,
			"Through an episode, every tensor has the right size, and every element its field's type and bounds; " +
				"any failed slot is reported as such"},
		{"options", options, false,
			"Unknown options and values out of range get `bad_option`; giving the defaults changes nothing"},
		{"state", state, false, "Requests out of turn get `bad_state`, and `close` makes way for another batch"},
		{"seeds", seeds, false, "Info shows the seed, from 0 to 2^53−1, and nil gives a successor below 2^52"},
		{"determinism", determinism, false,
			"An episode has the same bytes in another slot of another batch, after other episodes"},
		{"plain-arrays", plainArrays, false,
			"Flat and nested arrays, integers for floats and floats for integers do what tensors do"},
		{"masks", masks, false, "A slot that a step or a reset leaves out stands still"},
		{"refusals", refusals, false,
			"Wrong lengths and values get their codes, name the key and the slot, and change nothing"},
		{"episode-end", episodeEnd, false,
			"Without autoreset, an episode ends with one flag and its final rows, and the slot stays finished until it " +
				"is reset"},
		{"autoreset", autoreset, false,
			"The step that ends an episode shows its final rows and the start of its successor"},
		{"evaluation", evaluationRule, false,
			"An evaluation plays each seed once, by default `test_episodes` of them, and its score and metrics are those " +
				"of the steps taken, whatever `num_envs`"},
		{"snapshots", snapshots, false,
			"A snapshot resumes in another session, past the next autoreset; a damaged one is refused and restores nothing"},
		{"parts", restoreInParts, false,
			"A restore in parts acts at its last part; one that is damaged, cut short or out of turn restores nothing"},
		{"render", pictures, false,
			"A picture has the size and format asked, is the same in another slot, and changes nothing; " +
				"a wrong slot, width or format is refused"},
		{"field", fields, false,
			"A field has its channels and bounds, NaN far away, and the same values whatever the slot, the mask and the " +
				"other points; asking changes nothing, and wrong points are refused"},
		{"decoder", reconstructions, false, "The same holds for an encoder's field, with `observe=latent` if need be"},
		{"plan", planning, false,
			"A plan is rows of actions, is the same in another slot, and succeeds unless it is called unreachable; " +
				"asking changes nothing, and a wrong slot or effort is refused"},
		{"vary", variation, false,
			"Episodes draw each value of a varied option, say which, and play as with that value alone; bad lists are refused"},
		{"history", history, false,
			"A history holds the last observations and the actions between them, and nothing of an earlier episode"},
	}
}

func spec(t *ruleTest) {
	s := t.connect()
	var made protocol.Made
	s.askInto(object{"op": "make", "env": t.id}, specForm(), &made)
	t.must("the reply to make", made.Check(1))
	t.require(made.ID == t.id, "the spec's id is %s", errtext.Show(made.ID))
	t.require(len(made.Options) == 0, "the spec lists options, though none was given")
	for _, fields := range []env.Fields{made.Observation, made.Action, made.Info} {
		seen := map[string]bool{}
		for _, f := range fields {
			name := errtext.Show(f.Name)
			t.require(!seen[f.Name], "two fields of a row are named %s", name)
			t.require(f.Type == env.Float || f.Type == env.Int || f.Type == env.Bool,
				"field %s has the type %s", name, errtext.Show(string(f.Type)))
			t.require(f.Low <= f.High, "field %s has low above high", name)
			seen[f.Name] = true
		}
	}
	for _, o := range made.ResetOptions {
		t.declared(o)
	}
	if r := made.Record; r != nil {
		whole := r.Training == r.Validation && !r.IsSplit()
		overlap := r.Training.Overlaps(r.Validation) || r.Training.Overlaps(r.Test) || r.Validation.Overlaps(r.Test)
		t.require(r.Shortest() >= 0, "a stretch of the record ends before it begins")
		t.require(!overlap || whole, "the record's stretches overlap, but are not all the same")
		t.require(!whole || made.InSample, "the record is not split, but in_sample is not true")
	}
	other := t.open(min(2, t.catalogue.Limits.Envs), object{"autoreset": false})
	t.require(made.Fingerprint != "" && other.spec.Fingerprint == made.Fingerprint,
		"the fingerprint is empty, or differs between two batches of one problem")
}

func tensors(t *ruleTest) {
	size := min(3, t.catalogue.Limits.Envs)
	b := t.open(size, nil).reset(list{1, 2, 3}[:size]...)
	for _, v := range b.slots {
		t.require(v.active && v.differs(v.unchanged()) == "", "after a reset, a slot is inactive, has a reward or has ended")
	}
	reward := env.Fields{env.FloatField("reward", -math.MaxFloat32, math.MaxFloat32, "")}
	inspect := func() {
		for _, v := range b.slots {
			t.must("checking the observations",
				env.CheckRows(b.spec.Observation, floats[float32](slices.Concat(v.obs, v.finalObs))))
			t.must("checking the info", env.CheckRows(b.spec.Info, floats[float64](slices.Concat(v.info, v.finalInfo))))
			t.must("checking the rewards", env.CheckRows(reward, floats[float32](v.reward)))
		}
	}
	inspect()
	for steps := 0; steps < min(b.spec.MaxSteps, longestEpisode) && !b.slots[0].ended(); steps++ {
		b.step()
		inspect()
	}
}

// forbidden returns a value that the declaration rules out.
func forbidden(o env.Option) any {
	above := o.Max + 1 + math.Abs(o.Max)
	switch {
	case o.Type == env.String && len(o.Choices) > 0:
		return unknown
	case math.IsInf(above, 0) || o.Type == env.Bool || o.Type == env.String:
		return object{}
	case o.Type == env.Ints || o.Type == env.Floats:
		return slices.Repeat(list{above}, min(max(o.Length, 1), 4096))
	}
	return above
}

// listing returns the catalogue's entry for the environment under test, or an empty one.
func (t *ruleTest) listing() env.Listing {
	for _, listing := range t.catalogue.Envs {
		if listing.ID == t.id {
			return listing
		}
	}
	return env.Listing{}
}

func options(t *ruleTest) {
	s, defaults := t.connect(), object{}
	s.refuse("an unknown option", object{"op": "make", "env": t.id, "options": object{unknown: 1}}, env.BadOption, unknown)
	for _, o := range t.listing().Options {
		if len(o.When) == 0 {
			defaults[o.Name] = o.Default
			request := object{"op": "make", "env": t.id, "options": object{o.Name: forbidden(o)}}
			s.refuse("a value that option "+errtext.Show(o.Name)+" rules out", request, env.BadOption, o.Name)
		}
	}
	plain, explicit := t.open(1, nil), t.open(1, object{"options": defaults})
	t.require(len(explicit.spec.Options) == 0 && explicit.spec.Fingerprint == plain.spec.Fingerprint,
		"options given at their defaults show in the spec or change the fingerprint")
	plain.refuse("an unknown reset option", object{"op": "reset", "options": list{object{unknown: 1}}}, env.BadOption,
		unknown)
	for _, o := range plain.spec.ResetOptions {
		request := object{"op": "reset", "options": list{object{o.Name: forbidden(o)}}}
		plain.refuse("a value that reset option "+errtext.Show(o.Name)+" rules out", request, env.BadOption, o.Name)
	}
}

func state(t *ruleTest) {
	b := t.open(1, nil)
	b.refuse("a second make", object{"op": "make", "env": t.id}, env.BadState)
	b.refuse("a step before the first reset", b.stepRequest(), env.BadState, "slot 0")
	b.refuseSnapshot("a snapshot before the first reset")
	b.reset(1)
	b.refuse("score outside an evaluation", object{"op": "score"}, env.BadState)
	for range 2 {
		b.ask(object{"op": "close"}, object{})
	}
	b.refuseSnapshot("snapshot without a batch")
	for _, request := range []object{{"op": "reset"}, b.stepRequest(), {"op": "score"}} {
		b.refuse(request["op"].(string)+" without a batch", request, env.BadState)
	}
	b.refuse("a batch of no slots", object{"op": "make", "env": t.id, "num_envs": 0}, env.BadValue, "num_envs")
	b.ask(object{"op": "make", "env": t.id}, specForm())
}

func seeds(t *ruleTest) {
	b := t.open(1, nil).reset()
	t.require(b.slots[0].seed() < env.FirstValidationSeed, "a first reset without a seed takes a held-out one")
	for _, seed := range []uint64{0, env.FirstTestSeed, env.MaxSeed} {
		t.require(b.reset(seed).slots[0].seed() == seed,
			"after a reset with the seed %d, info shows %d", seed, b.slots[0].seed())
		successor := b.reset(list{nil}...).slots[0].seed()
		t.require(successor != seed && successor < env.FirstValidationSeed,
			"the successor of %d is %d; want another seed, below 2^52", seed, successor)
		t.require(b.reset(seed).reset().slots[0].seed() == successor, "the seed %d has two successors", seed)
	}
}

func determinism(t *ruleTest) {
	alone := t.open(1, nil).reset(7)
	t.needsExact()
	among := t.open(3, nil).reset()
	among.step()
	t.same("the start of one seed in two batches", among.reset(1, 2, 7).slots[2], alone.slots[0])
	mirror("the episode of one seed in two batches", alone, 0, among, 2)
}

func plainArrays(t *ruleTest) {
	want, b := t.open(2, nil), t.open(2, object{"num_envs": 2.0, "options": nil, "autoreset": nil})
	size, chosen := b.spec.Action.Size(), want.reset(1, 2).actions()
	whole, integers, doubles := make([]float32, len(chosen)), make(list, len(chosen)), make(list, len(chosen))
	for i, x := range chosen {
		whole[i] = float32(int32(max(-1e6, min(x, 1e6))))
		integers[i], doubles[i] = int(whole[i]), float64(x)
	}
	for _, c := range []struct {
		what          string
		tensor, plain object
	}{
		{"a flat array of actions", object{"actions": tensor(chosen)}, object{"actions": doubles, "mask": nil}},
		{"one array per slot", object{"actions": tensor(chosen)}, object{"actions": list{chosen[:size], doubles[size:]}}},
		{"integers as actions", object{"actions": tensor(whole)}, object{"actions": integers}},
		{"a mask of booleans", object{"actions": tensor(chosen), "mask": []byte{0, 1}},
			object{"actions": doubles, "mask": list{false, true}}},
		{"a mask of numbers", object{"actions": tensor(chosen), "mask": []byte{1, 0}},
			object{"actions": doubles, "mask": list{1, 0}}},
	} {
		c.tensor["op"], c.plain["op"] = "step", "step"
		want.reset(1, 2).call(c.tensor)
		b.reset(1.0, float32(2)).call(c.plain)
		for slot := range b.slots {
			t.repeats(c.what+" in place of a tensor", b.slots[slot], want.slots[slot])
		}
	}
}

func masks(t *ruleTest) {
	b, want := t.open(2, nil), t.open(1, nil).reset(2)
	b.call(object{"op": "reset", "mask": []byte{0, 1}, "seeds": list{1, 2}})
	t.same("a slot that has never been reset", b.slots[0], b.blank())
	b.step(0, 1)
	want.step()
	t.repeats("the only slot of a step", b.slots[1], want.slots[0])
	left := b.slots[1].unchanged()
	b.call(object{"op": "reset", "mask": []byte{1, 0}, "seeds": list{3, 4}})
	t.same("a slot left out of a reset", b.slots[1], left)
	b.step(1, 0)
	t.same("a slot left out of a step", b.slots[1], left)
	b.step()
	want.step()
	t.repeats("a slot that was left out before", b.slots[1], want.slots[0])
}

func refusals(t *ruleTest) {
	b, want := t.open(2, nil).reset(1, 2), t.open(2, nil).reset(1, 2)
	actions := b.actions()
	ending := func(x float64) []byte {
		return tensor(append(slices.Clone(actions[:len(actions)-1]), float32(x)))
	}
	b.refuse("a step without actions", object{"op": "step"}, env.BadRequest, "actions")
	b.refuse("too few actions", object{"op": "step", "actions": tensor(actions[1:])}, env.BadShape, "actions")
	b.refuse("a NaN as an action", object{"op": "step", "actions": ending(math.NaN())}, env.BadValue, "actions", "slot 1")
	b.refuse("an infinite action", object{"op": "step", "actions": ending(math.Inf(1))}, env.BadValue, "actions", "slot 1")
	b.refuse("a short mask", b.stepRequest(1), env.BadShape, "mask")
	b.refuse("a 2 in a mask", b.stepRequest(1, 2), env.BadValue, "mask", "slot 1")
	b.refuse("too few seeds", object{"op": "reset", "seeds": list{5}}, env.BadShape, "seeds")
	for _, seed := range (list{-1, 0.5, env.MaxSeed + 1}) {
		b.refuse("the seed "+errtext.Show(seed), object{"op": "reset", "seeds": list{5, seed}}, env.BadValue, "seeds",
			"slot 1")
	}
	b.step()
	want.step()
	for slot := range b.slots {
		t.repeats("a step after refusals", b.slots[slot], want.slots[slot])
	}
}

func episodeEnd(t *ruleTest) {
	b := t.open(1, object{"autoreset": false}).reset(3)
	first := b.slots[0]
	b.finish(0, func() {})
	last := b.slots[0]
	t.require(last.terminated != last.truncated, "an episode is both terminated and truncated")
	t.require(!last.active, "a slot is active after its episode, though autoreset is off")
	t.require(bytes.Equal(last.finalObs, last.obs) && bytes.Equal(last.finalInfo, last.info),
		"final_obs and final_info are not the finished slot's obs and info")
	b.refuse("a step of a finished slot", b.stepRequest(), env.BadState, "slot 0")
	b.step(0)
	t.same("a finished slot that is masked out", b.slots[0], last.unchanged())
	t.repeats("a finished slot that is reset", b.reset(3).slots[0], first)
}

func autoreset(t *ruleTest) {
	auto, manual := t.open(1, nil).reset(env.FirstTestSeed), t.open(1, object{"autoreset": false}).reset(env.FirstTestSeed)
	t.needsExact()
	auto.finish(0, func() { manual.step() })
	want := manual.slots[0]
	next := manual.reset().slots[0]
	want.obs, want.info, want.active = next.obs, next.info, true
	t.same("a step that ends an episode, beside a step and a reset without autoreset", auto.slots[0], want)
}

func snapshots(t *ruleTest) {
	b := t.open(2, nil).reset(7, 8)
	t.needsExact()
	b.step()
	taken := b.takeSnapshots(0, 1)
	t.connect().refuse("restore without a batch", object{"op": "restore", "snapshots": list{nil}}, env.BadState)
	other := t.open(3, nil).reset(1, 2, 3)
	t.require(len(taken) == 2 && taken[0] == nil && kindOf(taken[1]) == aBin,
		"snapshots must have nil for a slot that is masked out, and a bin for the other")
	snapshot, before := taken[1].([]byte), other.slots
	t.require(len(snapshot) > 0, "a snapshot is empty")
	if 2*len(snapshot)+100 > t.catalogue.Limits.FrameBytes {
		t.skip("two snapshots do not fit the server's max_frame_bytes")
	}
	damaged := slices.Clone(snapshot)
	damaged[len(damaged)/2] ^= 1
	for _, bad := range [][]byte{damaged, snapshot[:len(snapshot)-1]} {
		other.refuse("a damaged snapshot", object{"op": "restore", "snapshots": list{snapshot, nil, bad}}, env.BadSnapshot,
			"slot 2")
	}
	other.refuse("too few snapshots", object{"op": "restore", "snapshots": list{snapshot}}, env.BadShape, "snapshots")
	other.call(object{"op": "restore", "snapshots": list{nil, snapshot, snapshot}})
	t.same("a slot that was not restored", other.slots[0], before[0])
	for _, v := range other.slots[1:] {
		t.same("a restored slot", v, b.slots[1].unchanged())
	}
	mirror("a restored episode", b, 1, other, 2)
}
