package sac

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/wakegym/wakegym/agents/agenttest"
	"github.com/wakegym/wakegym/env"
)

func small() env.Values {
	return env.Values{"steps": 12000, "envs": 8, "batch_size": 50, "hidden": []int{32, 32}, "gamma": 0.5, "warm_up": 500, "buffer_size": 1500}
}

func TestAlgorithm(t *testing.T) { agenttest.Run(t, Algorithm(), small()) }

func TestATimeOutIsNotLearnedAsAnEnding(t *testing.T) {
	settings := small().With(env.Values{"gamma": 0.9, "tau": 0.1, "temperature": 1e-6})
	learned, c := agenttest.Learner(t, Algorithm(), agenttest.Venue("Treadmill-v0", nil), settings)
	agenttest.Iterate(t, learned, c, 12000)
	if value := learned.(*learner).critics[0].Forward(0, []float32{0, 0}, 1)[0] / c.RewardScale(); !(math.Abs(float64(value)-10) <= 0.5) {
		t.Errorf("the value is %.2f, not 1 / (1 − 0.9)", value)
	}
}

func TestAutoresetStoresNoFalseTransition(t *testing.T) {
	learned, c := agenttest.Learner(t, Algorithm(), agenttest.Venue("Counter-v0", env.Values{"longest": 14}), small())
	agenttest.Iterate(t, learned, c, 2000)
	replay, terminations, timeOuts := learned.(*learner).replay, 0, 0
	for i := range replay.size() {
		stored := replay.at(i)
		if stored.next[0] != stored.obs[0]+1 {
			t.Fatalf("transition %d goes from %v to %v", i, stored.obs, stored.next)
		}
		if stored.terminated {
			terminations++
		} else if stored.next[0] == 10 {
			timeOuts++
		}
	}
	if replay.size() != 1500 || terminations == 0 || timeOuts == 0 {
		t.Errorf("%d transitions, with %d terminations and %d time-outs", replay.size(), terminations, timeOuts)
	}
}

func TestASpanStaysWithinItsEpisodeAndTheBuffer(t *testing.T) {
	learned, c := agenttest.Learner(t, Algorithm(), agenttest.Venue("Counter-v0", env.Values{"longest": 14}), small())
	agenttest.Iterate(t, learned, c, 2000)
	replay, cutByAge := learned.(*learner).replay, 0
	for i := range replay.size() {
		span, discount := replay.span(i, 3, c.Slots, 0.5)
		steps := float64(span.next[0] - span.obs[0])
		wantDiscount := math.Pow(0.5, steps)
		if span.terminated {
			wantDiscount = 0
		}
		if steps < 1 || steps > 3 || float64(span.reward) != 2-2*math.Pow(0.5, steps) || float64(discount) != wantDiscount {
			t.Fatalf("span %d is %+v, with discount %v", i, span, discount)
		}
		if steps < 3 && !span.terminated && !span.truncated {
			cutByAge++
		}
	}
	if cutByAge == 0 || cutByAge > 2*c.Slots {
		t.Errorf("%d spans stop short, where only those of the last two steps may", cutByAge)
	}
}

func TestTheReplayBufferKeepsToItsMemory(t *testing.T) {
	if r := newReplay(1025, 1, 1e6, 8<<20); 4*len(r.rows) > 8<<20 || r.capacity < 1000 {
		t.Errorf("%d transitions take %d bytes", r.capacity, 4*len(r.rows))
	}
}

// draw makes an action of one element from the given noise.
func draw(mean, rawLogStd float32, noise float64) *drawing {
	d := newDrawing(1, 1)
	d.noise[0] = float32(noise)
	d.squash([]float32{mean, rawLogStd})
	return d
}

func TestLogProbabilityIsFiniteAtTheExtremes(t *testing.T) {
	for _, mean := range []float32{-50, 0, 50} {
		for _, rawLogStd := range []float32{-100, 0, 100} {
			s := draw(mean, rawLogStd, 3)
			meanGrad, rawGrad := s.back(0, 1, 1)
			if !env.Finite([]float32{s.actions[0], s.logProbs[0], meanGrad, rawGrad}) {
				t.Errorf("mean %v and raw log σ %v give %+v", mean, rawLogStd, s)
			}
		}
	}
}

func TestLogProbabilityIsTheDensityOfTheAction(t *testing.T) {
	for _, noise := range []float64{-2, 0.1, 1.5} {
		const step = 0.01
		mass := distuv.UnitNormal.CDF(noise+step) - distuv.UnitNormal.CDF(noise-step)
		width := draw(0.4, 0.5, noise+step).actions[0] - draw(0.4, 0.5, noise-step).actions[0]
		if got, want := draw(0.4, 0.5, noise).logProbs[0], math.Log(mass/float64(width)); !(math.Abs(float64(got)-want) <= 1e-3) {
			t.Errorf("noise %v: got %v, want %v", noise, got, want)
		}
	}
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	settings := small().With(env.Values{"hidden": []int{6}, "activation": "tanh", "temperature": 0.3})
	learned, c := agenttest.Learner(t, Algorithm(), agenttest.Venue("Aim-v0", nil), settings)
	agenttest.Iterate(t, learned, c, 800)
	l := learned.(*learner)
	// The update's seed stays, so each pass meets the same transitions and noise.
	losses := func() totals {
		l.actor.Changed()
		l.critics[1].Changed()
		l.update.team.RunAll(l.update.criticGradients)
		l.update.team.RunAll(l.update.actorGradient)
		return l.update.totals()
	}
	losses()
	actor, critic := slices.Clone(l.actor.Gradient()), slices.Clone(l.critics[1].Gradient())
	agenttest.CheckGradient(t, "actor", l.actor.Params(), actor, func() float64 { return losses().actorLoss })
	agenttest.CheckGradient(t, "critic", l.critics[1].Params(), critic, func() float64 { return losses().criticLoss })
}

func TestTheTemperatureHoldsTheTargetEntropy(t *testing.T) {
	settings := small().With(env.Values{"target_entropy": -1, "final_rate": 1, "steps": 24000})
	l, c := agenttest.Learner(t, Algorithm(), agenttest.Venue("Aim-v0", nil), settings)
	agenttest.Iterate(t, l, c, 20000)
	entropy := 0.0
	for range 500 {
		agenttest.Iterate(t, l, c, c.Steps+1)
		entropy += l.(*learner).update.totals().entropy / 500
	}
	if !(math.Abs(entropy+2) <= 0.2) {
		t.Errorf("the entropy of two actions is %.2f, not -2", entropy)
	}
}

func BenchmarkUpdate(b *testing.B) {
	for _, width := range []int{64, 100, 256, 300} {
		for _, batch := range []int{1, 16, 256, 2048, 16384} {
			b.Run(fmt.Sprintf("width=%d/batch=%d", width, batch), func(b *testing.B) {
				settings := env.Values{"hidden": []int{width, width}, "batch_size": batch, "warm_up": 1000}
				l, c := agenttest.Learner(b, Algorithm(), agenttest.Venue("Aim-v0", nil), settings)
				agenttest.Iterate(b, l, c, 1001)
				b.ReportAllocs()
				for b.Loop() {
					l.(*learner).update.run(3e-4)
				}
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "updates/s")
				b.ReportMetric(float64(b.N*batch)/b.Elapsed().Seconds(), "rows/s")
			})
		}
	}
}
