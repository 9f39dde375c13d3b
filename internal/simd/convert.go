package simd

//go:generate go run -C gen . Convert

// wholeVector is the most float64 values in a vector. The kernels that take no tails need a multiple of it.
const wholeVector = 8

// Widen converts src to float64.
func Widen(dst []float64, src []float32) {
	whole := len(dst) &^ (wholeVector - 1)
	if src = first(src, len(dst)); whole > 0 {
		widen(dst[:whole], src)
	}
	widenGo(dst[whole:], src[whole:])
}

func widenGo(dst []float64, src []float32) {
	for i := range dst {
		dst[i] = float64(src[i])
	}
}

// Narrow rounds src to float32.
func Narrow(dst []float32, src []float64) {
	whole := len(dst) &^ (wholeVector - 1)
	if src = src[:len(dst):len(src)]; whole > 0 {
		narrow(dst[:whole], src)
	}
	narrowGo(dst[whole:], src[whole:])
}

func narrowGo(dst []float32, src []float64) {
	for i := range dst {
		dst[i] = float32(src[i])
	}
}
