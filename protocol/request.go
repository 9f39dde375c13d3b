package protocol

import (
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/errtext"
)

// keysOf lists the keys that a request may have, or nil for an unknown op.
func keysOf(op Op) []string {
	switch op {
	case List, Score, Close:
		return []string{"op"}
	case Make:
		return []string{"op", "env", "options", "num_envs", "autoreset", "evaluate"}
	case Reset:
		return []string{"op", "mask", "seeds", "options"}
	case Step:
		return []string{"op", "actions", "mask"}
	case Snapshot:
		return []string{"op", "mask"}
	case Restore:
		return []string{"op", "snapshots", "part", "parts"}
	case Render:
		return []string{"op", "slot", "width", "format", "legend"}
	case Field:
		return []string{"op", "points", "source", "mask"}
	case Plan:
		return []string{"op", "effort", "mask"}
	}
	return nil
}

// EncodeRequest returns the frame of a request, valid until the next Encode.
func (c *Codec) EncodeRequest(r Request) ([]byte, error) {
	var mask []byte
	if r.Mask != nil {
		mask = bytesOf(r.Mask)
	}
	if r.Op == Step {
		c.step = stepMessage{Step, bytesOf(r.Actions), mask}
		defer func() { c.step = stepMessage{} }() // a batch keeps no argument
		return c.Encode(&c.step)
	}
	message := map[string]any{"op": r.Op}
	switch r.Op {
	case Make:
		message["env"], message["options"], message["num_envs"] = r.Config.ID, r.Config.Options, r.Config.Size
		message["autoreset"], message["evaluate"] = !r.Config.ManualReset, r.Config.Evaluate
	case Reset:
		message["mask"], message["options"] = mask, r.Options
		if r.Seeds != nil {
			seeds := make([]any, len(r.Seeds))
			for i, seed := range r.Seeds {
				if seed != env.NoSeed {
					seeds[i] = seed
				}
			}
			message["seeds"] = seeds
		}
	case Snapshot:
		message["mask"] = mask
	case Restore:
		message["snapshots"] = r.Snapshots
		if r.Parts > 1 {
			message["part"], message["parts"] = r.Part, r.Parts
		}
	case Render:
		message["slot"], message["width"], message["format"] = r.View.Slot, r.View.Width, r.View.Format
		if r.View.Legend { // an older server would refuse the key
			message["legend"] = true
		}
	case Field:
		message["points"], message["source"], message["mask"] = bytesOf(r.Points), r.Source, mask
	case Plan:
		message["effort"], message["mask"] = r.Effort, mask
	}
	return c.Encode(message)
}

// DecodeRequest reads a request, which is valid until the next DecodeRequest.
//
// It converts every value itself. The library would turn nil into 0, wrap -1
// into a seed, and refuse the 1 that JavaScript sends for 1.0.
func (c *Codec) DecodeRequest(frame []byte) (Request, error) {
	if actions, mask, ok := binaryStep(frame); ok {
		return c.stepRequest(actions, mask)
	}
	var message map[string]any
	if err := c.Decode(frame, &message); err != nil {
		return Request{}, err
	}
	op, _ := message["op"].(string)
	r, p := Request{Op: Op(op)}, new(parser)
	if keysOf(r.Op) == nil {
		ops := []string{"list", "make", "reset", "step", "score", "snapshot", "restore", "render", "field", "plan", "close"}
		return r, env.Errorf(env.BadRequest, "%s", errtext.Unknown("op", op, ops))
	}
	p.onlyKeys(message, keysOf(r.Op))
	r.Mask = p.mask(message["mask"])
	switch r.Op {
	case Make:
		r.Config = p.config(message)
	case Reset:
		r.Seeds = perSlot(p, "seeds", message["seeds"], "an integer from 0 to 2^53-1, or nil", seedOf)
		r.Options = perSlot(p, "options", message["options"], "a map or nil", valuesOf)
	case Step:
		c.actions, r.ActionRows = p.actions(c.actions[:0], message["actions"])
		r.Actions = c.actions
	case Restore:
		r.Snapshots = perSlot(p, "snapshots", message["snapshots"], "bin or nil", func(value any) ([]byte, bool) {
			data, ok := value.([]byte)
			return data, ok || value == nil
		})
		p.expect(r.Snapshots != nil, "snapshots", "an array", nil)
		r.Part, r.Parts = int(p.whole(message, "part", 0)), int(p.whole(message, "parts", 1))
		if r.Part >= r.Parts {
			p.fail(env.BadValue, "part must be below parts, but they are %d and %d", r.Part, r.Parts)
		}
	case Render:
		r.View = p.view(message)
	case Field:
		r.Points, r.Source = p.points(message["points"]), p.source(message["source"])
	case Plan:
		r.Effort = int(p.whole(message, "effort", 1))
	}
	return r, p.err
}
