package agenttest

import (
	"math"
	"testing"
)

// CheckGradient compares grad with central differences of loss in each
// parameter. It leaves params as they were.
func CheckGradient(t *testing.T, name string, params, grad []float32, loss func() float64) {
	t.Helper()
	const step = 2e-3
	var squaredError, squaredSize float64
	for i, value := range params {
		params[i] = value + step
		above := loss()
		params[i] = value - step
		below := loss()
		params[i] = value
		slope := (above - below) / (2 * step)
		squaredError += math.Pow(float64(grad[i])-slope, 2)
		squaredSize += slope * slope
	}
	if relative := math.Sqrt(squaredError / squaredSize); !(relative < 0.01) {
		t.Errorf("the %s's gradient is off by %.2g of its length", name, relative)
	}
}
