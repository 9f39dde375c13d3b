package env

// LatentField names the field of an observation that a [Reconstructor] decodes.
const LatentField = "latent"

// A Reconstructor is a Task whose agent observes an encoding of the field.
type Reconstructor interface {
	// Reconstruct decodes the encoding with which latent begins. It writes the medium's channels for each of the
	// positions, given as x, y, x, y, ..., or NaN where it has no estimate. It leaves the task as it found it.
	Reconstruct(latent []float32, positions, values []float64)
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

// Union returns the smallest rectangle that holds both.
func (r Rect) Union(other Rect) Rect {
	return Rect{X0: min(r.X0, other.X0), Y0: min(r.Y0, other.Y0), X1: max(r.X1, other.X1), Y1: max(r.Y1, other.Y1)}
}
