package bench

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
)

// This file describes the conditions under which a score was taken.

// inSample tells whether the test plays in frames of a record that training may have met.
func (p problems) inSample() bool {
	return agents.InSample(p.train.Spec, p.test.Spec, env.FirstTestSeed)
}

// caveats returns the sentences that belong beside a score: the test's, and those that only training has.
func (p problems) caveats() []string {
	caveats := slices.Clone(p.test.Spec.Caveats)
	for _, caveat := range p.train.Spec.Caveats {
		if !slices.Contains(caveats, caveat) {
			caveats = append(caveats, "In training: "+caveat)
		}
	}
	return caveats
}

// addCaveats appends those of a scenario's caveats that the notes lack.
func addCaveats(notes []string, scenario string, p problems) []string {
	caveats := p.caveats()
	if p.inSample() {
		caveats = append(caveats, "The score is in-sample: the test plays in frames that training may have met.")
	}
	for _, caveat := range caveats {
		if note := scenario + ": " + caveat; !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}

// scenarioTable gives the options of each scenario's training and test, and its caveats.
func (c comparison) scenarioTable(summaries []summary) (t table, caveats []string) {
	t.Caption = "Each scenario's options, where they differ from the defaults and are not swept."
	t.Header = []string{"scenario", "options in training", "options in the test"}
	for _, alike := range grouped(summaries, func(s summary) string { return fmt.Sprint(s.scenario, s.learns()) }) {
		row := []string{alike[0].scenario, "", ""}
		for _, s := range alike {
			sweptInTraining := slices.Collect(maps.Keys(s.trainPoint))
			sweptInTest := mapped(filtered(keysOfAll(s.at), func(k sweptKey) bool { return k.role == testOption }),
				func(k sweptKey) string { return k.name })
			for i, cell := range s.cells {
				posed := cell.posed(s.results[i])
				// Of two descriptions, the greater is the one that mentions the layout.
				row[1] = max(row[1], describeOptions(s.train, posed.train, sweptInTraining))
				row[2] = max(row[2], describeOptions(s.test, posed.test, sweptInTest))
				caveats = addCaveats(caveats, strings.TrimSuffix(s.scenario+" at "+c.where(s.point), " at "), posed)
			}
		}
		if len(alike[0].testPoint) > 0 && row[2] != row[1] {
			row[2] += ", and the swept values"
		}
		if row[2] == row[1] {
			row[2] = "the same"
		}
		if alike[0].learns() {
			t.Rows = append(t.Rows, row)
		}
	}
	return t, caveats
}

// describeOptions returns a cell's options but for the swept ones, and says if its seed chose the layout.
func describeOptions(given, posed env.Problem, swept []string) string {
	options := posed.Spec.Options.Without(swept...)
	if given.Spec.Options["layout_seed"] == nil && options["layout_seed"] != nil {
		return options.Without("layout_seed").String() + ", with the training seed as layout_seed"
	}
	return cmp.Or(options.String(), "the defaults")
}
