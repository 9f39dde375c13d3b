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

	drawn, drawnNext *drawing // the actor's actions at obs and at next
	// The critics' inputs: obs with actions, obs with drawn, and next with drawnNext.
	played, tried, triedNext []float32
	critics                  [2]verdict

	outputGrad         []float32 // the actor's
	actorLoss, entropy float64
}

// A verdict is what one critic makes of a shard.
type verdict struct {
	nextQ, q          []float32 // of triedNext and of tried
	qGrad, actionGrad []float32
	loss              float64
}

func newShard(index, rows, obsSize, actionSize int) *shard {
	floats := func(width int) []float32 { return make([]float32, rows*width) }
	return &shard{
		index: index, rows: rows, random: env.NewRandom("sac shard", 0),
		obs: floats(obsSize), next: floats(obsSize), actions: floats(actionSize), rewards: floats(1), discounts: floats(1),
		drawn: newDrawing(rows, actionSize), drawnNext: newDrawing(rows, actionSize),
		played: floats(obsSize + actionSize), tried: floats(obsSize + actionSize), triedNext: floats(obsSize + actionSize),
		critics: [2]verdict{{qGrad: floats(1)}, {qGrad: floats(1)}}, outputGrad: floats(2 * actionSize),
	}
}

// pair makes a critic's inputs: in each row an observation, then an action.
func (s *shard) pair(inputs, obs, actions []float32) {
	obsSize, size := len(obs)/s.rows, len(actions)/s.rows
	for row := range s.rows {
		input := env.Row(inputs, row, obsSize+size)
		copy(input, env.Row(obs, row, obsSize))
		for k := range size {
			input[obsSize+k] = actions[row*size+k]
		}
	}
}
