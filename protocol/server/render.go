package server

import (
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/render"
	"github.com/wakegym/wakegym/protocol"
)

func (s *session) render(view protocol.View) (picture protocol.Picture, err error) {
	if s.replay == nil {
		if s.replay, err = s.feed.problem.NewReplay(); err != nil {
			return picture, err
		}
	}
	episode, err := env.EpisodeOf(s.feed.pool, view.Slot)
	if err != nil {
		return picture, err
	}
	s.replay.Seek(episode)
	if err := s.account.spend("width: the picture", pictureBytes(s.replay, view.Width)); err != nil {
		return picture, err
	}
	return draw(s.replay, view)
}

// pictureBytes bounds the memory that drawing the replay and sending it take.
func pictureBytes(replay *env.Replay, width int) int64 {
	bounds := replay.Scene().Bounds
	const sent = 2 * 4 // bytes for a pixel, in a buffer that grows by doubling
	return render.FrameBytes(bounds, width) + sent*int64(width*render.Height(bounds, width)) + trailBytes*int64(len(replay.Trail))
}

func draw(replay *env.Replay, view protocol.View) (picture protocol.Picture, err error) {
	frame := render.Frame(replay.Scene(), view.Width, render.Trail{Points: replay.Trail})
	picture.Width, picture.Height = frame.Rect.Dx(), frame.Rect.Dy()
	if view.Format == protocol.PNG {
		picture.Image, err = render.PNG(frame)
	} else {
		picture.Image = render.RGB(frame)
	}
	return picture, err
}
