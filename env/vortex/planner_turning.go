package vortex

import "math"

// The planner searches over headings. A swimmer that steers by turn rate turns to each leg's heading as fast as it
// may, so every route is one that it can swim. The set of routes is thinned by place alone, which loses little as
// long as the swimmer can take a new heading within about a leg.

// slowestPlannedTurn is the least max_turn_rate that the planner serves. At half of it, an exhaustive search finds
// some ways that are three times as short.
const slowestPlannedTurn = 4

// plannable tells whether the planner's ways are nearly the shortest.
func (c *config) plannable() bool {
	return !c.turns || c.MaxTurnRate >= slowestPlannedTurn && c.TimeStep <= legDuration
}

// openingLegs is the number of legs in which a swimmer may still be turning from its first heading.
const openingLegs = 3

// addEveryTurn adds candidates that turn each node by every amount that a leg allows. While the swimmer comes about,
// its best routes lie inside the reachable set, where the grid would drop them.
func (s *search) addEveryTurn() {
	const toEachSide = 3
	widest := min(s.MaxTurnRate*s.TimeStep*float64(s.legSteps), 0.9*math.Pi)
	for i := range s.nodes {
		from := &s.nodes[i]
		for k := -toEachSide; k <= toEachSide; k++ {
			heading := from.heading + widest*float64(k)/toEachSide
			s.candidates = append(s.candidates, candidate{from, turned(0, heading/math.Pi-1)})
		}
	}
}

// turnTowards sets the action of each swimmer to the turn rate that brings it nearest to a heading in one step.
// Headings are given as the actions that would set them.
func (c *config) turnTowards(batch *swimmerBatch, headings []float32) {
	for i, heading := range headings {
		w := &batch.motions[i]
		w.action = turnRate(math.Pi*(1+float64(heading))-w.heading, c.MaxTurnRate*c.TimeStep)
	}
}

// toTurnRates replaces the heading of each step of a route by the turn rate with which the search swam it.
func (s *search) toTurnRates(actions []float32) {
	s.batch.size = 0
	s.batch.add(s.config, &s.now, 0)
	for step := range actions {
		s.turnTowards(&s.batch, actions[step:step+1])
		s.batch.advance()
		actions[step] = s.batch.motions[0].action
	}
}
