package bench

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/wakegym/wakegym/env"
)

//go:embed suites/*.toml
var builtin embed.FS

// maxFileBytes bounds a suite file.
const maxFileBytes = 1 << 20

// Names lists the built-in suites.
func Names() []string {
	names, _ := fs.Glob(builtin, "suites/*.toml")
	for i, name := range names {
		names[i] = strings.TrimSuffix(filepath.Base(name), ".toml")
	}
	return names
}

// A File is a suite as it was written; docs/bench.md describes each key.
type File struct {
	// Name is that of the file, without its directory and extension.
	Name string `toml:"-"`
	// Dir is where relative paths start, and outside commands run.
	Dir string `toml:"-"`
	// Remote, unless nil, runs the scenarios' environments.
	Remote *Remote `toml:"-"`

	Title       string            `toml:"title"`
	Steps       any               `toml:"steps"`
	Seeds       any               `toml:"seeds"`
	Episodes    any               `toml:"episodes"`
	Baselines   *[]string         `toml:"baselines"`
	Encoders    map[string]string `toml:"encoders"`
	Flows       map[string]string `toml:"flows"`
	Gyms        any               `toml:"gyms"`
	Scenarios   []scenarioEntry   `toml:"scenario"`
	Agents      []agentEntry      `toml:"agent"`
	Comparisons []comparisonEntry `toml:"comparison"`
	Measures    []measureEntry    `toml:"encoder_errors"`

	source string
	text   []byte
	lines  map[string]int // by paths like "scenario.0.options"
}

type scenarioEntry struct {
	Name        string     `toml:"name"`
	Env         string     `toml:"env"`
	Options     env.Values `toml:"options"`
	EvalOptions env.Values `toml:"eval_options"`
	Sweep       env.Values `toml:"sweep"`
	EvalSweep   env.Values `toml:"eval_sweep"`
	Steps       any        `toml:"steps"`
}

type agentEntry struct {
	Name      string     `toml:"name"`
	Algorithm string     `toml:"algorithm"`
	Settings  env.Values `toml:"settings"`
	Sweep     env.Values `toml:"sweep"`
	Command   []string   `toml:"command"`
	Inputs    []string   `toml:"inputs"`
	Scenarios []string   `toml:"scenarios"`
}

type comparisonEntry struct {
	Title     string               `toml:"title"`
	Scenarios []string             `toml:"scenarios"`
	Source    string               `toml:"source"`
	Published map[string]published `toml:"published"`
}

// published holds a source's figures for one method: meanReturn, and metrics by their names.
type published map[string]float64

const meanReturn = "mean_return"

type measureEntry struct {
	Name      string             `toml:"name"`
	Env       string             `toml:"env"`
	Options   env.Values         `toml:"options"`
	Published map[string]float64 `toml:"published"`
}

// Read returns the built-in suite with that name, or else the file at that path.
func Read(source string) (*File, error) {
	file, err := builtin.Open("suites/" + source + ".toml")
	if err != nil {
		file, err = os.Open(source)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the suite %q is neither a file nor one of %s", source, strings.Join(Names(), ", "))
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than the limit for a suite, %d bytes", source, maxFileBytes)
	}
	return Parse(source, text)
}

// Parse returns the suite that source would be if it held this text.
func Parse(source string, text []byte) (*File, error) {
	name := strings.TrimSuffix(filepath.Base(source), filepath.Ext(source))
	f := &File{Name: name, Dir: filepath.Dir(source), source: source, text: text}
	return f, f.parse(text)
}

func (f *File) parse(text []byte) error {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(f)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("%s:%d: %s", f.source, line, unknownKey(unknown.Errors[0].Key()))
	}
	if mistake, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := mistake.Position()
		return fmt.Errorf("%s:%d: %s", f.source, line, describeMistake(mistake, text))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.source, err)
	}
	f.lines = locate(text)
	return nil
}

// Path resolves a path of the suite's, which starts at its file.
func (f *File) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(f.Dir, name)
}

// Files returns the files that the suite registers for an option, by name.
func (f *File) Files(option string) map[string]string {
	return map[string]map[string]string{"encoder": f.Encoders, "flow": f.Flows}[option]
}
