package simd

// The generator reads this file for the layout of Cell. It must compile alone.

// A Cell is a point within a table that has three axes.
type Cell struct {
	// First is the index of the entry at the corner that is lowest along every axis.
	First int
	// Along holds the fraction of the way to the next entry of each axis.
	Along [3]float32
}
