package flow

import "slices"

// A mask marks the solid nodes of a grid. Each stands for the points nearest to it.
type mask struct {
	x, y  *axis
	solid []byte // 1 or 0, by x and then y
}

// newMask returns nil if no node is solid.
func newMask(x, y *axis, solid []byte) *mask {
	if !slices.Contains(solid, 1) {
		return nil
	}
	return &mask{x, y, solid}
}

func (m *mask) covers(x, y float64) bool {
	i, alongX := m.x.locate(x)
	j, alongY := m.y.locate(y)
	return m.solid[(i+int(alongX+0.5))*len(m.y.nodes)+j+int(alongY+0.5)] == 1
}
