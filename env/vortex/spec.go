package vortex

import (
	"fmt"
	"math"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/flow"
)

// overshoot bounds how far outside the arena the last step of an episode ends.
func (c *config) overshoot() float64 { return (c.top.speed + c.SwimSpeed) * c.TimeStep }

// coordinates returns the range that holds every x and y of the arena.
func (c *config) coordinates() (low, high float64) {
	return min(c.arena.X0, c.arena.Y0), max(c.arena.X1, c.arena.Y1)
}

func (c *config) positionField() env.Field {
	low, high := c.coordinates()
	return env.FloatField("position", math.Floor(low-c.overshoot()), math.Ceil(high+c.overshoot()),
		"the swimmer's x and y", 2)
}

// blindFields returns the fields with which every observation begins, whatever is sensed of the flow.
func (c *config) blindFields() env.Fields {
	width, height := c.arena.X1-c.arena.X0, c.arena.Y1-c.arena.Y0
	if c.bodyFrame {
		reach := math.Ceil(math.Hypot(width+c.overshoot(), height+c.overshoot()))
		const help = "the way from the swimmer to its target, ahead and to the left"
		return env.Fields{env.FloatField("target", -reach, reach, help, 2)}
	}
	reach := math.Ceil(max(width, height) + c.overshoot())
	blind := env.Fields{env.FloatField("target", -reach, reach, "the way from the swimmer to its target, Δx and Δy", 2)}
	if c.Position {
		blind = append(blind, c.positionField())
	}
	if c.oriented {
		blind = append(blind, env.FloatField("heading", -1, 1, "the cosine and sine of the swimmer's heading", 2))
	}
	return blind
}

func (c *config) Spec() env.Spec {
	low, high := c.coordinates()
	spec := env.Spec{
		Observation: append(c.blindFields(), c.flowObs.fields...),
		Action: env.Fields{
			env.FloatField("heading", -1, 1, "the heading is π(1 + a): 0 is upstream, -0.5 is +y; other values wrap"),
		},
		Info: env.Fields{
			env.BoolField("success", "the swimmer has reached its target"),
			c.positionField(),
			env.FloatField("phase", 0, 1, "the fraction of the shedding period that has passed"),
			env.FloatField("flow", -c.top.speed, c.top.speed, "the flow's u and v at the swimmer", 2),
		},
		MaxSteps: c.MaxSteps,
		Record:   c.record,
		Caveats:  c.caveats(),
		ResetOptions: env.Options{
			{Name: "start", Type: env.Floats, Length: 2, Min: low, Max: high, Help: "the swimmer's x and y, in the arena"},
			{Name: "target", Type: env.Floats, Length: 2, Min: low, Max: high, Help: "the target's x and y, in the arena"},
			{Name: "phase", Type: env.Float, Min: 0, Max: 1, Help: "the shedding phase at the start"},
		},
	}
	if c.turns {
		const angle = "in radians from +x towards +y"
		spec.Action = env.Fields{
			env.FloatField("turn_rate", -1, 1, "the share of max_turn_rate, to the left; other values are clipped"),
		}
		spec.Info = append(spec.Info, env.FloatField("heading", -math.Pi, math.Pi, "the swimmer's heading, "+angle))
		spec.ResetOptions = append(spec.ResetOptions, env.Option{
			Name: "heading", Type: env.Float, Min: -2 * math.Pi, Max: 2 * math.Pi, Help: "the first heading, " + angle,
		})
	}
	return spec
}

// caveats returns what must be said beside a score that others cannot reproduce.
func (c *config) caveats() []string {
	if c.Flow != flow.Pinball || c.flow.Digest() == flow.PinballDigest {
		return nil
	}
	return []string{"The flow " + flow.Pinball + " was solved with other rounding than the standard record, " +
		"so these are other episodes than those of the standard test."}
}

func (c *config) checkReset(options env.Values) error {
	for _, name := range []string{"start", "target"} {
		point, ok := options[name].([]float64)
		if ok && (!c.arena.Contains(point[0], point[1]) || c.flow.Solid(point[0], point[1])) {
			return fmt.Errorf("option %s: %v is outside the arena %v, or inside a solid", name, point, c.Arena)
		}
	}
	if phase, _ := options["phase"].(float64); phase > 0.5 && c.record != nil {
		return fmt.Errorf("option phase: the flow %s does not repeat, "+
			"so an episode starts in the first half of its stretch, not at %v", c.Flow, phase)
	}
	return nil
}
