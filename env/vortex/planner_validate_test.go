//go:build validate

package vortex

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wakegym/wakegym/env"
)

func TestValidatePlanner(t *testing.T) {
	for _, c := range []struct {
		definition                     env.Definition
		episodes, finer, finest, dense int
		side                           float64
	}{
		{Feng(), 1000, 300, 40, 12, 0.03},
		{Gunnarson(), 200, 40, 5, 2, 0.08},
		{Chaos(), 200, 40, 5, 2, 0.06},
	} {
		t.Run(c.definition.ID, func(t *testing.T) {
			s := plannerFor(t, c.definition, nil)
			planned := plannedSteps(t, s, 1, c.episodes)
			sum, unreachable := 0, 0
			for _, steps := range planned {
				sum += steps
				if steps == 0 {
					unreachable++
				}
			}
			t.Logf("%d episodes: %d unreachable, the rest in %.2f steps",
				c.episodes, unreachable, float64(sum)/float64(c.episodes-unreachable))
			t.Run("effort 2", func(t *testing.T) { checkNoFaster(t, s, planned, plannedSteps(t, s, 2, c.finer)) })
			t.Run("effort 4", func(t *testing.T) { checkNoFaster(t, s, planned, plannedSteps(t, s, 4, c.finest)) })
			t.Run("exhaustive", func(t *testing.T) { checkAgainstExhaustive(t, s, c.dense, 24, c.side) })
		})
	}
}

// A slower swimmer can reach only some of its targets.
func TestValidatePlannerVerdicts(t *testing.T) {
	for speed, d := range map[float64]env.Definition{0.68: Feng(), 0.5: Chaos()} {
		t.Run(d.ID, func(t *testing.T) {
			s := plannerFor(t, d, env.Values{"swim_speed": speed, "max_steps": 60})
			planned := plannedSteps(t, s, 1, 60)
			if !slices.Contains(planned, 0) || slices.Max(planned) == 0 {
				t.Error("every target gets the same verdict")
			}
			checkNoFaster(t, s, planned, plannedSteps(t, s, 2, len(planned)))
			checkAgainstExhaustive(t, s, 10, 24, 0.05)
		})
	}
}

func TestValidatePlannerOfASlowSwimmer(t *testing.T) {
	for _, d := range []env.Definition{Feng(), Gunnarson()} {
		for _, speed := range []float64{0.05, 0.1, 0.15, 0.2} {
			t.Run(fmt.Sprint(d.ID, "/", speed), func(t *testing.T) {
				s := slowSwimmer(t, d, speed)
				checkNoFaster(t, s, plannedSteps(t, s, 1, 100), plannedSteps(t, s, 3, 100))
				checkAgainstExhaustive(t, s, 5, 12, speed/10)
			})
		}
	}
}

func TestValidatePlannerByTurnRate(t *testing.T) {
	jiao := env.Values{"time_step": 0.1, "max_steps": 900, "success_radius": 0.15}
	checkAgainstFreeHeadings(t, Gunnarson(), jiao, 20)
	s := turner(t, Gunnarson(), jiao)
	checkNoFaster(t, s, plannedSteps(t, s, 1, 20), plannedSteps(t, s, 2, 20))
	s = turner(t, Feng(), nil)
	checkNoFaster(t, s, plannedSteps(t, s, 1, 100), plannedSteps(t, s, 2, 100))
	s = turner(t, Feng(), env.Values{
		"swim_speed": 1.1, "start_disc": []float64{3, -0.6, 0.4}, "target_disc": []float64{4, 0.6, 0.5},
	})
	checkAgainstExhaustive(t, s, 40, 7, 0.04)
}
