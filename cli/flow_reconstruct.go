package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/flow"
	"github.com/wakegym/wakegym/env/flow/record"
	"github.com/wakegym/wakegym/pirenc"
	"github.com/wakegym/wakegym/render"
)

func reconstructFlags() []urfave.Flag {
	return append(slices.Concat(importFlags(), tableFlags()),
		&urfave.StringFlag{
			Name: "bounds", Usage: "the region `X0,Y0,X1,Y1` of the flow, in units of L from the origin",
			DefaultText: "around the readings",
		},
		&urfave.IntFlag{Name: "steps", Value: pirenc.ReconstructionSteps, Usage: "take `N` gradient steps"},
		&urfave.Float64Flag{
			Name: "pde-weight", Value: pirenc.ReconstructionPDEWeight,
			Usage: "the weight `W` of the Navier–Stokes equations; 0 only interpolates",
		},
		&urfave.Uint64Flag{Name: "seed", Usage: "chooses the held-back readings, the first weights and the batches"})
}

// reconstructionOf returns the reconstruction that the flags describe, without its readings.
func reconstructionOf(c *urfave.Context, s flow.Settings) (pirenc.Reconstruction, error) {
	r := pirenc.Reconstruction{
		Viscosity: 1 / s.Reynolds, Steps: c.Int("steps"), PDEWeight: c.Float64("pde-weight"), Seed: c.Uint64("seed"),
	}
	if s.Cylinder {
		r.Radius = 0.5
	}
	var b [4]float64
	switch {
	case r.Steps < 1 || r.Steps > 1e8:
		return r, fmt.Errorf("--steps must be from 1 to 100000000, not %d", r.Steps)
	case !(r.PDEWeight >= 0 && r.PDEWeight <= 1000):
		return r, fmt.Errorf("--pde-weight must be from 0 to 1000, not %v", r.PDEWeight)
	case c.IsSet("bounds") && !(parseNumbers(c.String("bounds"), b[:]) && b[0] < b[2] && b[1] < b[3] &&
		max(-b[0], -b[1], b[2], b[3]) <= 1e6):
		return r, fmt.Errorf("--bounds must be x0,y0,x1,y1, as in 1,-2,8,2, not %q", c.String("bounds"))
	}
	r.Bounds = env.Rect{X0: b[0], Y0: b[1], X1: b[2], Y1: b[3]}
	return r, nil
}

func (p *program) flowReconstruct(c *urfave.Context) error {
	path := c.Args().First()
	if path == "" {
		return usageError(c, errors.New("name the CSV file of readings"), true)
	} else if !c.IsSet("re") {
		return missingFlag(c, "re")
	}
	settings, err := importSettings(c)
	if err != nil {
		return err
	}
	options, err := readingOptions(c)
	if err != nil {
		return err
	}
	job, err := reconstructionOf(c, settings)
	if err != nil {
		return err
	}
	out, err := outputOf(c)
	if err != nil {
		return err
	}
	picture, err := out.beside(out.path+".png", path)
	if err != nil {
		return err
	}
	bar, progress := p.readingBar(path)
	options.Progress = progress
	table, err := options.ReadScattered(c.Context, path)
	bar.end()
	if err != nil {
		return err
	}
	if err := checkDensity(c, table.Notes); err != nil {
		return err
	}
	timeScale := makeDimensionless(table, settings)
	job.Readings = table.Readings
	if c.IsSet("period") && !slices.ContainsFunc(job.Readings, func(r record.Reading) bool { return r.T != 0 }) {
		return errors.New("--period has no effect on readings of one instant, which give a steady flow")
	}
	bar, job.Progress = p.fractionBar("fitting " + path)
	fitted, err := job.Fit(c.Context)
	bar.end()
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	r, err := fitted.Record(c.Context, record.ScratchDir(filepath.Dir(out.path)))
	if err != nil {
		return err
	}
	var f *flow.Flow
	var report flow.Report
	var drawing []byte
	err = unlessInterrupted(c.Context, func() (err error) {
		f, report, err = loopFitted(r, settings, timeScale, fitted.Steady())
		if err == nil {
			drawing, err = drawFlow(filepath.Base(out.path), f, readingPlaces(f, fitted.Used))
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if err := out.saveFlow(c.Context, f); err != nil {
		return err
	}
	if err := picture.save(drawing); err != nil {
		return err
	}
	p.remarkOnImport(c, f, report, slices.Concat(table.Remarks, fitted.Remarks), fitted.ReadPressure())
	return p.printWithCommand(c, f, out.path, slices.Concat(flowFields(f), fitFields(fitted), []resultField{
		misfitField(f, report), {"out", out.path, "saved in", out.path}, {"picture", picture.path, "picture", picture.path},
	}))
}

// unlessInterrupted waits for work that takes no context, or abandons it when the context ends.
func unlessInterrupted(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// makeDimensionless converts readings to the units of the flow, and returns the factor for times.
func makeDimensionless(table *record.Scattered, s flow.Settings) (timeScale float64) {
	timeScale = table.TimeScale * s.Velocity / s.Length
	scales := [3]float64{1 / s.Velocity, 1 / s.Velocity, table.PressureScale / (s.Density * s.Velocity * s.Velocity)}
	start := table.Readings[0].T // a clock's large offset would cost digits
	for i := range table.Readings {
		r := &table.Readings[i]
		r.X, r.Y, r.T = (r.X-s.Origin[0])/s.Length, (r.Y-s.Origin[1])/s.Length, (r.T-start)*timeScale
		for channel, scale := range scales {
			r.Values[channel] *= scale
		}
	}
	return timeScale
}

// loopFitted makes a flow of a dimensionless record. A steady one always loops, so that it never ends.
func loopFitted(r *record.Record, s flow.Settings, timeScale float64, steady bool) (*flow.Flow, flow.Report, error) {
	if steady {
		s.Period = r.T[len(r.T)-1]
	} else {
		// A period is given, and named in errors, in the file's unit of time.
		r.TimeScale = timeScale
		for k := range r.T {
			r.T[k] /= timeScale
		}
	}
	return flow.Import(r, flow.Settings{Reynolds: s.Reynolds, Period: s.Period, Cylinder: s.Cylinder})
}

// readingPlaces returns a panel with a dot wherever there is a reading. The more places, the smaller the dots.
func readingPlaces(f *flow.Flow, readings []record.Reading) *render.Field {
	x0, y0, x1, y1 := f.Bounds()
	var panel render.Field
	for _, dotsAcross := range []float64{80, 240} {
		side, taken := max(x1-x0, y1-y0)/dotsAcross, map[[2]int]float64{}
		dot := func(x, y float64) [2]int { return [2]int{int((x - x0) / side), int((y - y0) / side)} }
		for _, r := range readings {
			taken[dot(r.X, r.Y)] = 1
		}
		panel = render.Field{
			Name: "places of readings", Quantity: "reading", Scale: 1, Dots: true,
			At: func(x, y float64) float64 { return taken[dot(x, y)] },
		}
		if len(taken) < 500 {
			break
		}
	}
	return &panel
}

func fitFields(f *pirenc.FittedFlow) []resultField {
	errorField := func(key, label string, value float64) resultField {
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return resultField{key: key}
		}
		return resultField{key, value, label, fmt.Sprintf("%.3g", value)}
	}
	held := fmt.Sprint(f.HeldBack)
	if f.HeldBackAs != "readings" {
		held += ", as whole " + f.HeldBackAs
	}
	return []resultField{
		{"readings", len(f.Used), "readings", fmt.Sprint(len(f.Used))},
		{"held_back", f.HeldBack, "held back", held},
		{key: "held_back_as", value: f.HeldBackAs},
		errorField("error_velocity", "held-back velocity error", f.VelocityError),
		errorField("error_of_mean", "the same for the readings' mean", f.MeanError),
		errorField("error_pressure", "held-back pressure error", f.PressureError),
	}
}
