package pirenc

import (
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/sensor"
)

// align fixes the coordinates of z. Training decides them only up to an
// invertible linear map, which the decoder's first layer undoes; align picks the
// map under which distances between values of z are most like those between the
// fields that they decode to. The elements of z then have zero mean, are
// uncorrelated, come in order of falling variance, and their variances add up to
// 1. No decoded value changes, beyond rounding.
func (t *trainer) align() {
	const windows, points = 1024, 256
	places := make([]float64, 2*points)
	sensor.Scatter(places, t.Bounds, env.NewRandom("encoder alignment", 0))
	encoder, decoder := t.shards[0].encoder, t.newDecoderPass(places)

	var latents, fields []float64
	t.sample(windows, func(w *sensor.Window) {
		z := encoder.forward(w)
		latents = append(latents, widen(z)...)
		fields = append(fields, t.levelled(decoder.decode(z))...)
	})
	z, decoded := mat.NewDense(windows, t.Latent, latents), mat.NewDense(windows, points*t.channels, fields)
	centre := subtractMeans(z)
	subtractMeans(decoded)

	// A z that never varies has no geometry to align.
	if forward, ok := isometry(z, decoded); ok {
		var backward mat.Dense
		if backward.Inverse(forward) == nil {
			t.rebase(centre, forward, &backward)
		}
	}
}

// isometry returns the map of the rows of z that align describes.
func isometry(z, decoded *mat.Dense) (*mat.Dense, bool) {
	// whiten makes the columns of z orthonormal, so a projection is a regression.
	var whiten, white, response, forward mat.Dense
	axes, lengths, ok := principalAxes(z.T())
	if !ok {
		return nil, false
	}
	whiten.Apply(func(_, j int, v float64) float64 { return v / lengths[j] }, axes)
	white.Mul(z, &whiten)
	response.Mul(white.T(), decoded)
	if axes, lengths, ok = principalAxes(&response); !ok {
		return nil, false
	}
	rows, _ := z.Dims()
	unit := math.Sqrt(float64(rows)) / mat.Norm(mat.NewVecDense(len(lengths), lengths), 2)
	axes.Apply(func(_, j int, v float64) float64 { return v * lengths[j] * unit }, axes)
	forward.Mul(&whiten, axes)
	return &forward, true
}

// principalAxes returns the left singular vectors of a wide matrix and their
// singular values, raised enough for float32 to invert them.
func principalAxes(m mat.Matrix) (axes *mat.Dense, lengths []float64, ok bool) {
	const shortest = 3e-3
	var svd mat.SVD
	if !svd.Factorize(m, mat.SVDThinU) {
		return nil, nil, false
	}
	axes, lengths = new(mat.Dense), svd.Values(nil)
	svd.UTo(axes)
	for i := range lengths {
		lengths[i] = max(lengths[i], shortest*lengths[0])
	}
	return axes, lengths, lengths[0] > 0
}

// subtractMeans centres each column, and returns the row of their means.
func subtractMeans(m *mat.Dense) *mat.Dense {
	_, columns := m.Dims()
	means := mat.NewDense(1, columns, nil)
	for j := range columns {
		means.Set(0, j, stat.Mean(mat.Col(nil, j, m), nil))
	}
	m.Apply(func(_, j int, v float64) float64 { return v - means.At(0, j) }, m)
	return means
}

// rebase makes the encoder give (z − centre) × forward, and the decoder read it.
func (m *Model) rebase(centre, forward, backward *mat.Dense) {
	edit := func(data []float32, columns int, change func(old *mat.Dense, result *mat.Dense)) {
		var result mat.Dense
		change(mat.NewDense(len(data)/columns, columns, widen(data)), &result)
		for i := range data {
			data[i] = float32(result.At(i/columns, i%columns))
		}
	}
	weights, biases := lastLayer(m.nets[headNet])
	edit(weights.Data, m.Latent, func(old, result *mat.Dense) { result.Mul(old, forward) })
	edit(biases.Data, m.Latent, func(old, result *mat.Dense) {
		old.Sub(old, centre)
		result.Mul(old, forward)
	})

	first, width := m.nets[decoderNet].Tensors(""), m.Decoder[0]
	fromLatent := first[0].Data[:m.Latent*width]
	edit(first[1].Data, width, func(old, result *mat.Dense) {
		result.Mul(centre, mat.NewDense(m.Latent, width, widen(fromLatent)))
		result.Add(result, old)
	})
	edit(fromLatent, width, func(old, result *mat.Dense) { result.Mul(backward, old) })
	m.nets[headNet].Changed()
	m.nets[decoderNet].Changed()
}

func widen(values []float32) []float64 {
	wide := make([]float64, len(values))
	for i, value := range values {
		wide[i] = float64(value)
	}
	return wide
}
