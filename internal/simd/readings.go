package simd

import "math"

//go:generate go run -C gen . Readings

// MaskReadings holds each value within ± its limit, and sets the mask to 1, if the value is wanted and is not NaN.
// Otherwise it sets both to 0. Each element of wanted is 1 or 0.
func MaskReadings(values, mask, wanted, limits []float32) {
	n := len(values)
	maskReadings(values, first(mask, n), first(wanted, n), first(limits, n))
}

func maskReadingsGo(values, mask, wanted, limits []float32) {
	for i, value := range values {
		if wanted[i] == 0 || math.IsNaN(float64(value)) {
			values[i], mask[i] = 0, 0
		} else {
			values[i], mask[i] = min(max(value, -limits[i]), limits[i]), 1
		}
	}
}
