package pirenc

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/once"
	"github.com/wakegym/wakegym/nn"
)

// A Model is an encoder and its decoder. Once trained or read it never changes,
// and is safe for concurrent use.
type Model struct {
	Header
	// Builtin means that the model ships with its environment.
	Builtin  bool
	nets     []*nn.Net
	basis    basis
	channels int
	digest   string
	// scratches holds the *scratch of every problem that observes through the model.
	scratches *sync.Pool
	// layouts holds what the [placeNet] gives at fixed sensors, by the bytes of their positions.
	layouts *once.Table[string, []float32]
}

// The networks of a model.
const (
	modesNet        = iota // a position → each mode's value in each channel
	coefficientsNet        // z → the modes' coefficients at each step of the window
	summaryNet             // the misfit of a window, projected on the modes → its summary
	firstRoundNet          // the encoder's state and a summary → a change of the state; one for each round
)

// A Header says what a model is, and what it was made for.
type Header struct {
	// Command is the command line that trained the model.
	Command string `json:"command"`
	Env     string `json:"env"`
	Shape

	// Physics, Quantities and TimeStep are those of the medium. Bounds holds its field and the sensors.
	Physics    map[string]string `json:"physics"`
	Bounds     env.Rect          `json:"bounds"`
	Quantities []env.Quantity    `json:"quantities"`
	TimeStep   float64           `json:"time_step"`
	// Window is the most steps that the encoder reads.
	Window   int      `json:"window"`
	Coverage Coverage `json:"coverage"`
	// If training mixed several variants, Physics and Coverage are the first one's, and these are the rest.
	Others []Variant `json:"others,omitempty"`

	// The networks see each channel as (value − Mean) / Scale.
	Mean  []float32 `json:"mean"`
	Scale []float32 `json:"scale"`
	// Spread is the standard deviation of each element of z in training. Pooled models do not record it.
	Spread []float32 `json:"spread,omitempty"`
}

// A network is the shape of one of a model's networks, and the prefix of its tensors' names.
type network struct {
	prefix string
	arch   nn.Arch
}

func dense(prefix string, inputs int, hidden []int, outputs int) network {
	return network{prefix, nn.Arch{Inputs: inputs, Hidden: hidden, Outputs: outputs, Activation: nn.Tanh}}
}

// networks lists the model's networks.
func (m *Model) networks() []network {
	if m.isPooled() {
		return m.pooledNetworks()
	}
	networks := []network{
		modesNet:        dense("modes.", m.basis.size(), m.Decoder, m.signals()*m.Modes),
		coefficientsNet: dense("coefficients.", m.Latent, nil, m.Window*m.Modes),
		summaryNet:      dense("summary.", m.Window*m.Modes, nil, m.Features),
	}
	for i := range m.Rounds {
		networks = append(networks, dense(fmt.Sprintf("round%d.", i), m.stateSize()+m.Features, m.Encoder, m.stateSize()))
	}
	return networks
}

// signals returns how many values the modes describe at a point: the channels, and then, with
// compression, the compressed form of each.
func (m *Model) signals() int {
	if m.Compression > 0 {
		return 2 * m.channels
	}
	return m.channels
}

// stateSize returns the length of the encoder's state: z, and then a memory that passes from round to round.
func (m *Model) stateSize() int { return m.Latent + m.Modes }

// modelFromHeader returns a model without networks, if the header makes sense.
func modelFromHeader(h Header) (*Model, error) {
	m := &Model{Header: h, channels: len(env.Medium{Quantities: h.Quantities}.Channels())}
	if len(h.Encoder) == 0 || len(h.Decoder) == 0 {
		return nil, errors.New("encoder_hidden and decoder_hidden each need at least one layer")
	}
	sizes := env.Values{
		"latent": h.Latent, "harmonics": h.Harmonics, "features": h.Features,
		"encoder_hidden": h.Encoder, "decoder_hidden": h.Decoder,
	}
	if !m.isPooled() {
		sizes["modes"], sizes["rounds"], sizes["compression"] = h.Modes, h.Rounds, h.Compression
	}
	if _, err := Options().Resolve(sizes); err != nil {
		return nil, err
	}
	b := h.Bounds
	if !(b.X0 < b.X1 && b.Y0 < b.Y1 && h.TimeStep > 0) || h.Window < 1 || h.Window > math.MaxUint16 || m.channels == 0 {
		return nil, errors.New("its bounds, time step, window or channels are out of range")
	}
	if len(h.Mean) != m.channels || len(h.Scale) != m.channels {
		return nil, fmt.Errorf("it needs a mean and a scale for each of %d channels", m.channels)
	}
	for _, scale := range h.Scale {
		if !(scale >= leastScale) {
			return nil, fmt.Errorf("a channel has the scale %v", scale)
		}
	}
	if len(h.Spread) > 0 && len(h.Spread) != h.Latent {
		return nil, fmt.Errorf("it needs a spread for each of the %d elements of z", h.Latent)
	}
	m.basis, m.layouts = newBasis(b, h.Harmonics), new(once.Table[string, []float32])
	m.scratches = &sync.Pool{New: func() any { return m.newScratch() }}
	return m, nil
}

// leastScale is the smallest spread that counts as a channel varying.
const leastScale = 1e-12

// newModel returns a model with random weights.
func newModel(h Header, random *env.Random) (*Model, error) {
	m, err := modelFromHeader(h)
	if err != nil {
		return nil, err
	}
	outputGains := [...]float32{modesNet: 1, coefficientsNet: 0, summaryNet: 1, firstRoundNet: 0.3}
	for i, n := range m.networks() {
		net, err := nn.New(n.arch)
		if err != nil {
			return nil, err
		}
		net.Init(&random.Rand, outputGains[min(i, firstRoundNet)])
		m.nets = append(m.nets, net)
	}
	// The coefficients begin as z itself, at every step.
	weights, _ := lastLayer(m.nets[coefficientsNet])
	for step := range m.Window {
		for k := range max(m.Latent, m.Modes) {
			weights.Data[(k%m.Latent*m.Window+step)*m.Modes+k%m.Modes] = 1
		}
	}
	return m, nil
}

// lastLayer views the weights and biases that give a network's outputs.
func lastLayer(net *nn.Net) (weights, biases nn.Tensor) {
	tensors := net.Tensors("")
	return tensors[len(tensors)-2], tensors[len(tensors)-1]
}

// latentBound returns a bound on every element of z, which is a sum of linear maps of values in ±1.
func (m *Model) latentBound() float64 {
	writers := m.nets[firstRoundNet:]
	if m.isPooled() {
		writers = m.nets[headNet : headNet+1]
	}
	sums := make([]float64, m.Latent)
	for _, net := range writers {
		weights, biases := lastLayer(net)
		for i := range sums {
			sums[i] += math.Abs(float64(biases.Data[i]))
			for at := i; at < len(weights.Data); at += len(biases.Data) {
				sums[i] += math.Abs(float64(weights.Data[at]))
			}
		}
	}
	return math.Ceil(1.001 * slices.Max(sums)) // with room for rounding
}
