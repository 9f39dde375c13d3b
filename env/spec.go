package env

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/internal/errtext"
)

// A Spec is all that an agent needs to know about an environment.
type Spec struct {
	// Identity is filled in by the registry; a Task leaves it empty.
	Identity

	Observation Fields `json:"observation"`
	Action      Fields `json:"action"`
	// Info holds diagnostics. A batch puts the field "seed" before the task's
	// own. A field named "success" gives the task a success rate.
	Info Fields `json:"info"`
	// Metrics declares the scores that the task has beside its return and its success.
	Metrics []Metric `json:"metrics,omitempty"`
	// MaxSteps is the step at which the batch truncates an episode.
	MaxSteps int `json:"max_steps"`
	// ResetOptions declares what Start.Options may hold.
	ResetOptions Options `json:"reset_options"`

	// Record is set if the task plays a record once.
	Record *Record `json:"record,omitempty"`
	// Records takes the place of Record if options vary and their variants play different ones, or only some play one.
	Records []Record `json:"records,omitempty"`
	// InSample means that the test episodes play in frames which training has met.
	InSample bool `json:"in_sample,omitempty"`
	// Inexact means that an episode may not repeat from its seed and actions, as with a user's simulator.
	Inexact bool `json:"inexact,omitempty"`
	// Encoder is set if the observation comes from one.
	Encoder *EncoderInfo `json:"encoder,omitempty"`
	// Caveats holds sentences that belong beside any score.
	Caveats []string `json:"caveats,omitempty"`
}

// Check refuses a spec that no batch could serve.
func (s *Spec) Check() error {
	if s.MaxSteps < 1 || s.Observation.Size() < 1 || s.Action.Size() < 1 {
		return errors.New("it needs an observation, an action and a step limit")
	}
	names := []string{SuccessRate}
	for _, m := range s.Metrics {
		scalar := slices.ContainsFunc(s.Info, func(f Field) bool { return f.Name == m.Info && f.Size() == 1 })
		if !scalar || m.Name == "" || slices.Contains(names, m.Name) {
			return fmt.Errorf("metric %s needs a name of its own, and a scalar of the info", errtext.Show(m.Name))
		}
		names = append(names, m.Name)
	}
	return s.Action.CheckBounded()
}

// An EncoderInfo identifies an encoder. A policy understands only the one that it was trained through.
type EncoderInfo struct {
	// Digest is the SHA-256 of its file. If the encoder varies, it holds those of all, in order and parted by spaces.
	Digest string `json:"digest"`
	// Builtin means that it ships with the environment, so that its name always stands for this digest.
	Builtin bool `json:"builtin"`
}

// Within tells whether each of e's encoders is among those of a digest.
func (e *EncoderInfo) Within(digest string) bool {
	known := strings.Fields(digest)
	return !slices.ContainsFunc(strings.Fields(e.Digest), func(own string) bool { return !slices.Contains(known, own) })
}

// An Identity tells which problem an environment poses.
type Identity struct {
	ID string `json:"id"`
	// Options holds the options that differ from their defaults.
	Options Values `json:"options"`
	// Fingerprint covers ID, Options and the contents of the task's data.
	Fingerprint string `json:"fingerprint"`
}

// String gives the id and the options, as in "Vortex-v0 observe=phase".
func (i Identity) String() string { return strings.TrimSpace(i.ID + " " + i.Options.String()) }

// A Field is a named tensor inside a row. Whatever its type, it is stored in
// the row's floating-point numbers, in row-major order.
type Field struct {
	Name string `json:"name"`
	// Type is Float, Int or Bool.
	Type Type `json:"type"`
	// Shape is empty for a scalar.
	Shape []int `json:"shape"`
	// Low and High bound every element. Those of an action are finite.
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	Help string  `json:"help"`
}

// FloatField declares a field of real numbers between low and high.
func FloatField(name string, low, high float64, help string, shape ...int) Field {
	return Field{Name: name, Type: Float, Shape: append([]int{}, shape...), Low: low, High: high, Help: help}
}

// BoolField declares a field of zeros and ones.
func BoolField(name, help string, shape ...int) Field {
	field := FloatField(name, 0, 1, help, shape...)
	field.Type = Bool
	return field
}

// Size is the number of elements.
func (f Field) Size() int {
	size := 1
	for _, extent := range f.Shape {
		size *= extent
	}
	return size
}

// PastPrefix begins the name of each field of an observation that holds earlier steps, along its first axis.
const PastPrefix = "past_"

// Fields is the layout of a row: its fields, one after another.
type Fields []Field

// Size is the length of the row.
func (fs Fields) Size() int {
	size := 0
	for _, f := range fs {
		size += f.Size()
	}
	return size
}

// Offset returns where the named field starts in the row, or -1.
func (fs Fields) Offset(name string) int {
	i := slices.IndexFunc(fs, func(f Field) bool { return f.Name == name })
	if i < 0 {
		return -1
	}
	return fs[:i].Size()
}

// String lists names and shapes, as in "target[2] time[]".
func (fs Fields) String() string {
	parts := make([]string, len(fs))
	for i, f := range fs {
		parts[i] = f.Name + strings.ReplaceAll(fmt.Sprint(f.Shape), " ", ",")
	}
	return strings.Join(parts, " ")
}

// CheckRows returns the first value in whole rows that its field's type or bounds rule out.
func CheckRows[T float32 | float64](fields Fields, rows []T) error {
	for len(rows) > 0 {
		for _, f := range fields {
			for _, x := range rows[:f.Size()] {
				whole := float64(x) == math.Trunc(float64(x))
				if !(T(f.Low) <= x && x <= T(f.High)) || f.Type != Float && !whole {
					return fmt.Errorf("field %s holds %v, which is no %s from %v to %v",
						errtext.Show(f.Name), x, f.Type, f.Low, f.High)
				}
			}
			rows = rows[f.Size():]
		}
	}
	return nil
}

// CheckBounded refuses actions that have no finite range.
func (fs Fields) CheckBounded() error {
	for _, field := range fs {
		if !(field.Low < field.High) || math.IsInf(field.High-field.Low, 0) {
			return fmt.Errorf("action %s needs finite bounds, low below high", errtext.Show(field.Name))
		}
	}
	return nil
}
