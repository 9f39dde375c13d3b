package env

// A Task is one instance of a control problem. Different instances run on
// different goroutines, so whatever they share must be read-only.
//
// The batch checks every argument before it calls a Task: actions are finite,
// and reset options obey Spec.ResetOptions. Step and Observe should not allocate.
//
// A task that holds a file or a process implements [io.Closer]. The batch closes it when
// the batch is closed, when the task has failed, and when a restored one replaces it.
type Task interface {
	Spec() Spec
	// Reset begins an episode that depends on nothing but the seed and the reset options.
	Reset(seed uint64, options Values)
	// Step advances the episode. Actions may lie outside their bounds.
	Step(action []float32) Outcome
	// Observe writes every element of the current observation and info.
	Observe(obs []float32, info []float64)
}

// An Outcome is the result of one step. A task that only ends at
// Spec.MaxSteps need not set Truncated.
type Outcome struct {
	Reward     float64
	Terminated bool
	Truncated  bool
}

// A Fallible is a Task whose Reset or Step can fail, as a solver that diverges does.
type Fallible interface {
	// Err returns the cause if the last Reset or Step failed. The batch then reports
	// the slot as failed, and makes a new task for its next episode.
	Err() error
}

// A Stateful is a Task that saves and loads its state. Without that, restoring a snapshot or
// drawing a picture plays the episode again from its start, which suits only cheap tasks.
// A [Wrapper] does not inherit it.
type Stateful interface {
	// SaveState returns all that the rest of the episode, its observations and its scene depend on.
	// Users store it, so it should begin with a version.
	SaveState() ([]byte, error)
	// LoadState puts any instance of the same problem, even a new one, into a saved state.
	// The bytes may come from a client, so it checks them.
	LoadState(state []byte) error
}

// A Digester is a Task that depends on data, such as a stored flow. The digest
// of that data becomes part of the fingerprint.
type Digester interface {
	Digest() string
}

// A Weigher is a Task with more than a few hundred bytes of its own. A server
// counts them against its limits before it makes a batch.
type Weigher interface {
	// Bytes returns the memory of one instance, without what instances share.
	Bytes() int
}

// A Sharer is a Task whose instances share much that is made anew for each batch.
// A server counts that once.
type Sharer interface {
	// SharedBytes returns the most memory that it takes.
	SharedBytes() int
}

// MaxGroup is the most instances that are stepped in one call.
const MaxGroup = 48

// A Lockstepper is a Task whose instances step faster together than one after
// another: their memory latencies overlap, or their rows share a matrix product.
// A [Wrapper] does not inherit it.
type Lockstepper interface {
	// StepAll sets each Outcome, with the very results of Step. The tasks, from
	// 1 to MaxGroup, belong to the receiver's problem, or else are its companions.
	StepAll(turns []Turn)
}

// A Companion is a [Lockstepper] that can also step the instances of some other problems. A mix of options
// then need not step each of its variants apart.
type Companion interface {
	// Company returns a comparable value that is equal for the problems whose instances may be stepped
	// in one call, or nil if there are no others.
	Company() any
}

// companyOf returns what tasks must have in common to be given to [StepAll] together, or nil if that is their problem.
func companyOf(task Task) any {
	type oneByOne struct{}
	if _, ok := task.(Lockstepper); !ok {
		return oneByOne{}
	}
	if companion, ok := task.(Companion); ok {
		return companion.Company()
	}
	return nil
}

// A Grouped is a [Lockstepper] that gains only from the company of some instances. A batch steps those together.
type Grouped interface {
	// Group returns a number below MaxVariants that those instances share. It holds for an episode.
	Group() int
}

// A Turn is one instance's part in a step of several.
type Turn struct {
	Task    Task
	Action  []float32
	Outcome Outcome
}

// StepAll steps from 1 to MaxGroup instances of one problem, or companions, together if they can.
func StepAll(turns []Turn) {
	if together, ok := turns[0].Task.(Lockstepper); ok {
		together.StepAll(turns)
		return
	}
	for i := range turns {
		turns[i].Outcome = turns[i].Task.Step(turns[i].Action)
	}
}
