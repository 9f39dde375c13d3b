package protocol

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/wakegym/wakegym/env"
)

// bytesOf returns the memory of a tensor, spare capacity included. That is its
// wire format on every processor that wakegym supports: all are little-endian.
func bytesOf[T float32 | float64 | bool](tensor []T) []byte {
	if cap(tensor) == 0 {
		return []byte{} // an empty bin, where nil would be sent as nil
	}
	size := int(unsafe.Sizeof(tensor[0]))
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(tensor))), cap(tensor)*size)[:len(tensor)*size]
}

// View makes t an alias of the batch's buffers.
func (t *Tensors) View(b *env.Batch) {
	*t = Tensors{
		Obs:        bytesOf(b.Obs),
		Reward:     bytesOf(b.Reward),
		Terminated: bytesOf(b.Terminated),
		Truncated:  bytesOf(b.Truncated),
		Active:     bytesOf(b.Active),
		Info:       bytesOf(b.Info),
		FinalObs:   bytesOf(b.FinalObs),
		FinalInfo:  bytesOf(b.FinalInfo),
		Failures:   b.Failures,
	}
}

// tensorKeys are the keys of what all returns.
var tensorKeys = [...]string{"obs", "reward", "terminated", "truncated", "active", "info", "final_obs", "final_info"}

func (t *Tensors) all() [len(tensorKeys)]*[]byte {
	return [...]*[]byte{&t.Obs, &t.Reward, &t.Terminated, &t.Truncated, &t.Active, &t.Info, &t.FinalObs, &t.FinalInfo}
}

// encode writes what the library would for a reply without an error or failures, but uses no reflection.
func (t *Tensors) encode(e *msgpack.Encoder) error {
	err := e.EncodeMapLen(len(tensorKeys))
	for i, tensor := range t.all() {
		err = cmp.Or(err, e.EncodeString(tensorKeys[i]), e.EncodeBytes(*tensor))
	}
	return err
}

// DecodeBatch reads a reply into out, which must fit the batch. It uses t as
// scratch, and leaves out alone if the reply is a refusal.
func (c *Codec) DecodeBatch(frame []byte, t *Tensors, out *env.Batch) error {
	// The library fills a slice that has room, so the tensors land in out.
	t.View(out)
	t.Failures = nil
	tensors := t.all()
	var homes [len(tensors)][]byte
	for i, tensor := range tensors {
		homes[i], *tensor = *tensor, (*tensor)[:0]
	}
	if err := c.Decode(frame, t); err != nil || t.Error != nil {
		return err
	}
	for i, tensor := range tensors {
		copy(homes[i], *tensor) // free, unless a repeated key has sent the tensor elsewhere
	}
	slots, ended := len(out.Reward), 0
	for _, flags := range [...][]byte{t.Terminated, t.Truncated, t.Active} {
		if len(flags) != slots || slices.Max(flags) > 1 {
			return fmt.Errorf("terminated, truncated and active must each be %d bytes, all 0 or 1", slots)
		}
	}
	for slot := range slots {
		if out.Ended(slot) {
			ended++
		}
	}
	finalObs, finalInfo := ended*len(out.Obs)/slots, ended*len(out.Info)/slots
	got := [...]int{len(t.Obs), len(t.Reward), len(t.Info), len(t.FinalObs), len(t.FinalInfo)}
	if want := [...]int{4 * len(out.Obs), 4 * slots, 8 * len(out.Info), 4 * finalObs, 8 * finalInfo}; got != want {
		return fmt.Errorf("obs, reward, info, final_obs and final_info have %d bytes, not %d", got, want)
	}
	for _, failure := range t.Failures {
		if failure.Slot < 0 || failure.Slot >= slots || out.Active[failure.Slot] {
			return fmt.Errorf("failures names slot %d, which is active or not in the batch", failure.Slot)
		}
	}
	out.Failures = t.Failures
	out.FinalObs = fromBytes(out.FinalObs, t.FinalObs)
	out.FinalInfo = fromBytes(out.FinalInfo, t.FinalInfo)
	return nil
}

// fromBytes returns the tensor that data holds, in buffer if that has room.
func fromBytes[T float32 | float64 | bool](buffer []T, data []byte) []T {
	length := len(data) / int(unsafe.Sizeof(buffer[0]))
	if length > cap(buffer) {
		buffer = make([]T, max(length, 2*cap(buffer)))
	}
	copy(bytesOf(buffer[:length]), data)
	return buffer[:length]
}
