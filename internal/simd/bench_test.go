package simd

import (
	"fmt"
	"math"
	"runtime"
	"testing"
	"time"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
)

// best keeps the shortest of its runs, which other work disturbs least.
type best struct{ seconds float64 }

func (b *best) time(run func()) {
	start := time.Now()
	run()
	if seconds := time.Since(start).Seconds(); b.seconds == 0 || seconds < b.seconds {
		b.seconds = seconds
	}
}

// aligned returns a random matrix that starts where an allocation does.
func aligned(rows, cols int) Matrix {
	return Dense(append([]float32(nil), newArena(1).slice(rows*cols)...), rows, cols)
}

func BenchmarkGemm256BesideGonum(b *testing.B) {
	const n = 256
	x, y, z := aligned(n, n), aligned(n, n), aligned(n, n)
	for _, path := range Paths() {
		b.Run(path.String(), func(b *testing.B) {
			defer Use(path)()
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // gonum would use every core
			var ours, theirs best
			for b.Loop() {
				for range 3 {
					ours.time(func() { Gemm(z, x.View(), y, Fused{}) })
				}
				theirs.time(func() {
					gonum.Implementation{}.Sgemm(blas.NoTrans, blas.NoTrans, n, n, n, 1, x.Data, n, y.Data, n, 0, z.Data, n)
				})
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(2e-9*n*n*n/ours.seconds, "GFLOP/s")
			b.ReportMetric(2e-9*n*n*n/theirs.seconds, "gonum-GFLOP/s")
			b.ReportMetric(theirs.seconds/ours.seconds, "times-gonum")
		})
	}
}

func BenchmarkGemm(b *testing.B) {
	for _, size := range [][3]int{
		{256, 4, 64}, {256, 64, 64}, {256, 64, 1}, {128, 256, 256}, {1, 256, 256},
		{256, 100, 100}, {256, 300, 300}, {256, 1024, 1024}, {16384, 64, 64}, {16384, 256, 256},
	} {
		rows, in, out := size[0], size[1], size[2]
		x, w, y := aligned(rows, in), aligned(in, out), aligned(rows, out)
		for _, product := range []struct {
			name string
			run  func()
		}{
			{"forward", func() { Gemm(y, x.View(), w, Fused{}) }},
			{"weights", func() { Gemm(w, x.View().T(), y, Fused{}) }},
		} {
			b.Run(fmt.Sprintf("%dx%dx%d/%s", rows, in, out, product.name), func(b *testing.B) {
				var fastest best
				for b.Loop() {
					fastest.time(product.run)
				}
				b.ReportMetric(2e-9*float64(rows*in*out)/fastest.seconds, "GFLOP/s")
			})
		}
	}
}

func BenchmarkElementwise(b *testing.B) {
	const n = 4 * 1025
	row := func() []float32 { return aligned(1, n).Data }
	dst, src, mean, square := row(), row(), row(), make([]float32, n)
	for _, kernel := range []struct {
		name string
		run  func()
	}{
		{"Tanh", func() { Tanh(dst, src) }},
		{"Exp", func() { Exp(dst, src) }},
		{"Adam", func() { Adam(dst, src, mean, square, usualStep) }},
		{"Standardize4", func() { Standardize(dst, src, mean[:4], mean, math.MaxFloat32) }},
		{"Standardize1025", func() { Standardize(dst, src, mean[:1025], mean, math.MaxFloat32) }},
		{"Transpose", func() { Transpose(Dense(dst, 64, 64), Dense(src, 64, 64)) }},
	} {
		b.Run(kernel.name, func(b *testing.B) {
			var fastest best
			for b.Loop() {
				fastest.time(kernel.run)
			}
			b.ReportMetric(1e9*fastest.seconds/n, "ns/value")
		})
	}
}
