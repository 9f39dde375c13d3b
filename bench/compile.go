package bench

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/agents/registry"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/errtext"
)

// MaxSeeds is the most training seeds that a suite may have.
const MaxSeeds = 1000

const maxCells = 100_000

// A compiler checks a file and turns it into a suite. It keeps the first mistake.
type compiler struct {
	*Suite
	// offered holds the environments that scenarios may name.
	offered env.Registry
	err     error
	only    *cellName // unless nil, what cannot lead to this cell is skipped
	seeds   []uint64
	// trainings holds the methods, grouped by the training that they share.
	trainings  [][]*method
	conditions map[string][]*condition // by scenario
	prepared   map[string]env.Problem
	baselines  map[string][]*method // by the task's fingerprint
}

// Compile checks every entry against the registry, and names the line of the
// first mistake. A scale below 1 shortens the suite: it multiplies the budgets
// and the numbers of seeds and episodes.
func (f *File) Compile(envs env.Registry, scale float64) (*Suite, error) {
	return f.compile(envs, scale, nil)
}

func (f *File) compile(envs env.Registry, scale float64, only *cellName) (*Suite, error) {
	c := &compiler{
		Suite:      &Suite{File: f, registry: envs, scale: scale},
		offered:    envs,
		only:       only,
		conditions: map[string][]*condition{},
		prepared:   map[string]env.Problem{},
		baselines:  map[string][]*method{},
	}
	if f.Remote != nil {
		c.offered = f.Remote.registry(envs)
	}
	c.readSeeds()
	c.checkNames()
	c.checkSize()
	for i := 0; i < len(f.Scenarios) && c.err == nil; i++ {
		if only.needsScenario(f.Scenarios[i]) {
			c.addScenario(i)
		}
	}
	for i := 0; i < len(f.Measures) && c.err == nil; i++ {
		if only.needsMeasure(f.Measures[i]) {
			c.addMeasure(i)
		}
	}
	for _, m := range slices.Concat(c.trainings...) {
		m.episodes = m.definition.Test()
		m.episodes.Episodes = c.count(cmp.Or[any](f.Episodes, m.episodes.Episodes), env.MaxEpisodes, "episodes")
	}
	if c.err == nil && only == nil {
		c.addComparisons()
	}
	if c.err != nil {
		return nil, c.err
	}
	c.addCells()
	return c.Suite, nil
}

func (c *compiler) addCells() {
	for round, scattered := range scatter(c.seeds) {
		for _, methods := range c.trainings {
			if round > 0 && !methods[0].learns() {
				continue
			}
			tests := make([]*Cell, len(methods))
			for i, m := range methods {
				tests[i] = &Cell{
					method: m, problems: m.problems, tests: tests,
					index: len(c.Cells), seed: c.seeds[round], scatteredSeed: scattered,
				}
				if m.layouts != nil {
					tests[i].problems = m.layouts[c.seeds[round]]
				}
				m.cells = append(m.cells, tests[i])
			}
			c.Cells, c.tests = append(c.Cells, tests[0]), append(c.tests, tests...)
		}
	}
}

// ok notes a mistake at a place, and tells whether there has been none.
func (c *compiler) ok(err error, path ...any) bool {
	if c.err == nil {
		c.err = c.Blame(err, path...)
	}
	return c.err == nil
}

// count reads an integer from 1 to most, and scales it. The path ends in its key.
func (c *compiler) count(value any, most float64, path ...any) int {
	name := fmt.Sprint(path[len(path)-1])
	resolved, err := env.Options{{Name: name, Type: env.Int, Min: 1, Max: most}}.Resolve(env.Values{name: value})
	c.ok(err, path...)
	n, _ := resolved[name].(int)
	return c.scaled(n)
}

func (c *compiler) scaled(n int) int { return int(math.Ceil(c.scale * float64(n) * (1 - 1e-15))) }

var validName = regexp.MustCompile(`^[A-Za-z0-9][\w.+-]{0,63}$`)

// checkNames fills in the default names. Names become those of files, on file
// systems that may ignore letter case.
func (c *compiler) checkNames() {
	taken := map[string]bool{}
	check := func(table string, i int, name *string, fallback string) {
		*name = cmp.Or(*name, fallback)
		key := table + strings.ToLower(*name)
		if !validName.MatchString(*name) {
			err := fmt.Errorf("this %s needs a name of up to 64 letters, digits and . _ + -, not %s", table, errtext.Show(*name))
			c.ok(err, table, i, "name")
		} else if taken[key] {
			c.ok(fmt.Errorf("the name %q is taken; give this %s a name of its own", *name, table), table, i, "name")
		}
		taken[key] = true
	}
	for _, name := range registry.Baselines(c.registry...) {
		taken["agent"+name] = true
	}
	for i := range c.Scenarios {
		check("scenario", i, &c.Scenarios[i].Name, c.Scenarios[i].Env)
	}
	for i := range c.Measures {
		check("encoder_errors", i, &c.Measures[i].Name, "")
	}
	for i := range c.Agents {
		check("agent", i, &c.Agents[i].Name, c.Agents[i].Algorithm)
		c.known("scenario", c.Agents[i].Scenarios, c.scenarioNames(), "agent", i, "scenarios")
	}
	if c.Baselines != nil {
		var definitions []env.Definition
		for i, s := range c.Scenarios {
			d, err := c.offered.Find(s.Env)
			c.ok(err, "scenario", i, "env")
			definitions = append(definitions, d)
		}
		c.known("baseline", *c.Baselines, registry.Baselines(definitions...), "baselines")
	}
	if len(c.Scenarios)+len(c.Measures) == 0 {
		c.ok(errors.New("a suite needs a [[scenario]]"))
	}
}

func (c *compiler) scenarioNames() (names []string) {
	for _, s := range c.Scenarios {
		names = append(names, s.Name)
	}
	return names
}

func (c *compiler) known(kind string, names, known []string, path ...any) {
	for _, name := range names {
		if !slices.Contains(known, name) {
			c.ok(errors.New(errtext.Unknown(kind, name, known)), path...)
		}
	}
}

// problem settles an environment's options. The points of a sweep share many problems, so it keeps each.
func (c *compiler) problem(d env.Definition, options env.Values) (p env.Problem, err error) {
	key := fmt.Sprintf("%s %#v", d.ID, options)
	p, kept := c.prepared[key]
	switch {
	case kept:
	case c.Remote != nil:
		p, err = c.Remote.problem(c.registry, d, options)
	default:
		p, err = d.Problem(options)
	}
	if err == nil {
		c.prepared[key] = p
	}
	return p, err
}
