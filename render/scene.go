package render

import (
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/pool"
)

// A Panel shows how episodes of one seed ended: the scene of the first, and the path of each.
type Panel struct {
	Title    string
	Episodes []Episode
}

// An Episode is one that a policy played in a problem.
type Episode struct {
	Policy  string
	Problem env.Problem
	pool.Episode
}

// A scenePanel is a scene, with the paths that led to it.
type scenePanel struct {
	Title  string
	Scene  env.Scene
	Trails []Trail
}

const (
	// fieldPixels is the resolution of a field along x.
	fieldPixels = 504
	// The room that a panel needs around its field.
	marginWidth, marginHeight = 40, 48
)

// Episodes draws panels of one size in a grid. The first carries the legend.
func Episodes(title string, panels []Panel) ([]byte, error) {
	var plots []*plot.Plot
	var first env.Scene
	for i, panel := range panels {
		p, scene, err := panel.plot(i == 0)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			first = scene
		}
		plots = append(plots, p)
	}
	if first.Image == nil {
		title += fmt.Sprintf(", over the %s at the last step (red positive, blue negative)", first.Quantity)
	}
	return sceneFigure(title, plots, min(len(plots), 3), first.Bounds)
}

// plot draws the panel, and returns the scene that it shows. It closes its tasks, so the scene's functions
// must not be called.
func (panel Panel) plot(withLegend bool) (*plot.Plot, env.Scene, error) {
	shown := scenePanel{Title: panel.Title}
	for i, episode := range panel.Episodes {
		viewer, err := pool.NewViewer(episode.Problem)
		if err != nil {
			return nil, env.Scene{}, err
		}
		defer viewer.Close()
		if err := viewer.Seek(episode.Episode); err != nil {
			return nil, env.Scene{}, err
		}
		shown.Trails = append(shown.Trails, Trail{Name: episode.Policy, Points: viewer.Trail})
		if i == 0 {
			shown.Scene = viewer.Scene()
		}
	}
	return shown.plot(withLegend), shown.Scene, nil
}

// sceneFigure is figure for panels that each show the bounds.
func sceneFigure(title string, plots []*plot.Plot, columns int, bounds env.Rect) ([]byte, error) {
	aspect := vg.Length(aspectOf(bounds))
	width := min(330, 250/aspect)
	return figure(title, plots, columns, width+marginWidth, width*aspect+marginHeight)
}

func (panel scenePanel) plot(withLegend bool) *plot.Plot {
	p, b := newPlot(panel.Title), panel.Scene.Bounds
	p.Add(plotter.NewImage(Frame(panel.Scene, fieldPixels, panel.Trails...), b.X0, b.Y0, b.X1, b.Y1))
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = b.X0, b.X1, b.Y0, b.Y1
	if withLegend && panel.Scene.Image == nil {
		p.Legend.Top, p.Legend.Left, p.Legend.XOffs, p.Legend.YOffs = true, true, 4, -4
		panel.fillLegend(&p.Legend)
		p.Add(legendBackground{})
	}
	return p
}

// fillLegend adds an entry for each kind of thing that the panel shows.
func (panel scenePanel) fillLegend(legend *plot.Legend) {
	var named []string
	add := func(name string, s swatch) {
		if name != "" && !slices.Contains(named, name) {
			legend.Add(name, s)
			named = append(named, name)
		}
	}
	left, right := point{2, swatchHeight / 2}, point{swatchWidth - 2, swatchHeight / 2}
	for i, trail := range panel.Trails {
		if len(trail.Points) > 0 {
			add("start", func(v *view) { v.start(v.pixel(0, 0)) })
			add(trail.Name, func(v *view) { v.line(ink(i), 2, left, right) })
		}
	}
	for _, mark := range panel.Scene.Marks {
		switch mark.Kind {
		case env.MarkSolid:
		case env.MarkAgent:
			if mark.Heading != [2]float64{} {
				add("heading", func(v *view) { v.boldArrow(headingInk(), left, right.minus(left)) })
			}
			if panel.Scene.Velocity != nil {
				add("flow", func(v *view) { v.boldArrow(flowInk(), left, right.minus(left)) })
			}
		default:
			add(string(mark.Kind), func(v *view) { v.mark(env.Mark{Kind: mark.Kind, Radius: 5}) })
		}
	}
}

// A legendBackground lightens the field under a legend at the top left.
type legendBackground struct{}

func (legendBackground) Plot(c draw.Canvas, p *plot.Plot) {
	if size := p.Legend.Rectangle(c).Size(); size.Y > 0 {
		box := vg.Rectangle{
			Min: vg.Point{X: c.Min.X, Y: c.Max.Y - size.Y - 9},
			Max: vg.Point{X: c.Min.X + size.X + 8, Y: c.Max.Y},
		}
		c.SetColor(color.NRGBA{0xff, 0xff, 0xff, 0xd8})
		c.Fill(box.Path())
	}
}

// A swatch draws an entry of a legend, around the origin.
type swatch func(*view)

const swatchWidth, swatchHeight = 32, 16

func (s swatch) Thumbnail(c *draw.Canvas) {
	bounds := env.Rect{X0: -swatchWidth / 2, Y0: -swatchHeight / 2, X1: swatchWidth / 2, Y1: swatchHeight / 2}
	v := newView(env.Scene{Bounds: bounds}, swatchWidth, swatchHeight, 1)
	s(v)
	half := vg.Point{X: c.Size().X / 2, Y: c.Size().X / 2 * swatchHeight / swatchWidth}
	c.DrawImage(vg.Rectangle{Min: c.Center().Sub(half), Max: c.Center().Add(half)}, v.RGBA)
}
