// Package record reads a flow that was measured or simulated elsewhere, from CSV
// or NPZ, and writes one as NPZ. It leaves the units as it finds them.
package record

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
)

// The limits of a record, which bound the memory that a file can ask for.
const (
	// MaxAxis is the most values of x, of y or of t.
	MaxAxis = 1 << 16
	// MaxNodes is the most nodes in a frame.
	MaxNodes = 1 << 22
	// MaxSamples is the most nodes times frames.
	MaxSamples = 1 << 26
)

// A Record is a series of frames on a rectilinear grid. Values are finite, or NaN
// where they are missing.
type Record struct {
	// X, Y and T each hold at least two values, and rise strictly.
	X, Y, T []float64
	// Velocity holds u and v in turn for each sample; see [Record.Sample].
	Velocity []float32
	// Pressure holds a value for each sample, or is nil.
	Pressure []float32
	// Reach is how many units of X a unit of velocity covers in a unit of T. It
	// is 1 unless the file names units that disagree, such as mm and m/s.
	Reach float64
	// Head is a unit of pressure, in kg/m³ times the square of a unit of velocity. It
	// is 1 unless the file names units that disagree, such as Pa and mm/s.
	Head float64
	// Remarks tell what the reader inferred.
	Remarks []string
}

func (r *Record) remark(format string, values ...any) {
	r.Remarks = append(r.Remarks, fmt.Sprintf(format, values...))
}

// New returns a record of zeros, if its size is within the limits.
func New(x, y, t []float64, withPressure bool) (*Record, error) {
	if err := CheckSize(len(x), len(y), len(t)); err != nil {
		return nil, err
	}
	samples := len(x) * len(y) * len(t)
	r := &Record{X: x, Y: y, T: t, Velocity: make([]float32, 2*samples), Reach: 1, Head: 1}
	if withPressure {
		r.Pressure = make([]float32, samples)
	}
	return r, nil
}

// CheckSize refuses a grid that is too small to interpolate in, or beyond the limits.
func CheckSize(nx, ny, frames int) error {
	switch {
	case min(nx, ny, frames) < 2:
		return fmt.Errorf("a flow needs at least 2 values each of x, y and t, and this has %d, %d and %d", nx, ny, frames)
	case max(nx, ny, frames) > MaxAxis || nx*ny > MaxNodes || nx*ny*frames > MaxSamples:
		return fmt.Errorf("%d × %d nodes in %d frames are too many: the limits are %d along an axis, %d nodes, and %d nodes times frames",
			nx, ny, frames, MaxAxis, MaxNodes, MaxSamples)
	}
	return nil
}

// Nodes is the number of nodes in a frame.
func (r *Record) Nodes() int { return len(r.X) * len(r.Y) }

// Sample numbers the sample at X[i], Y[j] and T[k]. The frames of a node lie together.
func (r *Record) Sample(i, j, k int) int { return (i*len(r.Y)+j)*len(r.T) + k }

// component returns u or v, for 0 or 1, at X[i], Y[j] and T[k].
func (r *Record) component(c, i, j, k int) float64 { return float64(r.Velocity[2*r.Sample(i, j, k)+c]) }

// ReadFile reads a CSV or NPZ file, which it tells apart by their contents. It calls
// progress, unless that is nil, with a rising estimate of the fraction done.
func ReadFile(ctx context.Context, path string, progress func(done float64)) (*Record, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	r, err := Read(ctx, file, info.Size(), progress)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

// Read is [ReadFile] for a file that is open.
func Read(ctx context.Context, file io.ReaderAt, size int64, progress func(done float64)) (*Record, error) {
	start := make([]byte, 8)
	if n, err := file.ReadAt(start, 0); n == 0 && errors.Is(err, io.EOF) {
		return nil, errors.New("the file is empty")
	}
	for _, other := range [][2]string{
		{"MATLAB", "a MATLAB file"}, {"\x89HDF", "an HDF5 file"}, {"\x93NUMPY", "a single NumPy array"},
		{"\x1f\x8b", "compressed with gzip"}, {"wakeflow", "a flow file already"},
	} {
		if bytes.HasPrefix(start, []byte(other[0])) {
			return nil, fmt.Errorf("this is %s, and not CSV or NPZ", other[1])
		}
	}
	read, passes := readCSV, 2
	if bytes.HasPrefix(start, []byte("PK\x03\x04")) {
		read, passes = readNPZ, 1
	}
	watched := &watchedFile{ctx: ctx, file: file, expected: float64(passes) * float64(size), progress: progress}
	r, err := read(io.NewSectionReader(watched, 0, size))
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, err
	}
	return r, nil
}

// vet deals with what a well-formed file can still get wrong.
func (r *Record) vet(u units) error {
	if marker, count := r.blankMarkers(); count > 0 {
		r.remark("a velocity of %v marks missing data, in %d samples", marker, count)
	}
	if u.complete() {
		return nil
	}
	return r.checkPace()
}

// A watchedFile reports how much has been read, and fails once its context ends.
type watchedFile struct {
	ctx            context.Context
	file           io.ReaderAt
	read, expected float64
	progress       func(done float64)
}

func (w *watchedFile) ReadAt(p []byte, offset int64) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := w.file.ReadAt(p, offset)
	if w.read += float64(n); w.progress != nil {
		w.progress(min(w.read/w.expected, 1))
	}
	return n, err
}
