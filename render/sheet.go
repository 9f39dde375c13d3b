package render

import (
	"image"
	"math"
	"slices"

	"golang.org/x/image/draw"
	"gonum.org/v1/plot"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/pool"
)

// A tile is one panel of a sheet: a scene under a title, with the paths that led to it.
type tile struct {
	title string
	scene env.Scene
	// episode, unless nil, is where the scene came from. The scene's functions are no longer valid then.
	episode *Episode
	trails  []Trail
	scale   colourScale
	// dots, unless empty, names what the field's red stands for. Such a tile has no scale.
	dots string
}

// A sheet is a figure of scenes in a grid. It is laid out from the top down: each row of tiles above
// its colour scales, unless all tiles share one, and last the legend of them all.
type sheet struct {
	typesetter
	width, columns int
	// height is the room taken so far, and strokes paint what is in it once the whole is known.
	height  float64
	strokes []func(*image.RGBA)
	legend  legend
}

// The widths of a sheet with one column and with more, in pixels.
const narrowSheet, wideSheet = 720, 1080

// The room, in ems, for the labels of a y axis, and between two tiles.
const axisGutter, tileGap = 2.6, 0.8

// drawSheet returns the PNG of a sheet.
func drawSheet(title string, tiles []tile, columns int) ([]byte, error) {
	s := &sheet{width: wideSheet, columns: max(1, min(columns, len(tiles)))}
	if s.columns == 1 {
		s.width = narrowSheet
	}
	s.typesetter = newTypesetter(s.width)
	margin := sideMargin * s.em
	s.height = margin
	s.height += s.caption(title, margin, float64(s.width)-margin, s.height)

	oneScale := !slices.ContainsFunc(tiles, func(t tile) bool { return t.scale != tiles[0].scale })
	oneShape := !slices.ContainsFunc(tiles, func(t tile) bool { return t.scene.Bounds != tiles[0].scene.Bounds })
	for row := range slices.Chunk(tiles, s.columns) {
		s.height += margin
		if err := s.addTiles(row, oneShape); err != nil {
			return nil, err
		}
		if !oneScale {
			s.addScales(row, oneShape)
		}
	}
	if oneScale && len(tiles) > 0 && tiles[0].scale.drawn() {
		s.addScale(tiles[0].scale, margin, float64(s.width)-margin)
		s.height += colourBarLines * s.lineHeight()
	}

	rows := s.legend.rows(s.typesetter, s.width)
	picture := blank(s.width, int(s.height+float64(len(rows))*s.lineHeight()+margin))
	for _, stroke := range s.strokes {
		stroke(picture)
	}
	drawRows(picture, s.typesetter, rows, s.height, unitOf(s.width))
	return PNG(picture)
}

func (s *sheet) text(text string, at point, align float64) {
	s.strokes = append(s.strokes, func(on *image.RGBA) { s.write(on, text, at, align) })
}

// caption centres wrapped text between two columns, from a height down, and returns the height that it takes.
func (s *sheet) caption(text string, left, right, top float64) float64 {
	lines := s.wrap(text, right-left)
	for i, line := range lines {
		s.text(line, point{(left + right) / 2, top + (float64(i)+0.5)*s.lineHeight()}, centred)
	}
	return float64(len(lines)) * s.lineHeight()
}

// cell returns the sides of a column's pictures. A shared y axis stands before the first column alone.
func (s *sheet) cell(column int, sharedAxis bool) (left, right float64) {
	gap := tileGap * s.em
	if !sharedAxis {
		gap += axisGutter * s.em
	}
	pitch := (float64(s.width) - (axisGutter+tileGap)*s.em + gap) / float64(s.columns)
	left = axisGutter*s.em + float64(column)*pitch
	return left, left + pitch - gap
}

// addTiles adds a row of tiles, whose pictures all begin below the longest title.
func (s *sheet) addTiles(row []tile, sharedAxis bool) error {
	titles, pictures := 0.0, 0.0
	for column, t := range row {
		left, right := s.cell(column, sharedAxis)
		titles = max(titles, s.caption(t.title, left, right, s.height))
	}
	s.height += titles + 0.1*s.em
	for column, t := range row {
		left, right := s.cell(column, sharedAxis)
		width := int((right - left) / max(1, aspectOf(t.scene.Bounds)))
		frame := image.NewRGBA(image.Rect(0, 0, width, Height(t.scene.Bounds, width)))
		paint := func(scene env.Scene) {
			s.legend.add(drawScene(frame, scene, min(unitOf(s.width), float64(width)/400), t.trails)...)
		}
		if t.episode == nil {
			paint(t.scene)
		} else if err := t.episode.view(func(viewer *pool.Viewer) { paint(viewer.Scene()) }); err != nil {
			return err
		}
		if t.dots != "" {
			s.legend.add(entry{kind: kindDot, name: t.dots})
		}
		place := frame.Rect.Add(image.Pt(int(left+right)/2-width/2, int(s.height)))
		s.strokes = append(s.strokes, func(on *image.RGBA) { draw.Draw(on, place, frame, image.Point{}, draw.Src) })
		height := float64(place.Dy())
		if t.scene.Image == nil {
			s.addAxes(t.scene.Bounds, place, column == 0 || !sharedAxis)
			height += s.lineHeight() + 0.2*s.em
		}
		pictures = max(pictures, height)
	}
	s.height += pictures
	return nil
}

// addAxes marks x below a picture and, if asked, y to its left. It leaves out the labels that would touch another.
func (s *sheet) addAxes(b env.Rect, place image.Rectangle, withY bool) {
	length, thickness := int(0.2*s.em), int(math.Ceil(s.em/20))
	tick := func(r image.Rectangle) {
		s.strokes = append(s.strokes, func(on *image.RGBA) { draw.Draw(on, r, image.Black, image.Point{}, draw.Src) })
	}
	free := float64(place.Min.X) - tileGap*s.em
	for _, value := range labelledTicks(b.X0, b.X1) {
		x := place.Min.X + int((value-b.X0)/(b.X1-b.X0)*float64(place.Dx()-thickness))
		half := s.measure(number(value)) / 2
		// A label at either end moves inwards, clear of the next tile's.
		middle := max(float64(place.Min.X)+half-0.25*s.em, min(float64(x), float64(place.Max.X)-half+0.25*s.em))
		tick(image.Rect(x, place.Max.Y, x+thickness, place.Max.Y+length))
		if middle-half >= free {
			s.text(number(value), point{middle, float64(place.Max.Y+length) + 0.55*s.em}, centred)
			free = middle + half + s.em/2
		}
	}
	free = math.Inf(1)
	for _, value := range labelledTicks(b.Y0, b.Y1) {
		y := place.Max.Y - thickness - int((value-b.Y0)/(b.Y1-b.Y0)*float64(place.Dy()-thickness))
		tick(image.Rect(place.Min.X-length, y, place.Min.X, y+thickness))
		right := float64(place.Min.X - 2*length)
		if withY && float64(y) <= free && s.measure(number(value)) <= right {
			s.text(number(value), point{right, float64(y)}, flushRight)
			free = float64(y) - s.em
		}
	}
}

// labelledTicks returns a few round values of a range, in rising order.
func labelledTicks(low, high float64) (values []float64) {
	if !(low < high) || math.IsInf(high-low, 0) {
		return nil
	}
	for _, tick := range (plot.DefaultTicks{}).Ticks(low, high) {
		if !tick.IsMinor() && low <= tick.Value && tick.Value <= high {
			values = append(values, tick.Value)
		}
	}
	return values
}

// addScales adds a colour bar under each run of a row's tiles that have the same scale.
func (s *sheet) addScales(row []tile, sharedAxis bool) {
	for first, last := 0, 0; first < len(row); first = last + 1 {
		for last = first; last+1 < len(row) && row[last+1].scale == row[first].scale; {
			last++
		}
		left, _ := s.cell(first, sharedAxis)
		_, right := s.cell(last, sharedAxis)
		if row[first].scale.drawn() {
			s.addScale(row[first].scale, left, right)
		}
	}
	s.height += colourBarLines * s.lineHeight()
}

func (s *sheet) addScale(scale colourScale, left, right float64) {
	top := s.height
	s.strokes = append(s.strokes, func(on *image.RGBA) { scale.draw(on, s.typesetter, left, right, top) })
}
