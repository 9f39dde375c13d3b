package evaluation

import "github.com/wakegym/wakegym/env"

// Join returns the score of evaluations whose seeds follow one another. It has the very bits of one
// evaluation of them all.
func Join(metrics []env.Metric, parts []Score) Score {
	joined := Score{FirstSeed: parts[0].FirstSeed}
	for _, part := range parts {
		joined.Returns, joined.Steps = append(joined.Returns, part.Returns...), append(joined.Steps, part.Steps...)
		for name, drawn := range part.Drawn {
			if joined.Drawn == nil {
				joined.Drawn = map[string][]float64{}
			}
			joined.Drawn[name] = append(joined.Drawn[name], drawn...)
		}
	}
	joined.summarise()
	for _, metric := range metrics {
		var values []float64
		for _, part := range parts {
			values = append(values, part.Values(metric.Name)...)
		}
		joined.add(metric.Name, values)
	}
	return joined
}
