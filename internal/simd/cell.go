package simd

// The generator reads this file, which must compile alone, and gen/trilinear.go
// repeats the layout of Cell.

// A Cell is a point within a table that has three axes.
type Cell struct {
	// First is the index of the entry at the corner that is lowest along every axis.
	First int
	// Along holds the fraction of the way to the next entry of each axis.
	Along [3]float32
}
