package cli

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/flow"
	"github.com/wakegym/wakegym/render"
)

func (p *program) flowShow(c *urfave.Context) error {
	f, err := p.namedFlow(c)
	if err != nil {
		return err
	}
	name := filepath.Base(c.Args().First())
	out, err := flowPictureFile(c, strings.TrimSuffix(name, filepath.Ext(name)))
	if err != nil {
		return err
	}
	picture, err := drawFlow(name, f, nil)
	if err == nil {
		err = out.save(picture)
	}
	if err != nil {
		return err
	}
	fields := append(flowFields(f), resultField{"picture", out.path, "picture", out.path})
	return p.printWithCommand(c, f, c.Args().First(), fields)
}

func flowPictureFile(c *urfave.Context, name string) (output, error) {
	if wantsOutput(c) {
		return outputOf(c, ".png")
	}
	return freshOutput(c, "flow-"+name, ".png")
}

// drawFlow returns a PNG with the vorticity at three times, and then u, v and p at time 0.
// An inset, unless nil, takes the place of the third vorticity.
func drawFlow(name string, f *flow.Flow, inset *render.Field) ([]byte, error) {
	const times = 3
	var bounds env.Rect
	bounds.X0, bounds.Y0, bounds.X1, bounds.Y1 = f.Bounds()
	title, interval := fmt.Sprintf("period %.4g", f.Period()), f.Duration()/times
	if !f.Periodic() {
		title, interval = fmt.Sprintf("played once, for %.4g", f.Duration()), f.Duration()/(times-1)
	} else if f.Steady() {
		title = "steady"
	}
	var fields []render.Field
	for k := range times {
		t := float64(k) * interval
		fields = append(fields, render.Field{
			Name: fmt.Sprintf("vorticity at t = %.3g", t), Quantity: "vorticity", Scale: f.VorticityScale(),
			At: func(x, y float64) float64 { return f.Vorticity(x, y, t) },
		})
	}
	if inset != nil {
		fields[times-1] = *inset
	}
	atStart := func(quantity string, at func(x, y float64) float64) render.Field {
		return render.Field{Name: quantity + " at t = 0", Quantity: quantity, At: at}
	}
	fields = append(fields,
		atStart("u", func(x, y float64) float64 { u, _ := f.Velocity(x, y, 0); return u }),
		atStart("v", func(x, y float64) float64 { _, v := f.Velocity(x, y, 0); return v }),
		atStart("p", func(x, y float64) float64 { return f.Pressure(x, y, 0) }))
	if !f.HasPressure() {
		speed := func(x, y float64) float64 { return math.Hypot(f.Velocity(x, y, 0)) }
		fields[len(fields)-1] = atStart("speed", speed)
	}
	if f.Reynolds() != 0 {
		title = fmt.Sprintf("Re %.4g, %s", f.Reynolds(), title)
	}
	return render.Fields(name+": "+title, bounds, f.Solid, fields)
}
