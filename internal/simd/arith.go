package simd

//go:generate go run -C gen . Arith

// Add does dst += src.
func Add(dst, src []float32) { Axpy(dst, src, 1) }

// Axpy does dst += alpha × src.
func Axpy(dst, src []float32, alpha float32) { axpy(dst, first(src, len(dst)), alpha) }

func axpyGo(dst, src []float32, alpha float32) {
	for i, x := range src {
		dst[i] += alpha * x
	}
}

// Scale does dst = alpha × src.
func Scale(dst, src []float32, alpha float32) { scale(dst, first(src, len(dst)), alpha) }

func scaleGo(dst, src []float32, alpha float32) {
	for i, x := range src {
		dst[i] = alpha * x
	}
}

// Lerp does dst += tau × (src − dst).
func Lerp(dst, src []float32, tau float32) { lerp(dst, first(src, len(dst)), tau) }

func lerpGo(dst, src []float32, tau float32) {
	for i, x := range src {
		dst[i] += tau * (x - dst[i])
	}
}

// partials is the number of running sums in SumSquares, on every path.
const partials = 32

// SumSquares returns the sum of x².
func SumSquares(x []float32) float32 {
	var sums [partials]float32
	whole := len(x) - len(x)%partials
	if whole > 0 {
		addSquares(sums[:], x[:whole])
	}
	addSquaresGo(sums[:], x[whole:])
	var total float32
	for _, sum := range sums {
		total += sum
	}
	return total
}

// addSquaresGo takes any length; the assembly needs a positive multiple of partials.
func addSquaresGo(sums, x []float32) {
	for i, value := range x {
		sums[i%partials] += float32(value * value) // not fused, on any processor
	}
}

// Standardize does dst = (src − mean) × scale, held within ±clip, for each row
// of len(mean) values. dst must hold whole rows. NaN stays NaN.
func Standardize(dst, src, mean, scale []float32, clip float32) {
	if len(dst) == 0 {
		return
	}
	width := len(mean)
	if width == 0 || len(dst)%width != 0 {
		panic("simd: Standardize needs whole rows")
	}
	src, scale = first(src, len(dst)), first(scale, width)
	rows := len(dst) / width

	// Narrow rows are joined in groups that fill whole vectors.
	const narrow, group = 16, 16
	if width < narrow && rows >= 2*group {
		var means, scales [narrow * group]float32
		joined := width * group
		for at := 0; at < joined; at += width {
			copy(means[at:], mean)
			copy(scales[at:], scale)
		}
		standardize(dst, src, means[:joined], scales[:joined], rows/group, clip)
		done := rows / group * joined
		dst, src, rows = dst[done:], src[done:], rows%group
	}
	if rows > 0 {
		standardize(dst, src, mean, scale, rows, clip)
	}
}

func standardizeGo(dst, src, mean, scale []float32, rows int, clip float32) {
	for row := range rows {
		for j := range mean {
			at := row*len(mean) + j
			dst[at] = min(clip, max(-clip, (src[at]-mean[j])*scale[j]))
		}
	}
}

// first returns x[:n], and panics if x is shorter, whatever its capacity.
func first(x []float32, n int) []float32 { return x[:len(x):len(x)][:n] }
