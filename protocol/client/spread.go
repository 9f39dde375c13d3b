package client

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/evaluation"
	"github.com/wakegym/wakegym/internal/simd"
	"github.com/wakegym/wakegym/protocol"
)

// A spread is a batch whose slots run on several servers, which it asks at the same time.
//
// A refusal must change nothing on any of them. So the spread checks a request before it sends any part of it,
// or has the servers check it first.
type spread struct {
	parts  []part
	size   int
	active []bool // of each slot
	lost   error  // once set, the answer to every request
}

// A part is the run of slots that one server has.
type part struct {
	*batch
	server Client
	config env.Config
	first  int // its first slot in the spread
	out    *env.Batch
}

// own returns a part's rows of a table that has one for each slot of the spread, or nil if that is nil.
func own[T any](p *part, table []T, rowSize int) []T {
	if table == nil {
		return nil
	}
	return table[p.first*rowSize : (p.first+p.size)*rowSize]
}

var slotNumber = regexp.MustCompile(`\bslot \d{1,9}\b`)

// attribute makes a refusal name the server, and number slots as the spread does. Other errors name it already.
func (p *part) attribute(err error) error {
	refusal, refused := errors.AsType[*env.Error](err)
	if _, unsupported := errors.AsType[*unsupportedError](err); !refused || unsupported {
		return err
	}
	message := slotNumber.ReplaceAllStringFunc(refusal.Message, func(words string) string {
		slot, _ := strconv.Atoi(words[len("slot "):])
		return fmt.Sprint("slot ", p.first+slot)
	})
	return env.Errorf(refusal.Code, "%s: %s", p.server.URL, message)
}

func (s *spread) Spec() env.Spec { return s.parts[0].spec }
func (s *spread) Size() int      { return s.size }
func (s *spread) Close() error   { return closeParts(s.parts) }

// ask calls do for every part at the same time, and returns the first error. A lost server comes before a refusal.
// If the request changes slots, a refusal by only some of the servers ends the batch too.
func (s *spread) ask(changes bool, do func(i int, p *part) error) error {
	if s.lost != nil {
		return s.lost
	}
	errs := together(len(s.parts), func(i int) error { return s.parts[i].attribute(do(i, &s.parts[i])) })
	err := cmp.Or(errs...)
	for i, p := range s.parts {
		s.lost = cmp.Or(s.lost, p.lost)
		if refusal, ok := errors.AsType[*env.Error](errs[i]); ok && refusal.Code == env.Internal {
			s.lost = cmp.Or(s.lost, errs[i])
		}
	}
	if s.lost == nil && changes && err != nil && slices.Contains(errs, nil) {
		s.lost = fmt.Errorf("only some of the servers performed a request, so the batch cannot go on: %s", err.Error())
	}
	return cmp.Or(s.lost, err)
}

// change asks every part for a batch reply, and joins those in out.
func (s *spread) change(out *env.Batch, do func(p *part) error) error {
	if err := out.Fits(s.size, s.parts[0].obsSize, s.parts[0].infoSize); err != nil {
		return err
	}
	if err := s.ask(true, func(_ int, p *part) error { return do(p) }); err != nil {
		return err
	}
	out.FinalObs, out.FinalInfo, out.Failures = out.FinalObs[:0], out.FinalInfo[:0], nil
	for i := range s.parts {
		p := &s.parts[i]
		copy(own(p, out.Obs, p.obsSize), p.out.Obs)
		copy(own(p, out.Info, p.infoSize), p.out.Info)
		copy(own(p, out.Reward, 1), p.out.Reward)
		copy(own(p, out.Terminated, 1), p.out.Terminated)
		copy(own(p, out.Truncated, 1), p.out.Truncated)
		copy(own(p, out.Active, 1), p.out.Active)
		out.FinalObs, out.FinalInfo = append(out.FinalObs, p.out.FinalObs...), append(out.FinalInfo, p.out.FinalInfo...)
		for _, f := range p.out.Failures {
			out.Failures = append(out.Failures, env.Failure{Slot: p.first + f.Slot, Message: p.url + ": " + f.Message})
		}
	}
	copy(s.active, out.Active)
	return nil
}

func (s *spread) Reset(start env.Start, out *env.Batch) error {
	if err := cmp.Or(env.CheckCount("mask", start.Mask, s.size), env.CheckCount("seeds", start.Seeds, s.size),
		env.CheckCount("options", start.Options, s.size)); err != nil {
		return err
	}
	reset := func(p *part, mask []bool) error {
		return p.Reset(env.Start{Mask: mask, Seeds: own(p, start.Seeds, 1), Options: own(p, start.Options, 1)}, p.out)
	}
	// A server checks the seeds and options of slots that are not selected too.
	tooLarge := func(seed uint64) bool { return seed > env.MaxSeed && seed != env.NoSeed }
	if start.Options != nil || slices.ContainsFunc(start.Seeds, tooLarge) {
		if err := s.ask(false, func(_ int, p *part) error { return reset(p, make([]bool, p.size)) }); err != nil {
			return err
		}
	}
	return s.change(out, func(p *part) error { return reset(p, own(p, start.Mask, 1)) })
}

func (s *spread) Step(actions []float32, mask []bool, out *env.Batch) error {
	size := s.parts[0].spec.Action.Size()
	if err := env.CheckCount("mask", mask, s.size); err != nil {
		return err
	}
	if len(actions) != s.size*size {
		return env.Errorf(env.BadShape, "actions: got %d numbers, want %d for each of %d slots", len(actions), size, s.size)
	}
	if mask == nil && s.parts[0].evaluating && slices.Contains(s.active, true) {
		mask = s.active // a server that has finished would refuse nil
	}
	step := func(p *part) error { return p.Step(own(p, actions, size), own(p, mask, 1), p.out) }
	for slot, active := range s.active {
		if selects(mask, slot) && (!active || !simd.Finite(env.Row(actions, slot, size))) {
			p := s.partOf(slot) // which alone is asked, for its refusal
			if err := cmp.Or(s.lost, p.attribute(step(p))); err != nil {
				return err
			}
			s.lost = p.broken(fmt.Errorf("it has stepped slot %d, which it should have refused", slot-p.first))
			return s.lost
		}
	}
	return s.change(out, step)
}

// partOf returns the part that holds a slot, or the nearest to it.
func (s *spread) partOf(slot int) *part {
	i := len(s.parts) - 1
	for i > 0 && slot < s.parts[i].first {
		i--
	}
	return &s.parts[i]
}

// gather asks every part for something that changes nothing.
func gather[T any](s *spread, mask []bool, get func(p *part, mask []bool) (T, error)) ([]T, error) {
	if err := env.CheckCount("mask", mask, s.size); err != nil {
		return nil, err
	}
	answers := make([]T, len(s.parts))
	err := s.ask(false, func(i int, p *part) (err error) {
		answers[i], err = get(p, own(p, mask, 1))
		return err
	})
	if err != nil {
		return nil, err
	}
	return answers, nil
}

func (s *spread) Snapshot(mask []bool) ([][]byte, error) {
	snapshots, err := gather(s, mask, (*part).Snapshot)
	return slices.Concat(snapshots...), err
}

// Restore first tries the snapshots in batches of their own, since only a server can tell whether one is sound.
func (s *spread) Restore(snapshots [][]byte, out *env.Batch) error {
	if err := env.CheckCount("snapshots", snapshots, s.size); err != nil {
		return err
	}
	if err := s.ask(false, func(_ int, p *part) error { return p.tryRestore(own(p, snapshots, 1)) }); err != nil {
		return err
	}
	return s.change(out, func(p *part) error { return p.Restore(own(p, snapshots, 1), p.out) })
}

// tryRestore returns the refusal that a restore would get. It cannot tell if the server has no room for the trial.
func (p *part) tryRestore(snapshots [][]byte) error {
	if !slices.ContainsFunc(snapshots, func(snapshot []byte) bool { return snapshot != nil }) {
		return nil
	}
	trial, noRoom := p.server.make(p.config)
	if noRoom == nil {
		defer trial.Close()
		err := trial.Restore(snapshots, env.NewBatch(trial))
		if refusal, ok := errors.AsType[*env.Error](err); ok && refusal.Code != env.LimitExceeded {
			return err
		}
	}
	return nil
}

func (s *spread) Render(view protocol.View) (protocol.Picture, error) {
	if view.Slot < 0 || view.Slot >= s.size {
		return protocol.Picture{}, env.Errorf(env.BadValue, "slot must be from 0 to %d, not %d", s.size-1, view.Slot)
	}
	p := s.partOf(view.Slot)
	view.Slot -= p.first
	picture, err := p.Render(view)
	return picture, p.attribute(err)
}

func (s *spread) Field(query env.FieldQuery) (env.FieldValues, error) {
	fields, err := gather(s, query.Mask, func(p *part, mask []bool) (env.FieldValues, error) {
		return p.Field(env.FieldQuery{Source: query.Source, Points: query.Points, Mask: mask})
	})
	if err != nil {
		return env.FieldValues{}, err
	}
	field, found := fields[0], false
	for i, one := range fields {
		if mask := own(&s.parts[i], query.Mask, 1); mask != nil && !slices.Contains(mask, true) {
			continue
		}
		if found {
			one.Bounds, one.Values = one.Bounds.Union(field.Bounds), append(field.Values, one.Values...)
		}
		field, found = one, true
	}
	return field, nil
}

func (s *spread) Plan(mask []bool, effort int) ([]env.Plan, error) {
	plans, err := gather(s, mask, func(p *part, mask []bool) ([]env.Plan, error) { return p.Plan(mask, effort) })
	return slices.Concat(plans...), err
}

// Score joins the servers' own scores, whose rewards were summed before they were rounded.
func (s *spread) Score() (evaluation.Score, error) {
	for i := range s.parts {
		if p := &s.parts[i]; len(p.out.Failures) > 0 { // its refusal has the cause, and the others' only a count
			if _, err := p.Score(); err != nil {
				return evaluation.Score{}, p.attribute(err)
			}
		}
	}
	scores, err := gather(s, nil, func(p *part, _ []bool) (evaluation.Score, error) { return p.Score() })
	if err != nil {
		return evaluation.Score{}, err
	}
	return evaluation.Join(s.parts[0].spec.AllMetrics(), scores), nil
}
