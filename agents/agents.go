// Package agents holds what learning algorithms share: policies and their
// files, experience, scaling, the training loop and evaluation. It sees an
// environment only through its spec, so it works on any id, local or remote.
//
// Training is reproducible: on one kind of processor, the same seed and
// settings give the same bytes at any thread count.
package agents

import "github.com/wakegym/wakegym/env"

// An Algorithm is an RL algorithm, such as PPO or SAC.
type Algorithm struct {
	Name string
	// Options declares its settings, which include those of [Common].
	Options env.Options
	// Off holds, for each setting that adds to the published algorithm, the value that turns it off.
	// A recipe leaves such values out, so a new setting changes no file of a run that does not use it.
	Off env.Values
	// FineTuned holds the defaults that differ in a run that starts from a saved policy.
	FineTuned env.Values
	// New returns a learner that draws its experience from c.
	New func(c *Collector, resolved env.Values, seed uint64) (Learner, error)
}

// WithoutOff returns the resolved settings without those that are turned off.
func (a Algorithm) WithoutOff(resolved env.Values) env.Values {
	for name, off := range a.Off {
		if resolved[name] == off {
			resolved = resolved.Without(name)
		}
	}
	return resolved
}

// A Learner is the state of an algorithm during one run.
type Learner interface {
	// Iterate collects some experience and learns from it. It stops collecting
	// once the budget of steps is spent.
	Iterate() error
	// Policy is the policy being trained, which Iterate changes.
	Policy() *NetworkPolicy
	// Updates counts the gradient steps so far.
	Updates() int
	// Diagnostics describes the latest update, always under the same names.
	Diagnostics() []Diagnostic
	// State saves or loads everything that later iterations depend on.
	State(s *State)
}

// A Diagnostic is a number that shows whether learning is healthy.
type Diagnostic struct {
	Name  string      `json:"name"`
	Value Measurement `json:"value"`
}
