package protocol

import (
	"bytes"
	"io"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/wakegym/wakegym/env"
)

// A Codec turns messages into frames and back, reusing its buffers. It serves
// one connection, from one goroutine.
type Codec struct {
	in, out bytes.Buffer
	reader  bytes.Reader
	decoder *msgpack.Decoder
	encoder *msgpack.Encoder
	actions []float32
}

// NewCodec returns a codec with empty buffers.
func NewCodec() *Codec {
	c := new(Codec)
	c.encoder = msgpack.NewEncoder(&c.out)
	c.encoder.SetCustomStructTag("json")
	c.encoder.SetSortMapKeys(true)
	c.encoder.UseCompactInts(true)
	c.decoder = msgpack.NewDecoder(&c.reader)
	c.decoder.SetCustomStructTag("json")
	return c
}

// Encode returns the frame of a message, valid until the next Encode.
func (c *Codec) Encode(message any) ([]byte, error) {
	c.out.Reset()
	err := c.encoder.Encode(message)
	return c.out.Bytes(), err
}

// ReadFrame returns all of r, valid until the next ReadFrame.
func (c *Codec) ReadFrame(r io.Reader) ([]byte, error) {
	c.in.Reset()
	_, err := c.in.ReadFrom(r)
	return c.in.Bytes(), err
}

// Decode guards a frame and reads it into message. Keys that a struct lacks
// are skipped.
func (c *Codec) Decode(frame []byte, message any) error {
	if err := Guard(frame); err != nil {
		return err
	}
	c.reader.Reset(frame)
	if err := c.decoder.Decode(message); err != nil {
		return env.Errorf(env.BadFrame, "every map needs string keys, and every key a value of its type: %v", err)
	}
	return nil
}
