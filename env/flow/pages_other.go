//go:build !linux

package flow

// newRecord returns n zeros.
func newRecord(n int) []float32 { return make([]float32, n) }
