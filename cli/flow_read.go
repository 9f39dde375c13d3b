package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/env/flow/record"
	"github.com/wakegym/wakegym/internal/shell"
)

// tableFlags returns the flags that tell what any table leaves unsaid.
func tableFlags() []urfave.Flag {
	return []urfave.Flag{
		&urfave.StringSliceFlag{
			Name: "missing", Usage: "a `VALUE` that marks missing data; none if every other number is real",
		},
		&urfave.StringFlag{
			Name: "columns", Usage: "the `NAMES` of a table's columns in place of its header, as in x_mm,y_mm,u_m_s,v_m_s,-",
		},
	}
}

// gridFlags returns the flags that tell what frames on a grid leave unsaid.
func gridFlags() []urfave.Flag {
	return []urfave.Flag{
		positiveFlag("dt", 0, "the time `T` between frames that have no times; in seconds if u has a unit such as m/s"),
		&urfave.StringFlag{
			Name: "v-sign", Value: "check", Usage: "check that v points towards rising y, keep it as it is, or flip it",
		},
		&urfave.StringFlag{Name: "axes", Usage: "the `ORDER` of the axes of an NPZ file's fields, as in t,x,y"},
	}
}

// readingOptions returns what tableFlags and any gridFlags say.
func readingOptions(c *urfave.Context) (record.Options, error) {
	o := record.Options{Interval: c.Float64("dt"), Axes: strings.ReplaceAll(c.String("axes"), " ", "")}
	if c.IsSet("columns") {
		o.Columns = strings.Split(c.String("columns"), ",")
	}
	for _, text := range c.StringSlice("missing") {
		if text == "none" {
			o.NoOtherMarkers = true
			continue
		}
		marker, err := strconv.ParseFloat(text, 64)
		if err != nil || math.Abs(marker) > math.MaxFloat32*(1+1e-7) {
			return o, fmt.Errorf("--missing must be a number or none, not %q", text)
		}
		o.Missing = append(o.Missing, marker)
	}
	signs := map[string]record.Sign{"check": record.CheckSign, "keep": record.KeepSign, "flip": record.FlipSign}
	sign, ok := signs[c.String("v-sign")]
	if !ok && c.IsSet("v-sign") {
		return o, fmt.Errorf("--v-sign must be check, keep or flip, not %q", c.String("v-sign"))
	}
	o.VSign = sign
	return o, nil
}

// readingBar is fractionBar for reading files, or the files in a folder. The function is nil unless they are large.
func (p *program) readingBar(paths ...string) (*bar, func(done float64)) {
	bar, progress := p.fractionBar("reading " + paths[0])
	entries, _ := os.ReadDir(paths[0]) // none, if it is a file
	paths = slices.Clone(paths)
	for _, entry := range entries {
		paths = append(paths, filepath.Join(paths[0], entry.Name()))
	}
	var size int64
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			size += info.Size()
		}
	}
	if size < 32*mebibyte {
		progress = nil
	}
	return bar, progress
}

// readRecord reads the files that the arguments name. A large record goes to a temporary file beside the output.
func (p *program) readRecord(c *urfave.Context, o record.Options, out output) (*record.Record, error) {
	paths := c.Args().Slice()
	for _, path := range paths[1:] {
		if err := refuseAsOutput(out, path); err != nil {
			return nil, err
		}
	}
	bar, progress := p.readingBar(paths...)
	defer bar.end()
	o.Dir, o.Progress = record.ScratchDir(filepath.Dir(out.path)), progress
	var r *record.Record
	err := unlessInterrupted(c.Context, func() (err error) {
		r, err = o.Read(c.Context, paths...)
		return err
	})
	if errors.Is(err, record.ErrNeedsXarray) {
		return nil, fmt.Errorf("%w, with the client's extra xarray: %s", err, pythonImport(paths, out.path))
	} else if err != nil {
		return nil, err
	}
	return r, nil
}

// refuseAsOutput fails if saving would replace an input.
func refuseAsOutput(out output, input string) error {
	existing, errOut := os.Stat(out.path)
	source, errIn := os.Stat(input)
	if errOut == nil && errIn == nil && os.SameFile(source, existing) {
		return fmt.Errorf("%s is an input, and is not replaced", out.path)
	}
	return nil
}

// pythonImport returns the shell command that imports files through the Python client.
func pythonImport(paths []string, out string) string {
	literal := func(text string) string { // JSON's strings are Python's too
		quoted, _ := json.Marshal(text)
		return string(quoted)
	}
	var sources []string
	for _, path := range paths {
		sources = append(sources, literal(path))
	}
	source := strings.Join(sources, ", ")
	if len(paths) > 1 {
		source = "[" + source + "]"
	}
	return "python -c " + shell.Quote(fmt.Sprintf("import wakegym; wakegym.import_flow(%s, %s)", source, literal(out)))
}
