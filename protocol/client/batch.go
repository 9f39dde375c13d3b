package client

import (
	"errors"
	"fmt"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/evaluation"
	"github.com/wakegym/wakegym/protocol"
)

// A batch is an env.Env whose slots run on a server. The server checks
// the arguments, so refusals read the same as a local batch's.
type batch struct {
	*connection
	spec                    env.Spec
	size, obsSize, infoSize int
	tensors                 protocol.Tensors
	evaluating              bool
	active                  []bool // of each slot, as the last reply said
}

func (b *batch) Spec() env.Spec { return b.spec }
func (b *batch) Size() int      { return b.size }

func (b *batch) Reset(start env.Start, out *env.Batch) error {
	return b.fill(protocol.Request{Op: protocol.Reset, Start: start}, out)
}

func (b *batch) Step(actions []float32, mask []bool, out *env.Batch) error {
	return b.fill(protocol.Request{Op: protocol.Step, Actions: actions, Start: env.Start{Mask: mask}}, out)
}

func (b *batch) fill(request protocol.Request, out *env.Batch) error {
	if err := out.Fits(b.size, b.obsSize, b.infoSize); err != nil {
		return err
	}
	frame, err := b.exchange(request)
	if err != nil {
		return err
	}
	if err := b.codec.DecodeBatch(frame, &b.tensors, out); err != nil {
		return b.broken(err)
	}
	if b.tensors.Error == nil {
		copy(b.active, out.Active)
	}
	return b.tensors.Err()
}

// A Renderer is a batch whose server draws its slots. Each that [Client.Make]
// returns is one.
type Renderer interface {
	env.Env
	Render(protocol.View) (protocol.Picture, error)
}

func (b *batch) Render(view protocol.View) (protocol.Picture, error) {
	var reply protocol.Picture
	err := b.call(protocol.Request{Op: protocol.Render, View: view}, &reply)
	if refusal, ok := errors.AsType[*env.Error](err); ok && refusal.Code == env.BadRequest && view.Legend {
		view.Legend = false // a server that does not know the key has no legend to draw
		return b.Render(view)
	}
	if err == nil {
		err = b.broken(reply.Check(view))
	}
	return reply, err
}

func (b *batch) Score() (evaluation.Score, error) {
	var reply protocol.Scored
	err := b.call(protocol.Request{Op: protocol.Score}, &reply)
	if err == nil {
		err = b.broken(reply.Check())
	}
	for _, metric := range b.spec.AllMetrics() {
		if err == nil && len(reply.Values(metric.Name)) != reply.Episodes {
			err = b.broken(fmt.Errorf("its score lacks the metric %.64q", metric.Name))
		}
	}
	return reply.Score, err
}
