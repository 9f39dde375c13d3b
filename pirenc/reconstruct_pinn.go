package pirenc

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/flow/record"
	"github.com/wakegym/wakegym/internal/par"
	"github.com/wakegym/wakegym/internal/simd"
	"github.com/wakegym/wakegym/nn"
)

const (
	// pinnHarmonics is the number of Fourier features along a side of the region's size, and pinnTimeHarmonics
	// that in a crossing time. Their amplitudes are small, so that the fit starts smooth.
	pinnHarmonics, pinnTimeHarmonics, pinnMostHarmonics = 3, 2, 24
	pinnSpaceAmplitude, pinnTimeAmplitude               = 0.5, 0.375
	pinnWidth, pinnDepth                                = 64, 5
	pinnRate                                            = 8e-3
	// pinnShards is fixed, so that gradients are summed in one order on any machine. In each step a shard takes
	// pinnReadings and pinnPoints collocation points. Of the readings, wallReadings are of a cylinder's no-slip wall.
	pinnShards, pinnReadings, pinnPoints, wallReadings = 4, 64, 64, 4
	// A residual is compared with a reading's error as the change that it makes in residualTime crossing times.
	residualTime = 0.1
	// The residual's weight follows the ratio of the two losses, to the power balancePower and within limits.
	// So the equations count for more where the readings are noisy, and for less where they cannot be met.
	balancePower, leastBalance, mostBalance = 0.7, 0.3, 30
	// An error counts half when its square is outlierRatio times the recent mean.
	outlierRatio = 32
)

// A pinn is a network that gives the flow between two times, and the state of its training.
type pinn struct {
	*flowDomain
	from, to float64
	space    basis
	time     axis
	inputs   int
	net      *nn.Net

	equations []env.Equation
	// The residual's weight is pdeWeight × balance.
	pdeWeight, balance float64
	readings           []record.Reading
	shards             [pinnShards]*pinnShard
	layers             []layerOptimizer
	team               par.Team
	// recent holds moving averages of the losses, and recentNorm that of the gradient's norm.
	recent     pinnLoss
	recentNorm float64
}

// A pinnLoss holds the mean loss of a reading and of a collocation point.
type pinnLoss struct{ data, pde float64 }

func newPINN(r *Reconstruction, d *flowDomain, from, to float64, random *env.Random) (*pinn, error) {
	p := &pinn{flowDomain: d, from: from, to: to, balance: 1, equations: env.NavierStokes(r.Viscosity)}
	p.space = newBasis(d.bounds, int(min(math.Ceil(pinnHarmonics*max(d.width(), d.height())/d.size()), pinnMostHarmonics)))
	if !d.Steady() {
		harmonics := math.Ceil(pinnTimeHarmonics * (to - from) / d.crossingTime())
		p.time = newBasis(env.Rect{X0: from, X1: to, Y1: to - from}, int(harmonics))[0]
		for k := range p.time.amplitudes {
			p.time.amplitudes[k] = pinnTimeAmplitude / math.Sqrt(harmonics) // no frequency is likelier than another
		}
	}
	for _, a := range p.space {
		for k := range a.amplitudes {
			a.amplitudes[k] *= pinnSpaceAmplitude
		}
	}
	p.inputs = p.space.size() + p.time.size()

	// A residual of momentum is an acceleration, and that of continuity becomes one when multiplied by a speed.
	continuity := &p.equations[len(p.equations)-1]
	continuity.Weight = func(_, _ float64) float64 { return 0.6 * d.speed }
	if d.ReadPressure() {
		// This faint pull towards the mean decides the pressure's level at times when none was read.
		pull := 0.05 / d.size()
		p.equations = append(p.equations,
			env.Equation{Terms: []env.Term{env.Product(pull, env.Itself.Of(2)), env.Product(-pull * d.mean[2])}})
	}
	p.pdeWeight = r.PDEWeight * math.Pow(residualTime*d.crossingTime()/d.scale[0], 2)

	var err error
	p.net, err = nn.New(nn.Arch{
		Inputs: p.inputs, Hidden: slices.Repeat([]int{pinnWidth}, pinnDepth), Outputs: 3, Activation: nn.Tanh,
	})
	if err != nil {
		return nil, err
	}
	p.net.Init(&random.Rand, 0.1)
	for i := range p.shards {
		p.shards[i] = newPINNShard(p, random.Uint64())
	}
	p.layers = newOptimizers(p.net, p.shards[0].grad, newSOAPLayer)
	return p, nil
}

// use chooses the readings to train on: those of a list in order of time that fall in the network's span.
func (p *pinn) use(readings []record.Reading) {
	index := func(t float64) int {
		at, _ := slices.BinarySearchFunc(readings, t, func(r record.Reading, t float64) int { return cmp.Compare(r.T, t) })
		return at
	}
	p.readings = readings[index(p.from):index(math.Nextafter(p.to, math.Inf(1)))]
}

// features writes the network's input.
func (p *pinn) features(row []float32, x, y, t float64) {
	p.space.values(row, x, y)
	evaluate([]axis{p.time}, row[p.space.size():], p.time.size(), []float64{t})
}

// addValues adds weight × u, v and p at places x, y, x, y, ... at one time.
func (p *pinn) addValues(values [][3]float64, places []float64, t, weight float64) {
	p.team.Run(min(pinnShards, len(values)), func(shard int) {
		s := p.shards[shard]
		first, last := par.Span(shard, min(pinnShards, len(values)), len(values))
		for ; first < last; first += pinnReadings {
			rows := min(pinnReadings, last-first)
			for i := range rows {
				p.features(env.Row(s.queries, i, p.inputs), places[2*(first+i)], places[2*(first+i)+1], t)
			}
			for i, output := range s.workspace.Forward(s.queries, rows) {
				values[first+i/3][i%3] += weight * (p.mean[i%3] + p.scale[i%3]*float64(output))
			}
		}
	})
}

// step takes one step of the optimiser on a fresh batch.
func (p *pinn) step(rate float64) error {
	const spike, latest = 2, 0.02 // the clipping of the gradient, and the weight of a step in moving averages
	if len(p.readings) == 0 {
		return errors.New("too few readings: a part of the record has none left to fit")
	}
	p.team.Run(pinnShards, func(i int) { p.shards[i].computeGradient() })
	sum, loss := p.shards[0].grad, p.shards[0].loss
	for _, s := range p.shards[1:] {
		simd.Add(sum, s.grad)
		loss.data, loss.pde = loss.data+s.loss.data, loss.pde+s.loss.pde
	}
	norm := math.Sqrt(float64(simd.SumSquares(sum)))
	if math.IsNaN(norm) || math.IsInf(norm, 0) {
		return errors.New("the fit diverged; check the Reynolds number and the units")
	}
	if p.recentNorm == 0 {
		p.recent, p.recentNorm = loss, norm
	}
	clipped := min(norm, spike*p.recentNorm)
	p.recentNorm += latest * (clipped - p.recentNorm)
	p.recent.data += latest * (loss.data - p.recent.data)
	p.recent.pde += latest * (loss.pde - p.recent.pde)
	if p.recent.pde > 0 {
		p.balance = min(max(math.Pow(p.recent.data/p.recent.pde, balancePower), leastBalance), mostBalance)
	}
	if norm > 0 {
		p.team.Run(len(p.layers), func(i int) { p.layers[i].step(float32(rate), float32(clipped/norm)) })
		p.net.Changed()
	}
	return nil
}
