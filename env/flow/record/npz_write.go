package record

import (
	"archive/zip"
	"cmp"
	"io"

	"codeberg.org/sbinet/npyio/npy"
)

// ownComment marks an archive that is to be read as it stands, with nothing inferred.
const ownComment = "wakegym record (t, y, x)"

// WriteNPZ writes the float64 vectors x, y and t, and the float32 arrays u, v and,
// if the record has it, p, each of the shape (t, y, x).
func (r *Record) WriteNPZ(w io.Writer) error {
	arrays := []any{r.X, r.Y, r.T, r.frames(r.Velocity, 2), r.frames(r.Velocity[1:], 2)}
	if r.Pressure != nil {
		arrays = append(arrays, r.frames(r.Pressure, 1))
	}
	archive := zip.NewWriter(w)
	for column, array := range arrays {
		member, err := archive.Create(spellings[column][0] + ".npy")
		if err == nil {
			err = npy.Write(member, array)
		}
		if err != nil {
			return err
		}
	}
	return cmp.Or(archive.SetComment(ownComment), archive.Close())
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
