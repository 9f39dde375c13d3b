package pirenc

import (
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/sensor"
	"github.com/wakegym/wakegym/internal/simd"
	"github.com/wakegym/wakegym/nn"
)

// This file runs the pooled design, which files of versions 1 and 2 hold and which is no longer trained.
// Its encoder pools each step's readings once, and its decoder is a tanh network of z, the time and the position.

// The networks of a pooled model, in the order in which a reading passes through them.
const (
	positionNet = iota // a position → its features
	stepNet            // one step's pooled readings → their summary
	headNet            // a window's summaries → z
	decoderNet         // z, a time and a position → the channels
)

// isPooled tells whether the model has the pooled design.
func (m *Model) isPooled() bool { return m.Modes == 0 }

func (m *Model) pooledNetworks() []network {
	const positionWidth = 64
	return []network{
		positionNet: dense("place.", m.basis.size(), []int{positionWidth}, m.Features),
		stepNet:     dense("step.", m.pooledSize(), nil, m.summarySize()),
		headNet:     dense("head.", m.Window*m.summarySize(), m.Encoder, m.Latent),
		decoderNet:  dense("decoder.", m.querySize(), m.Decoder, m.channels),
	}
}

// pooledSize returns the length of a step's pooled readings, two rows of features for each channel: see [Model.pool].
func (m *Model) pooledSize() int  { return 2 * m.channels * m.Features }
func (m *Model) summarySize() int { return m.Features * 3 / 2 }

// querySize returns the length of the decoder's input: z, the time, and the basis.
func (m *Model) querySize() int { return m.Latent + 1 + m.basis.size() }

// pool averages one step's readings, given the features of their positions. For
// each channel it takes the mean of value × features and the mean of the
// features, over the sensors that read it. A field's misfit to the readings is
// linear in such sums, so they can hold all that the readings say, for any
// number of sensors in any order. A channel that no sensor read gives zeros.
func (m *Model) pool(pooled []float32, step *sensor.Window, features, scratch []float32) {
	weights := simd.Dense(scratch, 2*m.channels, step.Count)
	mask, read, channels := step.Mask, step.Values[:len(step.Mask)], m.channels
	for c := range channels {
		count := float32(0)
		for at := c; at < len(mask); at += channels {
			count += mask[at]
		}
		present := weights.Row(2*c + 1)
		values := weights.Row(2 * c)[:len(present)]
		share, mean, perScale := 1/max(count, 1), m.Mean[c], 1/m.Scale[c]
		for i, at := 0, c; i < len(present); i, at = i+1, at+channels {
			weight := share * mask[at]
			present[i], values[i] = weight, weight*(read[at]-mean)*perScale
		}
	}
	product := simd.Dense(pooled, weights.Rows, m.Features)
	simd.Gemm(product, weights.View(), simd.Dense(features, step.Count, m.Features), simd.Fused{})
}

// A pooledEncoder is the encoder of the pooled design.
type pooledEncoder struct {
	*Model
	places                     placeNet
	step, head                 *nn.Workspace
	weights, pooled, summaries []float32
}

func (m *Model) newPooledEncoder(windows, steps int) *pooledEncoder {
	return &pooledEncoder{
		Model:     m,
		places:    placeNet{Model: m},
		step:      m.nets[stepNet].NewWorkspace(steps),
		head:      m.nets[headNet].NewWorkspace(windows),
		pooled:    make([]float32, steps*m.pooledSize()),
		summaries: make([]float32, windows*m.Window*m.summarySize()),
	}
}

// poolStep pools step k of a window into a row of e.pooled. It computes the sensors' features if they are nil.
func (e *pooledEncoder) poolStep(row int, w *sensor.Window, k int, features []float32) {
	step := w.Step(k)
	if features == nil {
		features = e.places.at(step.Positions)
	}
	e.weights = sensor.Resized(e.weights, 2*len(step.Values))
	e.pool(env.Row(e.pooled, row, e.pooledSize()), &step, features, e.weights)
}

// summarise returns a summary for each step of the model's window, oldest first.
func (e *pooledEncoder) summarise(w *sensor.Window, features []float32) []float32 {
	missing := e.Window - w.Steps
	clear(e.pooled[:missing*e.pooledSize()])
	for k := range w.Steps {
		e.poolStep(missing+k, w, k, features)
	}
	return e.step.Forward(e.pooled, e.Window)
}

func (e *pooledEncoder) forward(windows ...*sensor.Window) []float32 {
	for i, w := range windows {
		copy(env.Row(e.summaries, i, e.Window*e.summarySize()), e.summarise(w, nil))
	}
	return e.head.Forward(e.summaries, len(windows))
}

// advance returns z for tasks whose windows have moved on by a step. Each task keeps the summaries of its
// window, so only the newest step is pooled. Those before a short window stay empty.
func (e *pooledEncoder) advance(turns []env.Turn) []float32 {
	for i := range turns {
		t := turns[i].Task.(*task)
		e.poolStep(i, &t.sensors.Window, t.sensors.Window.Steps-1, t.fixed)
	}
	newest, size := e.step.Forward(e.pooled, len(turns)), e.summarySize()
	for i := range turns {
		t := turns[i].Task.(*task)
		kept := t.kept[len(t.kept)-t.sensors.Window.Steps*size:]
		older := copy(kept, kept[size:])
		copy(kept[older:], env.Row(newest, i, size))
		copy(env.Row(e.summaries, i, len(t.kept)), t.kept)
	}
	return e.head.Forward(e.summaries, len(turns))
}

// A pooledDecoder is the decoder of the pooled design.
type pooledDecoder struct {
	*Model
	net     *nn.Workspace
	queries []float32
	points  int
}

func (m *Model) newPooledDecoder(points int) *pooledDecoder {
	return &pooledDecoder{
		Model: m, net: m.nets[decoderNet].NewWorkspace(points), queries: make([]float32, points*m.querySize()),
	}
}

func (d *pooledDecoder) locate(positions []float32) {
	d.points = len(positions) / 2
	d.basis.table(d.queries[d.Latent+1:], d.querySize(), positions)
	for i := range d.points {
		d.setTime(i, 0)
	}
}

// setTime makes a point lie that many steps before the window's last.
func (d *pooledDecoder) setTime(point, ago int) {
	d.queries[point*d.querySize()+d.Latent] = 1 - 2*float32(ago)/float32(d.Window)
}

func (d *pooledDecoder) forward(latents []float32) []float32 {
	for i := range d.points {
		copy(env.Row(d.queries, i, d.querySize()), env.Row(latents, i%(len(latents)/d.Latent), d.Latent))
	}
	return d.net.Forward(d.queries, d.points)
}
