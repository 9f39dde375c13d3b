package cli

import (
	"fmt"
	"maps"
	"slices"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/scenario"
)

// newEncoderEval returns the evaluation of the sensors that the options give. If they vary, it is that of
// the first combination, and holds one for each.
func newEncoderEval(d env.Definition, options env.Values) (*encoderEval, error) {
	identity, combinations, err := scenario.SensorVariants(d, options)
	if err != nil {
		return nil, err
	}
	var variants []*encoderEval
	for _, plain := range combinations {
		array, changed, err := scenario.Sensors(d, plain)
		if err != nil {
			return nil, err
		}
		identity := env.Identity{ID: d.ID, Options: changed}
		variants = append(variants, &encoderEval{array: array, options: plain, identity: identity})
	}
	s := *variants[0]
	if identity.Varied() != nil {
		s.identity.Options, s.variants = identity, variants
	}
	return &s, nil
}

// each lists the evaluation of each combination, which is s itself if no option varies.
func (s *encoderEval) each() []*encoderEval {
	if s.variants == nil {
		return []*encoderEval{s}
	}
	return s.variants
}

// measureAll returns the results of the encoder and of the alternatives that the flags ask for. If options vary,
// it lists those of each combination under "variants", and gives the means of their errors beside that.
func (s *encoderEval) measureAll(c *urfave.Context) (map[string]any, error) {
	var all []map[string]any
	for _, variant := range s.each() {
		variant.Evaluation = s.Evaluation
		results, err := variant.measure(c)
		if err == nil {
			err = variant.measureAlternatives(c, results)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, results)
	}
	if s.variants == nil {
		return all[0], nil
	}
	results := s.description()
	maps.Copy(results, meanFigures(all))
	results["variants"] = all
	return results, nil
}

// meanFigures returns the mean of each number in some results, also of those in a nested map of figures.
// It is nil where one of them is undefined.
func meanFigures(all []map[string]any) map[string]any {
	means := map[string]any{}
	for name, first := range all[0] {
		var nested []map[string]any
		sum, defined := 0.0, 0
		for _, results := range all {
			switch value := results[name].(type) {
			case float64:
				sum, defined = sum+value, defined+1
			case map[string]any:
				nested = append(nested, value)
			}
		}
		switch {
		case defined == len(all):
			means[name] = sum / float64(defined)
		case defined > 0 || first == nil:
			means[name] = nil
		case nested != nil:
			means[name] = meanFigures(nested)
		}
	}
	return means
}

// variantTable returns a row of the encoder's errors for each combination.
func (s *encoderEval) variantTable(results map[string]any) table {
	keys, names := slices.Sorted(maps.Keys(s.identity.Options.Varied())), s.model.ErrorNames()
	t := table{slices.Concat(keys, names)}
	all, _ := results["variants"].([]map[string]any)
	for i, figures := range all {
		var row []string
		for _, key := range keys {
			cell := "-" // it has no effect in this combination
			if value, ok := s.variants[i].options[key]; ok {
				cell = env.Format(value)
			}
			row = append(row, cell)
		}
		for _, name := range names {
			row = append(row, figureText("%.4f", figures[name]))
		}
		t = append(t, row)
	}
	return t
}

func figureText(format string, figure any) string {
	if figure == nil {
		return "undefined"
	}
	return fmt.Sprintf(format, figure)
}
