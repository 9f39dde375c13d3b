package cli

import (
	"fmt"

	urfave "github.com/urfave/cli/v2"
)

// A fact is a key and a value for --json, and a row of a table otherwise. One without
// a label is left out of the table.
type fact struct {
	key         string
	value       any
	label, text string
}

func numberFact(key, label string, value float64) fact {
	return fact{key, value, label, fmt.Sprintf("%.4g", value)}
}

func (p *program) printFacts(c *urfave.Context, facts []fact) error {
	object, rows := map[string]any{}, table{}
	for _, f := range facts {
		if object[f.key] = f.value; f.label != "" {
			rows = append(rows, []string{f.label, f.text})
		}
	}
	if c.Bool("json") {
		return p.printJSON(object)
	}
	return rows.print(p.stdout)
}
