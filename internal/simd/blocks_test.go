package simd

import (
	"slices"
	"testing"
)

func TestBlocksChangeNoBits(t *testing.T) {
	window := Window{Height: 20, Width: 19, Channels: 8, Size: 7, Stride: 1}
	for name, left := range map[string]func(a *arena) View{
		"large":            func(a *arena) View { return a.matrix(131, 401, 1).View() },
		"large transposed": func(a *arena) View { return a.matrix(401, 131, 1).View().T() },
		"small":            func(a *arena) View { return a.matrix(33, 64, 0).View() },
		"patches":          func(a *arena) View { return NewPatches(window, 20*19*8, 1).View(a.slice(20*19*8), 1) },
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range 9 {
				cols, start := []int{1, narrowCols, narrowCols + 1}[seed%3], seed/3
				onEveryPath(t, seed, 0, func(ar *arena) ([]float32, []float64) {
					a := left(ar)
					b, c := ar.matrix(a.cols.n, cols, 1), ar.matrix(a.rows.n, cols, 2)
					with := Fused{Accumulate: start == 1, ReLU: start > 0}
					if start == 2 {
						with.Bias = ar.slice(cols)
					}
					whole := c
					whole.Data = slices.Clone(c.Data)
					p := newProduct(&whole, &a, &b, &with)
					gemm(&p)
					Gemm(c, a, b, with)
					return elements(c), float64s(elements(whole))
				})
			}
		})
	}
}
