package bench

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/version"
)

// resolved holds all of a cell's options and settings, defaults included.
type resolved struct {
	Options     env.Values `json:"options,omitempty"`
	EvalOptions env.Values `json:"eval_options,omitempty"`
	Settings    env.Values `json:"settings,omitempty"`
}

// resolve returns the options and settings that this program gives the cell.
// It cannot fail, because the suite has been compiled.
func (c *Cell) resolve() (r resolved) {
	r.Options, _ = c.definition.Options.Resolve(c.train.Spec.Options)
	r.EvalOptions, _ = c.definition.Options.Resolve(c.test.Spec.Options)
	r.Settings, _ = c.algorithm.Options.Resolve(c.fitted)
	return r
}

// key returns a hash of what the suite decides about a cell. The defaults, the
// build and an outside agent's inputs are stored and checked beside it, so that a
// program with one more option can still report on the cell.
func (s *Suite) key(c *Cell) string {
	recipe := fmt.Sprintf("%s %s %d %d %d %s %s %q %d", c.train.Spec.Fingerprint, c.test.Spec.Fingerprint,
		c.steps, c.allowance(), c.episodes.Episodes, c.algorithm.Name, c.chosenSettings(), c.command, c.seed)
	if c.command != nil {
		recipe += fmt.Sprint(" ", c.scatteredSeed)
	}
	return shortHash(recipe)
}

// trainingKey returns a hash of what the suite decides about the training of one of our agents.
func (c *Cell) trainingKey() string {
	return shortHash(fmt.Sprintf("%s %d %d %s %s %d",
		c.train.Spec.Fingerprint, c.steps, c.allowance(), c.algorithm.Name, c.chosenSettings(), c.seed))
}

// chosenSettings returns the settings that differ from their defaults before they are fitted to the budget.
func (m *method) chosenSettings() env.Values {
	settings, _ := m.algorithm.Options.Resolve(m.settings)
	changed := m.algorithm.Options.Changed(settings)
	delete(changed, "steps")
	return changed
}

func shortHash(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// otherDefault describes the first option or setting that had another value when
// the result was made. It returns "" if there is none.
func (c *Cell) otherDefault(result *Result) string {
	now := c.resolve()
	for _, pair := range [][2]env.Values{
		{result.Options, now.Options}, {result.EvalOptions, now.EvalOptions}, {result.Settings, now.Settings},
	} {
		for _, name := range slices.Sorted(maps.Keys(pair[0])) {
			value, exists := pair[1][name]
			was, _ := json.Marshal(pair[0][name])
			is, _ := json.Marshal(value)
			if exists && !bytes.Equal(was, is) {
				return fmt.Sprintf("with %s=%s, where this program has %s", name, was, is)
			}
		}
	}
	return ""
}

// checkReusable refuses a finished result that this program might not give.
func (r Run) checkReusable(c *Cell, result *Result) error {
	if difference := c.otherDefault(result); difference != "" && !result.isFormat1() {
		return r.mixed(c, difference, nameAt(c.scenario, c.trainPoint))
	}
	was, is := result.code(result.Build), r.Remote.origin().code(version.Build())
	switch {
	case result.isFormat1() || r.AcceptOtherBuilds || result.Build == version.Build() && was == is:
		return nil
	case result.Build == version.Build():
		return fmt.Errorf("%s was made with another server (%s; this is %s), whose code may give other results; "+
			"choose another --out, or keep such cells with --accept-other-builds", r.resultFile(c), was, is)
	}
	return fmt.Errorf("%s was made by another build of the program (%s; this is %s), whose code may give other "+
		"results; choose another --out, or keep such cells with --accept-other-builds; --report reads them as they are",
		r.resultFile(c), result.Build, version.Build())
}

// mixed returns the refusal of a result that this suite would not give. It says
// how to make the agent's cells again in the scenarios that match a pattern.
func (r Run) mixed(c *Cell, how, scenarios string) error {
	path, stale := r.resultFile(c), "it"
	if c.learns() {
		stale = filepath.Join(filepath.Dir(path), scenarios+"@"+nameAt(c.agent, c.settingPoint)+"@*")
	}
	return fmt.Errorf("%s was made %s, and results are never mixed; "+
		"choose another --out, or delete %s to run only that again", path, how, stale)
}

// provenanceNotes says which programs made which cells, and what is not tracked.
func (r Run) provenanceNotes(results map[*Cell]*Result) []string {
	cells := map[string][]int{} // by what is said of them
	for _, c := range r.tests {
		result := results[c]
		if !result.done() {
			continue
		}
		say := func(format string, values ...any) {
			note := fmt.Sprintf(format, values...)
			cells[note] = append(cells[note], c.index)
		}
		if result.isFormat1() {
			say("made by wakegym %s on %s, under its terms: validation had no limit, the last step could pass the "+
				"budget, and all seeds shared one sensor layout", result.Version, result.Processor)
		} else {
			say("made by wakegym %s, build %s, on %s", result.Version, result.Build, result.Processor)
		}
		if result.Server != "" {
			say("played on the server %s", strings.TrimSuffix(result.Server+", build "+result.ServerBuild, ", build "))
		}
		if difference := c.otherDefault(result); difference != "" {
			say("made %s", difference)
		}
		if c.command != nil && (c.inputs == nil || result.isFormat1()) {
			tracked := ""
			if len(result.Inputs) > 0 {
				tracked = ", apart from " + strings.Join(slices.Sorted(maps.Keys(result.Inputs)), " and ")
			}
			say("no inputs were declared for %s, so its files are not tracked%s", c.agent, tracked)
		}
	}
	var notes []string
	for _, note := range slices.Sorted(maps.Keys(cells)) {
		notes = append(notes, fmt.Sprintf("Cells %s: %s.", spans(slices.Compact(cells[note])), note))
	}
	return notes
}

// spans writes rising numbers as in "0-3,7".
func spans(numbers []int) string {
	var parts []string
	for from, i := 0, 1; i <= len(numbers); i++ {
		if i == len(numbers) || numbers[i] != numbers[i-1]+1 {
			part := fmt.Sprint(numbers[from])
			if from < i-1 {
				part += fmt.Sprint("-", numbers[i-1])
			}
			parts, from = append(parts, part), i
		}
	}
	return strings.Join(parts, ",")
}
