package sac

import (
	"math"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/par"
)

// An update is one gradient step of the critics, the actor and the temperature.
// The equation numbers are the paper's.
type update struct {
	*learner
	shards []*shard
	team   par.Team
	// Stored so that running them does not allocate.
	onCriticShard, onCritic, onActorShard func(int)

	rate, alpha float32
	seed        uint64 // of this update's random draws
}

// A shard is one core's part of a minibatch. Each grad is the loss's derivative.
type shard struct {
	index, rows int
	random      *env.Random

	obs, next  []float32 // normalised
	actions    []float32 // as played
	rewards    []float32 // scaled
	discounts  []float32 // γ to the steps spanned, or 0 after termination
	inputs     []float32 // the critics': an observation, then an action
	samples    []sample
	logProbs   []float32 // of each row's samples together
	targets    []float32
	qGrads     [2][]float32
	outputGrad []float32 // the actor's
	totals     totals
}

// totals holds means over a minibatch, or a shard's share of them.
type totals struct{ criticLoss, actorLoss, entropy float64 }

func newUpdate(l *learner) *update {
	u := &update{learner: l}
	u.onCriticShard, u.onCritic, u.onActorShard = u.criticGradients, u.descendCritic, u.actorGradient
	obsSize, actionSize := l.collector.ObsSize, l.collector.ActionSize
	count, _ := agents.Shards(l.BatchSize)
	for i := range count {
		lo, hi := par.Span(i, count, l.BatchSize)
		rows := func(width int) []float32 { return make([]float32, (hi-lo)*width) }
		u.shards = append(u.shards, &shard{
			index: i, rows: hi - lo, random: env.NewRandom("sac shard", 0),
			obs: rows(obsSize), next: rows(obsSize), actions: rows(actionSize), rewards: rows(1), discounts: rows(1),
			inputs: rows(obsSize + actionSize), samples: make([]sample, (hi-lo)*actionSize), logProbs: rows(1),
			targets: rows(1), qGrads: [2][]float32{rows(1), rows(1)}, outputGrad: rows(2 * actionSize),
		})
	}
	return u
}

func (u *update) run(rate float32) {
	u.rate, u.alpha, u.seed = rate, float32(math.Exp(float64(u.logAlpha[0]))), u.random.Uint64()

	u.team.Run(len(u.shards), u.onCriticShard)
	u.team.Run(len(u.critics), u.onCritic)

	u.team.Run(len(u.shards), u.onActorShard)
	u.actor.Descend(rate, 0)

	// Equation 18, in log α: the temperature rises while entropy is below its target.
	logAlphaGrad := [1]float32{float32(u.totals().entropy - u.TargetEntropy*float64(u.collector.ActionSize))}
	u.logAlphaAdam.Step(u.logAlpha, logAlphaGrad[:], rate, 1)
}

// criticGradients differentiates equation 5, with a′ drawn from the actor:
//
//	loss = ½ (Q(s, a) − r − γ (min Q̄(s′, a′) − α log π(a′ | s′)))²
func (u *update) criticGradients(index int) {
	s := u.shards[index]
	u.fill(s)

	u.sampleActions(s, s.next)
	next0, next1 := u.targets[0].Forward(index, s.inputs, s.rows), u.targets[1].Forward(index, s.inputs, s.rows)
	for row := range s.rows {
		s.targets[row] = s.rewards[row] + s.discounts[row]*(min(next0[row], next1[row])-u.alpha*s.logProbs[row])
	}

	u.setInputs(s, s.obs, func(i int) float32 { return s.actions[i] })
	weight := 1 / float32(u.BatchSize)
	for i, critic := range u.critics {
		for row, q := range critic.Forward(index, s.inputs, s.rows) {
			residual := q - s.targets[row]
			s.qGrads[i][row] = weight * residual
			s.totals.criticLoss += float64(weight * residual * residual / 2)
		}
		critic.Backward(index, s.qGrads[i])
	}
}

func (u *update) descendCritic(i int) {
	u.critics[i].Descend(u.rate, 0)
	u.targets[i].Track(u.critics[i].Net, float32(u.Tau))
}

// actorGradient differentiates equation 9, with a drawn from the actor:
//
//	loss = α log π(a | s) − min Q(s, a)
func (u *update) actorGradient(index int) {
	s := u.shards[index]
	u.sampleActions(s, s.obs)
	q0, q1 := u.critics[0].Forward(index, s.inputs, s.rows), u.critics[1].Forward(index, s.inputs, s.rows)
	weight := 1 / float32(u.BatchSize)
	for row := range s.rows {
		s.qGrads[0][row], s.qGrads[1][row] = -weight, 0
		if q1[row] < q0[row] {
			s.qGrads[0][row], s.qGrads[1][row] = 0, -weight
		}
		s.totals.actorLoss += float64(weight * (u.alpha*s.logProbs[row] - min(q0[row], q1[row])))
		s.totals.entropy -= float64(weight * s.logProbs[row])
	}

	// The action comes last in each row of a critic's input gradient.
	grad0, grad1 := u.critics[0].InputGrad(index, s.qGrads[0]), u.critics[1].InputGrad(index, s.qGrads[1])
	size, width := u.collector.ActionSize, len(grad0)/s.rows
	for row := range s.rows {
		outputGrad := env.Row(s.outputGrad, row, 2*size)
		for k := range size {
			at := (row+1)*width - size + k
			outputGrad[k], outputGrad[size+k] = s.samples[row*size+k].back(grad0[at]+grad1[at], weight*u.alpha)
		}
	}
	u.actor.Backward(index, s.outputGrad)
}

// fill draws the shard's transitions from the replay buffer, and scales them.
func (u *update) fill(s *shard) {
	s.totals = totals{}
	s.random.Seed(u.seed + uint64(s.index))
	rewardScale := u.collector.RewardScale()
	for row := range s.rows {
		t, discount := u.replay.span(s.random.IntN(u.replay.size()), u.ReturnSteps, u.collector.Slots, float32(u.Gamma))
		copy(s.obs[row*len(t.obs):], t.obs)
		copy(s.next[row*len(t.next):], t.next)
		copy(s.actions[row*len(t.action):], t.action)
		s.rewards[row], s.discounts[row] = rewardScale*t.reward, discount
	}
	u.policy.Normalizer.Apply(s.obs, s.obs)
	u.policy.Normalizer.Apply(s.next, s.next)
}

// sampleActions draws an action for each row of obs, and makes the pairs the
// critics' inputs.
func (u *update) sampleActions(s *shard, obs []float32) {
	outputs, size := u.actor.Forward(s.index, obs, s.rows), u.collector.ActionSize
	clear(s.logProbs)
	for row := range s.rows {
		for k := range size {
			drawn := draw(outputs[2*row*size+k], outputs[(2*row+1)*size+k], s.random.NormFloat64())
			s.samples[row*size+k] = drawn
			s.logProbs[row] += drawn.logProb
		}
	}
	u.setInputs(s, obs, func(i int) float32 { return s.samples[i].action })
}

func (u *update) setInputs(s *shard, obs []float32, action func(i int) float32) {
	obsSize, size := u.collector.ObsSize, u.collector.ActionSize
	for row := range s.rows {
		input := env.Row(s.inputs, row, obsSize+size)
		copy(input, env.Row(obs, row, obsSize))
		for k := range size {
			input[obsSize+k] = action(row*size + k)
		}
	}
}

// totals returns the means of the latest update.
func (u *update) totals() totals {
	var sum totals
	for _, s := range u.shards {
		sum.criticLoss += s.totals.criticLoss
		sum.actorLoss += s.totals.actorLoss
		sum.entropy += s.totals.entropy
	}
	return sum
}
