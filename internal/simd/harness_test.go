package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// arena hands out random slices that are fenced by NaNs. A kernel that writes
// past its arguments breaks a fence; one that uses what lies there returns NaN.
type arena struct {
	rng    *rand.Rand
	fences [][]float32
}

const fenceBits = 0x7fc0beef

func newArena(seed int) *arena { return &arena{rng: rand.New(rand.NewPCG(uint64(seed), 1))} }

func (a *arena) slice(n int) []float32 { return a.matrix(1, n, 0).Data }

// matrix also fences the gap between one row and the next.
func (a *arena) matrix(rows, cols, gap int) Matrix {
	const margin = 19 // odd, so that nothing is aligned
	stride := cols + gap
	size := max(0, rows*stride-gap)
	all := slices.Repeat([]float32{math.Float32frombits(fenceBits)}, size+2*margin)
	m := Matrix{all[margin:][:size], rows, cols, stride}
	a.fences = append(a.fences, all[:margin], all[margin+size:])
	for i := range rows {
		for j := range cols {
			m.Data[i*stride+j] = 4*a.rng.Float32() - 2
		}
		a.fences = append(a.fences, all[margin+i*stride+cols:][:gap])
	}
	return m
}

func (a *arena) check(t *testing.T) {
	t.Helper()
	for _, fence := range a.fences {
		if slices.ContainsFunc(fence, func(x float32) bool { return math.Float32bits(x) != fenceBits }) {
			t.Fatalf("%v wrote outside its arguments", Active())
		}
	}
}

// onEveryPath runs a kernel on the same random data on each path. Its results
// must be within tolerance × (1 + |want|) of those it wants, the fences must
// stand, and the assembly paths must agree in every bit.
func onEveryPath(t *testing.T, seed int, tolerance float64, run func(a *arena) (got []float32, want []float64)) {
	t.Helper()
	var previous []float32
	for _, path := range Paths() {
		func() {
			defer Use(path)()
			a := newArena(seed)
			got, want := run(a)
			a.check(t)
			if len(got) != len(want) {
				t.Fatalf("%v, case %d: %d results, want %d", path, seed, len(got), len(want))
			}
			for i := range want {
				if !(math.Abs(float64(got[i])-want[i]) <= tolerance*(1+math.Abs(want[i]))) {
					t.Fatalf("%v, case %d: result %d is %v, want %v", path, seed, i, got[i], want[i])
				}
			}
			if path == AVX512 && !identical(got, previous) {
				t.Fatalf("case %d: AVX2 and AVX-512 differ", seed)
			}
			previous = got
		}()
	}
}

// subtestPerPath runs test once on each path.
func subtestPerPath(t *testing.T, test func(t *testing.T)) {
	for _, path := range Paths() {
		t.Run(path.String(), func(t *testing.T) {
			defer Use(path)()
			test(t)
		})
	}
}

func identical(a, b []float32) bool {
	return slices.EqualFunc(a, b, func(x, y float32) bool { return math.Float32bits(x) == math.Float32bits(y) })
}

// elements lists a matrix by rows.
func elements(m Matrix) (all []float32) {
	for i := range m.Rows {
		for j := range m.Cols {
			all = append(all, m.Data[i*m.Stride+j])
		}
	}
	return all
}

func float64s(x []float32) (wide []float64) {
	for _, value := range x {
		wide = append(wide, float64(value))
	}
	return wide
}

// wantPanics runs each mistake as a subtest, which fails unless it panics.
func wantPanics(t *testing.T, mistakes map[string]func()) {
	for name, mistake := range mistakes {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			mistake()
		})
	}
}
