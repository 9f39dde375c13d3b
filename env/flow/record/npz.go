package record

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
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
	// The last array of each layout, the pressure, is optional.
	wanted, own := strings.Split(columnLetters, ""), archive.Comment == ownComment
	listsPoints := slices.ContainsFunc(names, func(name string) bool {
		return strings.EqualFold(name, "U_star") || strings.EqualFold(name, "X_star")
	})
	if listsPoints {
		wanted = []string{"X_star", "t", "U_star", "p_star"}
	}
	arrays, named := make([]*array, len(wanted)), units{}
	for k, name := range wanted {
		switch found := findArray(names, name); {
		case len(found) > 1:
			return nil, fmt.Errorf("the arrays %.40q and %.40q could both be %s; rename one", names[found[0]], names[found[1]], name)
		case len(found) == 1:
			if arrays[k], err = openArray(archive.File[found[0]]); err != nil {
				return nil, err
			}
			if column, unit := columnOf(arrays[k].name); column >= 0 {
				named[column] = unit
			}
		case k < len(wanted)-1:
			return nil, fmt.Errorf("there is no array %s among %.40q; an NPZ file needs x, y, t, u and v, or X_star, t and U_star",
				name, names[:min(len(names), 12)])
		}
	}
	var r *Record
	switch {
	case listsPoints:
		r, err = readPoints(arrays)
	case arrays[columnT].size == arrays[columnU].size:
		r, err = readColumns(arrays)
	default:
		r, err = readFrames(arrays, own)
	}
	if err != nil || own {
		return r, err
	}
	if err := r.setUnits(named); err != nil {
		return nil, err
	}
	return r, r.vet(named)
}

// findArray returns the places of the names that come closest to the wanted one:
// itself, or else itself in another letter case, or else its other spellings.
func findArray(names []string, wanted string) (found []int) {
	for _, matches := range []func(name string) bool{
		func(name string) bool { return name == wanted },
		func(name string) bool { return strings.EqualFold(name, wanted) },
		func(name string) bool {
			column, _ := columnOf(name)
			return column >= 0 && spellings[column][0] == wanted
		},
	} {
		for at, name := range names {
			if matches(name) {
				found = append(found, at)
			}
		}
		if found != nil {
			break
		}
	}
	return found
}

// readFrames reads the layout of [Record.WriteNPZ]. In a file that is not our own, the
// axes may come in any order, and x and y from numpy.meshgrid.
func readFrames(arrays []*array, own bool) (*Record, error) {
	x, y, t, u, v, p := arrays[0], arrays[1], arrays[2], arrays[3], arrays[4], arrays[5]
	nx, ny, meshed := x.size, y.size, !x.isVector() || !y.isVector()
	if meshed {
		if len(x.shape) != 2 || !slices.Equal(x.shape, y.shape) {
			return nil, fmt.Errorf("%v and %v must be vectors, or both of the shape (y, x), or have the shape of u as t does", x, y)
		}
		ny, nx = x.shape[0], x.shape[1]
	}
	fitting, err := fittingOrders(arrays[columnU:], [3]int{nx, ny, t.size})
	if err != nil {
		return nil, err
	}
	if own {
		fitting = fitting[:1]
	} else if meshed && nx == ny { // the fields follow the mesh
		fitting = slices.DeleteFunc(fitting, func(o order) bool { return o[columnX] < o[columnY] })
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
	read := func(o order) error {
		return at.copyFields(u, v, p, func(index []int) int {
			return at.sample(index[o[columnY]]*nx+index[o[columnX]], index[o[columnT]])
		})
	}
	chosen, err := at.chooseOrder(fitting, read)
	if err != nil {
		return nil, err
	}
	return at.Record, read(chosen)
}

// readColumns reads arrays of one shape, which give each sample its own x, y and t.
func readColumns(arrays []*array) (*Record, error) {
	u, v, p := arrays[columnU], arrays[columnV], arrays[columnP]
	for _, a := range arrays {
		if err := a.expect("of "+u.name, u.shape...); err != nil {
			return nil, err
		}
	}
	lines, samples, err := locate(3, u.size, func(axis int, visit func(int, float64)) error { return arrays[axis].eachCoordinate(visit) })
	if err != nil {
		return nil, err
	}
	r, err := New(lines[columnX], lines[columnY], lines[columnT], p != nil)
	if err != nil {
		return nil, err
	}
	return r, r.copyFields(u, v, p, func(index []int) int { return int(samples[u.offset(index)]) })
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

// copyFields copies u, v and p, which may be nil, to the samples that their indices map to.
func (r *Record) copyFields(u, v, p *array, sample func(index []int) int) error {
	return cmp.Or(
		copyInto(r.Velocity, u, func(index []int) int { return 2 * sample(index) }),
		copyInto(r.Velocity, v, func(index []int) int { return 2*sample(index) + 1 }),
		copyInto(r.Pressure, p, sample))
}

// copyInto copies an array, unless it is nil, to the places that its indices map to.
func copyInto(values []float32, a *array, place func(index []int) int) error {
	if a == nil {
		return nil
	}
	return a.each(func(index []int, value float64) { values[place(index)] = float32(value) })
}
