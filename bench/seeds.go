package bench

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/wakegym/wakegym/env"
)

func (c *compiler) readSeeds() {
	if _, listed := c.Seeds.([]any); !listed {
		for seed := range c.count(cmp.Or[any](c.Seeds, 5), MaxSeeds, "seeds") {
			c.seeds = append(c.seeds, uint64(seed))
		}
		return
	}
	declared := env.Options{{Name: "seeds", Type: env.Ints, Max: float64(env.MaxSeed)}}
	resolved, err := declared.Resolve(env.Values{"seeds": c.Seeds})
	list, _ := resolved["seeds"].([]int)
	distinct := len(slices.Compact(slices.Sorted(slices.Values(list))))
	if c.ok(err, "seeds") && (len(list) == 0 || len(list) > MaxSeeds || distinct < len(list)) {
		c.ok(fmt.Errorf("seeds must be 1 to %d different numbers", MaxSeeds), "seeds")
	}
	for _, seed := range list[:c.scaled(len(list))] {
		c.seeds = append(c.seeds, uint64(seed))
	}
}

// scatter gives each training seed the start of its own block of 65,536 seeds
// below 2^31. Runs that add a slot's index to it then share no episodes. A seed
// whose block an earlier one has takes the next that is free.
func scatter(seeds []uint64) []uint64 {
	// The number of blocks is prime, so that round seeds do not meet in one.
	const blockSize, blocks, stride = 1 << 16, 32749, 20239
	var starts []uint64
	for _, seed := range seeds {
		block := (seed + 1) % blocks * stride % blocks
		for slices.Contains(starts, block*blockSize) {
			block = (block + 1) % blocks
		}
		starts = append(starts, block*blockSize)
	}
	return starts
}

// layoutsBySeed returns the i-th scenario's problems with layout_seed set to each training seed, wherever
// that has an effect. It returns nil if the options that the scenario gives fix the layout.
func (c *compiler) layoutsBySeed(i int, d env.Definition, given env.Values, base problems) map[uint64]problems {
	if given.Each("layout_seed") != nil || given.Each("sensor_positions") != nil {
		return nil
	}
	withLayout := func(p env.Problem, seed uint64) env.Problem {
		options := p.Spec.Options.With(env.Values{"layout_seed": int(seed % (1 << 31))})
		if _, noEffect := d.Options.Resolve(options); noEffect != nil {
			return p
		}
		p, err := c.problem(d, options)
		c.ok(err, "scenario", i, "options")
		return p
	}
	layouts := map[uint64]problems{}
	for _, seed := range c.seeds {
		if c.only.needsSeed(seed) {
			layouts[seed] = problems{withLayout(base.train, seed), withLayout(base.test, seed)}
		}
	}
	return layouts
}
