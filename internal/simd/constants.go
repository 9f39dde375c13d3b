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

// These add up to π/4, and the first two have exact products with small integers.
const (
	eighthTurnHigh   = 7.85398125648498535156e-1
	eighthTurnMiddle = 3.77489470793079817668e-8
	eighthTurnLow    = 2.69515142907905952645e-15
)

// Within an eighth of a turn, sin r is r + r³ × Σ sinK × r²ᴷ, and cos r is 1 − r²/2 + r⁴ × Σ cosK × r²ᴷ.
const (
	sin0, cos0 = -1.66666666666666307295e-1, 4.16666666666665929218e-2
	sin1, cos1 = 8.33333333332211858878e-3, -1.38888888888730564116e-3
	sin2, cos2 = -1.98412698295895385996e-4, 2.48015872888517045348e-5
	sin3, cos3 = 2.75573136213857245213e-6, -2.75573141792967388112e-7
	sin4, cos4 = -2.50507477628578072866e-8, 2.08757008419747316778e-9
	sin5, cos5 = 1.58962301576546568060e-10, -1.13585365213876817300e-11
)
