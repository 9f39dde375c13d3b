package simd

//go:generate go run -C gen . Excess

// SquaredExcess returns the sum of max(a + b, 0)².
func SquaredExcess(a, b []float32) float32 {
	var sums [partials]float32
	b = first(b, len(a))
	blocked := len(a) / partials * partials
	if blocked > 0 {
		addExcess(sums[:], a[:blocked], b)
	}
	addExcessGo(sums[:], a[blocked:], b[blocked:])
	for half := partials / 2; half > 0; half /= 2 {
		for i := range half {
			sums[i] += sums[half+i]
		}
	}
	return sums[0]
}

// addExcessGo takes any length. The assembly needs a positive multiple of
// partials, and sums that are zero.
func addExcessGo(sums, a, b []float32) {
	for i := range a {
		excess := max(a[i]+b[i], 0)
		sums[i%partials] += float32(excess * excess) // not fused, on any processor
	}
}
