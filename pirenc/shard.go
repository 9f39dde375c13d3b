package pirenc

import (
	"math"
	"slices"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/sensor"
	"github.com/wakegym/wakegym/internal/simd"
	"github.com/wakegym/wakegym/nn"
)

// gradients sums the gradient of each network over its uses in a step.
type gradients struct {
	sums   [][]float32 // laid out like the parameters
	latest []float32
}

// scratch returns the room for one use's gradient, which addScratch adds to the network's sum.
func (g *gradients) scratch(net int) []float32 {
	g.latest = sensor.Resized(g.latest, len(g.sums[net]))
	return g.latest
}

func (g *gradients) addScratch(net int) { simd.Add(g.sums[net], g.latest) }

// chain adds the gradient of a workspace's last Forward, and returns that of its inputs.
func (g *gradients) chain(net int, w *nn.Workspace, outputGrad []float32, inputs int) []float32 {
	inputGrad := w.Chain(outputGrad, g.scratch(net), inputs)
	g.addScratch(net)
	return inputGrad
}

// A shard is a fixed part of each batch, with its own sources and scratch memory.
// Different shards may run at the same time.
type shard struct {
	*Model
	settings         *Settings
	sources          []*source   // of this step
	sets             [][]*source // take turns as the sources
	draws            int
	windows, targets []*sensor.Window
	loss             Loss
	grads            gradients

	encoder      *modeEncoder
	coefficients *nn.Workspace

	// Of the data loss.
	batch                    readingBatch
	misfit, coefficientsGrad []float32

	// Of the residual.
	jets                *nn.JetWorkspace
	points              []point
	fourierJet, jetGrad []float32
	field, fieldGrad    pointJet
}

// A point is a collocation point: where, in a window of the shard, the PDE residual is evaluated.
type point struct {
	window  int
	x, y, t float64
	inFluid bool
	// The modes' coefficients at that time, and their rates of change.
	coefficients, rates []float32
}

func newShard(m *Model, s *Settings, sources []*source, points int) *shard {
	sh := &shard{
		Model: m, settings: s, sources: sources,
		windows: make([]*sensor.Window, len(sources)), targets: make([]*sensor.Window, len(sources)),
		encoder: m.newModeEncoder(len(sources)), coefficients: m.nets[coefficientsNet].NewWorkspace(len(sources)),
		batch: readingBatch{Model: m}, coefficientsGrad: make([]float32, len(sources)*m.Window*m.Modes),

		jets:       m.nets[modesNet].NewJetWorkspace(points),
		points:     make([]point, points),
		fourierJet: make([]float32, nn.JetBlocks*points*m.basis.size()),
		jetGrad:    make([]float32, nn.JetBlocks*points*m.signals()*m.Modes),
		field:      newPointJet(m.channels),
		fieldGrad:  newPointJet(m.channels),
	}
	sh.jets.Steady = true
	for i := range sh.points {
		sh.points[i] = point{
			window: i % len(sources), coefficients: make([]float32, m.Modes), rates: make([]float32, m.Modes),
		}
	}
	for _, net := range m.nets {
		sh.grads.sums = append(sh.grads.sums, make([]float32, len(net.Params())))
	}
	return sh
}

// drawAndCompute does both on one core, which then has the windows in its cache.
func (sh *shard) drawAndCompute() {
	sh.draw()
	if !slices.ContainsFunc(sh.sources, func(s *source) bool { return s.err != nil }) {
		sh.computeGradients()
	}
}

// draw takes new windows, and chooses the points of the residual. The modes are the dearest part of a step,
// so a few windows share the positions of their sensors, and all share those of the second set.
func (sh *shard) draw() {
	const sharing = 4
	sh.sources = sh.sets[sh.draws%len(sh.sets)]
	sh.draws++
	random := sh.sources[0].random
	first, second := uint64(0), random.Uint64()
	for i, source := range sh.sources {
		if i%sharing == 0 {
			first = random.Uint64()
		}
		sh.windows[i] = source.nextWith(first, second)
		sh.targets[i] = source.target()
	}
	mirrors := slices.ContainsFunc(sh.sources, (*source).isMirrored) && random.IntN(2) == 0
	for i, source := range sh.sources {
		if mirrors && source.isMirrored() {
			mirror(sh.windows[i], source.medium.Mirror)
			mirror(sh.targets[i], source.medium.Mirror)
		}
	}
	for i := range sh.points {
		p := &sh.points[i]
		p.x, p.y, p.t, p.inFluid = sh.sources[p.window].drawPoint()
	}
}

// computeGradients sets the shard's part of the loss and of its gradients. The
// residual's gradient stops at the coefficients, so it reaches the modes alone.
func (sh *shard) computeGradients() {
	for _, sum := range sh.grads.sums {
		clear(sum)
	}
	coefficients := sh.coefficients.Forward(sh.encoder.forward(sh.windows...), len(sh.windows))
	sh.loss = Loss{Data: sh.dataLoss(coefficients)}
	sh.encoder.backward(sh.grads.chain(coefficientsNet, sh.coefficients, sh.coefficientsGrad, sh.Latent), &sh.grads)
	if len(sh.points) > 0 {
		sh.loss.PDE = sh.pdeLoss(coefficients)
	}
}

// windowWeight returns a window's weight in the data loss. Moving sensors and few readings say little
// about the field, so their large errors would otherwise drown the others' gradients.
func (sh *shard) windowWeight(i int) float32 {
	const surroundingWeight = 0.1
	source, w := sh.sources[i], sh.windows[i]
	weight := float32(w.Count*w.Steps) / float32(source.job.Array.Settings.Count*sh.Window)
	if source.job.EveryLayout && source.sensors.Layout == sensor.Surrounding {
		weight *= surroundingWeight
	}
	return weight
}

// dataLoss returns the weighted mean squared error at the targets' sensors. The last step is the one that
// agents act on, so it has a third of the weight besides its share. It adds the loss's gradient
// for the modes, and sets that for the coefficients.
func (sh *shard) dataLoss(coefficients []float32) float64 {
	b := &sh.batch
	b.load(sh.targets)
	sh.misfit = sensor.Resized(sh.misfit, len(b.values))
	b.misfit(sh.misfit, coefficients, b.mask)
	loss, rest := float32(0), sh.misfit
	add := func(size int, weight float32) {
		loss += weight * simd.SumSquares(rest[:size])
		simd.Scale(rest[:size], rest[:size], 2*weight)
		rest = rest[size:]
	}
	for i, target := range sh.targets {
		third := sh.windowWeight(i) / float32(3*sh.settings.Windows*target.Count)
		step, share := target.Count*sh.signals(), 2*third/float32(sh.Window)
		add((sh.Window-1)*step, share)
		add(step, share+third)
	}
	b.project(sh.coefficientsGrad, sh.misfit)
	b.beginBackward()
	b.addModesGrad(sh.misfit, coefficients)
	b.endBackward(&sh.grads)
	return float64(loss)
}

// interpolate sets a point's coefficients and their rates, from the polynomial through the
// nearest four steps of its window, or all if it has fewer.
func (sh *shard) interpolate(p *point, coefficients []float32) {
	steps := sh.windows[p.window].Steps
	nodes := min(4, steps)
	at := float64(sh.Window-1) + p.t/sh.TimeStep
	first := min(max(int(math.Floor(at))-1, sh.Window-steps), sh.Window-nodes)
	clear(p.coefficients)
	clear(p.rates)
	for i := first; i < first+nodes; i++ {
		weight, slope := 1.0, 0.0 // of Lagrange's polynomial for step i
		for j := first; j < first+nodes; j++ {
			if j != i {
				factor := (at - float64(j)) / float64(i-j)
				weight, slope = weight*factor, slope*factor+weight/float64(i-j)
			}
		}
		row := env.Row(coefficients, p.window*sh.Window+i, sh.Modes)
		simd.Axpy(p.coefficients, row, float32(weight))
		simd.Axpy(p.rates, row, float32(slope/sh.TimeStep))
	}
}

// pdeLoss returns the mean squared residual, and adds its weighted gradient for
// the modes. A residual is a rate, so it is measured as the change that it would
// make in one step, against the spread of the channels.
func (sh *shard) pdeLoss(coefficients []float32) (loss float64) {
	points := len(sh.points)
	for i, p := range sh.points {
		row := func(d env.Derivative) []float32 { return env.Row(sh.fourierJet, int(d)*points+i, sh.basis.size()) }
		sh.basis.values(row(env.Itself), p.x, p.y)
		sh.basis.derivatives(row(env.Itself), row(env.AlongX), row(env.AlongY), row(env.Laplacian))
	}
	modes := sh.jets.Forward(sh.fourierJet, points)

	variance := float64(simd.SumSquares(sh.Scale)) / float64(sh.channels)
	share := sh.TimeStep * sh.TimeStep / variance / float64(sh.settings.Points)
	clear(sh.jetGrad)
	for i := range sh.points {
		p := &sh.points[i]
		if !p.inFluid || sh.windows[p.window].Steps < 2 { // one step has no rate of change
			continue
		}
		sh.interpolate(p, coefficients)
		// factors returns the row of a jet of the modes, and the coefficients, whose product is a derivative of a channel.
		factors := func(jet []float32, d, c int) (row, with []float32) {
			with = p.coefficients
			if d == int(env.AlongT) {
				d, with = int(env.Itself), p.rates
			}
			return env.Row(jet, (d*points+i)*sh.signals()+c, sh.Modes), with
		}
		for d := range sh.field {
			for c, scale := range sh.Scale {
				sh.field[d][c] = float64(scale * dot(factors(modes, d, c)))
			}
		}
		for c, mean := range sh.Mean {
			sh.field[env.Itself][c] += float64(mean)
		}
		loss += share * squaredResiduals(sh.sources[p.window].equations, p.x, p.y, &sh.field, &sh.fieldGrad)
		for d := range sh.field {
			for c, grad := range sh.fieldGrad[d] {
				row, with := factors(sh.jetGrad, d, c)
				simd.Axpy(row, with, sh.Scale[c]*float32(sh.settings.PDEWeight*share*grad))
			}
		}
	}
	sh.jets.Backward(sh.jetGrad, sh.grads.scratch(modesNet))
	sh.grads.addScratch(modesNet)
	return loss
}
