package sink

import (
	"context"
	"slices"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/simd"
)

// The planner's resolution, per unit of effort.
const (
	planIntervals = 40 // between the positions that a sink may take
	planDensity   = 24 // quadrature points per unit of length
)

const (
	// leastGain is the fraction of the cost that a move must save. It is above
	// the rounding error, so that moves do not go round in circles.
	leastGain = 2e-5
	// maxPasses bounds the descent, which usually takes a few.
	maxPasses = 50
)

// Plan implements [env.Planner].
func (p *plume) Plan(effort int) env.Plan { return p.Search(context.Background(), effort) }

// SearchBytes covers the histories and a solver.
func (p *plume) SearchBytes(effort int) int {
	points := p.scheme.Quadrature(p.target.X0, p.target.Y0, p.target.X1, p.target.Y1, planDensity*effort).Size()
	return 4*(planIntervals*effort+3)*p.Steps*points + p.taskBytes()
}

// Search returns sinks of nearly the least cost. The cost is not convex in their
// positions, so a move tries every position, however far away. The minimum that
// remains is only local, but each sink is too small a part of the whole for
// that to matter.
func (p *plume) Search(ctx context.Context, effort int) env.Plan {
	r := p.solveResponses(ctx, planIntervals*effort, planDensity*effort)
	if ctx.Err() != nil {
		return env.Plan{}
	}
	best := r.newPlacement()
	best.placeGreedily()
	best.descend(ctx)

	actions := make([]float32, p.Steps)
	for step, position := range best.positions {
		actions[step] = r.action(position)
	}
	return env.Plan{Actions: actions}
}

// responses holds what the source and each possible sink do on their own. The
// equation is linear, so any episode is a sum of these. Each is a history: the
// quadrature's values at the end of one step after another.
type responses struct {
	steps, points int
	source        []float32
	sinks         [][]float32 // by position, for a sink that is there from the first step
}

func (p *plume) solveResponses(ctx context.Context, intervals, density int) *responses {
	quadrature := p.scheme.Quadrature(p.target.X0, p.target.Y0, p.target.X1, p.target.Y1, density)
	r := &responses{steps: p.Steps, points: quadrature.Size(), sinks: make([][]float32, intervals+1)}
	solver, forcing := p.scheme.NewSolver(), p.scheme.NewForcing(terms)
	solve := func() []float32 {
		history := make([]float32, r.steps*r.points)
		for values := range slices.Chunk(history, r.points) {
			solver.Advance(forcing)
			solver.Sample(quadrature, values)
		}
		return history
	}

	p.startSource(solver, forcing)
	r.source = solve()
	for position := 0; position < len(r.sinks) && ctx.Err() == nil; position++ {
		solver.Clear()
		forcing.Clear()
		forcing.AddAlongX(sinkTerm, p.sinkAlongX())
		forcing.AddAlongY(sinkTerm, p.sinkAlongY(r.action(position)))
		r.sinks[position] = solve()
	}
	return r
}

func (r *responses) action(position int) float32 {
	return float32(2*position)/float32(len(r.sinks)-1) - 1
}

// A placement is a position for the sink of each step, and the history that follows.
type placement struct {
	*responses
	positions []int
	history   []float32
	cost      float32 // in proportion to the episode's
}

func (r *responses) newPlacement() *placement {
	return &placement{responses: r, positions: make([]int, r.steps), history: make([]float32, len(r.source))}
}

// from returns the part of the history that the sink of a step affects.
func (p *placement) from(step int) []float32 { return p.history[step*p.points:] }

// add adds the response of a step's sink to the history, or with sign −1 removes it.
func (p *placement) add(step int, sign float32) {
	simd.Axpy(p.from(step), p.sinks[p.positions[step]], sign)
}

// place moves a step's sink, which the history must lack, to its best position
// and adds it. It reports whether the sink moved.
func (p *placement) place(step int) bool {
	rest, before := p.from(step), p.positions[step]
	least := simd.SquaredExcess(rest, p.sinks[before]) - leastGain*p.cost
	for position := 0; position < len(p.sinks) && least > 0; position++ {
		if cost := simd.SquaredExcess(rest, p.sinks[position]); cost < least {
			least, p.positions[step] = cost, position
		}
	}
	p.add(step, 1)
	return p.positions[step] != before
}

// placeGreedily places each sink as if it were the last. One that can gain
// nothing joins the sink before it.
func (p *placement) placeGreedily() {
	copy(p.history, p.source)
	previous := len(p.sinks) / 2
	for step := range p.positions {
		p.positions[step] = previous
		p.place(step)
		previous = p.positions[step]
	}
}

// rebuild makes the history and the cost follow from the positions.
func (p *placement) rebuild() {
	copy(p.history, p.source)
	for step := 1; step < p.steps; step++ {
		p.add(step, 1)
	}
	p.cost = simd.SquaredExcess(p.history, p.sinks[p.positions[0]])
	p.add(0, 1)
}

// descend moves one sink at a time until no such move gains anything.
func (p *placement) descend(ctx context.Context) {
	p.rebuild()
	for pass, moved := 0, true; moved && pass < maxPasses && ctx.Err() == nil; pass++ {
		moved = false
		for step := range p.positions {
			p.add(step, -1)
			moved = p.place(step) || moved
		}
		p.rebuild()
	}
}
