package record

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"codeberg.org/sbinet/npyio/npz"
)

func readNPZ(file *io.SectionReader) (*Record, error) {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil {
		return nil, fmt.Errorf("the NPZ file is damaged or cut short: %w", err)
	}
	var names []string
	for _, member := range archive.File {
		names = append(names, strings.TrimSuffix(member.Name, ".npy"))
	}
	find := func(name string) int {
		if exact := slices.Index(names, name); exact >= 0 {
			return exact
		}
		return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
	}
	// The last array of each layout, the pressure, is optional.
	wanted, read := []string{"x", "y", "t", "u", "v", "p"}, readFrames
	if find("U_star") >= 0 || find("X_star") >= 0 {
		wanted, read = []string{"X_star", "t", "U_star", "p_star"}, readPoints
	}
	arrays := make([]*array, len(wanted))
	for k, name := range wanted {
		if at := find(name); at >= 0 {
			if arrays[k], err = openArray(archive.File[at]); err != nil {
				return nil, err
			}
		} else if k < len(wanted)-1 {
			return nil, fmt.Errorf("there is no array %s among %.40q; an NPZ file needs x, y, t, u and v, or X_star, t and U_star",
				name, names[:min(len(names), 12)])
		}
	}
	return read(arrays)
}

// readFrames reads the layout of [Record.WriteNPZ], in which x and y may also
// come from numpy.meshgrid.
func readFrames(arrays []*array) (*Record, error) {
	x, y, t, u, v, p := arrays[0], arrays[1], arrays[2], arrays[3], arrays[4], arrays[5]
	nx, ny, meshed := x.size, y.size, !x.isVector() || !y.isVector()
	if meshed {
		if len(x.shape) != 2 || !slices.Equal(x.shape, y.shape) {
			return nil, fmt.Errorf("%v and %v must be vectors, or both of the shape (y, x)", x, y)
		}
		ny, nx = x.shape[0], x.shape[1]
	}
	for _, field := range arrays[3:] {
		if err := field.expect("(t, y, x)", t.size, ny, nx); err != nil {
			return nil, err
		}
	}
	if err := CheckSize(nx, ny, t.size); err != nil {
		return nil, err
	}
	xs, errX := x.coordinates()
	ys, errY := y.coordinates()
	if err := cmp.Or(errX, errY); err != nil {
		return nil, err
	}
	at, err := place(nx*ny, t, p != nil, func(n int) [2]float64 {
		if meshed {
			return [2]float64{xs[n], ys[n]}
		}
		return [2]float64{xs[n%nx], ys[n/nx]}
	})
	if err != nil {
		return nil, err
	}
	sample := func(index []int) int { return at.sample(index[1]*nx+index[2], index[0]) }
	return at.Record, cmp.Or(
		copyInto(at.Velocity, u, func(index []int) int { return 2 * sample(index) }),
		copyInto(at.Velocity, v, func(index []int) int { return 2*sample(index) + 1 }),
		copyInto(at.Pressure, p, sample))
}

// readPoints reads the layout of Raissi's cylinder file, which lists its points.
func readPoints(arrays []*array) (*Record, error) {
	x, t, u, p := arrays[0], arrays[1], arrays[2], arrays[3]
	points := x.size / 2
	err := cmp.Or(x.expect("(points, 2)", points, 2), u.expect("(points, 2, t)", points, 2, t.size), p.expect("(points, t)", points, t.size))
	if err != nil {
		return nil, err
	}
	xys, err := x.coordinates()
	if err != nil {
		return nil, err
	}
	at, err := place(points, t, p != nil, func(n int) [2]float64 { return [2]float64(xys[2*n:]) })
	if err != nil {
		return nil, err
	}
	return at.Record, cmp.Or(
		copyInto(at.Velocity, u, func(index []int) int { return 2*at.sample(index[0], index[2]) + index[1] }),
		copyInto(at.Pressure, p, func(index []int) int { return at.sample(index[0], index[1]) }))
}

// copyInto copies an array, unless it is nil, to the places that its indices map to.
func copyInto(values []float32, a *array, place func(index []int) int) error {
	if a == nil {
		return nil
	}
	return a.each(func(index []int, value float64) { values[place(index)] = float32(value) })
}

// A placement maps the points and frames of a file, in any order, to a record.
type placement struct {
	*Record
	nodes, frames []int
}

func (p *placement) sample(point, frame int) int { return p.nodes[point]*len(p.T) + p.frames[frame] }

// place finds the grid that the points fill, and makes an empty record on it.
func place(points int, t *array, withPressure bool, position func(n int) [2]float64) (*placement, error) {
	times, err := t.coordinates()
	if err != nil {
		return nil, err
	}
	p := &placement{}
	rising := slices.Sorted(slices.Values(times))
	for _, time := range times {
		frame, _ := slices.BinarySearch(rising, time)
		if frame+1 < len(rising) && rising[frame+1] == time {
			return nil, fmt.Errorf("t holds %v twice", time)
		}
		p.frames = append(p.frames, frame)
	}
	if points == 0 {
		return nil, CheckSize(0, 0, len(times))
	}
	rulers := make([]ruler, 2)
	for n := range points {
		at := position(n)
		if err := cmp.Or(rulers[0].add(at[0], n), rulers[1].add(at[1], n)); err != nil {
			return nil, err
		}
	}
	drawGrid(rulers, points)
	if err := checkLines(rulers, points, "point"); err != nil {
		return nil, err
	}
	if p.nodes, err = nodesOf(rulers, points, position); err != nil {
		return nil, err
	}
	p.Record, err = New(rulers[0].lines, rulers[1].lines, rising, withPressure)
	return p, err
}

// nodesOf returns the node of each point, if each node has exactly one.
func nodesOf(rulers []ruler, points int, position func(n int) [2]float64) ([]int, error) {
	xs, ys := rulers[0].lines, rulers[1].lines
	nodes, pointOf := make([]int, points), slices.Repeat([]int{-1}, len(xs)*len(ys))
	for n := range nodes {
		at := position(n)
		nodes[n] = rulers[0].ticks[at[0]].index*len(ys) + rulers[1].ticks[at[1]].index
		if earlier := pointOf[nodes[n]]; earlier >= 0 {
			return nil, fmt.Errorf("point %d is a duplicate: point %d is at x = %v, y = %v already", n, earlier, at[0], at[1])
		}
		pointOf[nodes[n]] = n
	}
	if hole := slices.Index(pointOf, -1); hole >= 0 {
		return nil, fmt.Errorf("the grid has a hole at x = %v, y = %v; a point in a solid is needed too, with NaN velocities",
			xs[hole/len(ys)], ys[hole%len(ys)])
	}
	return nodes, nil
}

// WriteNPZ writes the float64 vectors x, y and t, and the float32 arrays u, v and,
// if the record has it, p, each of the shape (t, y, x).
func (r *Record) WriteNPZ(w io.Writer) error {
	archive := npz.NewWriter(w)
	err := cmp.Or(archive.Write("x.npy", r.X), archive.Write("y.npy", r.Y), archive.Write("t.npy", r.T),
		archive.Write("u.npy", r.frames(r.Velocity, 2)), archive.Write("v.npy", r.frames(r.Velocity[1:], 2)))
	if err == nil && r.Pressure != nil {
		err = archive.Write("p.npy", r.frames(r.Pressure, 1))
	}
	return cmp.Or(err, archive.Close())
}

// frames arranges one of every stride values by t, y and x.
func (r *Record) frames(values []float32, stride int) [][][]float32 {
	frames := make([][][]float32, len(r.T))
	for k := range frames {
		for j := range r.Y {
			row := make([]float32, len(r.X))
			for i := range row {
				row[i] = values[stride*r.Sample(i, j, k)]
			}
			frames[k] = append(frames[k], row)
		}
	}
	return frames
}
