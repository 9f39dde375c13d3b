package env

import "context"

// MaxEffort is the greatest effort of a [Planner].
const MaxEffort = 4

// A Planner is a Task that can work out near-optimal actions from full
// knowledge of its episode, to show how far from the best an agent is.
type Planner interface {
	// Plan is called after Reset, and leaves the task as it found it. Effort is
	// from 1 to MaxEffort; each step up makes the search markedly finer and slower. The
	// result depends on the episode and the effort alone.
	Plan(effort int) Plan
}

// A Searcher is a Planner whose search takes long, or much memory.
type Searcher interface {
	// Search is Plan, but gives up soon after ctx ends. Its result is then ignored.
	Search(ctx context.Context, effort int) Plan
	// SearchBytes estimates the most memory that it takes.
	SearchBytes(effort int) int
}

// A Replanner is a Planner that may also be asked after any step, for the rest of its episode.
type Replanner interface {
	// Replans does nothing but mark the type.
	Replans()
}

// A Plan is a list of actions for one episode.
type Plan struct {
	// Actions has one row per step. Should the episode outlast it, the last
	// row is repeated.
	Actions []float32 `json:"actions"`
	// Unreachable means that the search found no way to succeed.
	Unreachable bool `json:"unreachable,omitempty"`
}

// From returns the plan from a step on, for actions of that size. At least the last row is left.
func (p Plan) From(step, size int) Plan {
	p.Actions = p.Actions[min(step*size, len(p.Actions)-size):]
	return p
}
