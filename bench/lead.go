package bench

import (
	"fmt"
	"slices"
	"strings"
)

// lead says what the task is, and on which terms the methods were compared.
func (c comparison) lead(summaries []summary) string {
	first := c.methods[0]
	sentences := []string{strings.TrimRight(first.test.Spec.ID+": "+first.definition.Summary, ":. ") + "."}
	if learners := filtered(summaries, summary.learns); len(learners) > 0 {
		sentences = append(sentences, describeAgents(learners),
			fmt.Sprintf("Each run has a budget of %d transitions%s.", first.steps, describeAllowance(learners)))
		sentences = append(sentences, describeCheckpoints(learners)...)
		sentences = append(sentences, fmt.Sprintf("Training seeds: %d.", len(first.cells)))
	}
	sentences = append(sentences, fmt.Sprintf("Test episodes: %d.", first.episodes.Episodes))
	sentences = append(sentences, describeInexact(summaries)...)
	if c.manyTasks {
		sentences = append(sentences, "These scenarios pose different tasks, so their episodes share only their seeds.")
	}
	return strings.Join(sentences, " ")
}

// describeInexact says if the runs cannot be repeated, and how often their simulator failed.
func describeInexact(summaries []summary) (sentences []string) {
	if !slices.ContainsFunc(summaries, func(s summary) bool { return s.test.Spec.Inexact }) {
		return nil
	}
	sentences = append(sentences, "These runs are not exact: the simulator may not repeat an episode from its seed, "+
		"so the same command may give other scores, and the methods' episodes may share only their seeds.")
	inTraining, inTests := 0, 0
	for _, s := range summaries {
		for i, result := range s.results {
			if !result.done() {
				continue
			}
			if c := s.cells[i]; c == c.tests[0] {
				inTraining += result.Failures
			}
			inTests += result.TestFailures
		}
	}
	if inTraining+inTests > 0 {
		sentences = append(sentences, fmt.Sprintf("Failures of the simulator: %d in training, and %d in tests, "+
			"whose episodes were then played again.", inTraining, inTests))
	}
	return sentences
}

func describeAgents(learners []summary) string {
	agents := mapped(distinct(learners, summary.agentName), func(s summary) string {
		if s.command != nil {
			return fmt.Sprintf("%s (the command %s)", s.agent, strings.Join(s.command, " "))
		}
		settings := "its default settings"
		chosen := s.chosenSettings().Without("validation_episodes")
		for name := range s.settingPoint {
			delete(chosen, name)
			settings = "its default settings but for the sweep"
		}
		if len(chosen) > 0 {
			settings = chosen.String()
		}
		return fmt.Sprintf("%s (%s with %s)", s.agent, strings.ToUpper(s.algorithm.Name), settings)
	})
	if len(agents) == 1 {
		return "The agent is " + agents[0] + "."
	}
	return "The agents are " + sentenceList(agents) + "."
}

// describeAllowance returns the part of a comparison's lead that gives the terms of validation.
func describeAllowance(learners []summary) string {
	text := fmt.Sprintf(", and an allowance of %d for validation", learners[0].allowance())
	for _, s := range learners {
		if slices.ContainsFunc(s.results, (*Result).isFormat1) {
			return text + " (cells from wakegym 0.1.0 had no such limit)"
		}
	}
	return text
}

// describeCheckpoints says which policy of a run plays the test.
func describeCheckpoints(learners []summary) []string {
	rule := func(s summary) string {
		switch {
		case s.command != nil:
			return "whichever policy the command chooses"
		case s.skipsValidation() && !slices.ContainsFunc(s.results, (*Result).isFormat1):
			return "each run's last policy, since the allowance is too small to validate"
		}
		return "each run's best checkpoint, by its mean return in validation, which need not be the last"
	}
	groups := grouped(learners, rule)
	return mapped(groups, func(alike []summary) string {
		if len(groups) == 1 {
			return "The test scores " + rule(alike[0]) + "."
		}
		labels := mapped(distinct(alike, summary.name), summary.name)
		return fmt.Sprintf("For %s, the test scores %s.", sentenceList(labels), rule(alike[0]))
	})
}
