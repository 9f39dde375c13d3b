package vortex

import (
	"context"
	"math"
	"slices"

	"github.com/wakegym/wakegym/env"
)

const (
	// A leg is the steps for which a plan holds one heading. legDuration is about how long it lasts, if steps are
	// shorter. A stride is the distance swum in a leg, relative to the water.
	legDuration = 0.3
	// probes is the number of headings tried from every node, to fit the ellipse on which its leg can end.
	probes = 3
	// fanHeadings is the number of headings tried from a node near the target.
	fanHeadings = 12
	// A route that misses by less than nearMiss strides has its last fewLegs headings optimised, and one that misses
	// by less than veryNearMiss its last manyLegs. That is worth the time: the next chance may be a period later.
	nearMiss, fewLegs      = 0.5, 4
	veryNearMiss, manyLegs = 0.125, 32
	// slowMissScale replaces the stride for a slow swimmer, whose misses come from errors that the flow has stretched.
	slowMissScale = 0.5
	polishRounds  = 30
	// patience is the number of shedding periods for which the search goes on
	// without reaching new cells or coming nearer to the target. A flow without a period may open a way at any time,
	// so its search goes on to the episode's end.
	patience = 3
)

// Plan implements [env.Planner].
func (s *swimmer) Plan(effort int) env.Plan { return s.Search(context.Background(), effort) }

// Replans implements [env.Replanner]: the search begins wherever the swimmer is.
func (s *swimmer) Replans() {}

// SearchBytes covers the grid, the nodes of one leg, and the tree of routes.
func (s *swimmer) SearchBytes(effort int) int {
	const cellBytes, cellsPerNode, nodeBytes, legBytes, mostLegs = 24, 8, 512, 16, 1000
	legSteps, stride := s.leg()
	width, height := s.arena.X1-s.arena.X0, s.arena.Y1-s.arena.Y0
	size := max(min(stride/cellsPerStride, widestCell), max(width, height)/(baseCells*maxRefinement)) / float64(effort)
	cells := int(width * height / (size * size))
	nodes := min(cells, maxDrawn*effort*effort) / cellsPerNode
	return cellBytes*cells + nodes*(nodeBytes+legBytes*min(s.MaxSteps/legSteps, mostLegs))
}

// leg returns the steps in a leg, and its stride.
func (c *config) leg() (steps int, stride float64) {
	steps = max(1, int(math.Round(legDuration/c.TimeStep)))
	return steps, max(1e-6, c.SwimSpeed*c.TimeStep*float64(steps))
}

// Search returns a way to the target in nearly the fewest steps. It follows the
// set of states that the swimmer can reach, one leg after another, until the set
// meets the target. Each state is reached by the task's own arithmetic, so the
// plan replays exactly. If the target is out of reach, the plan ends at the
// closest approach.
func (s *swimmer) Search(ctx context.Context, effort int) env.Plan {
	search := newSearch(s, effort)
	best := route{approach: never()}
	lastProgress := s.now.t
	for ctx.Err() == nil && len(search.nodes) > 0 && search.steps < s.MaxSteps && !best.arrived {
		now := search.nodes[0].t
		nearest, newCells := search.expand()
		if newCells || nearest.distance < best.distance-s.SuccessRadius/100 {
			lastProgress = now
		}
		if nearest.beats(best.approach) {
			best = nearest
		}
		if now-lastProgress > patience*s.flow.Period() {
			break
		}
	}

	actions := make([]float32, best.steps)
	for step := range actions {
		actions[step] = best.headings[step/search.legSteps]
	}
	if s.turns {
		search.toTurnRates(actions)
	}
	return env.Plan{Actions: actions, Unreachable: !best.arrived}
}

// An approach is the step at which a swimmer arrived or, failing that, came nearest.
type approach struct {
	arrived  bool
	steps    int
	distance float64
}

func never() approach { return approach{distance: math.Inf(1)} }

func (a approach) beats(b approach) bool {
	if a.arrived && b.arrived && a.steps != b.steps {
		return a.steps < b.steps
	}
	return a.distance < b.distance
}

// A route is a heading for each leg from the start, and the approach that it makes.
type route struct {
	approach
	headings []float32
}

// A leg is a branch of the tree of routes. The root has no leg, and index −1.
type leg struct {
	parent  int32
	heading float32
}

// A node is a state that the swimmer can reach, and the leg that ends there.
type node struct {
	state
	leg int32
}

// A candidate is a heading to hold from a node.
type candidate struct {
	from    *node
	heading float32
}

// A result is how a leg went. A leg is cut short if the episode ends; running means that it has not.
type result struct {
	end     state
	running bool
	nearest approach
}

// A search holds the reachable set after some number of steps. It only reads its swimmer.
type search struct {
	*swimmer
	legSteps  int
	stride    float64
	missScale float64 // the unit of nearMiss and veryNearMiss
	effort    int
	grid      *grid

	steps             int
	nodes, spareNodes []node
	ellipses          []ellipse // of each node
	legs              []leg

	// nearest is the best approach in the leg being swum, made by nearestLeg.
	nearest    approach
	nearestLeg leg

	batch      swimmerBatch
	candidates []candidate
	results    []result
}

func newSearch(s *swimmer, effort int) *search {
	legSteps, stride := s.leg()
	search := &search{
		swimmer:   s,
		legSteps:  legSteps,
		stride:    stride,
		effort:    effort,
		grid:      newGrid(s.arena, stride, effort, maxRefinement),
		nodes:     []node{{s.now, -1}},
		batch:     swimmerBatch{gait: s.gait},
		missScale: stride,
	}
	if search.grid.refinement > 1 {
		search.missScale = max(stride, slowMissScale)
	}
	return search
}

// swim holds the batch's headings for one leg, which begins after the given
// number of steps, and writes how each swim went.
func (s *search) swim(steps int, results []result) {
	batch := &s.batch
	batch.steer()
	results = results[:batch.size]
	var headings [batchSize]float32
	for i := range results {
		results[i].running, results[i].nearest, headings[i] = true, never(), batch.motions[i].action
	}
	for last, running := steps+s.legSteps, true; running && steps < last; {
		if batch.turns {
			s.turnTowards(batch, headings[:batch.size])
		}
		batch.advance()
		steps++
		running = false
		for i := range results {
			r, w := &results[i], &batch.motions[i]
			if !r.running {
				continue
			}
			if distance := s.distanceFrom(w.state); distance < r.nearest.distance {
				r.nearest = approach{distance < s.SuccessRadius, steps, distance}
			}
			r.end = w.state
			r.running = !w.exited && !r.nearest.arrived && steps < s.MaxSteps && w.t <= s.lastStep
			running = running || r.running
		}
	}
	batch.size = 0
}

// swimAlone is swim for one swimmer.
func (s *search) swimAlone(from state, steps int, heading float32) (end state, running bool, nearest approach) {
	var r [1]result
	s.batch.add(s.config, &from, heading)
	s.swim(steps, r[:])
	return r[0].end, r[0].running, r[0].nearest
}

// simulate swims the current leg for each candidate. It returns the results in buffer, if they fit.
func (s *search) simulate(candidates []candidate, buffer []result) []result {
	results := slices.Grow(buffer[:0], len(candidates))[:len(candidates)]
	for i, c := range candidates {
		s.batch.add(s.config, &c.from.state, c.heading)
		if s.batch.size == batchSize || i == len(candidates)-1 {
			s.swim(s.steps, results[i+1-s.batch.size:])
		}
	}
	return results
}

// keepNearest records the candidate that came nearest to the target, if it is the best of this leg.
func (s *search) keepNearest(candidates []candidate, results []result) {
	for i, c := range candidates {
		if nearest := results[i].nearest; nearest.beats(s.nearest) {
			s.nearest, s.nearestLeg = nearest, leg{c.from.leg, c.heading}
		}
	}
}

// expand moves the reachable set on by one leg. It returns the route that came
// nearest to the target in that leg, and whether the set reached new cells.
func (s *search) expand() (nearest route, newCells bool) {
	s.nearest = never()
	s.ellipses, s.candidates = s.ellipses[:0], s.candidates[:0]
	for i := range s.nodes {
		for k := range probes {
			s.candidates = append(s.candidates, candidate{&s.nodes[i], float32(k-1) * 2 / 3})
		}
	}
	s.batch.turns = false // an ellipse holds all headings, so the probes take theirs at once
	results := s.simulate(s.candidates, s.results)
	s.batch.turns = s.turns
	for i := range s.nodes {
		if !s.turns {
			s.keepNearest(env.Row(s.candidates, i, probes), env.Row(results, i, probes))
		}
		reach := s.fitEllipse(&s.nodes[i], env.Row(results, i, probes))
		s.ellipses = append(s.ellipses, reach)
		s.grid.draw(&reach, i)
		s.aimAtTarget(&s.nodes[i], &reach)
	}

	next := s.spareNodes[:0]
	s.candidates = s.candidates[:0]
	crowded := len(s.grid.drawn) > maxDrawn*s.effort*s.effort
	newCells = s.grid.collect(func(x, y float64, owner int) {
		s.candidates = append(s.candidates, candidate{&s.nodes[owner], s.ellipses[owner].headingTo(x, y)})
	})
	if s.turns && s.steps < openingLegs*s.legSteps {
		s.addEveryTurn()
	}
	if crowded && s.grid.refinement > 1 {
		s.grid = newGrid(s.arena, s.stride, s.effort, s.grid.refinement/2)
	}
	s.results = s.simulate(s.candidates, results)
	s.keepNearest(s.candidates, s.results)
	for i, c := range s.candidates {
		if r := &s.results[i]; r.running {
			next = append(next, node{r.end, int32(len(s.legs))})
			s.legs = append(s.legs, leg{c.from.leg, c.heading})
		}
	}

	nearest = route{s.nearest, s.headingsOf(s.nearestLeg)}
	if nearest.distance < s.SuccessRadius+nearMiss*s.missScale {
		s.polish(&nearest, fewLegs)
	}
	if !nearest.arrived && nearest.distance < s.SuccessRadius+veryNearMiss*s.missScale {
		s.polish(&nearest, manyLegs)
	}
	s.nodes, s.spareNodes = next, s.nodes
	s.steps += s.legSteps
	return nearest, newCells
}

// fitEllipse returns the curve on which a leg from a node can end, as the ellipse
// that its probes suggest. Where they fail, the flow is taken to be uniform.
func (s *search) fitEllipse(from *node, probed []result) ellipse {
	duration := s.TimeStep * float64(s.legSteps)
	var ends [probes]state
	complete := true
	for i := range ends {
		ends[i] = probed[i].end
		complete = complete && ends[i].t > from.t+duration-s.TimeStep/2 && !s.flow.Solid(ends[i].x, ends[i].y)
	}
	x, y := (ends[0].x+ends[1].x+ends[2].x)/3, (ends[0].y+ends[1].y+ends[2].y)/3
	e := ellipse{
		x: x, cosX: ends[1].x - x, sinX: (ends[2].x - ends[0].x) / math.Sqrt(3),
		y: y, cosY: ends[1].y - y, sinY: (ends[2].y - ends[0].y) / math.Sqrt(3),
	}
	// An incompressible flow preserves area, so a far smaller ellipse is a bad fit.
	if !complete || e.determinant() < s.stride*s.stride/10 {
		return ellipse{x: from.x + duration*from.u, y: from.y + duration*from.v, cosX: -s.stride, sinY: -s.stride}
	}
	return e
}

// aimAtTarget tries more headings from a node whose leg may pass the target.
func (s *search) aimAtTarget(from *node, reach *ellipse) {
	driftX, driftY := reach.x-from.x, reach.y-from.y
	halfway := state{x: from.x + driftX/2, y: from.y + driftY/2}
	if s.distanceFrom(halfway) > math.Sqrt(driftX*driftX+driftY*driftY)/2+1.5*s.stride+s.SuccessRadius {
		return
	}
	aim := reach.headingTo(s.targetX, s.targetY)
	var fan [fanHeadings]candidate
	var buffer [fanHeadings]result
	for i := range fan {
		fan[i] = candidate{from, turned(aim, 2*float64(i)/fanHeadings)}
	}
	s.keepNearest(fan[:], s.simulate(fan[:], buffer[:]))
}

// turned returns a heading turned by that many half turns, within [−1, 1].
func turned(heading float32, turn float64) float32 {
	return float32(math.Remainder(float64(heading)+turn, 2))
}

func (s *search) headingsOf(last leg) []float32 {
	headings := []float32{last.heading}
	for at := last.parent; at >= 0; at = s.legs[at].parent {
		headings = append(headings, s.legs[at].heading)
	}
	slices.Reverse(headings)
	return headings
}

// follow swims a route's legs from the one at index first, which begins at from.
func (s *search) follow(from state, first int, headings []float32) (end state, nearest approach) {
	end, nearest = from, never()
	for i, running := first, true; running && i < len(headings); i++ {
		var next approach
		end, running, next = s.swimAlone(end, i*s.legSteps, headings[i])
		if next.beats(nearest) {
			nearest = next
		}
	}
	return end, nearest
}

// polish improves a route by compass search on the headings of its last legs. That
// turns near misses into arrivals, and hits targets far smaller than the grid's cells.
func (s *search) polish(r *route, legs int) {
	first := max(0, len(r.headings)-legs)
	turn := 1.0 / 16
	start, _ := s.follow(s.now, 0, r.headings[:first])
	for range polishRounds {
		before := r.distance
		for i, from, running := first, start, true; running && i < len(r.headings); i++ {
			kept := r.headings[i]
			for _, heading := range [...]float32{turned(kept, turn), turned(kept, -turn)} {
				r.headings[i] = heading
				if _, nearest := s.follow(from, i, r.headings); nearest.beats(r.approach) {
					r.approach, kept = nearest, heading
					break
				}
			}
			r.headings[i] = kept
			from, running, _ = s.swimAlone(from, i*s.legSteps, kept)
		}
		if r.distance == before {
			turn /= 2
		}
	}
}
