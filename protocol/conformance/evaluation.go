package conformance

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/evaluation"
	"github.com/wakegym/wakegym/internal/errtext"
	"github.com/wakegym/wakegym/protocol"
)

func evaluationRule(t *ruleTest) {
	episodes := min(3, t.catalogue.Limits.Episodes)
	score := t.evaluate(1, episodes)
	t.require(reflect.DeepEqual(t.evaluate(2, episodes), score) || t.inexact, "the score depends on num_envs")
	t.defaultLength()
}

// defaultLength checks the default of episodes without playing them: it decides how close to
// the largest seed an evaluation may begin.
func (t *ruleTest) defaultLength() {
	want := t.listing().Test().Episodes
	if want > t.catalogue.Limits.Episodes {
		return
	}
	s, lastFirstSeed := t.connect(), env.MaxSeed-uint64(want-1)
	makeFrom := func(seed uint64) object {
		return object{"op": "make", "env": t.id, "evaluate": object{"first_seed": seed}}
	}
	what := fmt.Sprintf("an evaluation of the default %d episodes that ends ", want)
	s.refuse(what+"past the largest seed", makeFrom(lastFirstSeed+1), env.BadValue)
	s.send(makeFrom(lastFirstSeed))
	s.accepted(what+"at the largest seed", specForm())
}

// An episode is what the check itself saw of one.
type episode struct {
	rewards []float64
	// finalInfo is nil until the episode has ended.
	finalInfo []float64
}

func (t *ruleTest) evaluate(size, episodes int) evaluation.Score {
	b := t.open(size, object{"evaluate": object{"episodes": episodes}})
	b.refuse("seeds in an evaluation's reset", object{"op": "reset", "seeds": slices.Repeat(list{1}, size)}, env.BadValue)
	b.call(object{"op": "reset"})
	b.refuse("score before the evaluation's end", object{"op": "score"}, env.BadState)
	b.refuseSnapshot("a snapshot of an evaluation")
	seen := b.playOut(episodes)
	b.refuse("a second reset of an evaluation", object{"op": "reset"}, env.BadState)

	var score protocol.Scored
	b.askInto(object{"op": "score"}, scoreForm(b.spec.Metrics), &score)
	t.must("the reply to score", score.Check())
	t.require(score.Episodes == episodes && score.FirstSeed == env.FirstTestSeed,
		"the score is of %d episodes from the seed %d", score.Episodes, score.FirstSeed)
	canSucceed := b.spec.Info.Offset("success") >= 0
	t.require(canSucceed == (score.SuccessRate != nil), "success_rate must be there exactly when info has success")
	t.require(len(score.Metrics) == len(b.spec.Metrics), "the score has metrics that the spec does not declare")
	var steps []float64
	for i, e := range seen {
		t.require(e.finalInfo != nil, "the evaluation does not play the seed first_seed + %d to its end", i)
		t.require(score.Steps[i] == len(e.rewards) && isSum(score.Returns[i], e.rewards),
			"episode %d is scored %v in %d steps, which is not how it was played", i, score.Returns[i], score.Steps[i])
		steps = append(steps, float64(score.Steps[i]))
	}
	count := float64(episodes)
	t.require(isSum(score.MeanReturn*count, score.Returns), "mean_return is not the mean of returns")
	t.require(isSum(score.MeanSteps*count, steps), "mean_steps is not the mean of steps")
	for _, m := range b.spec.AllMetrics() {
		name, values := errtext.Show(m.Name), score.Values(m.Name)
		for i, e := range seen {
			want := e.finalInfo[b.spec.Info.Offset(m.Info)]
			if m.Name == env.SuccessRate && want != 0 {
				want = 1
			}
			t.require(values[i] == want, "episode %d counts as %v in %s, but its final_info gives %v", i, values[i], name, want)
		}
		t.require(isSum(score.Mean(m.Name)*count, values), "%s is not the mean over the episodes", name)
	}
	return score.Score
}

// isSum tells whether total is the sum of the terms, allowing for their rounding to float32.
func isSum(total float64, terms []float64) bool {
	var sum, magnitude float64
	for _, term := range terms {
		sum, magnitude = sum+term, magnitude+math.Abs(term)
	}
	return total == sum || math.Abs(total-sum) <= 1e-6*magnitude+1e-30
}

// playOut steps an evaluation until no slot is active.
func (b *batch) playOut(episodes int) []episode {
	seen := make([]episode, episodes)
	for slices.ContainsFunc(b.slots, func(v slotView) bool { return v.active }) {
		before := b.slots
		b.step()
		for slot, v := range b.slots {
			if !before[slot].active {
				b.same("a slot with no episode left to play", v, before[slot].unchanged())
				continue
			}
			index := before[slot].seed() - env.FirstTestSeed
			b.require(index < uint64(episodes) && seen[index].finalInfo == nil,
				"the evaluation plays the seed %d, which is not its own or has been played", before[slot].seed())
			e := &seen[index]
			e.rewards = append(e.rewards, float64(floats[float32](v.reward)[0]))
			if v.ended() {
				e.finalInfo = floats[float64](v.finalInfo)
			} else {
				b.allowStep(len(e.rewards))
			}
		}
	}
	return seen
}
