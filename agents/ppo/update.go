package ppo

import (
	"math"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/par"
	"github.com/wakegym/wakegym/internal/simd"
)

// An update takes gradient steps on minibatches of the rollout.
type update struct {
	*learner
	shards []*shard
	// Stored so that running them does not allocate.
	onShard, onModel func(int)

	minibatch  []int      // indices into the rollout
	rates      [2]float32 // the actor's and the critic's
	inverseStd []float32
	logStdGrad []float32
	totals     totals // over this epoch
}

// A shard is a part of a minibatch, for the actor or for the critic. Each grad
// is the loss's derivative.
type shard struct {
	index               int
	transitions         []int
	obs                 []float32
	noise               []float32 // (action − mean) / σ
	logRatios, ratios   []float32
	meanGrad, valueGrad []float32
	logStdGrad          []float32
	totals              totals
}

type totals struct{ rows, kl, clipped, actorLoss, criticLoss float64 }

func newUpdate(l *learner) *update {
	actionSize := l.collector.ActionSize
	u := &update{learner: l, inverseStd: make([]float32, actionSize), logStdGrad: make([]float32, actionSize)}
	count, rows := agents.Shards(l.BatchSize)
	// The actor's shards come first, so each of two cores keeps one network in its cache.
	for i := range 2 * count {
		u.shards = append(u.shards, &shard{
			index:      i % count,
			obs:        make([]float32, rows*l.collector.ObsSize),
			noise:      make([]float32, rows*actionSize),
			logRatios:  make([]float32, rows),
			ratios:     make([]float32, rows),
			meanGrad:   make([]float32, rows*actionSize),
			valueGrad:  make([]float32, rows),
			logStdGrad: make([]float32, actionSize, actionSize+32), // a cache line of its own
		})
	}
	u.onShard, u.onModel = u.shardGradient, u.optimizerStep
	return u
}

func (u *update) run(minibatch []int, rate, actorFactor float32) {
	u.rates = [2]float32{rate * actorFactor, rate}
	u.gradients(minibatch)
	u.team.Run(2, u.onModel)
	u.logStdAdam.Step(u.logStd, u.logStdGrad, u.rates[0], 1)
}

// optimizerStep steps the actor if i is 0, and the critic if it is 1.
func (u *update) optimizerStep(i int) {
	[...]*agents.Model{u.actor, u.critic}[i].OptimizerStep(u.rates[i], float32(u.MaxGradNorm))
}

// gradients sets the gradients of both networks and of log σ.
func (u *update) gradients(minibatch []int) {
	u.minibatch = minibatch
	for k, logStd := range u.logStd {
		u.inverseStd[k] = float32(math.Exp(-float64(logStd)))
		u.logStdGrad[k] = -float32(u.Entropy) // a Gaussian's entropy is log σ and a constant
	}
	u.team.Run(len(u.shards), u.onShard)
	u.totals.rows += float64(len(minibatch))
	for _, s := range u.shards {
		simd.Add(u.logStdGrad, s.logStdGrad)
		u.totals.kl += s.totals.kl
		u.totals.clipped += s.totals.clipped
		u.totals.actorLoss += s.totals.actorLoss
		u.totals.criticLoss += s.totals.criticLoss
	}
}

func (u *update) shardGradient(index int) {
	s, count, obsSize := u.shards[index], len(u.shards)/2, u.collector.ObsSize
	lo, hi := par.Span(s.index, count, len(u.minibatch))
	s.transitions, s.totals = u.minibatch[lo:hi], totals{}
	for row, i := range s.transitions {
		copy(s.obs[row*obsSize:], env.Row(u.rollout.obs, i, obsSize))
	}
	if index < count {
		u.actorGradient(s)
	} else {
		u.criticGradient(s)
	}
}

// actorGradient differentiates the clipped objective (equation 7):
//
//	loss = −min(ratio × A, clip(ratio, 1 − ε, 1 + ε) × A)
func (u *update) actorGradient(s *shard) {
	r := u.rollout
	rows, size := len(s.transitions), len(u.logStd)
	means := u.actor.Forward(s.index, s.obs, rows)
	for row, i := range s.transitions {
		var logProb float32
		for k, logStd := range u.logStd {
			noise := (r.actions[i*size+k] - means[row*size+k]) * u.inverseStd[k]
			s.noise[row*size+k] = noise
			logProb -= noise*noise/2 + logStd
		}
		s.logRatios[row] = min(logProb-r.logProbs[i], maxLogRatio)
	}
	simd.Exp(s.ratios[:rows], s.logRatios[:rows])

	clear(s.logStdGrad)
	epsilon := float32(u.Clip)
	weight := 1 / float32(len(u.minibatch))
	for row, i := range s.transitions {
		ratio, advantage := s.ratios[row], r.advantages[i]
		objective := ratio * advantage
		logProbGrad := -weight * objective
		if clipped := max(1-epsilon, min(ratio, 1+epsilon)) * advantage; clipped < objective {
			objective, logProbGrad = clipped, 0
		}
		if ratio < 1-epsilon || ratio > 1+epsilon {
			s.totals.clipped++
		}
		for k, noise := range env.Row(s.noise, row, size) {
			s.meanGrad[row*size+k] = logProbGrad * noise * u.inverseStd[k]
			s.logStdGrad[k] += logProbGrad * (noise*noise - 1)
		}
		s.totals.actorLoss -= float64(objective)
		s.totals.kl += float64(ratio - 1 - s.logRatios[row])
	}
	u.actor.Backward(s.index, s.meanGrad)
}

// maxLogRatio keeps a ratio, and its square in the gradient's norm, finite.
const maxLogRatio = 20

// criticGradient differentiates half the squared error, or its Huber form.
func (u *update) criticGradient(s *shard) {
	limit := float32(math.MaxFloat32)
	if u.CriticLoss == "huber" {
		limit = float32(u.HuberDelta)
	}
	values := u.critic.Forward(s.index, s.obs, len(s.transitions))
	weight := 1 / float32(len(u.minibatch))
	for row, i := range s.transitions {
		residual := values[row] - u.rollout.returns[i]
		slope := max(-limit, min(residual, limit))
		s.valueGrad[row] = weight * slope
		s.totals.criticLoss += float64(slope * (residual - slope/2))
	}
	u.critic.Backward(s.index, s.valueGrad)
}
