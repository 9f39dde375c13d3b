package pirenc

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/wakegym/wakegym/env"
)

// Muon's first step is −U Vᵀ for a gradient U S Vᵀ, within the iteration's tolerance, and times √(outputs / inputs)
// where that is above 1.
func TestMuonStepsAlongTheSingularVectorsOfTheGradient(t *testing.T) {
	for _, shape := range [][2]int{{20, 7}, {7, 20}, {1, 5}} {
		inputs, outputs, random := shape[0], shape[1], env.NewRandom("muon", 1)
		params, grad := zeros(inputs+1, outputs), zeros(inputs+1, outputs)
		layer := newMuonLayer(params, grad)
		if layer.step(1, 1); mat.Norm(mat.NewVecDense(len(params.Data), toFloat64(params.Data)), 2) != 0 {
			t.Errorf("%v: a gradient of zero gives the step %v", shape, params.Data)
		}
		for i := range grad.Data {
			grad.Data[i] = float32(1e-3 * random.NormFloat64())
		}
		var svd mat.SVD
		var u, v, found mat.Dense
		svd.Factorize(mat.NewDense(inputs, outputs, toFloat64(grad.Data[:inputs*outputs])), mat.SVDThin)
		svd.UTo(&u)
		svd.VTo(&v)
		layer.step(1, 1)
		found.Product(u.T(), mat.NewDense(inputs, outputs, toFloat64(params.Data[:inputs*outputs])), &v)
		found.Scale(-1/math.Sqrt(max(1, float64(outputs)/float64(inputs))), &found)
		for i, value := range found.RawMatrix().Data {
			onDiagonal := i%(min(inputs, outputs)+1) == 0
			if onDiagonal && !(0.65 < value && value < 1.25) || !onDiagonal && !(math.Abs(value) < 1e-3) {
				t.Fatalf("%v: between the singular vectors, the step is\n%.3f", shape, mat.Formatted(&found))
			}
		}
	}
}
