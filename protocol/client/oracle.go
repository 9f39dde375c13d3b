package client

import (
	"cmp"
	"errors"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol"
)

// Field implements [env.Oracle].
func (b *batch) Field(query env.FieldQuery) (env.FieldValues, error) {
	var reply protocol.FieldValues
	request := protocol.Request{
		Op: protocol.Field, Start: env.Start{Mask: query.Mask}, Points: query.Points,
		Source: cmp.Or(query.Source, env.TrueField),
	}
	if err := b.call(request, &reply); err != nil {
		return env.FieldValues{}, b.explainUnknown(protocol.Field, err)
	}
	field, err := reply.Read(query.Slots(b.size), len(query.Points)/2)
	return field, b.broken(err)
}

// Plan implements [env.Oracle].
func (b *batch) Plan(mask []bool, effort int) ([]env.Plan, error) {
	var reply protocol.Plans
	request := protocol.Request{Op: protocol.Plan, Start: env.Start{Mask: mask}, Effort: effort}
	if err := b.call(request, &reply); err != nil {
		return nil, b.explainUnknown(protocol.Plan, err)
	}
	if mask == nil {
		mask = b.active
	}
	plans, err := reply.Read(mask, b.spec.Action.Size())
	return plans, b.broken(err)
}

// explainUnknown returns err, with an explanation if it is how a server answers a request that it does not know.
func (c *connection) explainUnknown(op protocol.Op, err error) error {
	if refusal, ok := errors.AsType[*env.Error](err); ok && refusal.Code == env.BadRequest {
		return env.Errorf(env.Unsupported,
			"the server at %s does not know the request %s, and may be of an older release: %v", c.url, op, refusal)
	}
	return err
}
