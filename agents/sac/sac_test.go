package sac

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/agents/agenttest"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/internal/simd"
)

func small() env.Values {
	return env.Values{
		"steps": 12000, "envs": 8, "batch_size": 50, "hidden": []int{32, 32}, "gamma": 0.5,
		"warm_up": 500, "buffer_size": 1500,
	}
}

func TestAlgorithm(t *testing.T) { agenttest.Run(t, Algorithm(), small()) }

func TestATimeOutIsNotLearnedAsAnEnding(t *testing.T) {
	settings := small().With(env.Values{"gamma": 0.9, "tau": 0.1, "temperature": 1e-6})
	learned, c := agenttest.Learner(t, Algorithm(), agenttest.Backend("Treadmill-v0", nil), settings)
	agenttest.Iterate(t, learned, c, 12000)
	value := learned.(*learner).critics[0].Forward(0, []float32{0, 0}, 1)[0] / c.RewardScale()
	if !(math.Abs(float64(value)-10) <= 0.5) {
		t.Errorf("the value is %.2f, not 1 / (1 − 0.9)", value)
	}
}

func TestAutoresetStoresNoFalseTransition(t *testing.T) {
	learned, c := agenttest.Learner(t, Algorithm(), agenttest.Backend("Counter-v0", env.Values{"longest": 14}), small())
	agenttest.Iterate(t, learned, c, 2000)
	buffer, terminations, timeOuts := learned.(*learner).buffer, 0, 0
	for i := range buffer.size() {
		if buffer.next(i)[0] != buffer.obs(i)[0]+1 {
			t.Fatalf("transition %d goes from %v to %v", i, buffer.obs(i), buffer.next(i))
		}
		if buffer.ending(i) == terminated {
			terminations++
		} else if buffer.next(i)[0] == 10 {
			timeOuts++
		}
	}
	if buffer.size() != 1500 || terminations == 0 || timeOuts == 0 {
		t.Errorf("%d transitions, with %d terminations and %d time-outs", buffer.size(), terminations, timeOuts)
	}
}

func TestAnNStepTransitionStaysWithinItsEpisodeAndTheBuffer(t *testing.T) {
	learned, c := agenttest.Learner(t, Algorithm(), agenttest.Backend("Counter-v0", env.Values{"longest": 14}), small())
	agenttest.Iterate(t, learned, c, 2000)
	buffer, cutByBuffer := learned.(*learner).buffer, 0
	for i := range buffer.size() {
		last, reward, discount := buffer.nStep(i, 3, c.Slots, 0.5)
		steps := float64(buffer.next(last)[0] - buffer.obs(i)[0])
		wantDiscount := math.Pow(0.5, steps)
		if buffer.ending(last) == terminated {
			wantDiscount = 0
		}
		if steps < 1 || steps > 3 || float64(reward) != 2-2*math.Pow(0.5, steps) || float64(discount) != wantDiscount {
			t.Fatalf("transition %d covers %v steps, with reward %v and discount %v", i, steps, reward, discount)
		}
		if steps < 3 && buffer.ending(last) == goesOn {
			cutByBuffer++
		}
	}
	if cutByBuffer == 0 || cutByBuffer > 2*c.Slots {
		t.Errorf("%d transitions stop short, where only those of the last two steps may", cutByBuffer)
	}
}

func TestNoReturnIsSummedAcrossAFailure(t *testing.T) {
	flaky := agenttest.Flaky(envtest.Counter(), func(step int64, _ uint64) bool { return step%97 == 0 })
	e, err := agenttest.BackendOf(flaky).Open(env.Config{Size: 8})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	c, _ := agents.NewCollector(e, 0.5, 0, &agents.Recovery{Left: 100})
	resolved, _ := Algorithm().Options.Resolve(small())
	learned, _ := Algorithm().New(c, resolved, 0)
	agenttest.Iterate(t, learned, c, 1000)
	buffer := learned.(*learner).buffer
	for i := range buffer.size() {
		last, reward, _ := buffer.nStep(i, 3, c.Slots, 0.5)
		if steps := float64(buffer.next(last)[0] - buffer.obs(i)[0]); float64(reward) != 2-2*math.Pow(0.5, steps) {
			t.Fatalf("transition %d covers %v steps, with reward %v", i, steps, reward)
		}
	}
	if buffer.size() != 1000-10*8 {
		t.Errorf("%d transitions are left of 1,000 after ten failures", buffer.size())
	}
}

func TestTheReplayBufferKeepsToItsMemory(t *testing.T) {
	if r := newReplayBuffer(1025, 1, 1e6, 8<<20); 4*len(r.rows) > 8<<20 || r.capacity < 1000 {
		t.Errorf("%d transitions take %d bytes", r.capacity, 4*len(r.rows))
	}
}

// sampleWith returns an action of one element from the given noise.
func sampleWith(mean, rawLogStd float32, noise float64) *squashedGaussian {
	d := newSquashedGaussian(1, 1)
	d.noise[0] = float32(noise)
	d.squash([]float32{mean, rawLogStd})
	return d
}

func TestLogProbabilityIsFiniteAtTheExtremes(t *testing.T) {
	for _, mean := range []float32{-50, 0, 50} {
		for _, rawLogStd := range []float32{-100, 0, 100} {
			s := sampleWith(mean, rawLogStd, 3)
			meanGrad, rawGrad := s.backward(0, 1, 1)
			if !simd.Finite([]float32{s.actions[0], s.logProbs[0], meanGrad, rawGrad}) {
				t.Errorf("mean %v and raw log σ %v give %+v", mean, rawLogStd, s)
			}
		}
	}
}

func TestLogProbabilityIsTheDensityOfTheAction(t *testing.T) {
	for _, noise := range []float64{-2, 0.1, 1.5} {
		const step = 0.01
		mass := distuv.UnitNormal.CDF(noise+step) - distuv.UnitNormal.CDF(noise-step)
		width := sampleWith(0.4, 0.5, noise+step).actions[0] - sampleWith(0.4, 0.5, noise-step).actions[0]
		got, want := sampleWith(0.4, 0.5, noise).logProbs[0], math.Log(mass/float64(width))
		if !(math.Abs(float64(got)-want) <= 1e-3) {
			t.Errorf("noise %v: got %v, want %v", noise, got, want)
		}
	}
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	settings := small().With(env.Values{"hidden": []int{6}, "activation": "tanh", "temperature": 0.3, "bias_cost": 2})
	learned, c := agenttest.Learner(t, Algorithm(), agenttest.Backend("Aim-v0", nil), settings)
	agenttest.Iterate(t, learned, c, 800)
	l := learned.(*learner)
	withoutOptimizerSteps := slices.Concat(l.update.phases[:3], l.update.phases[4:7])
	// The update's seed stays, so each run meets the same transitions and noise.
	losses := func() minibatchMeans {
		l.actor.Changed()
		l.critics[1].Changed()
		l.update.team.RunAll(withoutOptimizerSteps)
		return l.update.means()
	}
	losses()
	actor, critic := slices.Clone(l.actor.Gradient()), slices.Clone(l.critics[1].Gradient())
	agenttest.CheckGradient(t, "actor", l.actor.Params(), actor, func() float64 { return losses().actorLoss })
	agenttest.CheckGradient(t, "critic", l.critics[1].Params(), critic, func() float64 { return losses().criticLoss })
}

func TestTheTemperatureHoldsTheTargetEntropy(t *testing.T) {
	settings := small().With(env.Values{"target_entropy": -1, "final_rate": 1, "steps": 24000})
	l, c := agenttest.Learner(t, Algorithm(), agenttest.Backend("Aim-v0", nil), settings)
	agenttest.Iterate(t, l, c, 20000)
	entropy := 0.0
	for range 500 {
		agenttest.Iterate(t, l, c, c.Steps+1)
		entropy += l.(*learner).update.means().entropy / 500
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
				l, c := agenttest.Learner(b, Algorithm(), agenttest.Backend("Aim-v0", nil), settings)
				agenttest.Iterate(b, l, c, 1001)
				b.ReportAllocs()
				for b.Loop() {
					l.(*learner).update.run(3e-4, 1)
				}
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "updates/s")
				b.ReportMetric(float64(b.N*batch)/b.Elapsed().Seconds(), "rows/s")
			})
		}
	}
}
