package simd

import (
	"slices"
	"testing"
)

func TestMomentumMatchesItsTwin(t *testing.T) {
	for n := 1; n < 70; n++ {
		for _, back := range []int{1, n} {
			onEveryPath(t, n, 5e-5, func(a *arena) (got []float32, want []float64) {
				next, rate, u, v, scalars := a.slice(n), a.slice(n), a.slice(3*n), a.slice(3*n), a.slice(5)
				row := &MomentumRow{
					Start: n, Back: back, South: a.slice(n), North: a.slice(n), AlongY: a.slice(n),
					West: scalars[0], East: scalars[1], AlongX: scalars[2], Now: scalars[3], Before: scalars[4],
				}
				q := u
				if back == 1 {
					q = v
				}
				twinNext, twinRate := make([]float32, n), slices.Clone(rate)
				momentumGo(twinNext, twinRate, q, u, v, row)
				Momentum(next, rate, q, u, v, row)
				return slices.Concat(next, rate), float64s(slices.Concat(twinNext, twinRate))
			})
		}
	}
}

func TestWeightedKernelsMatchTheirFormulas(t *testing.T) {
	for n := range 70 {
		onEveryPath(t, n, 1e-6, func(a *arena) (got []float32, want []float64) {
			dst, first, second, weight := a.slice(n), a.slice(n), a.slice(n), a.slice(n)
			for j, w := range float64s(weight) {
				sum := float64(dst[j]) - 0.75*w*(float64(first[j])-float64(second[j]))
				want = append(want, (sum+0.5*float64(first[j]))*w)
			}
			AddDifference(dst, first, second, weight, -0.75)
			AddThenScale(dst, first, weight, 0.5)
			return dst, want
		})
	}
}

func TestStaggeredKernelsRefuseShortArguments(t *testing.T) {
	field := make([]float32, 24)
	row := field[:8]
	advance := func(start, back int, q, south []float32) func() {
		return func() {
			Momentum(row, row, q, field, field, &MomentumRow{Start: start, Back: back, South: south, North: row, AlongY: row})
		}
	}
	wantPanics(t, map[string]func(){
		"no row before": advance(7, 1, field, row),
		"no row after":  advance(8, 1, field[:23], row),
		"far cell":      advance(8, 9, field, row),
		"coefficients":  advance(8, 1, field, row[:7]),
		"difference":    func() { AddDifference(row, row, row[:7], row, 1) },
		"weight":        func() { AddThenScale(row, row, row[:7], 1) },
	})
}
