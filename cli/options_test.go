package cli

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/wakegym/wakegym/agents/registry"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/scenario"
)

var updateManual = flag.Bool("update", false, "rewrite docs/options.md")

// compared lists options with their default in each environment, or nothing
// where one lacks the option.
func compared(t *testing.T, envs env.Registry, optionsOf func(env.Definition) (env.Options, error)) string {
	var names []string
	rows, header := map[string][]string{}, []string{"option"}
	for column, d := range envs {
		options, err := optionsOf(d)
		if err != nil {
			t.Fatal(err)
		}
		header = append(header, d.ID)
		for _, row := range optionTable("", options)[1:] {
			if rows[row[0]] == nil {
				names = append(names, row[0])
				rows[row[0]] = append(append([]string{"`" + row[0] + "`"}, make([]string, len(envs))...), row[2:]...)
			}
			rows[row[0]][1+column] = row[1]
		}
	}
	line := func(cells []string) string {
		return "| " + strings.ReplaceAll(strings.ReplaceAll(strings.Join(cells, "\t"), "|", " or "), "\t", " | ") + " |\n"
	}
	text := line(append(header, "allowed", "meaning")) + strings.Repeat("|---", len(header)+2) + "|\n"
	for _, name := range names {
		text += line(rows[name])
	}
	return text
}

func TestTheManualListsTheDeclaredOptions(t *testing.T) {
	envs := scenario.Builtin()
	own := func(d env.Definition) (env.Options, error) { return d.Options, nil }
	page := "# Options\n\n" +
		"Give an environment's options with `--set name=value`, and an agent's with `--hp name=value`. A list is written\n" +
		"`64,64`. An unknown option is refused, and so is one that would have no effect. " +
		"`wakegym envs ID` and `wakegym agents`\n" +
		"print the same declarations, from which `make docs` writes this page. " +
		"Each environment's column holds its defaults.\n" +
		"With [`--vary name=a,b,c`](vary.md), each episode draws one of several values of an environment's option.\n"
	page += "\n## Vortex navigation\n\n" + compared(t, envs[:3], own)
	page += "\n## Sink placement\n\n" + compared(t, envs[3:4], own)
	page += "\n## Drag control\n\n" + compared(t, envs[4:], own)
	for _, a := range registry.Algorithms() {
		page += fmt.Sprintf("\n## %s\n\n", strings.ToUpper(a.Name))
		page += compared(t, envs, func(d env.Definition) (env.Options, error) {
			tuned, err := registry.Algorithm(a.Name, d, nil)
			return tuned.Options, err
		})
	}
	const path = "../docs/options.md"
	if *updateManual {
		if err := os.WriteFile(path, []byte(page), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if stored, _ := os.ReadFile(path); string(stored) != page {
		t.Errorf("%s is out of date; run make docs", path)
	}
}
