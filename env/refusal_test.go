package env_test

import (
	"strings"
	"testing"

	"github.com/wakegym/wakegym/env"
)

func TestARefusedListNamesThePartAtFault(t *testing.T) {
	options := env.Options{{Name: "start", Type: env.Floats, Min: -2, Max: 8, Length: 2}, {Name: "widths", Type: env.Ints, Max: 9}}
	for want, given := range map[string]env.Values{
		"not a list that holds 40":             {"start": []any{40, 0}},
		`not a list that holds "x"`:            {"start": []any{1, "x"}},
		"not a list that holds 1.5":            {"widths": []float64{1, 1.5}},
		"not a list of 3":                      {"start": []float64{1, 2, 3}},
		"not a list of lists; flatten it":      {"widths": []any{[]any{2, 0}, []any{3, 1}}},
		"not a list of 5000; the most is 4096": {"widths": make([]int, 5000)},
	} {
		if _, err := options.Resolve(given); err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOnlyALikelyNameIsSuggested(t *testing.T) {
	known := []string{"clip", "learning_rate", "final_rate", "entropy"}
	for name, want := range map[string]string{"lr": "learning_rate", "LR": "learning_rate", "ent": "entropy", "clip_range": "clip", "entrpoy": "entropy", "tau": ""} {
		text := env.Unknown("option", name, known)
		if want == "" && strings.Contains(text, "nearest") || want != "" && !strings.Contains(text, `nearest is "`+want+`"`) {
			t.Errorf("got %q, want the suggestion %q", text, want)
		}
	}
}

func TestEveryWayToRegisterAFileIsGiven(t *testing.T) {
	for name, want := range map[string]string{
		"piv":     `flows={"piv": "FILE"}, and a suite has piv = "FILE" under [flows]`,
		"my.flow": `flows={"mine": "my.flow"}, and a suite has mine = "my.flow" under [flows]`,
	} {
		if err := env.NotOffered("flow", name, nil); !strings.Contains(err.Error(), want) {
			t.Errorf("%s gets %v", name, err)
		}
	}
}
