package conformance

import (
	"bytes"
	"image/color"
	"image/png"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol"
)

func (b *batch) picture(view protocol.View) (picture protocol.Picture) {
	request := object{"op": "render", "slot": view.Slot, "width": view.Width, "format": view.Format}
	b.askInto(request, object{"width": anInteger, "height": anInteger, "image": aBin}, &picture)
	b.must("the reply to render", picture.Check(view))
	return picture
}

func pictures(t *ruleTest) {
	b := t.open(2, object{"autoreset": false})
	b.send(object{"op": "render"})
	_, refusal := b.receive("render")
	t.require(refusal != nil && (refusal.Code == env.BadState || refusal.Code == env.NoPicture),
		"render of a new slot must get bad_state or no_picture")
	if refusal.Code == env.NoPicture {
		b.goesOn()
		t.skip("the environment cannot be drawn")
	}

	twin := t.open(1, object{"autoreset": false}).reset(2)
	b.reset(1, 2).step()
	twin.step()
	if t.inexact { // only drawing shows whether a user's simulator can
		b.send(object{"op": "render"})
		if _, refusal := b.receive("render"); refusal != nil && refusal.Code == env.NoPicture {
			t.skip("the environment cannot be drawn: %.200q", refusal.Message)
		}
	}
	const width = protocol.MinWidth + 1
	rgb := b.picture(protocol.View{Slot: 1, Width: width, Format: protocol.RGB})
	t.require(t.inexact || bytes.Equal(rgb.Image, twin.picture(protocol.View{Width: width, Format: protocol.RGB}).Image),
		"an episode looks different in another slot")
	encoded := b.picture(protocol.View{Slot: 1, Width: width, Format: protocol.PNG})
	decoded, err := png.Decode(bytes.NewReader(encoded.Image))
	t.must("the PNG", err)
	for i := range width * rgb.Height {
		pixel := color.RGBAModel.Convert(decoded.At(i%width, i/width)).(color.RGBA)
		t.require([3]byte{pixel.R, pixel.G, pixel.B} == [3]byte(rgb.Image[3*i:]),
			"png and rgb differ in row %d, column %d", i/width, i%width)
	}

	b.refuse("a slot beyond the last", object{"op": "render", "slot": 2}, env.BadValue, "slot")
	b.refuse("too small a width", object{"op": "render", "width": protocol.MinWidth - 1}, env.BadValue, "width")
	b.refuse("too large a width", object{"op": "render", "width": protocol.MaxWidth + 1}, env.BadValue, "width")
	b.refuse("an unknown format", object{"op": "render", "format": "oil"}, env.BadValue, "format")
	b.step(0, 0)
	t.repeats("after pictures", b.slots[1], twin.slots[0].unchanged())
}
