package server

import (
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/pool"
	"github.com/wakegym/wakegym/protocol"
	"github.com/wakegym/wakegym/render"
)

// newViewer refuses if the server draws no pictures, or the problem cannot be drawn.
func (s *Server) newViewer(problem env.Problem) (*pool.Viewer, error) {
	if s.NoPictures {
		return nil, env.Errorf(env.NoPicture, "this server draws no pictures")
	}
	return pool.NewViewer(problem)
}

// viewers holds a viewer for each slot that has been drawn, so that a picture plays only the steps since that
// slot's last one.
type viewers struct {
	// spare is booked with the batch. It draws the slots that have none of their own.
	spare  *pool.Viewer
	bySlot map[int]*pool.Viewer
	// spareSlot is the last that spare has drawn, or -1.
	spareSlot int
}

func (v *viewers) close() {
	for _, viewer := range v.bySlot {
		viewer.Close()
	}
	if v.spare != nil {
		v.spare.Close()
	}
	*v = viewers{}
}

// viewerOf returns the viewer for a slot. When the spare is needed for another slot than its last, it is left to
// that one and replaced, if memory is ample. A task that saves its state plays nothing again, and needs only one.
func (s *session) viewerOf(slot int) *pool.Viewer {
	v := &s.viewers
	if viewer, ok := v.bySlot[slot]; ok {
		return viewer
	}
	taken := v.spareSlot >= 0 && v.spareSlot != slot && !s.problem.Stateful
	if taken && s.account.holdIfAmple(s.footprint.viewer) {
		v.bySlot[v.spareSlot] = v.spare
		v.spare, _ = pool.NewViewer(s.problem) // it has succeeded before
	}
	v.spareSlot = slot
	return v.spare
}

func (s *session) render(view protocol.View) (picture protocol.Picture, err error) {
	if s.viewers.spare == nil {
		spare, err := s.server.newViewer(s.problem)
		if err != nil {
			return picture, err
		}
		s.viewers = viewers{spare, map[int]*pool.Viewer{}, -1}
	}
	if err := s.account.spend("the state to draw", s.footprint.state); err != nil {
		return picture, err
	}
	episode, err := s.pool.Episode(view.Slot)
	if err != nil {
		return picture, err
	}
	viewer := s.viewerOf(view.Slot)
	if err := viewer.Seek(episode); err != nil {
		return picture, err
	}
	if err := s.account.spend("width: the picture", pictureBytes(viewer.Scene().Bounds, view.Width)); err != nil {
		return picture, err
	}
	return draw(viewer, view)
}

// pictureBytes bounds the memory that drawing a scene and sending it take.
func pictureBytes(bounds env.Rect, width int) int64 {
	const sent = 2 * 4 // bytes for a pixel, in a buffer that grows by doubling
	return render.FrameBytes(bounds, width) + sent*int64(width*(render.Height(bounds, width)+render.LegendHeight(width)))
}

// trailPoints bounds the points of a trail that are drawn, so that a late picture costs no more than an early one.
const trailPoints = 500

// thinned returns every nth point of a trail, and its last.
func thinned(trail [][2]float64) (points [][2]float64) {
	if len(trail) <= trailPoints {
		return trail
	}
	stride := (len(trail) + trailPoints - 1) / trailPoints
	for i := 0; i < len(trail)-1; i += stride {
		points = append(points, trail[i])
	}
	return append(points, trail[len(trail)-1])
}

func draw(viewer *pool.Viewer, view protocol.View) (picture protocol.Picture, err error) {
	paint := render.Frame
	if view.Legend {
		paint = render.WithLegend
	}
	frame := paint(viewer.Scene(), view.Width, render.Trail{Points: thinned(viewer.Trail)})
	picture.Width, picture.Height = frame.Rect.Dx(), frame.Rect.Dy()
	if view.Format == protocol.PNG {
		picture.Image, err = render.PNG(frame)
	} else {
		picture.Image = render.RGB(frame)
	}
	return picture, err
}
