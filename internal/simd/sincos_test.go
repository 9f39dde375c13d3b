package simd

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
)

func TestSincosIsTheStandardOne(t *testing.T) {
	angles := []float64{0, math.Copysign(0, -1), 1e-310, 1 << 20, -1e300, math.Inf(1), math.NaN()}
	for eighths := -16; eighths <= 16; eighths++ {
		angle := float64(eighths) * math.Pi / 4
		angles = append(angles, math.Nextafter(angle, -100), angle, math.Nextafter(angle, 100))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 100000 {
		angles = append(angles, 14*random.Float64()-7, 4e6*random.Float64()-2e6)
	}
	same := func(a, b float64) bool {
		// Compilers for other processors may fuse the two differently.
		return math.Float64bits(a) == math.Float64bits(b) || runtime.GOARCH != "amd64" && math.Abs(a-b) < 1e-15
	}
	// A single large angle sends a whole call to the plain loop.
	small := slices.DeleteFunc(slices.Clone(angles), func(angle float64) bool { return !(math.Abs(angle) < largeAngle) })
	subtestPerPath(t, func(t *testing.T) {
		for _, angles := range [][]float64{angles, small} {
			sines, cosines := slices.Clone(angles), make([]float64, len(angles))
			for from, n := 0, 0; from < len(angles); from, n = from+n, (n+1)%40 {
				Sincos(sines[from:min(from+n, len(angles))], cosines[from:])
			}
			for i, angle := range angles {
				if sin, cos := math.Sincos(angle); !same(sines[i], sin) || !same(cosines[i], cos) {
					t.Fatalf("angle %v: got %v and %v, want %v and %v", angle, sines[i], cosines[i], sin, cos)
				}
			}
		}
	})
}

func TestHarmonics(t *testing.T) {
	for n := range 34 {
		onEveryPath(t, n, 1e-7, func(a *arena) ([]float32, []float64) {
			angles, amplitudes := float64s(a.slice(n)), float64s(a.slice(n%7))
			dst, sines, cosines := a.slice(2*n*len(amplitudes)), make([]float64, n), make([]float64, n)
			want, plain := make([]float64, len(dst)), make([]float32, len(dst))
			for i, angle := range angles {
				sines[i], cosines[i] = math.Sincos(angle)
				for k, amplitude := range amplitudes {
					sin, cos := math.Sincos(float64(k+1) * angle)
					want[2*k*n+i], want[(2*k+1)*n+i] = amplitude*cos, amplitude*sin
				}
			}
			Harmonics(dst, sines, cosines, amplitudes)
			if harmonicsGo(plain, sines, cosines, amplitudes); !identical(dst, plain) {
				t.Errorf("%v differs from the plain loop for %d angles", Active(), n)
			}
			return dst, want
		})
	}
}
