package cli

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/evaluation"
)

func (p *program) printReport(r *report) error {
	fmt.Fprintf(p.stdout, "%s, from seed %d\n", env.Identity{ID: r.Env, Options: r.Options}, r.FirstSeed)
	rows, unreachable := r.rows(), r.Unreachable
	if r.Against != nil {
		rows = append(rows, r.Against.rows()...)
		if unreachable == nil {
			unreachable = r.Against.Unreachable
		}
		if _, trained := r.Against.policy.(encoderCheckedPolicy); trained && r.Against.Fingerprint != r.Fingerprint {
			fmt.Fprintf(p.stdout, "%s plays on %s\n",
				r.Against.Policy, env.Identity{ID: r.Env, Options: r.Against.Options})
		}
	}
	err := scoreTable(r.metrics, rows).print(p.stdout)
	p.printCaveats(r.Policy, r.InSample, r.Caveats)
	if other := r.Against; other != nil && other.Fingerprint != r.Fingerprint {
		p.printCaveats(other.Policy, other.InSample, other.Caveats)
	} else if other != nil {
		p.printCaveats(other.Policy, other.InSample && !r.InSample, nil)
	}
	if r.CostRatio != nil {
		fmt.Fprintf(p.stdout, "mean cost: %.3f times that of %s\n", *r.CostRatio, r.Against.Policy)
	}
	if r.ArrivalRatio != nil {
		fmt.Fprintf(p.stdout, "median arrival time: %.3f times that of %s, where that arrives\n",
			*r.ArrivalRatio, r.Against.Policy)
	}
	const shown = 10
	switch {
	case len(unreachable) > shown:
		fmt.Fprintf(p.stdout, "the planner found no way in %d of the episodes: seeds %s and more, which --json lists\n",
			len(unreachable), env.Format(unreachable[:shown]))
	case len(unreachable) > 0:
		fmt.Fprintf(p.stdout, "the planner found no way in %d of the episodes: seeds %s\n",
			len(unreachable), env.Format(unreachable))
	case unreachable != nil:
		fmt.Fprintln(p.stdout, "every target can be reached")
	}
	return err
}

// printCaveats says what qualifies the score of a policy or of an encoder.
func (p *program) printCaveats(name string, inSample bool, caveats []string) {
	if inSample {
		fmt.Fprintf(p.stdout, "%s: this score is in-sample: it comes from frames that training may have met\n", name)
	}
	for _, caveat := range caveats {
		fmt.Fprintf(p.stdout, "%s: %s\n", name, caveat)
	}
}

// A row is one policy's line in a table of scores.
type row struct {
	Policy string `json:"policy"`
	evaluation.Summary
}

func scoreTable(metrics []env.Metric, rows []row) table {
	t := table{{"policy", "episodes"}}
	for _, metric := range metrics {
		t[0] = append(t[0], metric.Label())
	}
	t[0] = append(t[0], "mean return", "mean steps")
	for _, r := range rows {
		cells := []string{r.Policy, fmt.Sprint(r.Episodes)}
		for _, metric := range metrics {
			cells = append(cells, metric.Format(r.Mean(metric.Name)))
		}
		t = append(t, append(cells, env.Rounded("%.2f", r.MeanReturn), fmt.Sprintf("%.1f", r.MeanSteps)))
	}
	return t
}

// withMetrics returns a report for JSON, in which each metric also has a key of its own, as success_rate has.
func withMetrics(r *report, whole any) (any, error) {
	if r.Metrics == nil {
		return whole, nil
	}
	text, err := json.Marshal(whole)
	if err != nil {
		return nil, err
	}
	var object map[string]any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber() // a seed may need all 64 bits
	err = decoder.Decode(&object)
	for scored := object; scored != nil; scored, _ = scored["against"].(map[string]any) {
		metrics, _ := scored["metrics"].(map[string]any)
		for name, mean := range metrics {
			if scored[name] == nil {
				scored[name] = mean
			}
		}
	}
	return object, err
}

// printJSONReport prints a report, or the whole of which it is a part.
func (p *program) printJSONReport(r *report, whole any) error {
	object, err := withMetrics(r, whole)
	if err != nil {
		return err
	}
	return p.printJSON(object)
}
