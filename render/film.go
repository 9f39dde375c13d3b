package render

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/gif"
	"io"
	"math/bits"
	"slices"
	"time"
)

const (
	// FrameTime is how long a film shows each step.
	FrameTime = 100 * time.Millisecond
	// EndTime is how long it rests on the last.
	EndTime = 1500 * time.Millisecond
	// filmShades is few enough for a small file, and enough for a smooth field.
	filmShades = 33
	// rememberedColours bounds the colours whose place in the palette is kept from frame to frame.
	rememberedColours = 1 << 18
)

// A Film writes frames of one size as a GIF that loops. It holds one frame at a time.
type Film struct {
	w       io.Writer
	palette color.Palette
	nearest map[uint32]uint8
	// latest is not written yet, because only the next call tells how long it is shown.
	latest  *image.Paletted
	begun   bool
	encoded bytes.Buffer
}

// NewFilm returns a film without frames.
func NewFilm(w io.Writer) *Film {
	field := shades(filmShades)
	f := &Film{w: w, nearest: map[uint32]uint8{}}
	for _, shade := range field {
		f.palette = append(f.palette, shade)
	}
	// A smooth edge mixes an ink with the field.
	white := color.RGBA{0xff, 0xff, 0xff, 0xff}
	inks := []color.RGBA{ink(0), white, solidInk(), targetInk(), sourceInk(), flowInk(), headingInk(), sensorInk()}
	for _, ink := range inks {
		f.palette = append(f.palette, ink)
		for i := 0; i < filmShades; i += filmShades / 4 {
			f.palette = append(f.palette, mix(ink, field[i], 0.28), mix(ink, field[i], 0.64))
		}
	}
	// A simulator's own picture may have any colour.
	levels := [...]uint8{0, 0x40, 0x80, 0xc0, 0xff}
	for i := range len(levels) * len(levels) * len(levels) {
		red, green, blue := i%len(levels), i/len(levels)%len(levels), i/len(levels)/len(levels)
		f.palette = append(f.palette, color.RGBA{levels[red], levels[green], levels[blue], 0xff})
	}
	return f
}

func mix(ink, ground color.RGBA, share float64) color.RGBA {
	channel := func(a, b uint8) uint8 { return uint8(share*float64(a) + (1-share)*float64(b)) }
	return color.RGBA{channel(ink.R, ground.R), channel(ink.G, ground.G), channel(ink.B, ground.B), 0xff}
}

// Add takes a frame in the form that [RGB] returns.
func (f *Film) Add(rgb []byte, width, height int) error {
	if f.latest == nil {
		f.latest = image.NewPaletted(image.Rect(0, 0, width, height), f.palette)
	} else if err := f.writeLatest(FrameTime); err != nil {
		return err
	}
	if len(f.nearest) > rememberedColours {
		clear(f.nearest)
	}
	for i := range f.latest.Pix {
		colour := [3]byte(rgb[3*i:])
		key := uint32(colour[0])<<16 | uint32(colour[1])<<8 | uint32(colour[2]) // maps are fastest with such keys
		index, known := f.nearest[key]
		if !known {
			index = uint8(f.palette.Index(color.RGBA{colour[0], colour[1], colour[2], 0xff}))
			f.nearest[key] = index
		}
		f.latest.Pix[i] = index
	}
	return nil
}

// Close writes the last frame and the end of the file.
func (f *Film) Close() error {
	if f.latest == nil {
		return errors.New("a film needs a frame")
	}
	if err := f.writeLatest(EndTime); err != nil {
		return err
	}
	_, err := io.WriteString(f.w, gifTrailer)
	return err
}

// The parts of a GIF that surround its frames.
const (
	gifHeaderBytes = 13 // before the palette
	gifLoopForever = "\x21\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
	gifTrailer     = ";"
)

// writeLatest encodes the frame as a GIF of its own and cuts it out of that, since image/gif writes only whole files.
func (f *Film) writeLatest(shown time.Duration) error {
	f.encoded.Reset()
	err := gif.EncodeAll(&f.encoded, &gif.GIF{
		Image: []*image.Paletted{f.latest}, Delay: []int{int(shown / (10 * time.Millisecond))},
		Config: image.Config{ColorModel: f.palette, Width: f.latest.Rect.Dx(), Height: f.latest.Rect.Dy()},
	})
	if err != nil {
		return err
	}
	file := f.encoded.Bytes()
	start := gifHeaderBytes + 3<<bits.Len(uint(len(f.palette)-1)) // the palette is padded to a power of two
	frame := file[start : len(file)-len(gifTrailer)]
	if !f.begun {
		frame, f.begun = slices.Concat(file[:start], []byte(gifLoopForever), frame), true
	}
	_, err = f.w.Write(frame)
	return err
}
