package env

// A slot is a task and the record of its episode, from which a snapshot is made.
type slot struct {
	task    Task
	seed    uint64 // NoSeed before the first episode
	pins    Values
	actions []float32
	reward  float64 // summed over the episode
	active  bool
	episode int // its place in an evaluation
}

func (s *slot) begin() {
	s.task.Reset(s.seed, s.pins)
	s.actions, s.reward, s.active = s.actions[:0], 0, true
}

func (s *slot) step(action []float32, maxSteps int) { s.record(action, s.task.Step(action), maxSteps) }

// record takes in a step of the task, and returns its outcome under the step limit.
func (s *slot) record(action []float32, outcome Outcome, maxSteps int) Outcome {
	s.actions = append(s.actions, action...)
	outcome.Truncated = !outcome.Terminated && (outcome.Truncated || len(s.actions) >= maxSteps*len(action))
	s.reward += outcome.Reward
	s.active = !outcome.Terminated && !outcome.Truncated
	return outcome
}

// An Episode is all that decides the course of one, so far.
type Episode struct {
	Seed    uint64
	Pins    Values
	Actions []float32 // one row per step
}

// EpisodeOf returns the latest episode of a slot, in a batch that [Problem.Make]
// returned. Its Actions are the batch's own, and valid until that changes.
func EpisodeOf(e Env, slot int) (Episode, error) {
	p, local := e.(*pool)
	switch {
	case !local:
		return Episode{}, Errorf(BadState, "only a batch that runs in this process keeps its episodes")
	case slot < 0 || slot >= len(p.slots):
		return Episode{}, Errorf(BadValue, "slot must be from 0 to %d, not %d", len(p.slots)-1, slot)
	case p.slots[slot].seed == NoSeed:
		return Episode{}, Errorf(BadState, "slot %d has not been reset", slot)
	}
	s := &p.slots[slot]
	return Episode{s.seed, s.pins, s.actions}, nil
}
