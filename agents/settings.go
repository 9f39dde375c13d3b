package agents

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/nn"
)

// Common holds the settings that every algorithm has.
type Common struct {
	Steps              int     `option:"steps" range:"1 1e12" help:"the budget in transitions, rounded up to a multiple of envs"`
	Envs               int     `option:"envs" range:"1 65536" help:"slots in the training batch"`
	Hidden             []int   `option:"hidden" range:"1 4096" help:"widths of the hidden layers"`
	Activation         string  `option:"activation" choices:"tanh relu" help:"the hidden layers' activation"`
	Convs              []int   `option:"convs" range:"1 256" help:"channels, kernel and stride of each convolution over a 2-D field"`
	BatchSize          int     `option:"batch_size" range:"1 65536" help:"transitions per gradient step"`
	Rate               float64 `option:"learning_rate" range:"0 1" help:"Adam's step size at the start"`
	FinalRate          float64 `option:"final_rate" range:"0 1" help:"the fraction of learning_rate left at the end; it falls linearly"`
	Gamma              float64 `option:"gamma" range:"0 1" help:"the discount per step"`
	Validations        int     `option:"validations" range:"1 1000" help:"how often the policy is scored on validation episodes; the best is kept"`
	ValidationEpisodes int     `option:"validation_episodes" range:"1 1000000" help:"episodes per validation"`
}

// DefaultConvs returns the default of Common.Convs.
func DefaultConvs() []int { return []int{8, 4, 4, 16, 3, 2} }

// smallestImage is the least extent at which a 2-D field is worth convolving.
const smallestImage = 16

// RateAt returns the learning rate after that many transitions.
func (c Common) RateAt(steps int) float32 {
	done := min(float64(steps)/float64(c.Steps), 1)
	return float32(c.Rate * (1 - done*(1-c.FinalRate)))
}

// arch returns the network's architecture, which convolves the observation's first 2-D field if there is one.
func (c Common) arch(observation env.Fields, extra, outputs int) (nn.Arch, error) {
	arch := nn.Arch{
		Inputs: observation.Size() + extra, Hidden: c.Hidden, Outputs: outputs, Activation: nn.Activation(c.Activation),
	}
	if len(c.Convs)%3 != 0 {
		return arch, fmt.Errorf("option convs needs three numbers per layer, and has %d", len(c.Convs))
	}
	i := convolvedField(observation)
	if i < 0 && len(c.Convs) > 0 && !slices.Equal(c.Convs, DefaultConvs()) {
		return arch, fmt.Errorf("option convs has no effect: the observation (%s) has no 2-D field", observation)
	}
	if i >= 0 && len(c.Convs) > 0 {
		shape := observation[i].Shape
		arch.Image = &nn.Image{Offset: observation[:i].Size(), Height: shape[0], Width: shape[1]}
		for layer := range slices.Chunk(c.Convs, 3) {
			arch.Image.Convs = append(arch.Image.Convs, nn.Conv{Channels: layer[0], Kernel: layer[1], Stride: layer[2]})
		}
	}
	return arch, nil
}

// convolvedField returns the index of the field that goes through the convolutions, or −1.
func convolvedField(observation env.Fields) int { return slices.IndexFunc(observation, isImage) }

func isImage(f env.Field) bool {
	return len(f.Shape) == 2 && slices.Min(f.Shape) >= smallestImage && !isHistory(f)
}

// isHistory tells whether a field holds past steps, one in each row.
func isHistory(f env.Field) bool {
	return len(f.Shape) > 0 && strings.HasPrefix(f.Name, env.PastPrefix)
}

// Check returns what is wrong with an algorithm's settings for that spec,
// without starting anything.
func Check(a Algorithm, settings env.Values, spec env.Spec) error {
	resolved, err := a.Options.Resolve(settings)
	if err != nil {
		return err
	}
	arch, err := env.Fill[Common](resolved).arch(spec.Observation, 0, spec.Action.Size())
	if err == nil {
		_, err = arch.Size()
	}
	return err
}

// maxBufferBytes bounds a learner's experience, and the workspaces of each of its networks.
const maxBufferBytes = 16 << 30

// CheckBuffer returns an error that names the settings if a buffer of that many float32 would be too large.
func CheckBuffer(settings string, numbers int) error {
	if 4*numbers > maxBufferBytes {
		return fmt.Errorf("%s need %.1f GiB of memory; the limit is %d",
			settings, 4*float64(numbers)/(1<<30), maxBufferBytes>>30)
	}
	return nil
}
