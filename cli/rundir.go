package cli

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/google/renameio/v2/maybe"

	"github.com/wakegym/wakegym/agents"
)

// The files of a run.
const (
	policyFile   = "policy.safetensors"
	metricsFile  = "metrics.csv"
	resultFile   = "result.json"
	curveFile    = "curve.png"
	episodesFile = "episodes.png"
)

// A runDir is where a run is saved. Nothing is created until the run's first
// point, so a run that cannot start leaves nothing behind.
type runDir struct {
	path    string
	stem    string // unless empty, a taken path gives way to stem-2, stem-3, ...
	claimed bool
}

// newRunDir returns the directory out, or if that is empty one named after the run.
func newRunDir(out, name string) (*runDir, error) {
	if out == "" {
		// The name holds an id, which a server chose.
		stem := filepath.Join("runs", regexp.MustCompile(`[^\w-]`).ReplaceAllString(name, "_"))
		return &runDir{path: stem, stem: stem}, nil
	}
	d := &runDir{path: out}
	if d.taken() {
		return nil, d.refusal()
	}
	return d, nil
}

func (d *runDir) taken() bool {
	for _, name := range []string{policyFile, metricsFile, resultFile, curveFile, episodesFile} {
		if _, err := os.Lstat(filepath.Join(d.path, name)); err == nil {
			return true
		}
	}
	return false
}

func (d *runDir) refusal() error {
	return fmt.Errorf("%s holds an earlier run, which is never overwritten; choose another --out", d.path)
}

// claim creates the metrics file, which no two runs can both do.
func (d *runDir) claim() (*os.File, error) {
	for attempt := 2; ; attempt++ {
		if err := os.MkdirAll(d.path, 0o777); err != nil {
			return nil, err
		}
		if !d.taken() {
			file, err := os.OpenFile(filepath.Join(d.path, metricsFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
			if !errors.Is(err, fs.ErrExist) {
				return file, err
			}
		}
		if d.stem == "" {
			return nil, d.refusal()
		}
		d.path = fmt.Sprintf("%s-%d", d.stem, attempt)
	}
}

// record adds a point to the metrics file, so that a run can be followed.
func (d *runDir) record(point agents.Point) (err error) {
	names, cells := metricsRow(point)
	rows := [][]string{cells}
	var file *os.File
	if d.claimed {
		file, err = os.OpenFile(filepath.Join(d.path, metricsFile), os.O_WRONLY|os.O_APPEND, 0)
	} else {
		file, err = d.claim()
		rows = [][]string{names, cells}
	}
	if err != nil {
		return err
	}
	d.claimed = true
	return errors.Join(csv.NewWriter(file).WriteAll(rows), file.Close())
}

func metricsRow(point agents.Point) (names, cells []string) {
	add := func(name string, value float64, digits int) {
		cell := ""
		if !math.IsNaN(value) {
			cell = strconv.FormatFloat(value, 'g', digits, 64)
		}
		names, cells = append(names, name), append(cells, cell)
	}
	const exact, rounded = 16, 6
	add("steps", float64(point.Steps), exact)
	add("updates", float64(point.Updates), exact)
	add("seconds", point.Seconds, rounded)
	add("train_return", point.TrainReturn, rounded)
	add("mean_return", point.Validation.MeanReturn, rounded)
	add("mean_steps", point.Validation.MeanSteps, rounded)
	if rate := point.Validation.SuccessRate; rate != nil {
		add("success_rate", *rate, rounded)
	}
	for _, diagnostic := range point.Diagnostics {
		add(diagnostic.Name, diagnostic.Value, rounded)
	}
	return names, cells
}

// write saves a file whole or not at all.
func (d *runDir) write(name string, contents func() ([]byte, error)) error {
	data, err := contents()
	if err == nil {
		err = maybe.WriteFile(filepath.Join(d.path, name), data, 0o666)
	}
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", name, err)
	}
	return nil
}
