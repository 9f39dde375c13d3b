package vortex

import (
	"math"
	"slices"

	"github.com/wakegym/wakegym/env"
)

const (
	// legDuration is about how long a plan holds a heading, if steps are shorter.
	legDuration = 0.3
	// probes is the number of headings tried from every place, to fit its reach.
	probes = 3
	// fanHeadings is the number of headings tried from a place near the target.
	fanHeadings = 12
	// A miss by less than nearMiss strides is polished by turning the last few
	// headings, and one by less than graze strides by turning many. Grazes repay
	// the work: the next chance may be a whole period later.
	nearMiss, fewLegs = 0.5, 4
	graze, manyLegs   = 0.125, 32
	polishRounds      = 30
	// patience is the number of shedding periods for which the search goes on
	// without reaching new ground or coming nearer to the target.
	patience = 3
)

// Plan returns a way to the target in nearly the fewest steps. It follows the
// set of places that the swimmer can reach, one leg after another, until the set
// meets the target. Each place is reached by the task's own arithmetic, so the
// plan replays exactly. If the target is out of reach, the plan ends at the
// closest approach.
func (s *swimmer) Plan(effort int) env.Plan {
	search := newSearch(s, effort)
	best, news := route{approach: never()}, s.now.t
	for len(search.places) > 0 && search.steps < s.MaxSteps && !best.arrived {
		now := search.places[0].t
		nearest, newGround := search.swimLeg()
		if newGround || nearest.distance < best.distance-s.SuccessRadius/100 {
			news = now
		}
		if nearest.beats(best.approach) {
			best = nearest
		}
		if now-news > patience*s.flow.Period() {
			break
		}
	}

	actions := make([]float32, best.steps)
	for step := range actions {
		actions[step] = best.headings[step/search.legSteps]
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

// A place is a state that the swimmer can reach, and the leg that ends there.
type place struct {
	state
	leg int32
}

// A trial is a heading to hold from a place.
type trial struct {
	from    *place
	heading float32
}

// A result is how a leg went. It is cut short if the episode ends; afloat tells that it did not.
type result struct {
	end     state
	afloat  bool
	nearest approach
}

// A search holds the reachable set after some number of steps. It only reads its swimmer.
type search struct {
	*swimmer
	legSteps int
	stride   float64 // the distance swum in a leg, relative to the water
	chart    *chart

	steps          int
	places, spares []place
	reaches        []ellipse // of each place
	legs           []leg

	// nearest is the best approach in the leg being swum, made by nearestLeg.
	nearest    approach
	nearestLeg leg

	school  school
	trials  []trial
	results []result
}

func newSearch(s *swimmer, effort int) *search {
	legSteps := max(1, int(math.Round(legDuration/s.TimeStep)))
	stride := max(1e-6, s.SwimSpeed*s.TimeStep*float64(legSteps))
	return &search{
		swimmer:  s,
		legSteps: legSteps,
		stride:   stride,
		chart:    newChart(s.arena, stride, effort),
		places:   []place{{s.now, -1}},
	}
}

// swim holds the school's headings for one leg, which begins after the given
// number of steps, and writes how each swim went.
func (s *search) swim(steps int, results []result) {
	school := &s.school
	s.steer(school)
	results = results[:school.size]
	for i := range results {
		results[i].afloat, results[i].nearest = true, never()
	}
	for last, afloat := steps+s.legSteps, true; afloat && steps < last; {
		s.advance(school)
		steps, afloat = steps+1, false
		for i := range results {
			r, w := &results[i], &school.swims[i]
			if !r.afloat {
				continue
			}
			if distance := s.distanceFrom(w.state); distance < r.nearest.distance {
				r.nearest = approach{distance < s.SuccessRadius, steps, distance}
			}
			r.end, r.afloat = w.state, !w.lost && !r.nearest.arrived && steps < s.MaxSteps && w.t <= s.lastStep
			afloat = afloat || r.afloat
		}
	}
	school.size = 0
}

// swimAlone is swim for one swimmer.
func (s *search) swimAlone(from state, steps int, heading float32) (end state, afloat bool, nearest approach) {
	var r [1]result
	s.school.add(&from, heading)
	s.swim(steps, r[:])
	return r[0].end, r[0].afloat, r[0].nearest
}

// try swims the present leg for each trial. It returns the results in room, if they fit.
func (s *search) try(trials []trial, room []result) []result {
	results := slices.Grow(room[:0], len(trials))[:len(trials)]
	for i, t := range trials {
		if s.school.add(&t.from.state, t.heading); s.school.size == schoolSize || i == len(trials)-1 {
			s.swim(s.steps, results[i+1-s.school.size:])
		}
	}
	return results
}

// note keeps whichever of the trials came nearest to the target.
func (s *search) note(trials []trial, results []result) {
	for i, t := range trials {
		if nearest := results[i].nearest; nearest.beats(s.nearest) {
			s.nearest, s.nearestLeg = nearest, leg{t.from.leg, t.heading}
		}
	}
}

// swimLeg moves the reachable set on by one leg. It returns the route that came
// nearest to the target in that leg, and whether the set reached new ground.
func (s *search) swimLeg() (nearest route, newGround bool) {
	s.nearest, s.reaches, s.trials = never(), s.reaches[:0], s.trials[:0]
	for i := range s.places {
		for k := range probes {
			s.trials = append(s.trials, trial{&s.places[i], float32(k-1) * 2 / 3})
		}
	}
	results := s.try(s.trials, s.results)
	for i := range s.places {
		s.note(env.Row(s.trials, i, probes), env.Row(results, i, probes))
		reach := s.reachOf(&s.places[i], env.Row(results, i, probes))
		s.reaches = append(s.reaches, reach)
		s.chart.draw(&reach, i)
		s.makeForTarget(&s.places[i], &reach)
	}

	next := s.spares[:0]
	s.trials = s.trials[:0]
	newGround = s.chart.harvest(func(x, y float64, owner int) {
		s.trials = append(s.trials, trial{&s.places[owner], s.reaches[owner].headingTo(x, y)})
	})
	s.results = s.try(s.trials, results)
	s.note(s.trials, s.results)
	for i, t := range s.trials {
		if r := &s.results[i]; r.afloat {
			next = append(next, place{r.end, int32(len(s.legs))})
			s.legs = append(s.legs, leg{t.from.leg, t.heading})
		}
	}

	nearest = route{s.nearest, s.headingsOf(s.nearestLeg)}
	if nearest.distance < s.SuccessRadius+nearMiss*s.stride {
		s.polish(&nearest, fewLegs)
	}
	if !nearest.arrived && nearest.distance < s.SuccessRadius+graze*s.stride {
		s.polish(&nearest, manyLegs)
	}
	s.places, s.spares, s.steps = next, s.places, s.steps+s.legSteps
	return nearest, newGround
}

// reachOf returns the curve on which a leg from a place can end, as the ellipse
// that its probes suggest. Where they fail, the flow is taken to be uniform.
func (s *search) reachOf(from *place, probed []result) ellipse {
	duration := s.TimeStep * float64(s.legSteps)
	var ends [probes]state
	whole := true
	for i := range ends {
		ends[i] = probed[i].end
		whole = whole && ends[i].t > from.t+duration-s.TimeStep/2 && !s.flow.Solid(ends[i].x, ends[i].y)
	}
	x, y := (ends[0].x+ends[1].x+ends[2].x)/3, (ends[0].y+ends[1].y+ends[2].y)/3
	e := ellipse{
		x: x, cosX: ends[1].x - x, sinX: (ends[2].x - ends[0].x) / math.Sqrt(3),
		y: y, cosY: ends[1].y - y, sinY: (ends[2].y - ends[0].y) / math.Sqrt(3),
	}
	// The flow keeps areas, so a far smaller one means that the fit is no good.
	if !whole || e.determinant() < s.stride*s.stride/10 {
		return ellipse{x: from.x + duration*from.u, y: from.y + duration*from.v, cosX: -s.stride, sinY: -s.stride}
	}
	return e
}

// makeForTarget tries more headings from a place whose leg may pass the target.
func (s *search) makeForTarget(from *place, reach *ellipse) {
	driftX, driftY := reach.x-from.x, reach.y-from.y
	halfway := state{x: from.x + driftX/2, y: from.y + driftY/2}
	if s.distanceFrom(halfway) > math.Sqrt(driftX*driftX+driftY*driftY)/2+1.5*s.stride+s.SuccessRadius {
		return
	}
	aim := reach.headingTo(s.targetX, s.targetY)
	var fan [fanHeadings]trial
	var room [fanHeadings]result
	for i := range fan {
		fan[i] = trial{from, turned(aim, 2*float64(i)/fanHeadings)}
	}
	s.note(fan[:], s.try(fan[:], room[:]))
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
	for i, afloat := first, true; afloat && i < len(headings); i++ {
		var next approach
		if end, afloat, next = s.swimAlone(end, i*s.legSteps, headings[i]); next.beats(nearest) {
			nearest = next
		}
	}
	return end, nearest
}

// polish improves a route by compass search on the headings of its last legs. That
// turns near misses into arrivals, and hits targets far smaller than the chart's cells.
func (s *search) polish(r *route, legs int) {
	first, turn := max(0, len(r.headings)-legs), 1.0/16
	start, _ := s.follow(s.now, 0, r.headings[:first])
	for range polishRounds {
		before := r.distance
		for i, from, afloat := first, start, true; afloat && i < len(r.headings); i++ {
			kept := r.headings[i]
			for _, heading := range [...]float32{turned(kept, turn), turned(kept, -turn)} {
				r.headings[i] = heading
				if _, nearest := s.follow(from, i, r.headings); nearest.beats(r.approach) {
					r.approach, kept = nearest, heading
					break
				}
			}
			r.headings[i] = kept
			from, afloat, _ = s.swimAlone(from, i*s.legSteps, kept)
		}
		if r.distance == before {
			turn /= 2
		}
	}
}
