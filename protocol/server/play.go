package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/pool"
	"github.com/wakegym/wakegym/protocol"
	"github.com/wakegym/wakegym/protocol/dashboard"
	"github.com/wakegym/wakegym/render"
)

const (
	// maxWatchers bounds the processor time that pages can take.
	maxWatchers = 8
	pageWidth   = 720
	// stallLimit is how long a page that takes no frame keeps its place.
	stallLimit = 30 * time.Second
)

// A pageFrame is one line of the stream that the page plays.
type pageFrame struct {
	Seed     uint64  `json:"seed"`
	Step     int     `json:"step"`
	Return   string  `json:"return"`
	Ending   string  `json:"ending"`
	Previous string  `json:"previous"`
	Age      float64 `json:"age_seconds"`
	PNG      []byte  `json:"png"`
}

// A lastLine ends a stream that will have no more frames, and gives the reason unless the run is simply over.
type lastLine struct {
	Over   bool   `json:"over"`
	Reason string `json:"reason"`
}

// play streams a run's episodes until the page leaves or the run has no more.
func (h *handler) play(w http.ResponseWriter, r *http.Request) {
	select {
	case h.watchers <- struct{}{}:
		defer func() { <-h.watchers }()
	default:
		http.Error(w, fmt.Sprintf("the server plays to at most %d pages at a time", maxWatchers),
			http.StatusServiceUnavailable)
		return
	}
	memory := &account{ledger: &h.ledger}
	defer memory.release()
	number, _ := strconv.Atoi(r.URL.Query().Get("run")) // no run is numbered 0
	episode, _ := strconv.ParseUint(r.URL.Query().Get("episode"), 10, 32)
	playback, viewer, err := h.startPlayback(r.Context(), number, episode, memory)

	wire := http.NewResponseController(w)
	_ = wire.SetWriteDeadline(time.Now().Add(stallLimit)) // the start may have taken long; a failure shows in the write
	refusal, refused := errors.AsType[*env.Error](err)
	switch {
	case errors.Is(err, dashboard.ErrNoRun):
		http.Error(w, err.Error(), http.StatusNotFound)
	case refused && refusal.Code == env.LimitExceeded:
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	case err != nil:
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
	default:
		defer viewer.Close()
		defer playback.Close()
		w.Header().Set("Content-Type", "application/x-ndjson")
		w.Header().Set("X-Accel-Buffering", "no") // or nginx would hold frames back
		stream(r.Context(), w, playback, viewer)
	}
}

// startPlayback prepares the run's problem anew, since a session's own ends with the session, and books the memory.
func (h *handler) startPlayback(
	ctx context.Context, number int, episode uint64, memory *account,
) (dashboard.Playback, *pool.Viewer, error) {
	show, err := h.board.Show(number)
	if err != nil {
		return nil, nil, err
	}
	d, err := h.Registry.Find(show.Env.ID)
	if err != nil {
		return nil, nil, err
	}
	d.Assets = d.Assets.WithContext(ctx)
	problem, err := d.Problem(show.Env.Options)
	if err != nil {
		return nil, nil, err
	}
	viewer, err := h.newViewer(problem) // it holds nothing open before its first picture
	if err != nil {
		return nil, nil, err
	}
	// The scene's shape is not known before a task is built, so this books the tallest picture.
	// The run has two recordings, and one more is being played.
	largestPicture := pictureBytes(env.Rect{X1: 1, Y1: 2}, pageWidth)
	needs := newFootprint(problem, env.Config{Size: 1})
	if err := memory.hold("watching", needs.shared+2*needs.viewer+3*needs.snapshot+largestPicture, 0); err != nil {
		return nil, nil, err
	}
	playback, err := show.Play(problem, episode)
	return playback, viewer, err
}

// stream writes the playback's frames at the pace of a film.
func stream(ctx context.Context, w http.ResponseWriter, playback dashboard.Playback, viewer *pool.Viewer) {
	wire, lines := http.NewResponseController(w), json.NewEncoder(w)
	send := func(line any) bool {
		return wire.SetWriteDeadline(time.Now().Add(stallLimit)) == nil && lines.Encode(line) == nil && wire.Flush() == nil
	}
	for sent := wire.Flush() == nil; sent; {
		pause := time.After(render.FrameTime)
		frame, err := nextFrame(playback, viewer)
		switch {
		case ctx.Err() != nil:
			return
		case errors.Is(err, io.EOF):
			send(lastLine{Over: true})
			return
		case err != nil:
			send(lastLine{Over: true, Reason: err.Error()})
			return
		case frame != nil:
			sent = send(frame)
			if frame.Ending != "" {
				pause = time.After(render.EndTime)
			}
		}
		select {
		case <-pause:
		case <-ctx.Done():
			return
		}
	}
}

// nextFrame returns nil if the run has done nothing new.
func nextFrame(playback dashboard.Playback, viewer *pool.Viewer) (*pageFrame, error) {
	moment, err := playback.Next()
	if moment == nil || err != nil {
		return nil, err
	}
	if err := viewer.Seek(moment.Episode); err != nil {
		return nil, err
	}
	picture, err := draw(viewer, protocol.View{Width: pageWidth, Format: protocol.PNG, Legend: true})
	return &pageFrame{
		Seed: moment.Episode.Seed, Step: viewer.Steps(), Return: fmt.Sprintf("%.1f", viewer.Return()),
		Ending: moment.Ending, Previous: moment.Previous, Age: moment.Age.Seconds(), PNG: picture.Image,
	}, err
}
