package simd

import "math"

//go:generate go run -C gen . Activation

// Tanh does dst = tanh src, with a relative error below 4e-7. The result is
// never beyond ±1. NaN stays NaN.
func Tanh(dst, src []float32) { tanh(dst, first(src, len(dst))) }

func tanhGo(dst, src []float32) {
	for i, x := range src {
		x = min(tanhLimit, max(-tanhLimit, x))
		s := x * x
		p := (((tanhP8*s+tanhP6)*s+tanhP4)*s+tanhP2)*s + 1
		q := (((tanhQ8*s+tanhQ6)*s+tanhQ4)*s+tanhQ2)*s + 1
		dst[i] = min(1, max(-1, x*p/q))
	}
}

// Exp does dst = exp src, with a relative error below 2e-7. The result is never
// denormal: it is 0 below −87.33, and +Inf from 88.72 up. NaN stays NaN.
func Exp(dst, src []float32) { exp(dst, first(src, len(dst))) }

func expGo(dst, src []float32) {
	for i, x := range src {
		switch {
		case x < expLow:
			dst[i] = 0
		case x >= expHigh:
			dst[i] = float32(math.Inf(1))
		default:
			dst[i] = float32(math.Exp(float64(x)))
		}
	}
}

// TanhGrad carries a gradient back through y = tanh x: grad ×= 1 − y².
func TanhGrad(grad, y []float32) { tanhGrad(grad, first(y, len(grad))) }

func tanhGradGo(grad, y []float32) {
	for i, out := range y {
		grad[i] *= 1 - out*out
	}
}

// ReLUGrad carries a gradient back through y = max(x, 0): it zeroes grad
// wherever y is not positive.
func ReLUGrad(grad, y []float32) { reluGrad(grad, first(y, len(grad))) }

func reluGradGo(grad, y []float32) {
	for i, out := range y {
		bits := math.Float32bits(grad[i]) // as an integer, the choice needs no branch
		if !(out > 0) {
			bits = 0
		}
		grad[i] = math.Float32frombits(bits)
	}
}
