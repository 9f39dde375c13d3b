package bench

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/errtext"
)

// CompileCell returns a suite of one cell, given by its name or its index. With a name it prepares no other
// scenario, agent or seed, so a cell of a large suite starts as quickly as one of a small.
func (f *File) CompileCell(envs env.Registry, scale float64, name string) (*Suite, error) {
	if index, err := strconv.Atoi(name); err == nil {
		if name, err = f.nameOfCell(envs, scale, index); err != nil {
			return nil, err
		}
	}
	var only cellName
	var rest string
	only.scenario, rest, _ = strings.Cut(name, "@")
	only.agent, only.seed, _ = strings.Cut(rest, "@")
	s, err := f.compile(envs, scale, &only)
	if err != nil {
		return nil, err
	}
	s.Cells = slices.DeleteFunc(s.Cells, func(c *Cell) bool { return c.Name() != name })
	if len(s.Cells) == 0 {
		return nil, fmt.Errorf("%s has no cell %s; --list shows its cells", f.source, errtext.Show(name))
	}
	s.tests = s.Cells[0].tests
	return s, nil
}

// nameOfCell returns the name of the cell with that index.
func (f *File) nameOfCell(envs env.Registry, scale float64, index int) (string, error) {
	s, err := f.compile(envs, scale, &cellName{anyMethod: true})
	if err != nil {
		return "", err
	}
	if err := s.checkIndex(index); err != nil {
		return "", err
	}
	return s.Cells[index].Name(), nil
}

func (s *Suite) checkIndex(index int) error {
	if index < 0 || index >= len(s.Cells) {
		return fmt.Errorf("the suite's cells are 0 to %d, not %d", len(s.Cells)-1, index)
	}
	return nil
}

// A cellName holds the parts of a cell's name, and tells what must be compiled for it. A nil one needs everything.
type cellName struct {
	scenario, agent string
	seed            string // only a learner has one
	// anyMethod asks for enough to name every cell, which takes no seed's problems.
	anyMethod bool
}

func (n *cellName) needsAllMethods() bool { return n == nil || n.anyMethod }

func (n *cellName) needsScenario(s scenarioEntry) bool {
	// A baseline may be named after its environment.
	return n.needsAllMethods() || s.Name == withoutPoint(n.scenario) || n.seed == "" && s.Env == n.scenario
}

func (n *cellName) needsPoint(s scenarioEntry, point env.Values) bool {
	// A baseline serves many points, and is named after the first.
	return n.needsAllMethods() || n.seed == "" || nameAt(s.Name, point) == n.scenario
}

func (n *cellName) needsMeasure(m measureEntry) bool {
	return n.needsAllMethods() || m.Name == n.scenario
}

func (n *cellName) needsAgent(a agentEntry) bool {
	return n.needsAllMethods() || a.Name == withoutPoint(n.agent)
}

func (n *cellName) needsSettings(a agentEntry, point env.Values) bool {
	return n.needsAllMethods() || nameAt(a.Name, point) == n.agent
}

func (n *cellName) needsSeed(seed uint64) bool {
	return n == nil || strconv.FormatUint(seed, 10) == n.seed
}

func withoutPoint(name string) string {
	name, _, _ = strings.Cut(name, ",")
	return name
}
