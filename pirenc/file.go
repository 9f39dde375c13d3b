package pirenc

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/sensor"
	"github.com/wakegym/wakegym/nn"
)

var format = nn.Format{Name: "encoder", Version: 1}

// maxWeight keeps every sum in the networks far from overflow.
const maxWeight = 1e6

// File returns the model as a safetensors file.
func (m *Model) File() ([]byte, error) {
	var tensors []nn.Tensor
	for i, net := range m.nets {
		tensors = append(tensors, net.Tensors(netNames[i])...)
	}
	return format.Encode(m.Header, tensors)
}

// Read returns the model in a file's contents.
func Read(data []byte) (*Model, error) {
	var h Header
	tensors, err := format.Decode(data, &h)
	if err != nil {
		return nil, err
	}
	m, err := outline(h)
	if err != nil {
		return nil, fmt.Errorf("its header is damaged: %w", err)
	}
	for i, arch := range m.archs() {
		if m.nets[i], err = nn.Open(arch, netNames[i], tensors); err != nil {
			return nil, err
		}
		if weights := m.nets[i].Params(); max(slices.Max(weights), -slices.Min(weights)) > maxWeight {
			return nil, fmt.Errorf("it has a weight beyond ±%g", maxWeight)
		}
	}
	m.digest = fmt.Sprintf("%x", sha256.Sum256(data))
	return m, nil
}

// ReadFile returns the model in a file.
func ReadFile(path string) (m *Model, err error) {
	data, err := nn.ReadFile(path)
	if err == nil {
		m, err = Read(data)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the encoder %s: %w", path, err)
	}
	return m, nil
}

// Digest returns the SHA-256 of the model's file in hexadecimal.
func (m *Model) Digest() string { return m.digest }

// Serves returns an error, which begins with "was made for", unless the model
// was trained for the array's physics, on all of its field and window.
func (m *Model) Serves(array *sensor.Array) error {
	medium, b := array.Medium, array.Medium.Bounds
	refusal := func(what string, trained, here any) error {
		return fmt.Errorf("was made for %s with %s %v, and here that is %v", m.Env, what, trained, here)
	}
	if !slices.EqualFunc(m.Quantities, medium.Quantities, func(a, b env.Quantity) bool { return a.Name == b.Name && slices.Equal(a.Channels, b.Channels) }) {
		return refusal("the channels", env.Medium{Quantities: m.Quantities}.Channels(), medium.Channels())
	}
	for _, name := range slices.Sorted(maps.Keys(medium.Physics)) {
		if m.Physics[name] != medium.Physics[name] {
			return refusal(name, cmp.Or(m.Physics[name], "unset"), medium.Physics[name])
		}
	}
	corners := func(r env.Rect) []float64 { return []float64{r.X0, r.Y0, r.X1, r.Y1} }
	switch {
	case m.TimeStep != medium.TimeStep:
		return refusal("time_step", m.TimeStep, medium.TimeStep)
	case !m.Bounds.Contains(b.X0, b.Y0) || !m.Bounds.Contains(b.X1, b.Y1):
		return refusal("a field within", corners(m.Bounds), corners(b))
	case array.Settings.Window > m.Window:
		return refusal("a window of at most", m.Window, array.Settings.Window)
	}
	return nil
}
