package simd

import "math"

//go:generate go run -C gen . Adam

// Adam updates the running mean and mean square of the gradient, and does
// params −= Rate × mean / (√square + Epsilon). Neither moment becomes denormal.
func Adam(params, grad, mean, square []float32, step AdamStep) {
	n := len(params)
	adam(params, first(grad, n), first(mean, n), first(square, n), step)
}

func adamGo(params, grad, mean, square []float32, step AdamStep) {
	for i := range params {
		g := flush(step.GradScale*grad[i], adamMinGrad)
		m := flush(step.Beta1*mean[i]+(1-step.Beta1)*g, adamMinMean)
		v := flush(step.Beta2*square[i]+(1-step.Beta2)*(g*g), adamMinSquare)
		mean[i], square[i] = m, v
		params[i] -= step.Rate * (m / (float32(math.Sqrt(float64(v))) + step.Epsilon))
	}
}

func flush(x, least float32) float32 {
	if math.Abs(float64(x)) < float64(least) {
		return 0
	}
	return x
}
