package env

import (
	"fmt"
	"math"
	"slices"
)

// SplitOption names the option that gives the shares of a [Record] for training, validation and test.
// As a reset option it marks an episode from before records were split, which plays in the whole record.
const SplitOption = "split"

// NoSplit returns the value of [SplitOption] under which every episode plays in the whole record.
func NoSplit() []float64 { return []float64{1, 0, 0} }

// A Record describes data that plays once, and how it is divided in time. An episode stays within
// the stretch of its seed, so a held-out seed meets frames that training has not.
type Record struct {
	// Digest identifies the data.
	Digest     string  `json:"digest"`
	Training   Stretch `json:"training"`
	Validation Stretch `json:"validation"`
	Test       Stretch `json:"test"`
	// UnsplitFingerprint is that of the same problem under [NoSplit]. The registry fills it in.
	UnsplitFingerprint string `json:"unsplit_fingerprint"`
}

// A Stretch is the time from one frame to another, both included.
type Stretch struct {
	From float64 `json:"from"`
	To   float64 `json:"to"`
}

// Duration returns the length of the stretch.
func (s Stretch) Duration() float64 { return s.To - s.From }

// Overlaps tells whether two stretches share an instant.
func (s Stretch) Overlaps(other Stretch) bool { return s.From <= other.To && other.From <= s.To }

// NewRecord divides frames, given by their rising times, among training, validation and test. Each frame
// belongs to one stretch, so not even interpolation carries anything across a border. A stretch that
// gets fewer than two frames has no duration.
func NewRecord(digest string, times []float64, shares [3]float64) (*Record, error) {
	whole := Stretch{times[0], times[len(times)-1]}
	if slices.Equal(shares[:], NoSplit()) {
		return &Record{Digest: digest, Training: whole, Validation: whole, Test: whole}, nil
	}
	if slices.Min(shares[:]) <= 0 || math.Abs(shares[0]+shares[1]+shares[2]-1) > 1e-6 {
		return nil, fmt.Errorf("option %s must be three positive shares that add up to 1, or %s for no split, not %s",
			SplitOption, Format(NoSplit()), Format(shares[:]))
	}
	firstAfter := func(share float64) int {
		frame, _ := slices.BinarySearch(times, whole.From+(share+1e-9)*whole.Duration())
		return frame
	}
	stretch := func(frames []float64) Stretch {
		if len(frames) == 0 {
			return Stretch{}
		}
		return Stretch{frames[0], frames[len(frames)-1]}
	}
	validation, test := firstAfter(shares[0]), firstAfter(shares[0]+shares[1])
	return &Record{
		Digest:   digest,
		Training: stretch(times[:validation]), Validation: stretch(times[validation:test]), Test: stretch(times[test:]),
	}, nil
}

// IsSplit tells whether there is a record whose stretches differ. It may be called on nil.
func (r *Record) IsSplit() bool { return r != nil && r.Training != r.Test }

// StretchOf returns the stretch in which the episode with that seed plays.
func (r *Record) StretchOf(seed uint64) Stretch {
	switch {
	case seed >= FirstTestSeed:
		return r.Test
	case seed >= FirstValidationSeed:
		return r.Validation
	}
	return r.Training
}

// Shortest returns the duration of the shortest stretch.
func (r *Record) Shortest() float64 {
	return min(r.Training.Duration(), r.Validation.Duration(), r.Test.Duration())
}

// AllRecords returns every record that an episode may play.
func (s *Spec) AllRecords() []Record {
	if s.Record != nil {
		return []Record{*s.Record}
	}
	return s.Records
}

// HasMet tells whether an agent that was trained under s may have seen frames in which that seed plays the record:
// in training or, for a test seed, in the validations that chose its policy.
func (s *Spec) HasMet(record Record, seed uint64) bool {
	played := record.StretchOf(seed)
	return slices.ContainsFunc(s.AllRecords(), func(seen Record) bool {
		return seen.Digest == record.Digest &&
			(seen.Training.Overlaps(played) || seed >= FirstTestSeed && seen.Validation.Overlaps(played))
	})
}

// A Recorded is a [Measurable] whose Spec has a [Record].
type Recorded interface {
	// Stretch returns that of the current episode, with its times counted from now.
	Stretch() Stretch
}
