package pirenc

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/sensor"
)

// A Variant is what training met under one combination of varied options.
type Variant struct {
	Physics  map[string]string `json:"physics"`
	Coverage Coverage          `json:"coverage"`
}

// variants returns a job for each array of the mix, with that array alone.
func (j *Job) variants() (jobs []*Job) {
	for _, array := range slices.Concat([]*sensor.Array{j.Array}, j.Others) {
		variant := *j
		variant.Array, variant.Others = array, nil
		jobs = append(jobs, &variant)
	}
	return jobs
}

// header describes the model that serves all of the job's arrays, but for its statistics.
func (j *Job) header() (Header, error) {
	first := j.Array.Medium
	h := Header{
		Command: j.Command, Env: j.Env, Shape: j.Settings.Shape, Window: j.Array.Settings.Window,
		Physics: first.Physics, Quantities: first.Quantities, TimeStep: first.TimeStep,
		Bounds: j.Array.Settings.Extent(first.Bounds), Coverage: j.coverage(),
	}
	for _, other := range j.variants()[1:] {
		s, medium := &other.Array.Settings, other.Array.Medium
		if medium.TimeStep != h.TimeStep {
			return h, fmt.Errorf("an encoder serves one time step, and the varied options give %v and %v",
				h.TimeStep, medium.TimeStep)
		}
		if !sameQuantities(medium.Quantities, h.Quantities) {
			return h, fmt.Errorf("an encoder serves one set of quantities, and the varied options give the channels %v and %v",
				first.Channels(), medium.Channels())
		}
		a, b := h.Bounds, s.Extent(medium.Bounds)
		h.Bounds = env.Rect{X0: min(a.X0, b.X0), Y0: min(a.Y0, b.Y0), X1: max(a.X1, b.X1), Y1: max(a.Y1, b.Y1)}
		h.Window = max(h.Window, s.Window)
		h.Others = append(h.Others, Variant{medium.Physics, other.coverage()})
	}
	return h, nil
}

func sameQuantities(a, b []env.Quantity) bool {
	return slices.EqualFunc(a, b, func(a, b env.Quantity) bool {
		return a.Name == b.Name && slices.Equal(a.Channels, b.Channels)
	})
}

// variants lists all that the model met in training.
func (h *Header) variants() []Variant {
	return slices.Concat([]Variant{{h.Physics, h.Coverage}}, h.Others)
}

// A physicsRange holds the distinct values of one part of the physics that training met.
type physicsRange []string

func (h *Header) physicsMet(name string) (met physicsRange) {
	for _, v := range h.variants() {
		if value, ok := v.Physics[name]; ok && !slices.Contains(met, value) {
			met = append(met, value)
		}
	}
	return met
}

// spans tells whether a value was met, or is a number that lies between two which were.
func (r physicsRange) spans(value string) bool {
	x, err := strconv.ParseFloat(value, 64)
	var below, above bool
	for _, met := range r {
		if y, errMet := strconv.ParseFloat(met, 64); err == nil && errMet == nil {
			below, above = below || y < x, above || y > x
		}
	}
	return below && above || slices.Contains(r, value)
}

func (r physicsRange) String() string {
	if len(r) == 0 {
		return "unset"
	}
	return strings.Join(r, " and ")
}
