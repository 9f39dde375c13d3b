package sink

import (
	"math"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/advdiff"
	"github.com/wakegym/wakegym/internal/simd"
)

// A plume is one instance of the task.
type plume struct {
	*config
	random  *env.Random
	solver  *advdiff.Solver
	forcing *advdiff.Forcing

	phi              float64
	sourceX, sourceY advdiff.Peak // the source is their product
	actions          []float32    // one for each sink so far
}

func newPlume(s *config) *plume {
	return &plume{
		config:  s,
		random:  env.NewRandom("episode", 0),
		solver:  s.scheme.NewSolver(),
		forcing: s.scheme.NewForcing(terms),
		actions: make([]float32, 0, s.Steps),
	}
}

func (p *plume) Reset(seed uint64, options env.Values) {
	// Everything is always drawn, so that one reset option does not change the other values.
	p.random.Seed(seed)
	region := rect(p.SourceRegion)
	x, y := p.random.Uniform(region.X0, region.X1), p.random.Uniform(region.Y0, region.Y1)
	p.phi = p.random.Uniform(p.PhiRange[0], p.PhiRange[1])
	if source, ok := options["source"].([]float64); ok {
		x, y = source[0], source[1]
	}
	if phi, ok := options["phi"].(float64); ok {
		p.phi = phi
	}
	p.sourceX = advdiff.Peak{Centre: x, Width: p.SourceWidth, Height: p.SourceStrength}
	p.sourceY = advdiff.Peak{Centre: y, Width: p.SourceWidth, Height: 1}
	p.actions = p.actions[:0]
	p.startSource(p.solver, p.forcing)
}

// startSource resets a solver to the episode's stream, and advances it by one step under the source alone.
func (p *plume) startSource(solver *advdiff.Solver, forcing *advdiff.Forcing) {
	forcing.Clear()
	forcing.AddAlongX(sourceTerm, p.sourceX)
	forcing.AddAlongY(sourceTerm, p.sourceY)
	forcing.AddAlongX(sinkTerm, p.sinkAlongX())
	solver.Reset(p.velocity)
	solver.Advance(forcing)
}

func (p *plume) Step(action []float32) env.Outcome {
	p.actions = append(p.actions, action[0])
	p.forcing.AddAlongY(sinkTerm, p.sinkAlongY(action[0]))
	p.solver.Advance(p.forcing)
	cost := p.CostScale * p.TimeStep * p.solver.PositiveSquares(p.quadrature)
	return env.Outcome{Reward: -cost, Terminated: len(p.actions) >= p.Steps}
}

func (p *plume) Observe(obs []float32, info []float64) {
	field := obs[:fieldSide*fieldSide]
	p.solver.Sample(p.averages, field)
	simd.Standardize(field, field, p.zeros, p.ones, float32(p.limit))
	p.ObserveBlind(obs[len(field):], info)
}

func (p *plume) ObserveBlind(obs []float32, info []float64) {
	obs[0] = float32(len(p.actions)) / float32(p.Steps)
	info[0], info[1], info[2] = p.sourceX.Centre, p.sourceY.Centre, p.phi
}

// concentration returns u now, within ±limit. A point outside the unit square is
// moved to the nearest edge.
func (p *plume) concentration(x, y float64) float64 {
	return min(max(p.solver.At(x, y), -p.limit), p.limit)
}

// velocity returns the episode's stream, which does not depend on y or time.
func (p *plume) velocity(x float64) (alongX, alongY float64) {
	sin := math.Sin(2 * math.Pi * (x - p.phi))
	return p.speedAlongX(sin), -p.Speed * sin
}

// forcingAt returns f as it was during the last step: the source and the sinks so far.
func (p *plume) forcingAt(x, y float64) float64 {
	sinks := 0.0
	for _, action := range p.actions {
		sinks += p.sinkAlongY(action).At(y)
	}
	return p.sourceX.At(x)*p.sourceY.At(y) + p.sinkAlongX().At(x)*sinks
}

func (p *plume) Scene() env.Scene {
	marks := []env.Mark{
		{Kind: env.MarkTarget, Region: new(p.target)},
		{Kind: env.MarkSource, X: p.sourceX.Centre, Y: p.sourceY.Centre},
	}
	for _, action := range p.actions {
		if p.SinkStrength > 0 {
			marks = append(marks, env.Mark{Kind: env.MarkSink, X: p.SinkX, Y: p.sinkAlongY(action).Centre})
		}
	}
	// Half a length downstream, a point source's plume peaks near this value.
	rate := 4 * p.SourceStrength * p.SourceWidth * p.SourceWidth
	scale := rate / math.Sqrt(2*math.Pi*p.Diffusivity*(p.Speed+p.Diffusivity))
	return env.Scene{
		Bounds:   env.Rect{X1: 1, Y1: 1},
		Quantity: "concentration",
		Field:    p.concentration,
		Scale:    min(scale, p.limit),
		Velocity: func(x, _ float64) (u, v float64) { return p.velocity(x) },
		Speed:    p.Speed,
		Marks:    marks,
	}
}
