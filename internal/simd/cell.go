package simd

// The generator reads this file, which must compile alone.

// A Cell is a point within a table that has three axes.
type Cell struct {
	// First is the index of the entry at the corner that is lowest along every axis.
	First int
	// Along holds the fraction of the way to the next entry of each axis.
	Along [3]float32
}

// MaxCells is the capacity of [Cells]. It is a whole number of vectors.
const MaxCells = 16

// Cells is a [Cell] for each of several points, with an array for each field.
type Cells struct {
	First [MaxCells]int
	Along [3][MaxCells]float32
}

// An Axis finds the cell that holds a coordinate, among unevenly spaced nodes, in constant time.
type Axis struct {
	lo, hi float64
	spans  []span // of each cell
	// perWidth holds the reciprocal of each cell's width.
	perWidth []float64
	// firstCell holds, for each of many equal bins from lo up, the cell at its start.
	firstCell   []int32
	binsPerUnit float64
}

// A span holds the nodes of a cell, the node after them, if there is one, and the cell's index.
type span struct {
	from, to, beyond float64
	cell             int64
}
