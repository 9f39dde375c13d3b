package agents

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/errtext"
	"github.com/wakegym/wakegym/internal/simd"
	"github.com/wakegym/wakegym/nn"
)

var errDiverged = errors.New("the policy's actions are not finite: training has diverged; try a lower learning_rate")

// Bounds holds the range of each element of an action.
type Bounds struct{ Low, High []float32 }

func boundsOf(action env.Fields) (Bounds, error) {
	var b Bounds
	for _, field := range action {
		if field.Type != env.Float {
			return b, fmt.Errorf("action %s is not a real number, which these agents need", errtext.Show(field.Name))
		}
		b.Low = append(b.Low, slices.Repeat([]float32{float32(field.Low)}, field.Size())...)
		b.High = append(b.High, slices.Repeat([]float32{float32(field.High)}, field.Size())...)
	}
	return b, action.CheckBounded()
}

// fromUnit maps rows of numbers from [-1, 1], clipped, onto the bounds.
func (b Bounds) fromUnit(actions, unit []float32) {
	for at := 0; at < len(unit); {
		for i, low := range b.Low {
			actions[at] = (low+b.High[i])/2 + (b.High[i]-low)/2*max(-1, min(unit[at], 1))
			at++
		}
	}
}

// A NetworkPolicy maps observations to deterministic actions. It normalises the
// observation and runs Net. The first outputs, clipped to [-1, 1] or squashed
// by tanh, are then stretched onto the action's bounds.
type NetworkPolicy struct {
	Description
	Normalizer Normalizer
	Net        *nn.Net
	Bounds     Bounds

	// Scratch for acting.
	predictor           *Predictor
	normalized, outputs []float32
}

// A Description holds a policy's metadata, which its file keeps in the header.
type Description struct {
	Recipe
	// Steps is the number of transitions that the policy was trained on.
	Steps int `json:"steps"`
	// Observation and Action give the names and shapes of the fields.
	Observation string `json:"observation"`
	Action      string `json:"action"`
	Squash      bool   `json:"squash"`
	// Encoder is the digest of the encoder that it was trained through, unless that is a built-in one.
	Encoder string `json:"encoder,omitempty"`
}

// NewPolicy returns the policy of an actor network. It shares the network, and
// the collector's changing statistics.
func (c *Collector) NewPolicy(actor *nn.Net, squash bool) *NetworkPolicy {
	d := Description{Observation: c.Spec.Observation.String(), Action: c.Spec.Action.String(), Squash: squash}
	if encoder := c.Spec.Encoder; encoder != nil && !encoder.Builtin {
		d.Encoder = encoder.Digest
	}
	return &NetworkPolicy{Description: d, Normalizer: c.obs.Normalizer, Net: actor, Bounds: c.bounds}
}

// unnamed matches the fields of a Gymnasium Box, whose names say nothing.
var unnamed = regexp.MustCompile(`^((observation|action)[^ ]*( |$))+$`)

// sameFields tells whether a policy's fields are the environment's, as far as their names can tell.
func sameFields(trained string, given env.Fields) bool {
	return trained == given.String() || unnamed.MatchString(trained) || unnamed.MatchString(given.String())
}

// Start implements [Policy]. The spec may differ from the training environment's in all but its fields.
func (p *NetworkPolicy) Start(spec env.Spec) error {
	if !sameFields(p.Observation, spec.Observation) || p.Net.Arch().Inputs != spec.Observation.Size() {
		return fmt.Errorf("the policy observes %s, but this environment gives %s", p.Observation, spec.Observation)
	}
	if !sameFields(p.Action, spec.Action) || len(p.Bounds.Low) != spec.Action.Size() {
		return fmt.Errorf("the policy's action is %s, but this environment takes %s", p.Action, spec.Action)
	}
	if p.predictor == nil {
		p.predictor = NewPredictor(p.Net)
	}
	return nil
}

// Act implements [Policy].
func (p *NetworkPolicy) Act(batch *env.Batch, actions []float32) error {
	arch := p.Net.Arch()
	size := len(p.Bounds.Low)
	rows := len(batch.Obs) / arch.Inputs
	if len(p.normalized) != len(batch.Obs) {
		p.normalized = make([]float32, len(batch.Obs))
		p.outputs = make([]float32, rows*arch.Outputs)
	}
	p.Normalizer.Apply(p.normalized, batch.Obs)
	p.predictor.Predict(p.outputs, p.normalized)
	for row := range rows {
		copy(env.Row(actions, row, size), env.Row(p.outputs, row, arch.Outputs))
	}
	if p.Squash {
		simd.Tanh(actions, actions)
	}
	p.Bounds.fromUnit(actions, actions)
	if !simd.Finite(actions) {
		return errDiverged
	}
	return nil
}
