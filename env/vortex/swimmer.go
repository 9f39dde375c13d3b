package vortex

import (
	"math"
	"slices"

	"github.com/wakegym/wakegym/env"
)

// A swimmer is one instance of the task.
type swimmer struct {
	*config
	random           *env.Random
	now, before      state
	targetX, targetY float64
	distance         float64
	success          bool
	// ahead points along the heading. If the swimmer is oriented, it has length 1. Otherwise it is the swimmer's
	// own velocity in the last step, and zero before the first.
	ahead [2]float64

	// stretch is the part of the flow in which the episode plays. Nothing is sensed from before
	// earliest, and no step begins after lastStep. Both are infinite if the flow is periodic.
	stretch            env.Stretch
	earliest, lastStep float64
}

func newSwimmer(c *config) *swimmer {
	return &swimmer{config: c, random: env.NewRandom("episode", 0)}
}

func (s *swimmer) Reset(seed uint64, options env.Values) {
	// Every random number but the last is always drawn, so that one reset option does not change the other values.
	s.random.Seed(seed)
	x, y := s.place(s.StartDisc, options["start"])
	s.targetX, s.targetY = s.place(s.TargetDisc, options["target"])
	t := s.startTime(seed, options, s.random.Float64())
	s.now = s.at(x, y, t, s.firstHeading(options))
	s.before = state{x: x, y: y, t: max(s.now.t-s.TimeStep, s.earliest)}
	s.distance = s.distanceFrom(s.now)
	s.success = false
	s.ahead = [2]float64{}
	if s.oriented {
		s.face(0)
	}
}

// face points an oriented swimmer along its heading, which is the action's unless it steers by turn rate.
func (s *swimmer) face(action float32) {
	heading := s.now.heading
	if !s.turns {
		heading = math.Pi * (1 + math.Remainder(float64(action), 2))
	}
	s.ahead[1], s.ahead[0] = math.Sincos(heading)
}

// firstHeading draws a heading, unless one is given, for a swimmer that steers by turn rate.
func (s *swimmer) firstHeading(options env.Values) float64 {
	if !s.turns {
		return 0
	}
	if heading, given := options["heading"].(float64); given {
		return math.Remainder(heading, 2*math.Pi)
	}
	return s.random.Uniform(-math.Pi, math.Pi)
}

// place draws a point of the disc that lies in the fluid, unless one is given.
func (s *swimmer) place(disc [3]float64, given any) (x, y float64) {
	x, y = disc[0], disc[1] // the centre is in the fluid, so it serves if every draw hits a solid
	for range 1000 {
		if drawnX, drawnY := s.random.InDisc(disc[0], disc[1], disc[2]); !s.flow.Solid(drawnX, drawnY) {
			x, y = drawnX, drawnY
			break
		}
	}
	if point, ok := given.([]float64); ok {
		return point[0], point[1]
	}
	return x, y
}

func (s *swimmer) distanceFrom(at state) float64 {
	dx, dy := s.targetX-at.x, s.targetY-at.y
	return math.Sqrt(dx*dx + dy*dy)
}

func (s *swimmer) Step(action []float32) env.Outcome {
	turn := [...]env.Turn{{Task: s, Action: action}}
	s.StepAll(turn[:])
	return turn[0].Outcome
}

func (s *swimmer) StepAll(turns []env.Turn) {
	batch := swimmerBatch{gait: s.gait}
	for turns := range slices.Chunk(turns, batchSize) {
		batch.size = 0
		for i := range turns {
			each := turns[i].Task.(*swimmer)
			batch.add(each.config, &each.now, turns[i].Action[0])
		}
		batch.steer()
		batch.advance()
		for i := range turns {
			turns[i].Outcome = turns[i].Task.(*swimmer).finishStep(&batch.motions[i])
		}
	}
}

func (s *swimmer) Company() any { return s.gait }

// finishStep moves the swimmer to the end of a motion, and returns the outcome.
func (s *swimmer) finishStep(w *motion) env.Outcome {
	distance := s.distanceFrom(w.state)
	reward := s.ProgressReward*(s.distance-distance) - s.DistanceCost*distance - s.StepCost
	s.success = distance < s.SuccessRadius
	if s.success {
		reward += s.SuccessReward
	} else if w.exited {
		reward -= s.ExitCost
	}
	s.before = s.now
	s.now = w.state
	s.distance = distance
	s.ahead[0], s.ahead[1] = w.strokeU, w.strokeV
	if s.oriented {
		s.face(w.action)
	}
	return env.Outcome{Reward: reward, Terminated: s.success || w.exited, Truncated: w.t > s.lastStep}
}
