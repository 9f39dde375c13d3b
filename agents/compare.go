package agents

import (
	"math"
	"slices"

	"github.com/wakegym/wakegym/env"
)

// A Gap says how a score stands to another on the same episodes. A ratio that
// is not defined is nil.
type Gap struct {
	// CostRatio is the ratio of the mean returns, for a task without success
	// in which both are costs.
	CostRatio *float64 `json:"cost_ratio,omitempty"`
	// ArrivalRatio is the median ratio of the steps taken, over the episodes in
	// which the other succeeds. A failure counts as never arriving.
	ArrivalRatio *float64 `json:"median_arrival_ratio,omitempty"`
}

// Compare returns the gap from other to score.
func Compare(score, other env.Score) Gap {
	if score.Successes == nil {
		if score.MeanReturn > 0 || other.MeanReturn >= 0 {
			return Gap{}
		}
		return Gap{CostRatio: new(score.MeanReturn / other.MeanReturn)}
	}
	var ratios []float64
	for i := range other.Successes {
		if ratio := ArrivalRatio(score, other, i); !math.IsNaN(ratio) {
			ratios = append(ratios, ratio)
		}
	}
	slices.Sort(ratios)
	if len(ratios) == 0 || math.IsInf(ratios[len(ratios)/2], 1) {
		return Gap{}
	}
	return Gap{ArrivalRatio: new((ratios[(len(ratios)-1)/2] + ratios[len(ratios)/2]) / 2)}
}

// ArrivalRatio compares the steps taken in one episode. It is infinite if only
// the other succeeds, and NaN if that does not.
func ArrivalRatio(score, other env.Score, episode int) float64 {
	switch {
	case !other.Successes[episode]:
		return math.NaN()
	case !score.Successes[episode]:
		return math.Inf(1)
	}
	return float64(score.Steps[episode]) / float64(other.Steps[episode])
}
