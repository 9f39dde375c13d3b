package bench

import (
	"errors"
	"maps"
	"slices"
)

// Simulators returns the suite's Gymnasium environments, each as --gym takes it.
func (f *File) Simulators() (declarations []string, err error) {
	mistake := f.Blame(errors.New(`gyms must be a list like ["Pendulum-v1", "Wake-v0=solver:make"], `+
		`or a table like { Wake-v0 = "solver:make" }`), "gyms")
	switch gyms := f.Gyms.(type) {
	case nil:
	case []any:
		for _, item := range gyms {
			declaration, isText := item.(string)
			if !isText {
				return nil, mistake
			}
			declarations = append(declarations, declaration)
		}
	case map[string]any:
		for _, id := range slices.Sorted(maps.Keys(gyms)) {
			switch maker, isText := gyms[id].(string); {
			case !isText:
				return nil, mistake
			case maker == "" || maker == id: // Gymnasium knows the id
				declarations = append(declarations, id)
			default:
				declarations = append(declarations, id+"="+maker)
			}
		}
	default:
		return nil, mistake
	}
	return declarations, nil
}
