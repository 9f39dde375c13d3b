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
	for i, arrived := range other.Successes {
		if arrived && score.Successes[i] {
			ratios = append(ratios, float64(score.Steps[i])/float64(other.Steps[i]))
		} else if arrived {
			ratios = append(ratios, math.Inf(1))
		}
	}
	slices.Sort(ratios)
	if len(ratios) == 0 || math.IsInf(ratios[len(ratios)/2], 1) {
		return Gap{}
	}
	return Gap{ArrivalRatio: new((ratios[(len(ratios)-1)/2] + ratios[len(ratios)/2]) / 2)}
}
