package simd

import (
	"math"
	"slices"
	"testing"
)

var usualStep = AdamStep{GradScale: 0.5, Beta1: 0.875, Beta2: 0.9375, Rate: 0.125, Epsilon: 1. / 1024}

func TestAdamMatchesItsFormula(t *testing.T) {
	for n := range 40 {
		onEveryPath(t, n, 1e-6, func(a *arena) ([]float32, []float64) {
			params, grad, mean, square := a.slice(n), a.slice(n), a.slice(n), a.slice(n)
			want := make([]float64, 3*n)
			for i, g := range float64s(grad) {
				square[i] *= square[i]
				m, v := 0.875*float64(mean[i])+0.125*g/2, 0.9375*float64(square[i])+0.0625*g*g/4
				want[i], want[n+i], want[2*n+i] = float64(params[i])-0.125*m/(math.Sqrt(v)+1./1024), m, v
			}
			Adam(params, grad, mean, square, usualStep)
			return slices.Concat(params, mean, square), want
		})
	}
}

func TestIdleMomentsReachZeroWithoutDenormals(t *testing.T) {
	subtestPerPath(t, func(t *testing.T) {
		params, mean, square := []float32{1, 1}, []float32{1, -1}, []float32{1, 1}
		for step := range 1500 {
			Adam(params, []float32{0, 1e-20}, mean, square, usualStep)
			for _, moment := range float64s(slices.Concat(mean, square)) {
				if moment != 0 && math.Abs(moment) < 0x1p-126 {
					t.Fatalf("a moment is %v after %d steps", moment, step)
				}
			}
		}
		if !identical(slices.Concat(mean, square), make([]float32, 4)) {
			t.Errorf("the moments end at %v and %v", mean, square)
		}
	})
}
