package pool

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/errtext"
)

// A snapshot is snapshotMagic, a header as JSON, the task's state if it saves one, and the SHA-256 of
// all those. Version 1 holds an episode's actions, which restoring plays again: no task has to save its
// state, and none can leave part of it out. Version 2 holds a saved state in their place.
const (
	snapshotMagic               = "wakegym snapshot\n"
	replayVersion, stateVersion = 1, 2
)

type header struct {
	Version     int        `json:"version"`
	Fingerprint string     `json:"fingerprint"`
	Seed        uint64     `json:"seed"`
	Options     env.Values `json:"pins,omitempty"`
	Actions     []float32  `json:"actions"`
	Active      bool       `json:"active"`
	// SplitOff tells a batch that was asked for no split from one of a release that knew of none.
	SplitOff bool        `json:"split_off,omitempty"`
	Saved    *SavedState `json:"saved,omitempty"`
}

// Snapshot implements [env.Env].
func (p *Pool) Snapshot(mask []bool) ([][]byte, error) {
	if err := cmp.Or(p.checkExact(), env.CheckCount("mask", mask, len(p.slots))); err != nil {
		return nil, err
	}
	snapshots := make([][]byte, len(p.slots))
	for i := range p.slots {
		if mask != nil && !mask[i] {
			continue
		}
		if p.ctx.Err() != nil {
			return nil, context.Cause(p.ctx)
		}
		e, err := p.Episode(i)
		if err == nil {
			snapshots[i], err = p.encode(e, p.active[i])
		}
		if err != nil {
			return nil, err
		}
	}
	return snapshots, nil
}

func (p *Pool) checkExact() error {
	if spec := &p.problem.Spec; spec.Inexact {
		return env.Errorf(env.Unsupported, "%s has no snapshots, because it may not repeat an episode", spec.ID)
	}
	return nil
}

func (p *Pool) encode(e Episode, active bool) ([]byte, error) {
	spec := &p.problem.Spec
	h := header{replayVersion, spec.Fingerprint, e.Seed, e.Options, e.Actions, active, false, e.Saved}
	if spec.Record != nil && e.Options[env.SplitOption] != nil {
		h.Fingerprint, h.Options = spec.Record.UnsplitFingerprint, e.Options.Without(env.SplitOption)
	} else if spec.Record != nil {
		h.SplitOff = !spec.Record.IsSplit()
	}
	var state []byte
	if e.Saved != nil {
		h.Version, state = stateVersion, e.Saved.Task
	}
	text, err := json.Marshal(h)
	body := slices.Concat([]byte(snapshotMagic), text, state)
	sum := sha256.Sum256(body)
	return append(body, sum[:]...), err
}

// Restore implements [env.Env].
func (p *Pool) Restore(snapshots [][]byte, out *env.Batch) error {
	if err := cmp.Or(p.checkExact(), out.Fits(len(p.slots), p.obsSize, p.infoSize)); err != nil {
		return err
	}
	if err := env.CheckCount("snapshots", snapshots, len(p.slots)); err != nil {
		return err
	}
	// Restore into new slots, so that a refusal leaves the old ones as they were.
	// Whichever are left here at the end are discarded, and so is a failure to close them.
	spares := make([]slot, len(snapshots))
	defer func() { _ = closeAll(spares) }()
	failures := make([]error, len(snapshots))
	p.team.Run(len(snapshots), func(i int) {
		if snapshots[i] != nil && p.ctx.Err() == nil {
			failures[i] = p.restore(&spares[i], snapshots[i])
		}
	})
	if p.ctx.Err() != nil {
		return context.Cause(p.ctx)
	}
	for i, err := range failures {
		if err != nil {
			return env.Errorf(env.BadSnapshot, "snapshots: slot %d: %v", i, err)
		}
	}
	for i, snapshot := range snapshots {
		if snapshot != nil {
			p.slots[i], spares[i] = spares[i], p.slots[i]
			p.order.note(i, p.slots[i].task)
			p.restored.add(i)
		}
	}
	if err := p.restored.run(); err != nil {
		return err
	}
	p.clear(out)
	p.publish(out)
	return nil
}

func (p *Pool) restore(s *slot, snapshot []byte) error {
	h, err := p.decode(snapshot)
	if err != nil {
		return err
	}
	e := Episode{Seed: h.Seed, Saved: h.Saved}
	if e.Options, err = p.resolveOptions(h.Options); err != nil {
		return err
	}
	if p.predatesSplit(h) {
		e.Options = e.Options.With(env.Values{env.SplitOption: env.NoSplit()})
	}
	if err := s.start(&p.problem, e); err != nil {
		return err
	}
	actions := h.Actions
	for ; len(actions) >= p.actionSize && s.active && p.ctx.Err() == nil; actions = actions[p.actionSize:] {
		s.play(&p.problem, actions[:p.actionSize])
	}
	if s.failure == nil && (len(actions) > 0 || s.active != h.Active) {
		return errors.New("its episode takes another course here")
	}
	return s.failure
}

func (p *Pool) decode(snapshot []byte) (h header, err error) {
	end, spec := len(snapshot)-sha256.Size, &p.problem.Spec
	if end < len(snapshotMagic) || !bytes.HasPrefix(snapshot, []byte(snapshotMagic)) {
		return h, errors.New("not a snapshot")
	}
	if sha256.Sum256(snapshot[:end]) != [sha256.Size]byte(snapshot[end:]) {
		return h, errors.New("damaged: its checksum is wrong")
	}
	body := snapshot[len(snapshotMagic):end]
	decoder := json.NewDecoder(bytes.NewReader(body))
	err = decoder.Decode(&h)
	state := body[decoder.InputOffset():]
	sound := len(state) == 0
	if saved := h.Saved; saved != nil {
		saved.Active, saved.Task = h.Active, state
		sound = saved.Steps >= 0 && (saved.Steps < spec.MaxSteps || saved.Steps == spec.MaxSteps && !h.Active)
	}
	switch {
	case h.Version > stateVersion:
		return h, fmt.Errorf("its format version is %d, and this release reads up to %d", h.Version, stateVersion)
	case err == nil && h.Fingerprint != spec.Fingerprint && !p.predatesSplit(h):
		return h, fmt.Errorf("made with other settings: its fingerprint is %s, and this batch's is %q",
			errtext.Show(h.Fingerprint), spec.Fingerprint)
	case err != nil || h.Seed > env.MaxSeed || !sound:
		return h, errors.New("damaged: its contents make no sense")
	}
	return h, nil
}

// predatesSplit tells whether a release that did not split records made the snapshot, of this batch's problem.
func (p *Pool) predatesSplit(h header) bool {
	record := p.problem.Spec.Record
	return record.IsSplit() && h.Fingerprint == record.UnsplitFingerprint && !h.SplitOff
}
