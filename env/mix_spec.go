package env

import (
	"fmt"
	"slices"
	"strings"
)

// addSpec widens the mix's spec to hold a variant's, and refuses one whose rows or scores mean something else.
func (m *mix) addSpec(v *variant) error {
	s, other, first := &m.spec, &v.Spec, &m.variants[0]
	if len(m.variants) == 1 {
		*s = *other
		s.Observation, s.Action, s.Info = slices.Clone(s.Observation), slices.Clone(s.Action), slices.Clone(s.Info)
		s.Caveats, s.Record, s.Encoder = nil, nil, nil
	}
	refusal := func(what string, was, is any) error {
		return fmt.Errorf("%s: only options that leave the spaces' fields and shapes alone can vary, "+
			"but the %s is %v with %s, and %v with %s", Vary, what, was, first.drawn, is, v.drawn)
	}
	switch {
	case !s.Observation.widen(other.Observation):
		return refusal("observation", s.Observation, other.Observation)
	case !s.Action.widen(other.Action):
		return refusal("action", s.Action, other.Action)
	case !s.Info.widen(other.Info):
		return refusal("info", s.Info, other.Info)
	case !slices.Equal(s.Metrics, other.Metrics):
		return refusal("list of metrics", s.Metrics, other.Metrics)
	}
	s.MaxSteps = max(s.MaxSteps, other.MaxSteps)
	s.InSample, s.Inexact = s.InSample || other.InSample, s.Inexact || other.Inexact
	for _, caveat := range other.Caveats {
		s.Caveats = appendNew(s.Caveats, caveat)
	}
	if other.Record != nil {
		s.Records = appendNew(s.Records, *other.Record)
	}
	return nil
}

// appendNew appends an element to a list that does not hold it yet.
func appendNew[T comparable](list []T, element T) []T {
	if slices.Contains(list, element) {
		return list
	}
	return append(list, element)
}

// widen stretches the bounds of fs to hold those of other. It returns false unless they have the same fields.
func (fs Fields) widen(other Fields) bool {
	alike := func(a, b Field) bool { return a.Name == b.Name && a.Type == b.Type && slices.Equal(a.Shape, b.Shape) }
	if !slices.EqualFunc(fs, other, alike) {
		return false
	}
	for i, f := range other {
		fs[i].Low, fs[i].High = min(fs[i].Low, f.Low), max(fs[i].High, f.High)
	}
	return true
}

// maxCaveats is the most that a mix repeats of its variants' caveats.
const maxCaveats = 8

// finishSpec adds to the spec what depends on all the variants.
func (m *mix) finishSpec() error {
	s := &m.spec
	for i := range m.keys {
		field := m.keys[i].field()
		if s.Info.Offset(field.Name) >= 0 {
			return fmt.Errorf("option %s cannot vary: the task's own info has a field %s", m.keys[i].Name, field.Name)
		}
		s.Info = append(s.Info, field)
	}
	if left := len(s.Caveats) - maxCaveats; left > 1 {
		s.Caveats = append(s.Caveats[:maxCaveats], fmt.Sprintf("Other combinations have %d more caveats.", left))
	}
	m.mergeRecords()
	m.mergeEncoders()
	return nil
}

// mergeRecords notes whether one variant is tested on frames on which another trains. If all variants play the same
// record, that is the mix's own.
func (m *mix) mergeRecords() {
	s := &m.spec
	for _, record := range s.Records {
		s.InSample = s.InSample || s.HasMet(record, FirstTestSeed)
	}
	if len(s.Records) == 1 && !slices.ContainsFunc(m.variants, func(v variant) bool { return v.Spec.Record == nil }) {
		s.Record, s.Records = &s.Records[0], nil
	}
}

func (m *mix) mergeEncoders() {
	var digests []string
	builtin := true
	for i := range m.variants {
		if encoder := m.variants[i].Spec.Encoder; encoder != nil {
			digests, builtin = appendNew(digests, encoder.Digest), builtin && encoder.Builtin
		}
	}
	if digests != nil {
		slices.Sort(digests)
		m.spec.Encoder = &EncoderInfo{Digest: strings.Join(digests, " "), Builtin: builtin}
	}
}
