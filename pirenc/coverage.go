package pirenc

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/sensor"
)

// A Coverage is the range of sensors and of episodes that an encoder met in training.
type Coverage struct {
	Layouts []string `json:"layouts"`
	// Counts holds the fewest and the most sensors.
	Counts     [2]int `json:"sensor_count"`
	Modalities string `json:"modalities"`
	// Noise and FaultRate are the largest.
	Noise     float64 `json:"sensor_noise"`
	FaultRate float64 `json:"fault_rate"`
	// Radius is nil if it was the medium's default.
	Radius *float64 `json:"sensor_radius,omitempty"`
	// Positions is empty unless training met these alone.
	Positions []float64 `json:"sensor_positions,omitempty"`
	// MaxSteps is the length of the longest episode, or 0 if that is not known.
	MaxSteps int `json:"max_steps"`
	// Source is the medium's. Stretch is the part of it that training met, or nil for all of it.
	Source  string       `json:"source,omitempty"`
	Stretch *env.Stretch `json:"stretch,omitempty"`
}

// sensorCoverage returns the range of sensors that [source.placeFirst] draws for the settings.
func sensorCoverage(s sensor.Settings, everyLayout bool, defaultRadius float64) Coverage {
	c := Coverage{
		Layouts: []string{s.Layout}, Counts: [2]int{s.Count, s.Count}, Modalities: s.Modalities,
		Noise: s.Noise, FaultRate: min(1, 1.5*s.FaultRate), Positions: s.Positions,
	}
	if everyLayout {
		c.Layouts = []string{sensor.Irregular, sensor.Faulty, sensor.Surrounding}
	}
	if len(s.Positions) == 0 {
		c.Counts = [2]int{s.Count - s.Count/2, mostSensors(s)}
	}
	if s.Radius != defaultRadius {
		c.Radius = &s.Radius
	}
	return c
}

func (j *Job) coverage() Coverage {
	a := j.Array
	c := sensorCoverage(a.Settings, j.EveryLayout, a.Medium.SensorRadius)
	c.MaxSteps, c.Source = a.Inner.Spec.MaxSteps, a.Medium.Source
	if a.Inner.Spec.Record.IsSplit() {
		c.Stretch = &a.Inner.Spec.Record.Training
	}
	return c
}

// Serves returns an error, which begins with "was made for", unless the model was trained for the
// array's physics, or for numbers on both sides of it, and on all of its field, window and episode.
func (m *Model) Serves(array *sensor.Array) error {
	medium := array.Medium
	b := array.Settings.Extent(medium.Bounds)
	refusal := func(what string, trained, here any) error {
		return fmt.Errorf("was made for %s with %s %v, and here that is %v", m.Env, what, trained, here)
	}
	if !sameQuantities(m.Quantities, medium.Quantities) {
		return refusal("the channels", env.Medium{Quantities: m.Quantities}.Channels(), medium.Channels())
	}
	for _, name := range slices.Sorted(maps.Keys(medium.Physics)) {
		met := m.physicsMet(name)
		if !met.spans(medium.Physics[name]) {
			return refusal(name, met, medium.Physics[name])
		}
	}
	corners := func(r env.Rect) []float64 { return []float64{r.X0, r.Y0, r.X1, r.Y1} }
	steps := 0
	for _, v := range m.variants() {
		steps = max(steps, v.Coverage.MaxSteps)
	}
	switch {
	case m.TimeStep != medium.TimeStep:
		return refusal("time_step", m.TimeStep, medium.TimeStep)
	case !m.Bounds.Contains(b.X0, b.Y0) || !m.Bounds.Contains(b.X1, b.Y1):
		return refusal("a field and sensors within", corners(m.Bounds), corners(b))
	case array.Settings.Window > m.Window:
		return refusal("a window of at most", m.Window, array.Settings.Window)
	case !medium.Passive && !medium.Stationary && steps > 0 && array.Inner.Spec.MaxSteps > steps:
		return refusal("episodes whose steps number at most", steps, array.Inner.Spec.MaxSteps)
	}
	return nil
}

// outOfDistribution lists the ways in which an array that the model serves lies outside what training met.
// Its sensors are held against those of the variant that comes nearest.
func (m *Model) outOfDistribution(array *sensor.Array) (ways []string) {
	physics := array.Medium.Physics
	for _, name := range slices.Sorted(maps.Keys(physics)) {
		met := m.physicsMet(name)
		if !slices.Contains(met, physics[name]) {
			ways = append(ways, fmt.Sprintf("%s %s (it met %s)", name, physics[name], met))
		}
	}
	var gaps [][]string
	known := array.Medium.Source == "" || ways != nil // other physics always come from another record
	for _, v := range m.variants() {
		gaps, known = append(gaps, v.Coverage.gaps(array)), known || v.Coverage.Source == array.Medium.Source
	}
	ways = append(ways, slices.MinFunc(gaps, func(a, b []string) int { return len(a) - len(b) })...)
	if !known {
		ways = append(ways, "another record of the flow")
	}
	return ways
}

// gaps lists the ways in which an array's sensors lie outside the coverage.
func (c *Coverage) gaps(array *sensor.Array) (ways []string) {
	s := &array.Settings
	note := func(outside bool, option string, here any, met string, bounds ...any) {
		if outside {
			ways = append(ways, fmt.Sprintf("%s=%s (it met %s)", option, env.Format(here), fmt.Sprintf(met, bounds...)))
		}
	}
	radius := *cmp.Or(c.Radius, &array.Medium.SensorRadius)
	note(!slices.Contains(c.Layouts, s.Layout), "sensors", s.Layout, "%s", strings.Join(c.Layouts, ", "))
	note(s.Count < c.Counts[0] || s.Count > c.Counts[1], "sensor_count", s.Count, "%d to %d", c.Counts[0], c.Counts[1])
	note(c.Modalities != sensor.RandomModalities && s.Modalities != c.Modalities,
		"modalities", s.Modalities, "%s", c.Modalities)
	note(s.Noise > c.Noise, "sensor_noise", s.Noise, "up to %.4g", c.Noise)
	note(s.Layout == sensor.Faulty && s.FaultRate > c.FaultRate+1e-9,
		"fault_rate", s.FaultRate, "up to %.4g", c.FaultRate)
	note(s.Layout == sensor.Surrounding && s.Radius != radius, "sensor_radius", s.Radius, "%.4g", radius)
	if len(c.Positions) > 0 && !slices.Equal(s.Positions, c.Positions) {
		ways = append(ways, "other positions than the sensor_positions that it met")
	}
	return ways
}

// InSample tells whether training met frames of the stretch in which the array plays that seed.
func (m *Model) InSample(array *sensor.Array, seed uint64) bool {
	record := array.Inner.Spec.Record
	return record != nil && slices.ContainsFunc(m.variants(), func(v Variant) bool {
		c := &v.Coverage
		return c.Source == array.Medium.Source && (c.Stretch == nil || c.Stretch.Overlaps(record.StretchOf(seed)))
	})
}

// checkWindowFits refuses a record with a stretch that cannot hold one window.
func checkWindowFits(array *sensor.Array) error {
	span := float64(array.Settings.Window-1) * array.Medium.TimeStep
	if record := array.Inner.Spec.Record; record != nil && record.Shortest() <= span {
		return fmt.Errorf("a window of %d steps spans %.4g, and the record's shortest stretch only %.4g; "+
			"use a shorter window or a longer record", array.Settings.Window, span, record.Shortest())
	}
	return nil
}
