package protocol

import (
	"bytes"
	"fmt"
	"image/png"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/errtext"
)

// The widths of a picture, in pixels. Its height is at most twice its width.
const (
	MinWidth     = 64
	DefaultWidth = 480
	MaxWidth     = 2048
)

// A Format says how a picture is encoded.
type Format string

// The formats. RGB has the rows from the top, with three bytes for each pixel.
const (
	RGB Format = "rgb"
	PNG Format = "png"
)

// A View says which picture to draw.
type View struct {
	Slot, Width int
	Format      Format
	// Legend adds a band below the picture that explains it.
	Legend bool
}

// Check refuses a width or a format that the protocol does not allow.
func (v View) Check() error {
	if v.Width < MinWidth || v.Width > MaxWidth {
		return env.Errorf(env.BadValue, "width must be from %d to %d, not %d", MinWidth, MaxWidth, v.Width)
	}
	if v.Format != RGB && v.Format != PNG {
		return env.Errorf(env.BadValue, "format must be %s or %s, not %s", RGB, PNG, errtext.Show(string(v.Format)))
	}
	return nil
}

func (p *parser) view(message map[string]any) View {
	view := View{Slot: int(p.whole(message, "slot", 0)), Width: int(p.whole(message, "width", DefaultWidth)), Format: RGB}
	if value := message["format"]; value != nil {
		format, ok := value.(string)
		p.expect(ok, "format", "a string", value)
		view.Format = Format(format)
	}
	if value := message["legend"]; value != nil {
		var ok bool
		view.Legend, ok = value.(bool)
		p.expect(ok, "legend", "a boolean", value)
	}
	if p.err == nil {
		p.err = view.Check()
	}
	return view
}

// A Picture answers Render.
type Picture struct {
	Reply
	Width  int    `json:"width"`
	Height int    `json:"height"`
	Image  []byte `json:"image"`
}

// Check refuses a picture that is not of the size and format asked.
func (p Picture) Check(asked View) error {
	if p.Width != asked.Width || p.Height < 2 || p.Height > 2*p.Width && !asked.Legend || p.Height > 4*MaxWidth ||
		p.Height%2 != 0 {
		return fmt.Errorf("a picture is %d by %d; want a width of %d, and an even height of at most twice that",
			p.Width, p.Height, asked.Width)
	}
	if asked.Format == PNG {
		header, err := png.DecodeConfig(bytes.NewReader(p.Image))
		if err != nil || header.Width != p.Width || header.Height != p.Height {
			return fmt.Errorf("the image is no PNG of %d by %d", p.Width, p.Height)
		}
	} else if len(p.Image) != 3*p.Width*p.Height {
		return fmt.Errorf("an image of %d by %d has %d bytes; want three for each pixel", p.Width, p.Height, len(p.Image))
	}
	return nil
}
