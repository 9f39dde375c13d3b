package simd

import "math"

//go:generate go run -C gen . Sincos

// largeAngle is the size from which an angle is left to package math.
const largeAngle = 1 << 20

// Sincos replaces each angle with its sine, and writes its cosine. It uses the
// reduction and the polynomials of [math.Sincos], which are those of Moshier's
// Cephes library, and so gives the same bits.
func Sincos(angles, cosines []float64) {
	cosines = cosines[:len(angles):len(cosines)]
	for _, angle := range angles {
		if !(-largeAngle < angle && angle < largeAngle) {
			sincosGo(angles, cosines)
			return
		}
	}
	sincos(angles, cosines)
}

// sincosGo has no branch on the quadrant, and its short loops let the processor work on several angles at once.
func sincosGo(angles, cosines []float64) {
	const atOnce, signBit = 16, 1 << 63
	for ; len(angles) > atOnce; angles, cosines = angles[atOnce:], cosines[atOnce:] {
		sincosGo(angles[:atOnce], cosines)
	}
	// An angle's size is its rest beyond the nearest whole number of quarter turns.
	var quarters [atOnce]uint64
	var rests, sines [atOnce]float64
	cosines = cosines[:len(angles)]
	for i, angle := range angles {
		size := math.Abs(angle)
		nearest := (int64(size*(4/math.Pi)) + 1) >> 1
		eighths := float64(2 * nearest)
		quarters[i] = uint64(nearest)
		rests[i] = size - eighths*eighthTurnHigh - eighths*eighthTurnMiddle - eighths*eighthTurnLow
	}
	for i, r := range rests[:len(angles)] {
		s := r * r
		sines[i] = r + r*s*(((((sin5*s+sin4)*s+sin3)*s+sin2)*s+sin1)*s+sin0)
		cosines[i] = 1 - 0.5*s + s*s*(((((cos5*s+cos4)*s+cos3)*s+cos2)*s+cos1)*s+cos0)
	}
	for i, angle := range angles {
		if !(math.Abs(angle) < largeAngle) {
			angles[i], cosines[i] = math.Sincos(angle)
			continue
		}
		// An odd quarter turn swaps the two, and a half turn negates them.
		sin, cos, turns := math.Float64bits(sines[i]), math.Float64bits(cosines[i]), quarters[i]
		swap := (sin ^ cos) & -(turns & 1)
		sinSign, cosSign := (turns<<62^math.Float64bits(angle))&signBit, (turns+1)<<62&signBit
		angles[i], cosines[i] = math.Float64frombits(sin^swap^sinSign), math.Float64frombits(cos^swap^cosSign)
	}
}

// Harmonics writes two rows of dst for each amplitude: that times the cosines, and then times the sines, of the next
// multiple of some angles, beginning with the angles themselves. A row is as long as sines. Each multiple comes from
// the one before by the addition formulas.
func Harmonics(dst []float32, sines, cosines, amplitudes []float64) {
	n := len(sines)
	dst, cosines = first(dst, 2*n*len(amplitudes)), cosines[:n:len(cosines)]
	if len(dst) == 0 || n%wholeVector != 0 {
		harmonicsGo(dst, sines, cosines, amplitudes)
		return
	}
	harmonics(dst, sines, cosines, amplitudes)
}

func harmonicsGo(dst []float32, sines, cosines, amplitudes []float64) {
	n := len(sines)
	for i, turnSin := range sines {
		turnCos := cosines[i]
		sin, cos := turnSin, turnCos
		for k, amplitude := range amplitudes {
			dst[2*k*n+i], dst[(2*k+1)*n+i] = float32(amplitude*cos), float32(amplitude*sin)
			sin, cos = sin*turnCos+cos*turnSin, cos*turnCos-sin*turnSin
		}
	}
}
