package protocol

import (
	"bytes"
	"io"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/wakegym/wakegym/env"
)

// firstFrameBuffer is the room that ReadFrame starts with.
const firstFrameBuffer = 1024

// BinHeaderBytes is the most that msgpack adds to the bytes of a bin.
const BinHeaderBytes = 5

// A Codec turns messages into frames and back, reusing its buffers. It serves
// one connection, from one goroutine.
type Codec struct {
	// Reserve, if set, is told the size of each allocation that reading or
	// decoding a frame is about to make, and may refuse it.
	Reserve func(bytes int64) error

	in      []byte
	out     bytes.Buffer
	reader  bytes.Reader
	decoder *msgpack.Decoder
	encoder *msgpack.Encoder
	actions []float32
	mask    []bool
	step    stepMessage // stored so that encoding a step does not allocate
}

// NewCodec returns a codec with empty buffers.
func NewCodec() *Codec {
	c := new(Codec)
	c.empty()
	return c
}

func (c *Codec) empty() {
	*c = Codec{Reserve: c.Reserve}
	c.encoder = msgpack.NewEncoder(&c.out)
	c.encoder.SetCustomStructTag("json")
	c.encoder.SetSortMapKeys(true)
	c.encoder.UseCompactInts(true)
	c.decoder = msgpack.NewDecoder(&c.reader)
	c.decoder.SetCustomStructTag("json")
}

// Trim lets go of the buffers if they hold more than keep bytes.
func (c *Codec) Trim(keep int64) {
	// The decoder has a buffer of its own, as long as the longest string.
	if int64(2*cap(c.in)+c.out.Cap()+4*cap(c.actions)+cap(c.mask)) > keep {
		c.empty()
	}
}

func (c *Codec) reserve(bytes int64) error {
	if c.Reserve == nil {
		return nil
	}
	return c.Reserve(bytes)
}

// Encode returns the frame of a message, valid until the next Encode.
func (c *Codec) Encode(message any) ([]byte, error) {
	c.out.Reset()
	if t, ok := message.(*Tensors); ok && t.Error == nil && len(t.Failures) == 0 {
		err := t.encode(c.encoder)
		return c.out.Bytes(), err
	}
	err := c.encoder.Encode(message)
	return c.out.Bytes(), err
}

// ReadFrame returns all of r, valid until the next ReadFrame. Its buffer grows
// with the bytes that arrive, whatever a header has announced.
func (c *Codec) ReadFrame(r io.Reader) ([]byte, error) {
	c.in = c.in[:0]
	for {
		if size := len(c.in); size == cap(c.in) {
			more := max(size, firstFrameBuffer)
			if err := c.reserve(int64(more)); err != nil {
				return nil, err
			}
			c.in = append(make([]byte, 0, size+more), c.in...)
		}
		n, err := r.Read(c.in[len(c.in):cap(c.in)])
		c.in = c.in[:len(c.in)+n]
		if err == io.EOF {
			return c.in, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

// DecodedBytes bounds the memory that decoding a request takes. A value costs
// most as half of a map with one entry, and the bytes of a string or a bin
// are copied up to three times.
func DecodedBytes(frameBytes, values int64) int64 { return 4*frameBytes + 176*values }

// Decode guards a frame and reads it into message. Keys that a struct lacks
// are skipped.
func (c *Codec) Decode(frame []byte, message any) error {
	values, err := Guard(frame)
	if err == nil {
		err = c.reserve(DecodedBytes(int64(len(frame)), int64(values)))
	}
	if err != nil {
		return err
	}
	c.reader.Reset(frame)
	if err := c.decoder.Decode(message); err != nil {
		return env.Errorf(env.BadFrame, "a value is not of the type that its key needs: %v", err)
	}
	return nil
}
