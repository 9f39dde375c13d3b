package simd

//go:generate go run -C gen . Arith

// Axpy does dst += alpha × src.
func Axpy(dst, src []float32, alpha float32) { axpy(dst, src[:len(dst)], alpha) }

func axpyGo(dst, src []float32, alpha float32) {
	for i, x := range src {
		dst[i] += alpha * x
	}
}
