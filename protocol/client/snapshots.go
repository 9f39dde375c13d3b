package client

import (
	"errors"
	"fmt"
	"slices"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol"
)

// An unsupportedError is a server's refusal that means it never performs such a request. It matches
// [errors.ErrUnsupported], whatever code the server chose.
type unsupportedError struct {
	url     string
	op      protocol.Op
	refusal *env.Error
}

func (e *unsupportedError) Error() string {
	return fmt.Sprintf("the server at %s does not support %s here: %s", e.url, e.op, e.refusal.Message)
}

func (e *unsupportedError) Unwrap() []error { return []error{e.refusal, errors.ErrUnsupported} }

// unsupportedUnless returns err, which it takes for a lack of support if it is a refusal with none of the codes
// that the request may have earned. SPEC.md has let a server say so by bad_request, or by a code of its own.
func (c *connection) unsupportedUnless(op protocol.Op, err error, earned ...env.Code) error {
	refusal, refused := errors.AsType[*env.Error](err)
	always := []env.Code{env.BadShape, env.BadValue, env.LimitExceeded, env.Internal}
	if !refused || slices.Contains(always, refusal.Code) || slices.Contains(earned, refusal.Code) {
		return err
	}
	return &unsupportedError{c.url, op, refusal}
}

// Snapshot fails with an error that matches [errors.ErrUnsupported] if the server has no snapshots of this batch.
func (b *batch) Snapshot(mask []bool) ([][]byte, error) {
	var reply protocol.Snapshots
	err := b.call(protocol.Request{Op: protocol.Snapshot, Start: env.Start{Mask: mask}}, &reply)
	switch {
	case err != nil && (b.evaluating || !b.allActive(mask)):
		return nil, b.unsupportedUnless(protocol.Snapshot, err, env.BadState)
	case err != nil:
		return nil, b.unsupportedUnless(protocol.Snapshot, err)
	case len(reply.Snapshots) != b.size:
		return nil, b.broken(fmt.Errorf("it sent %d snapshots for %d slots", len(reply.Snapshots), b.size))
	}
	for slot, snapshot := range reply.Snapshots {
		if len(snapshot) == 0 && selects(mask, slot) {
			return nil, b.unsupportedUnless(protocol.Snapshot, env.Errorf(env.Unsupported, "it sent none for slot %d", slot))
		}
	}
	return reply.Snapshots, nil
}

// selects tells whether a mask selects a slot, as nil does all.
func selects(mask []bool, slot int) bool { return mask == nil || slot < len(mask) && mask[slot] }

// allActive tells whether every slot that the mask selects is active.
func (b *batch) allActive(mask []bool) bool {
	for slot, active := range b.active {
		if !active && selects(mask, slot) {
			return false
		}
	}
	return true
}

// Restore fails as Snapshot does if the server has no snapshots.
func (b *batch) Restore(snapshots [][]byte, out *env.Batch) error {
	err := b.restore(snapshots, out)
	if b.evaluating {
		return err
	}
	return b.unsupportedUnless(protocol.Restore, err, env.BadSnapshot)
}

func (b *batch) restore(snapshots [][]byte, out *env.Batch) error {
	starts := partStarts(snapshots, b.frameBytes)
	request := protocol.Request{Op: protocol.Restore, Snapshots: snapshots, Parts: len(starts)}
	for ; request.Part+1 < request.Parts; request.Part++ {
		request.Snapshots = only(snapshots, starts[request.Part], starts[request.Part+1])
		if err := b.call(request, new(protocol.Reply)); err != nil {
			return err
		}
	}
	if request.Parts > 1 {
		request.Snapshots = only(snapshots, starts[request.Part], len(snapshots))
	}
	return b.fill(request, out)
}

// partStarts returns the first slot of each part of a restore. There is one part if frameBytes is zero.
func partStarts(snapshots [][]byte, frameBytes int) []int {
	const keyBytes = 64
	starts, room, used := []int{0}, frameBytes-keyBytes-len(snapshots), 0
	for slot, snapshot := range snapshots {
		if snapshot == nil || frameBytes == 0 {
			continue
		}
		size := len(snapshot) + protocol.BinHeaderBytes
		if used > 0 && used+size > room {
			starts, used = append(starts, slot), 0
		}
		used += size
	}
	return starts
}

// only returns the snapshots with nil outside a range of slots.
func only(snapshots [][]byte, from, to int) [][]byte {
	part := make([][]byte, len(snapshots))
	copy(part[from:], snapshots[from:to])
	return part
}
