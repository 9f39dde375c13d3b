package sac

import "github.com/wakegym/wakegym/env"

// A shard is a part of a minibatch that one core takes at a time. Each grad is
// a loss's derivative, and each loss is the shard's share of it.
type shard struct {
	index, rows int
	random      *env.Random

	obs, next []float32 // normalised
	actions   []float32
	rewards   []float32 // scaled
	discounts []float32 // γ to the steps spanned, or 0 after termination

	played           []float32 // a critic's inputs: obs, with the actions as played
	drawn, drawnNext drawing   // at obs and at next
	critics          [2]verdict

	outputGrad         []float32 // the actor's
	actorLoss, entropy float64
}

// A drawing is an action from the actor for each row.
type drawing struct {
	samples  []sample
	logProbs []float32 // of each row's samples together
	inputs   []float32 // a critic's
}

// A verdict is what one critic makes of a shard.
type verdict struct {
	nextQ, q         []float32 // of drawnNext and of drawn
	qGrad, inputGrad []float32
	loss             float64
}

func newShard(index, rows, obsSize, actionSize int) *shard {
	floats := func(width int) []float32 { return make([]float32, rows*width) }
	newDrawing := func() drawing {
		return drawing{make([]sample, rows*actionSize), floats(1), floats(obsSize + actionSize)}
	}
	return &shard{
		index: index, rows: rows, random: env.NewRandom("sac shard", 0),
		obs: floats(obsSize), next: floats(obsSize), actions: floats(actionSize), rewards: floats(1), discounts: floats(1),
		played: floats(obsSize + actionSize), drawn: newDrawing(), drawnNext: newDrawing(),
		critics: [2]verdict{{qGrad: floats(1)}, {qGrad: floats(1)}}, outputGrad: floats(2 * actionSize),
	}
}

// drawActions fills d from the actor's outputs for obs. It overwrites s.actions.
func (s *shard) drawActions(d *drawing, obs, outputs []float32) {
	size := len(s.actions) / s.rows
	clear(d.logProbs)
	for row := range s.rows {
		for k := range size {
			drawn := draw(outputs[2*row*size+k], outputs[(2*row+1)*size+k], s.random.NormFloat64())
			d.samples[row*size+k], s.actions[row*size+k] = drawn, drawn.action
			d.logProbs[row] += drawn.logProb
		}
	}
	s.pair(d.inputs, obs, s.actions)
}

// pair makes a critic's inputs: in each row an observation, then an action.
func (s *shard) pair(inputs, obs, actions []float32) {
	obsSize, size := len(obs)/s.rows, len(actions)/s.rows
	for row := range s.rows {
		input := env.Row(inputs, row, obsSize+size)
		copy(input, env.Row(obs, row, obsSize))
		copy(input[obsSize:], env.Row(actions, row, size))
	}
}
