package agents

import (
	"math"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/simd"
	"github.com/wakegym/wakegym/nn"
)

// Shards returns into how many parts a minibatch is cut for the cores, and the
// rows of the largest. They depend on nothing but its size, so gradients are
// summed in the same order at any thread count.
func Shards(batchSize int) (count, rows int) {
	switch {
	case batchSize < 32:
		count = 1
	case batchSize < 512:
		count = 2
	case batchSize < 2048:
		count = 4
	default:
		count = 8
	}
	return count, (batchSize + count - 1) / count
}

// A Model is a network in training, with a workspace and a gradient for each shard.
// Different shards may run at the same time.
type Model struct {
	*nn.Net
	adam       *nn.Adam
	workspaces []*nn.Workspace
	grads      [][]float32
}

// NewModel returns a randomly initialised network that reads an observation
// followed by extra inputs.
func (c Common) NewModel(spec env.Spec, extra, outputs int, random *env.Random, outputGain float32) (*Model, error) {
	arch, err := c.arch(spec.Observation, extra, outputs)
	if err != nil {
		return nil, err
	}
	net, err := nn.New(arch)
	if err != nil {
		return nil, err
	}
	if err := CheckBuffer("batch_size, hidden and convs", c.BatchSize*net.WorkspaceValues()); err != nil {
		return nil, err
	}
	net.Init(&random.Rand, outputGain)
	m := &Model{Net: net, adam: nn.NewAdam(len(net.Params()))}
	count, rows := Shards(c.BatchSize)
	for range count {
		m.workspaces = append(m.workspaces, net.NewWorkspace(rows))
		m.grads = append(m.grads, make([]float32, len(net.Params())))
	}
	return m, nil
}

// Forward runs the network on one shard's rows.
func (m *Model) Forward(shard int, x []float32, rows int) []float32 {
	return m.workspaces[shard].Forward(x, rows)
}

// Backward sets the shard's gradient, given that of its last outputs.
func (m *Model) Backward(shard int, dy []float32) { m.workspaces[shard].Backward(dy, m.grads[shard]) }

// InputGrad is [nn.Workspace.InputGrad] for one shard.
func (m *Model) InputGrad(shard int, dy []float32, trailing int) []float32 {
	return m.workspaces[shard].InputGrad(dy, trailing)
}

// Gradient sums the shards' gradients. Call it once after every shard's Backward.
func (m *Model) Gradient() []float32 {
	for _, grad := range m.grads[1:] {
		simd.Add(m.grads[0], grad)
	}
	return m.grads[0]
}

// OptimizerStep takes one step of Adam on the Gradient, whose norm is clipped to maxNorm unless that is zero.
func (m *Model) OptimizerStep(rate, maxNorm float32) {
	grad, scale := m.Gradient(), float32(1)
	if maxNorm > 0 {
		scale = min(1, maxNorm/float32(math.Sqrt(float64(simd.SumSquares(grad)))))
	}
	m.adam.Step(m.Params(), grad, rate, scale)
	m.Changed()
}

// BeginStep begins a step of Adam without clipping, which StepShard completes.
func (m *Model) BeginStep() { m.adam.Steps++ }

// StepShard does OptimizerStep for one shard's share of the parameters.
func (m *Model) StepShard(shard int, rate float32) {
	m.ChangePart(shard, len(m.grads), func(lo, hi int) {
		// The first two terms may swap without changing a bit, so each of two cores sums in its own memory.
		into := min(shard, 1)
		for i, grad := range m.grads {
			if i != into {
				simd.Add(m.grads[into][lo:hi], grad[lo:hi])
			}
		}
		m.adam.StepRange(m.Params(), m.grads[into], lo, hi, rate, 1)
	})
}
