package simd

import "testing"

func TestWidenAndNarrow(t *testing.T) {
	for n := range 40 {
		onEveryPath(t, n, 0, func(a *arena) ([]float32, []float64) {
			src, dst, wide, want := a.slice(n), a.slice(n), make([]float64, n+1), make([]float64, n)
			Widen(wide[:n], src)
			if wide[n] != 0 {
				t.Fatal("Widen wrote beyond its result")
			}
			for i := range src {
				wide[i], want[i] = wide[i]/3, float64(float32(float64(src[i])/3))
			}
			Narrow(dst, wide)
			return dst, want
		})
	}
}
