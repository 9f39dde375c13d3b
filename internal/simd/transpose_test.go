package simd

import "testing"

func TestTranspose(t *testing.T) {
	sides := []int{1, 7, 8, 9, 16, 27}
	for _, rows := range sides {
		for _, cols := range sides {
			onEveryPath(t, 100*rows+cols, 0, func(a *arena) (got []float32, want []float64) {
				src, dst := a.matrix(rows, cols, 2), a.matrix(cols, rows, 1)
				for j := range cols {
					want = append(want, float64s(elements(src.Columns(j, 1)))...)
				}
				Transpose(dst, src)
				return elements(dst), want
			})
		}
	}
}
