package env

// A Reconstructor is a Task that estimates its field from what its sensors have read, as one with an encoder does.
type Reconstructor interface {
	// Reconstruct writes the medium's channels for each of the positions, given as x, y, x, y, ...,
	// or NaN where it has no estimate. It leaves the task as it found it.
	Reconstruct(positions, values []float64)
}

// A FieldSource says whose account of a field is wanted.
type FieldSource string

// The sources.
const (
	TrueField      FieldSource = "truth"
	Reconstruction FieldSource = "reconstruction"
)

// A FieldQuery asks for the present field of some slots.
type FieldQuery struct {
	// Source is TrueField if it is empty.
	Source FieldSource
	// Points holds x, y, x, y, ...
	Points []float64
	// Mask selects the slots; nil selects all.
	Mask []bool
}

// Slots returns how many slots the query selects in a batch of that size.
func (q FieldQuery) Slots(size int) int {
	for _, selected := range q.Mask {
		if !selected {
			size--
		}
	}
	return size
}

// FieldValues answers a [FieldQuery].
type FieldValues struct {
	Channels []string
	Bounds   Rect
	// Values has a row for each selected slot, which holds the channels of one point after another,
	// with NaN where there is no value.
	Values []float32
}

// An Oracle is a batch that tells what its observations hide. Asking changes no episode. What it cannot tell,
// it refuses with an error that matches [errors.ErrUnsupported].
type Oracle interface {
	Env
	// Field reads the field of slots that are active or finished.
	Field(FieldQuery) (FieldValues, error)
	// Plan returns the planner's actions from now on for each slot that mask selects, and no actions for the
	// others. A nil mask selects the active slots.
	Plan(mask []bool, effort int) ([]Plan, error)
}
