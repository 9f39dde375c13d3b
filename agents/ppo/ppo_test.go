package ppo

import (
	"math"
	"slices"
	"testing"

	"github.com/wakegym/wakegym/agents/agenttest"
	"github.com/wakegym/wakegym/env"
)

func small() env.Values {
	return env.Values{
		"steps": 40000, "envs": 16, "rollout": 16, "batch_size": 100, "hidden": []int{32, 32}, "gamma": 0.5,
		"learning_rate": 3e-3,
	}
}

func TestAlgorithm(t *testing.T) { agenttest.Run(t, Algorithm(), small()) }

func TestATimeOutIsNotLearnedAsAnEnding(t *testing.T) {
	settings := small().With(env.Values{"gamma": 0.9, "activation": "tanh"})
	l, c := agenttest.Learner(t, Algorithm(), agenttest.Backend("Treadmill-v0", nil), settings)
	agenttest.Iterate(t, l, c, 40000)
	for _, value := range l.(*learner).rollout.values {
		value /= c.RewardScale()
		if !(math.Abs(float64(value)-10) <= 0.5) {
			t.Fatalf("a value is %.2f, not 1 / (1 − 0.9)", value)
		}
	}
}

// A rollout of one step can be compared with the batch that it came from.
func TestARolloutMarksEachEndingWithItsFinalValue(t *testing.T) {
	settings := small().With(env.Values{"rollout": 1, "batch_size": 16})
	learned, c := agenttest.Learner(t, Algorithm(), agenttest.Backend("Counter-v0", env.Values{"longest": 14}), settings)
	agenttest.Iterate(t, learned, c, 1000)
	l, terminations, timeOuts := learned.(*learner), 0, 0
	for range 30 {
		if err := l.collect(); err != nil {
			t.Fatal(err)
		}
		limit, valueAtLimit := []float32{10}, []float32{0}
		l.policy.Normalizer.Apply(limit, limit)
		l.values.Predict(valueAtLimit, limit)
		for slot, ended := range l.rollout.ended {
			var want float32
			if c.Batch.Truncated[slot] {
				want, timeOuts = valueAtLimit[0], timeOuts+1
			} else if c.Batch.Terminated[slot] {
				terminations++
			}
			if got := l.rollout.finalValues[slot]; ended != c.Batch.Ended(slot) || got != want {
				t.Fatalf("slot %d has ended: %v, with the final value %v; want %v and %v",
					slot, ended, got, c.Batch.Ended(slot), want)
			}
		}
	}
	if terminations == 0 || timeOuts == 0 {
		t.Errorf("%d terminations and %d time-outs", terminations, timeOuts)
	}
}

func TestTheClipFractionCountsEveryRatioOutsideTheRange(t *testing.T) {
	learned, c := agenttest.Learner(t, Algorithm(), agenttest.Backend("Aim-v0", nil), small())
	agenttest.Iterate(t, learned, c, 1)
	l := learned.(*learner)
	if err := l.collect(); err != nil {
		t.Fatal(err)
	}
	for i, ratio := range []float64{0.5, 0.5, 1, 1.1, 2, 2} {
		l.rollout.logProbs[i] -= float32(math.Log(ratio))
		l.rollout.advantages[i] = float32(1 - i%2*2)
	}
	l.update.totals = totals{}
	l.update.gradients([]int{0, 1, 2, 3, 4, 5})
	if clipped := l.update.totals.clipped; clipped != 4 {
		t.Errorf("%v of the ratios count as clipped", clipped)
	}
}

func TestAdvantagesStayWithinAnEpisode(t *testing.T) {
	// One slot: two steps that time out, then two of the next episode.
	advantages := func(laterReward float32) []float32 {
		r := &rollout{
			slots: 1, size: 4,
			rewards: []float32{1, 2, laterReward, laterReward}, values: []float32{1, 1, 5, 5, 4},
			ended: []bool{false, true, false, false}, finalValues: []float32{0, 6, 0, 0},
			advantages: make([]float32, 4), returns: make([]float32, 4),
		}
		r.estimateAdvantages(1, 0.5, 0.5)
		return r.advantages
	}
	// The errors are 1 + ½ − 1, 2 + 3 − 1, 3 + 2½ − 5 and 3 + 2 − 5.
	if got, want := advantages(3), []float32{0.5 + 4.0/4, 4, 0.5, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if !slices.Equal(advantages(100)[:2], advantages(3)[:2]) {
		t.Error("the second episode's rewards change the first's advantages")
	}
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	for _, criticLoss := range []env.Values{{"critic_loss": "mse"}, {"critic_loss": "huber", "huber_delta": 0.3}} {
		settings := criticLoss.With(small()).With(env.Values{
			"hidden": []int{6}, "activation": "tanh", "entropy": 0.1, "clip": 0.1,
		})
		learned, c := agenttest.Learner(t, Algorithm(), agenttest.Backend("Aim-v0", nil), settings)
		agenttest.Iterate(t, learned, c, 1000)
		l := learned.(*learner)
		u := l.update
		loss := func() float64 {
			l.actor.Changed()
			l.critic.Changed()
			u.totals = totals{}
			u.gradients(l.rollout.order[:100])
			return (u.totals.actorLoss+u.totals.criticLoss)/100 - l.Entropy*float64(l.logStd[0]+l.logStd[1])
		}
		// Put the ratios inside and outside the clipping range, but off its corners.
		loss()
		for _, s := range u.shards {
			for row, i := range s.transitions {
				l.rollout.logProbs[i] += s.logRatios[row] + 0.5*float32(row%3-1)
			}
		}
		loss()
		if u.totals.clipped == 0 {
			t.Fatal("no ratio is clipped, so the test misses a branch")
		}
		actor, critic := slices.Clone(l.actor.Gradient()), slices.Clone(l.critic.Gradient())
		logStd := slices.Clone(u.logStdGrad)
		agenttest.CheckGradient(t, "actor", l.actor.Params(), actor, loss)
		agenttest.CheckGradient(t, "critic", l.critic.Params(), critic, loss)
		agenttest.CheckGradient(t, "log σ", l.logStd, logStd, loss)
	}
}

func BenchmarkUpdate(b *testing.B) {
	learned, c := agenttest.Learner(b, Algorithm(), agenttest.Backend("Aim-v0", nil), nil)
	agenttest.Iterate(b, learned, c, 1)
	l := learned.(*learner)
	b.ReportAllocs()
	for b.Loop() {
		l.update.run(l.rollout.order[:l.BatchSize], 1e-5, 1)
	}
}
