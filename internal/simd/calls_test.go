package simd

// A source hands out a kernel's arguments.
type source func(n int) []float32

func (take source) matrix(rows, cols int) Matrix { return Dense(take(rows*cols), rows, cols) }

// largestCall is the last size to give to calls. It passes the widest panel of a product.
const largestCall = 135

// calls runs each kernel at a size n, from 1 up. Every argument and result is
// in a slice from take.
var calls = map[string]func(take source, n int){
	"Axpy":          func(take source, n int) { Axpy(take(n), take(n), 0.3) },
	"Scale":         func(take source, n int) { Scale(take(n), take(n), 0.3) },
	"Lerp":          func(take source, n int) { Lerp(take(n), take(n), 0.3) },
	"SumSquares":    func(take source, n int) { take(1)[0] = SumSquares(take(n)) },
	"SquaredExcess": func(take source, n int) { take(1)[0] = SquaredExcess(take(n), take(n)) },
	"Standardize":   func(take source, n int) { Standardize(take(3*n), take(3*n), take(n), take(n), float32(n%3)) },
	"Tanh":          func(take source, n int) { Tanh(take(n), take(n)) },
	"Exp":           func(take source, n int) { Exp(take(n), take(n)) },
	"TanhGrad":      func(take source, n int) { TanhGrad(take(n), take(n)) },
	"ReLUGrad":      func(take source, n int) { ReLUGrad(take(n), take(n)) },
	"Adam":          func(take source, n int) { Adam(take(n), take(n), take(n), take(n), usualStep) },
	"TanhJet":       func(take source, n int) { TanhJet(take(JetBlocks*n), take(JetBlocks*n)) },
	"TanhJetGrad":   func(take source, n int) { TanhJetGrad(take(JetBlocks*n), take(JetBlocks*n), take(JetBlocks*n)) },
	"Transpose":     func(take source, n int) { Transpose(take.matrix(n, 16), take.matrix(16, n)) },
	"Momentum": func(take source, n int) {
		stencil := Stencil{n%2 == 0, take(2 * StencilSize), take(StencilSize * n)}
		Momentum(take(4*n), take(4*n), take(4*n), take(4*n), take(4*n), stencil, 0.9, -0.2)
	},
	"PeakCourant": func(take source, n int) { PeakCourant(take(n), take(2*n), take(2*n), take(2), take(n)) },
	"FoldDivergence": func(take source, n int) {
		FoldDivergence(take(4*n), take(6*n), take(6*n), take(2), take(2*n))
	},
	"Unfold":           func(take source, n int) { Unfold(take(4*n), take(4*n), 2*n) },
	"SolveTridiagonal": func(take source, n int) { SolveTridiagonal(take(4*n), take(4*n), take(3), n) },
	"SubtractGradient": func(take source, n int) {
		SubtractGradient(take(4*n), take(4*n), take(4*n), take(4*n), take(2), take(n), 0.3)
	},
	"SweepByRow": func(take source, n int) {
		SweepByRow(take.matrix(3, n), take.matrix(3, n), take.matrix(3, n), take.matrix(3, BandCount))
	},
	"SweepByColumn": func(take source, n int) {
		SweepByColumn(take.matrix(3, n), take.matrix(3, n), take.matrix(BandCount, n), take.matrix(3, n))
	},
	"Gemm": func(take source, n int) {
		for _, rows := range []int{1, 3, 13, 23} {
			Gemm(take.matrix(rows, n), take.matrix(rows, 3).View(), take.matrix(3, n), Fused{Bias: take(n), ReLU: true})
			Gemm(take.matrix(rows, n), take.matrix(2, rows).View().T(), take.matrix(2, n), Fused{Accumulate: true})
		}
	},
	"Sparse": func(take source, n int) {
		if n%sparseSide > 1 {
			return
		}
		a := take.matrix(16, sparseSide)
		for i := range a.Data {
			if i%7 > 1 {
				a.Data[i] = 0
			}
		}
		Gemm(take.matrix(16, n), a.View(), take.matrix(sparseSide, n), Fused{Bias: take(n), ReLU: true, Sparse: new(Sparse)})
	},
	"Trilinear": func(take source, n int) {
		const stride0, stride2, entries = 2, 6, 18
		width := 1 + n%2
		cells := Cells{First: [MaxCells]int{0, entries - stride0 - stride2 - 2}}
		for i := range 2 {
			for axis, along := range take(3) {
				cells.Along[axis][i] = along
			}
		}
		dst := take(2*width + TrilinearSlack)
		Trilinear(dst, take(entries*width), &cells, 2, stride0, stride2, width)
		clear(dst[2*width:]) // each path leaves its own values there
	},
	"MaskReadings":  func(take source, n int) { MaskReadings(take(n), take(n), take(n), take(n)) },
	"TrilinearRows": func(take source, n int) { TrilinearRows(take(n), take(8*n), take(n), take(n), 0.3) },
	"Patches": func(take source, n int) {
		channels := 1 + n%9
		size := 4 * 5 * channels
		patches := NewPatches(Window{Height: 4, Width: 5, Channels: channels, Size: 2, Stride: 1}, size, 1)
		Gemm(take.matrix(12, n), patches.View(take(size), 1), take.matrix(4*channels, n), Fused{})
		patches.Scatter(take(size), take(12*4*channels), 1)
	},
}
