package env

// DefaultEpisodes is the length of the standard evaluation.
const DefaultEpisodes = 1000

// MaxEpisodes is the length of the longest evaluation.
const MaxEpisodes = 1_000_000

// An Evaluation is a range of seeds to play once each.
//
// A batch made for it is reset once, with an empty Start. Each slot that
// finishes takes the next seed, or goes inactive when none is left. Every
// episode is played to its end, so short ones are not favoured and the score
// does not depend on the batch size.
type Evaluation struct {
	FirstSeed uint64 `json:"first_seed"`
	Episodes  int    `json:"episodes"`
}

// Check refuses a range that is empty, too long, or runs past the last seed.
func (e Evaluation) Check() error {
	if e.Episodes < 1 || e.Episodes > MaxEpisodes {
		return Errorf(BadValue, "episodes must be from 1 to %d, not %d", MaxEpisodes, e.Episodes)
	}
	if e.FirstSeed > MaxSeed-uint64(e.Episodes-1) {
		return Errorf(BadValue, "first_seed: %d episodes from %d run past the largest seed, 2^53-1", e.Episodes, e.FirstSeed)
	}
	return nil
}

// A Summary holds the means of a set of episodes.
type Summary struct {
	Episodes   int     `json:"episodes"`
	MeanReturn float64 `json:"mean_return"`
	MeanSteps  float64 `json:"mean_steps"`
	// SuccessRate is nil if the task has no notion of success.
	SuccessRate *float64 `json:"success_rate,omitempty"`
}

// A Score is the result of an evaluation, with its episodes in seed order.
type Score struct {
	Summary
	FirstSeed uint64    `json:"first_seed"`
	Returns   []float64 `json:"returns"`
	Steps     []int     `json:"steps"`
	// Successes is nil if the task has no notion of success.
	Successes []bool `json:"successes,omitempty"`
}

// A tally deals out the episodes of an evaluation and collects their results.
// Its predicates may be called on nil, which stands for a training batch.
type tally struct {
	score           Score
	dealt, finished int
	successAt       int // in an info row
}

func newTally(e Evaluation, spec Spec) (*tally, error) {
	if err := e.Check(); err != nil {
		return nil, err
	}
	t := &tally{successAt: spec.Info.Offset("success")}
	t.score = Score{FirstSeed: e.FirstSeed, Returns: make([]float64, e.Episodes), Steps: make([]int, e.Episodes)}
	t.score.Episodes = e.Episodes
	if t.successAt >= 0 {
		t.score.Successes = make([]bool, e.Episodes)
	}
	return t, nil
}

func (t *tally) started() bool { return t != nil && t.dealt > 0 }
func (t *tally) running() bool { return t.started() && t.finished < t.score.Episodes }

func (t *tally) checkReset(start Start) error {
	if t.started() {
		return Errorf(BadState, "an evaluation is reset only once; make a new batch to play it again")
	}
	if t != nil && (start.Mask != nil || start.Seeds != nil || start.Options != nil) {
		return Errorf(BadValue, "an evaluation chooses its own episodes; reset it without mask, seeds or options")
	}
	return nil
}

func (t *tally) next() (episode int, seed uint64, ok bool) {
	if t.dealt == t.score.Episodes {
		return 0, 0, false
	}
	t.dealt++
	return t.dealt - 1, t.score.FirstSeed + uint64(t.dealt-1), true
}

func (t *tally) record(episode int, reward float64, steps int, finalInfo []float64) {
	t.finished++
	t.score.Returns[episode], t.score.Steps[episode] = reward, steps
	if t.successAt >= 0 {
		t.score.Successes[episode] = finalInfo[t.successAt] != 0
	}
}

func (p *pool) Score() (Score, error) {
	t := p.evaluation
	if t == nil {
		return Score{}, Errorf(BadState, "this batch was not made for evaluation")
	}
	score := t.score
	if t.finished < score.Episodes {
		return Score{}, Errorf(BadState, "only %d of the evaluation's %d episodes have finished", t.finished, score.Episodes)
	}
	var returns, steps, successes float64
	for i := range score.Episodes {
		returns += score.Returns[i]
		steps += float64(score.Steps[i])
		if score.Successes != nil && score.Successes[i] {
			successes++
		}
	}
	episodes := float64(score.Episodes)
	score.MeanReturn, score.MeanSteps = returns/episodes, steps/episodes
	if score.Successes != nil {
		score.SuccessRate = new(successes / episodes)
	}
	return score, nil
}
