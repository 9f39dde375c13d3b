package sac

import (
	"math/rand/v2"

	"golang.org/x/sys/cpu"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/par"
)

// An update holds the memory for gradient steps, and runs them on all cores without allocating.
type update struct {
	*learner
	shards []*shard
	phases []par.Loop
	team   par.Team

	rate, actorRate, alpha float32
	seed                   uint64 // of this step's random draws
}

// A shard is the part of a minibatch that one core takes at a time. Each array of two has an entry per critic. Each
// grad is a derivative of a loss, and each loss is the shard's share of it.
type shard struct {
	index, rows int
	random      *env.Random

	obs, replayActions, rewards, nextObs []float32
	discounts                            []float32 // γ to the power of the steps taken, or 0 after termination
	policy, nextPolicy                   *squashedGaussian

	replayInputs, policyInputs, nextInputs []float32 // the critics' inputs: (s, a), (s, ã) and (s′, a′)
	policyQ, nextQ, qGrad, actionGrad      [2][]float32
	outputGrad                             []float32 // of the actor's outputs

	criticLoss         [2]float64
	actorLoss, entropy float64
}

func newUpdate(l *learner) *update {
	u := &update{learner: l}
	obsSize, actionSize := l.collector.ObsSize, l.collector.ActionSize
	count, _ := agents.Shards(l.BatchSize)
	for i := range count {
		lo, hi := par.Span(i, count, l.BatchSize)
		rows, inputSize := hi-lo, obsSize+actionSize
		floats := func(width int) []float32 { return make([]float32, rows*width) }
		u.shards = append(u.shards, &shard{
			index: i, rows: rows, random: newShardRandom(),
			obs: floats(obsSize), replayActions: floats(actionSize), rewards: floats(1), nextObs: floats(obsSize),
			discounts: floats(1),
			policy:    newSquashedGaussian(rows, actionSize), nextPolicy: newSquashedGaussian(rows, actionSize),
			replayInputs: floats(inputSize), policyInputs: floats(inputSize), nextInputs: floats(inputSize),
			qGrad: [2][]float32{floats(1), floats(1)}, outputGrad: floats(2 * actionSize),
		})
	}
	u.phases = u.algorithm()
	return u
}

// newShardRandom pads a stream, so that one core's draws do not take another's stream out of its cache.
func newShardRandom() *env.Random {
	padded := &struct {
		_      cpu.CacheLinePad
		random env.Random
		_      cpu.CacheLinePad
	}{random: *env.NewRandom("sac shard", 0)}
	padded.random.Rand = *rand.New(&padded.random.Source)
	return &padded.random
}

func once(body func()) par.Loop { return par.Loop{N: 1, Body: func(int) { body() }} }

func eachCritic(body func(critic int)) par.Loop { return par.Loop{N: 2, Body: body} }

func (u *update) eachShard(body func(s *shard)) par.Loop {
	return par.Loop{N: len(u.shards), Body: func(i int) { body(u.shards[i]) }}
}

// eachCriticAndShard orders the work by critic, so that each of two cores keeps one critic's weights in its cache.
func (u *update) eachCriticAndShard(body func(critic int, s *shard)) par.Loop {
	count := len(u.shards)
	return par.Loop{N: 2 * count, Body: func(i int) { body(i/count, u.shards[i%count]) }}
}

// concat writes a critic's inputs: in each row an observation, then an action.
func (s *shard) concat(inputs, obs, actions []float32) {
	obsSize, size := len(obs)/s.rows, len(actions)/s.rows
	clear(inputs) // which takes it out of other cores' caches at once, and not line by line
	for row := range s.rows {
		input := env.Row(inputs, row, obsSize+size)
		copy(input, env.Row(obs, row, obsSize))
		for k := range size {
			input[obsSize+k] = actions[row*size+k]
		}
	}
}

type minibatchMeans struct{ criticLoss, actorLoss, entropy float64 }

// means returns the losses and the entropy in the latest gradient step.
func (u *update) means() (m minibatchMeans) {
	for _, s := range u.shards {
		m.criticLoss += s.criticLoss[0] + s.criticLoss[1]
		m.actorLoss += s.actorLoss
		m.entropy += s.entropy
	}
	return m
}
