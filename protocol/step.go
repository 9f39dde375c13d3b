package protocol

import (
	"slices"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// A stepMessage is a step as the Go client sends it.
type stepMessage struct {
	Op      Op     `json:"op"`
	Actions []byte `json:"actions"`
	Mask    []byte `json:"mask"`
}

// binaryStep reads a valid step whose tensors are bins, as nearly every request is, without allocating. The
// results are parts of the frame. Any other frame it leaves to the general decoder, which words all refusals.
func binaryStep(frame []byte) (actions, mask []byte, ok bool) {
	if len(frame) == 0 || !msgpcode.IsFixedMap(frame[0]) {
		return nil, nil, false
	}
	rest, isStep := frame[1:], false
	for range frame[0] & msgpcode.FixedMapMask {
		var entry [2][]byte // a key and its value, each with its header
		for i := range entry {
			size, _, container, err := measure(rest)
			if err != nil || container {
				return nil, nil, false
			}
			entry[i], rest = rest[:size], rest[size:]
		}
		switch key, value := entry[0], entry[1]; {
		case string(key) == "\xa2op" && string(value) == "\xa4step":
			isStep = true
		case string(key) == "\xa7actions" && msgpcode.IsBin(value[0]):
			actions = binContents(value)
		case string(key) == "\xa4mask" && msgpcode.IsBin(value[0]):
			mask = binContents(value)
		case string(key) == "\xa4mask" && value[0] == msgpcode.Nil:
			mask = nil
		default:
			return nil, nil, false
		}
	}
	validActions := len(actions) > 0 && len(actions)%4 == 0
	validMask := mask == nil || len(mask) > 0 && firstNonFlag(mask) < 0
	return actions, mask, isStep && len(rest) == 0 && validActions && validMask
}

// binContents returns a bin without its header.
func binContents(bin []byte) []byte { return bin[1+1<<(bin[0]-msgpcode.Bin8):] }

// firstNonFlag returns the index of the first byte that is neither 0 nor 1, or -1.
func firstNonFlag(flags []byte) int {
	return slices.IndexFunc(flags, func(b byte) bool { return b > 1 })
}

// stepRequest returns the request of a binaryStep, in the codec's buffers.
func (c *Codec) stepRequest(actions, mask []byte) (Request, error) {
	if err := c.reserve(2 * int64(len(actions)+len(mask))); err != nil { // a buffer grows by up to double
		return Request{}, err
	}
	c.actions = fromBytes(c.actions, actions)
	r := Request{Op: Step, Actions: c.actions}
	if mask != nil {
		c.mask = fromBytes(c.mask, mask)
		r.Mask = c.mask
	}
	return r, nil
}
