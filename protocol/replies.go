package protocol

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/wakegym/wakegym/internal/errtext"
)

// MaxReplyBytes is the size of the largest reply that a client has to take.
const MaxReplyBytes = math.MaxInt32

// Check refuses a reply to make that a client could not safely size its
// buffers by, or that is not for a batch of the size asked.
func (m Made) Check(size int) error {
	if m.Size != size || size < 1 {
		return fmt.Errorf("num_envs is %d, not %d", m.Size, size)
	}
	if len(m.Observation) == 0 || len(m.Action) == 0 || m.MaxSteps < 1 {
		return errors.New("the spec needs an observation, an action and max_steps")
	}
	elements := 0.0 // cannot wrap around
	for _, field := range slices.Concat(m.Observation, m.Action, m.Info) {
		count := 1.0
		for _, extent := range field.Shape {
			if extent < 1 {
				return fmt.Errorf("field %s has an extent of %d", errtext.Show(field.Name), extent)
			}
			count *= float64(extent)
		}
		elements += count
	}
	if 4*elements*float64(size) > MaxReplyBytes {
		return fmt.Errorf("%d rows of %g numbers do not fit a frame", size, elements)
	}
	if len(m.Info) == 0 || m.Info[0].Name != "seed" || m.Info[0].Size() != 1 {
		return errors.New("info must begin with the scalar seed")
	}
	return m.Spec.Check()
}

// Check refuses a score whose lists do not have one entry per episode.
func (s Scored) Check() error {
	if s.Episodes < 1 || len(s.Returns) != s.Episodes || len(s.Steps) != s.Episodes {
		return fmt.Errorf("a score of %d episodes has %d returns and %d steps", s.Episodes, len(s.Returns), len(s.Steps))
	}
	if (s.Successes != nil || s.SuccessRate != nil) && (s.SuccessRate == nil || len(s.Successes) != s.Episodes) {
		return errors.New("success_rate and one entry of successes per episode come together or not at all")
	}
	for name, drawn := range s.Drawn {
		if len(drawn) != s.Episodes {
			return fmt.Errorf("drawn: the option %s needs one value for each episode", errtext.Show(name))
		}
	}
	for name := range s.Metrics {
		if len(s.EpisodeMetrics[name]) != s.Episodes {
			return fmt.Errorf("the metric %s needs one value for each episode", errtext.Show(name))
		}
	}
	return nil
}
