package env

// A Task is one instance of a control problem. Different instances run on
// different goroutines, so whatever they share must be read-only.
//
// The batch checks every argument before it calls a Task: actions are finite,
// and pins obey Spec.ResetOptions. Step and Observe should not allocate.
type Task interface {
	Spec() Spec
	// Reset begins an episode that depends on nothing but seed and pins.
	Reset(seed uint64, pins Values)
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

// A PinChecker is a Task with rules for its reset options beyond their ranges.
type PinChecker interface {
	CheckPins(pins Values) error
}

// A Digester is a Task that depends on data, such as a stored flow. The digest
// of that data becomes part of the fingerprint.
type Digester interface {
	Digest() string
}

// A Wrapper is a Task built around another, whose capabilities it keeps.
type Wrapper interface {
	Unwrap() Task
}

// As finds an optional capability of a task, or of the tasks that it wraps.
func As[Capability any](task Task) (Capability, bool) {
	for {
		capability, ok := task.(Capability)
		wrapper, wraps := task.(Wrapper)
		if ok || !wraps {
			return capability, ok
		}
		task = wrapper.Unwrap()
	}
}
