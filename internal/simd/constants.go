package simd

// The generator reads this file, so that the assembly and its twins share
// their constants. It must compile alone.

// Within ±tanhLimit, tanh x is x (1 + P2 x² + … + P8 x⁸) / (1 + Q2 x² + … + Q8 x⁸).
// The coefficients minimise the largest relative error up to 8.7, which is
// 1.5e-8. At the limit the quotient has reached 1.
const (
	tanhLimit = 9.5

	tanhP2, tanhP4, tanhP6, tanhP8 = 0.13403215, 0.0035219386, 2.1043757e-05, 1.3962077e-08
	tanhQ2, tanhQ4, tanhQ6, tanhQ8 = 0.46736538, 0.025977224, 0.00033287567, 8.0238925e-07
)

// From expLow up to expHigh, exp x is a normal float32.
const expLow, expHigh = -87.33, 88.72

// Adam treats smaller magnitudes than these as zero. Moments that get no
// gradient would otherwise decay into denormals, which are slow, and stay there.
const adamMinGrad, adamMinMean, adamMinSquare = 1e-15, 1e-20, 1e-35

// AdamStep holds the coefficients of one step of Adam.
type AdamStep struct {
	GradScale    float32 // multiplies the gradient first
	Beta1, Beta2 float32
	Rate         float32 // with the bias corrections folded in
	Epsilon      float32 // likewise; must be positive
}
