package gym

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/wakegym/wakegym/env"
)

// The kinds of request and of reply, and the sizes of their fixed parts. worker.py has the formats.
const (
	makeRequest, resetRequest, stepRequest, renderRequest, closeRequest = 'm', 'r', 's', 'p', 'c'
	doneReply, raisedReply, refusedValueReply                           = 'k', 'e', 'v'

	greeting                  = "\x00wakegym worker\n"
	headerBytes, outcomeBytes = 5, 14
	largestReply              = 256 << 20
)

// closeLimit is how long an environment has to close.
const closeLimit = 10 * time.Second

// promptReply is the time within which a light simulator answers. Waking a thread for that would take as long as the
// step, so the next reply is polled for.
const promptReply = 150 * time.Microsecond

var errGarbled = errors.New("its worker's reply makes no sense")

// An exception is a request that failed in Python, after which the worker still answers.
type exception struct {
	text string
	// refusedValue means that it was of a type which a bad argument causes.
	refusedValue bool
}

func (e *exception) Error() string { return e.text }

// A worker is this end of the exchange with a process. One goroutine at a time may use it.
type worker struct {
	*process
	timeout      time.Duration
	hasSpareCore func() bool
	description  description
	state        state

	greeted        bool
	prompt         bool // in its last reply
	request, reply []byte
	// lost is why the worker no longer answers.
	lost error
}

// A state is what the latest reset or step has returned.
type state struct {
	env.Outcome
	obs []float32
	// info holds the scalars under infoKeys. That slice is replaced, and never changed, if the keys change.
	info       []float64
	infoKeys   []string
	joinedKeys string
}

// call sends a request, and returns the body of the reply, which is valid until the next.
func (w *worker) call(ctx context.Context, kind byte, body []byte, limit time.Duration) ([]byte, error) {
	if w.lost != nil {
		return nil, w.lost
	}
	defer context.AfterFunc(ctx, w.kill)()
	kind, err := w.exchange(kind, body, time.Now().Add(limit))
	switch {
	case ctx.Err() != nil:
		w.lost = context.Cause(ctx)
	case err == nil && kind == doneReply:
		return w.reply, nil
	case err == nil:
		return nil, &exception{string(w.reply), kind == refusedValueReply}
	case errors.Is(err, os.ErrDeadlineExceeded):
		w.lost = fmt.Errorf("it hangs: there was no answer in %v; if it is only slow, raise --gym-timeout", limit)
	case errors.Is(err, errGarbled):
		w.lost = err
	case !w.greeted:
		w.lost = fmt.Errorf("%s ended before it could make it; set %s to a Python that has gymnasium",
			w.command.Path, PythonVariable)
	default:
		w.lost = errors.New("its process has died")
	}
	w.kill()
	return nil, w.lost
}

func (w *worker) exchange(kind byte, body []byte, deadline time.Time) (byte, error) {
	if err := errors.Join(w.requests.SetWriteDeadline(deadline), w.pipe.SetReadDeadline(deadline)); err != nil {
		return 0, err
	}
	if err := w.greet(); err != nil {
		return 0, err
	}
	if err := w.send(kind, body); err != nil {
		return 0, err
	}
	sent := time.Now()
	if w.prompt && w.hasSpareCore() {
		spinUntilReadable(w.pipe, promptReply)
	}
	var header [headerBytes]byte
	if _, err := io.ReadFull(w.replies, header[:]); err != nil {
		return 0, err
	}
	w.prompt = time.Since(sent) < promptReply
	kind, length := header[0], binary.LittleEndian.Uint32(header[1:])
	if length > largestReply || kind != doneReply && kind != raisedReply && kind != refusedValueReply {
		return 0, errGarbled
	}
	w.reply = slices.Grow(w.reply[:0], int(length))[:length]
	_, err := io.ReadFull(w.replies, w.reply)
	return kind, err
}

// greet sends a new process its program, and passes over whatever is printed before that runs.
func (w *worker) greet() error {
	if w.greeted {
		return nil
	}
	go w.requests.Write(sources()) //nolint:errcheck // a failure shows in the read
	for !w.greeted {
		line, err := w.replies.ReadBytes('\n')
		line, w.greeted = bytes.CutSuffix(line, []byte(greeting))
		_, _ = w.output.Write(line) // it cannot fail
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) send(kind byte, body []byte) error {
	w.request = append(binary.LittleEndian.AppendUint32(append(w.request[:0], kind), uint32(len(body))), body...)
	_, err := w.requests.Write(w.request)
	return err
}

func (w *worker) make(ctx context.Context, t target) error {
	request, err := json.Marshal(t)
	if err != nil {
		return err
	}
	reply, err := w.call(ctx, makeRequest, request, startFactor*min(w.timeout, math.MaxInt64/startFactor))
	if err != nil {
		return err
	}
	err = json.Unmarshal(reply, &w.description)
	w.state.obs = make([]float32, w.description.observationFields().Size())
	return err
}

func (w *worker) reset(ctx context.Context, seed uint64) error {
	return w.advance(ctx, resetRequest, binary.LittleEndian.AppendUint64(nil, seed))
}

func (w *worker) step(ctx context.Context, action []float32) error {
	body, _ := binary.Append(nil, binary.LittleEndian, action) // the type has a fixed size
	return w.advance(ctx, stepRequest, body)
}

func (w *worker) advance(ctx context.Context, kind byte, body []byte) error {
	reply, err := w.call(ctx, kind, body, w.timeout)
	if err != nil {
		return err
	}
	return w.state.decode(reply)
}

func (s *state) decode(reply []byte) error {
	if len(reply) < outcomeBytes {
		return errGarbled
	}
	s.Reward = math.Float64frombits(binary.LittleEndian.Uint64(reply))
	s.Terminated, s.Truncated = reply[8] != 0, reply[9] != 0
	scalars, infoStart := int(binary.LittleEndian.Uint32(reply[10:])), outcomeBytes+4*len(s.obs)
	if len(reply) < infoStart+8*scalars {
		return errGarbled
	}
	s.info = slices.Grow(s.info[:0], scalars)[:scalars]
	_, _ = binary.Decode(reply[outcomeBytes:], binary.LittleEndian, s.obs) // the length has been checked
	_, _ = binary.Decode(reply[infoStart:], binary.LittleEndian, s.info)
	if keys := reply[infoStart+8*scalars:]; string(keys) != s.joinedKeys || len(s.infoKeys) != scalars {
		s.joinedKeys = string(keys)
		s.infoKeys = strings.SplitN(s.joinedKeys, "\x00", scalars)
	}
	if len(s.infoKeys) != scalars {
		return errGarbled
	}
	return nil
}

func (w *worker) render(ctx context.Context) (image.Image, error) {
	reply, err := w.call(ctx, renderRequest, nil, w.timeout)
	if err != nil {
		return nil, err
	} else if len(reply) < 8 {
		return nil, errGarbled
	}
	height, width := int(binary.LittleEndian.Uint32(reply)), int(binary.LittleEndian.Uint32(reply[4:]))
	if len(reply) != 8+4*height*width {
		return nil, errGarbled
	}
	return &image.RGBA{Pix: slices.Clone(reply[8:]), Stride: 4 * width, Rect: image.Rect(0, 0, width, height)}, nil
}

// close lets a worker that still answers close its environment, and returns when no process is left.
func (w *worker) close() {
	if w.lost == nil && w.requests.SetWriteDeadline(time.Now().Add(closeLimit)) == nil &&
		w.send(closeRequest, nil) == nil {
		w.await(closeLimit)
	}
	w.kill()
}
