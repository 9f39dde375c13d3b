// Package sensor reads a task's field at a few points, as real instruments
// would: sparsely, in part, with noise and with failures. It works on any
// [env.Measurable]. It also makes what any task senses noisy or late, and keeps a history of observations.
//
// Sensors draw from a random stream of their own, so every layout meets the same
// episodes. A reading that is missing, outside the field or inside a solid is
// masked; its value is then zero and means nothing.
package sensor

import (
	"fmt"
	"slices"

	"github.com/wakegym/wakegym/env"
)

// The layouts.
const (
	Irregular   = "irregular"
	Faulty      = "faulty"
	Surrounding = "surrounding"
)

// The modalities, beside the name of each quantity.
const (
	RandomModalities = "random"
	AllModalities    = "all"
)

// Settings are the options of the sensors.
type Settings struct {
	Layout     string    `option:"sensors" choices:"irregular faulty surrounding" help:"fixed and scattered; on a grid and failing at random; or drawn anew at each step near the agent"`
	Count      int       `option:"sensor_count" range:"1 1024" help:"the number of sensors"`
	Window     int       `option:"window" range:"1 64" help:"how many steps' readings are kept"`
	Modalities string    `option:"modalities" help:"what each sensor reads; random draws it per episode for a fixed sensor, and per step for a moving one"`
	Noise      float64   `option:"sensor_noise" range:"0 100" observes:"true" help:"the standard deviation of the Gaussian noise on each value that is sensed of the flow, in the field's units"`
	LayoutSeed int       `option:"layout_seed" range:"0 2147483647" when:"sensors=irregular" help:"chooses the scattered positions"`
	Positions  []float64 `option:"sensor_positions" range:"-1000000 1000000" when:"sensors=irregular|faulty" help:"your own positions, as x, y, x, y, ..."`
	FaultRate  float64   `option:"fault_rate" range:"0 1" when:"sensors=faulty" help:"the chance that a sensor drops out of a step"`
	Radius     float64   `option:"sensor_radius" range:"0 1000" when:"sensors=surrounding" help:"how far from the agent a sensor may be"`
}

const (
	defaultCount = 16
	maxCount     = 1024
)

// Defaults returns the default settings for a medium.
func Defaults(m env.Medium) Settings {
	return Settings{
		Layout: Irregular, Count: defaultCount, Window: 4, Modalities: RandomModalities,
		FaultRate: 0.3, Radius: m.SensorRadius,
	}
}

// Options declares the settings for a medium. With one quantity there are no
// modalities to choose from.
func Options(m env.Medium) env.Options {
	options := env.Declare(Defaults(m))
	at := slices.IndexFunc(options, func(o env.Option) bool { return o.Name == "modalities" })
	if len(m.Quantities) < 2 {
		return slices.Delete(options, at, at+1)
	}
	options[at].Choices = Modalities(m)
	return options
}

// Modalities lists the values that Settings.Modalities may take.
func Modalities(m env.Medium) []string {
	choices := []string{RandomModalities, AllModalities}
	for _, quantity := range m.Quantities {
		choices = append(choices, quantity.Name)
	}
	return choices
}

// Settle returns the settings among resolved values of [Options], after the
// checks that involve more than one. Count then agrees with Positions.
func Settle(resolved env.Values) (Settings, error) {
	s := env.Fill[Settings](resolved)
	given := len(s.Positions) / 2
	switch {
	case len(s.Positions) == 0:
		return s, nil
	case len(s.Positions)%2 != 0:
		return s, fmt.Errorf("option sensor_positions needs an x and a y for each sensor, and has %d numbers",
			len(s.Positions))
	case given > maxCount:
		return s, fmt.Errorf("option sensor_positions has %d sensors; the limit is %d", given, maxCount)
	case s.Count != defaultCount && s.Count != given:
		return s, fmt.Errorf("option sensor_count is %d, but sensor_positions has %d sensors", s.Count, given)
	case s.LayoutSeed != 0:
		return s, fmt.Errorf("option layout_seed has no effect with sensor_positions")
	}
	s.Count = given
	return s, nil
}
