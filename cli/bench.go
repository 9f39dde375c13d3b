package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/bench"
)

func (p *program) benchCommand() *urfave.Command {
	return &urfave.Command{
		Name:      "bench",
		Usage:     "compare agents on equal terms; the same command runs only what is missing",
		ArgsUsage: "[" + strings.Join(bench.Names(), "|") + "|FILE.toml]",
		Flags: slices.Concat([]urfave.Flag{
			&urfave.StringFlag{Name: "out", Usage: "keep the results in `DIR` (default: runs/bench-SUITE)"},
			&urfave.IntFlag{Name: "jobs", Usage: "run `N` cells at a time", DefaultText: "one per core; on Slurm, all"},
			&urfave.IntFlag{Name: "seeds", Usage: "train with the first `N` seeds, from 0", DefaultText: "the suite's seeds"},
			&urfave.Float64Flag{Name: "scale", Value: 1,
				Usage: "for a trial, multiply the budgets and the numbers of seeds and episodes by this `FRACTION`"},
			&urfave.BoolFlag{Name: "list", Usage: "list the cells and their state, and run nothing"},
			&urfave.StringFlag{Name: "cell", Usage: "run only the cell with this `NAME` or index, in this process"},
			&urfave.BoolFlag{Name: "report", Usage: "write the reports from the results so far, and run nothing"},
			&urfave.BoolFlag{Name: "accept-other-builds", Usage: "keep the cells that another build of the program made"},
			&urfave.BoolFlag{Name: "slurm",
				Usage: "submit the missing cells as Slurm job arrays, and the report as a job after them"},
			&urfave.StringSliceFlag{Name: "sbatch", Usage: "an `OPTION` for sbatch, as in --sbatch=--partition=short"},
			&urfave.BoolFlag{Name: "exit-with-stdin", Hidden: true},
			&urfave.StringFlag{Name: suiteCopyFlag, Hidden: true},
		}, p.fileFlags(), serverFlags()),
		Action: p.bench,
	}
}

func checkBenchFlags(c *urfave.Context) error {
	modes := []string{"list", "cell", "report", "slurm"}
	modes = slices.DeleteFunc(modes, func(flag string) bool { return !c.IsSet(flag) })
	switch {
	case len(modes) > 1:
		return fmt.Errorf("--%s and --%s exclude each other", modes[0], modes[1])
	case c.IsSet("sbatch") && !c.Bool("slurm"):
		return errors.New("--sbatch has no effect without --slurm")
	case c.IsSet("jobs") && c.Int("jobs") < 1:
		return fmt.Errorf("--jobs must be at least 1, not %d", c.Int("jobs"))
	case c.IsSet("seeds") && (c.Int("seeds") < 1 || c.Int("seeds") > bench.MaxSeeds):
		return fmt.Errorf("--seeds must be from 1 to %d, not %d", bench.MaxSeeds, c.Int("seeds"))
	case !(c.Float64("scale") > 0 && c.Float64("scale") <= 1):
		return fmt.Errorf("--scale must be above 0 and at most 1, not %v", c.Float64("scale"))
	}
	return nil
}

func (p *program) bench(c *urfave.Context) error {
	if err := checkBenchFlags(c); err != nil {
		return err
	}
	if c.Bool("exit-with-stdin") {
		c.Context = untilStdinCloses(c)
		defer p.exitAfter(c.Context)()
	}
	source := cmp.Or(c.Args().First(), "smoke")
	suite, err := p.compileSuite(c, source)
	if err != nil {
		return err
	}
	name := "bench-" + suite.Name
	if c.Float64("scale") != 1 {
		name += fmt.Sprint("-", c.Float64("scale"))
	}
	run := bench.Run{Suite: suite, AcceptOtherBuilds: c.Bool("accept-other-builds")}
	if run.Out, err = filepath.Abs(cmp.Or(c.String("out"), filepath.Join(runsDir, name))); err != nil {
		return err
	}
	switch {
	case c.IsSet("cell"):
		return run.RunCell(c.Context, 0, p.stderr)
	case c.Bool("report"):
		return run.Report(p.stdout)
	}
	missing, err := run.Missing()
	switch {
	case err != nil:
		return err
	case c.Bool("list"):
		return cellTable(run, missing).print(p.stdout)
	case len(missing) == 0:
		return run.Report(p.stdout)
	}
	return p.launch(c, run, source, missing)
}

// suiteCopyFlag names the file with the text that the suite had when its run began.
const suiteCopyFlag = "suite-copy"

// compileSuite returns the suite, or under --cell a suite of that cell.
func (p *program) compileSuite(c *urfave.Context, source string) (*bench.Suite, error) {
	file, err := readSuite(c, source)
	if err == nil {
		err = p.registerSuiteFiles(c, file)
	}
	if err == nil {
		file.Remote, err = p.benchRemote(c)
	}
	if err != nil {
		return nil, err
	}
	if c.IsSet("seeds") {
		file.Seeds = c.Int("seeds")
	}
	if c.IsSet("cell") {
		return file.CompileCell(p.registry, c.Float64("scale"), c.String("cell"))
	}
	return file.Compile(p.registry, c.Float64("scale"))
}

func readSuite(c *urfave.Context, source string) (*bench.File, error) {
	if !c.IsSet(suiteCopyFlag) {
		return bench.Read(source)
	}
	text, err := os.ReadFile(c.String(suiteCopyFlag))
	if err != nil {
		return nil, err
	}
	return bench.Parse(source, text)
}

// launch runs the missing cells, here or on Slurm.
func (p *program) launch(c *urfave.Context, run bench.Run, source string, missing []int) error {
	lock, err := run.Lock()
	if err != nil {
		return err
	}
	p.keep(lock)
	launcher, err := p.benchLauncher(c, run, source)
	if err != nil {
		return err
	}
	if c.Bool("slurm") {
		slurm := bench.Slurm{Run: run, Launcher: launcher, Jobs: c.Int("jobs"), Options: c.StringSlice("sbatch")}
		defer p.postponeExit()() // the jobs so far must be named
		return slurm.Submit(c.Context, missing, p.stdout)
	}
	if err := p.runCells(c, run, launcher, missing); err != nil {
		return fmt.Errorf("%w; the finished cells are kept, and the same command runs the rest", err)
	}
	defer p.remark("results.csv, report.md and report.html are in %s", run.Out)
	return run.Report(p.stdout)
}

func cellTable(run bench.Run, missing []int) table {
	t := table{{"cell", "name", "state"}}
	for i, cell := range run.Cells {
		state := "done"
		if _, found := slices.BinarySearch(missing, i); found {
			state = "to run"
		}
		t = append(t, []string{fmt.Sprint(i), cell.Name(), state})
	}
	return t
}

// benchLauncher returns the command line that runs this suite again. Cells run in the working directory, under
// Slurm too, so relative paths hold.
func (p *program) benchLauncher(c *urfave.Context, run bench.Run, source string) (bench.Launcher, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	suiteCopy, err := run.CopySuite()
	if strings.HasPrefix(source, "-") {
		source = "./" + source
	}
	launcher := []string{
		self, "bench", source, "--" + suiteCopyFlag, suiteCopy, "--out", run.Out, "--scale", fmt.Sprint(c.Float64("scale")),
	}
	if c.IsSet("seeds") {
		launcher = append(launcher, "--seeds", fmt.Sprint(c.Int("seeds")))
	}
	if run.AcceptOtherBuilds {
		launcher = append(launcher, "--accept-other-builds")
	}
	return append(launcher, repeatedFlags(c, slices.Concat(p.fileFlags(), serverFlags()))...), err
}

func (p *program) runCells(c *urfave.Context, run bench.Run, launcher bench.Launcher, missing []int) error {
	defer p.postponeExit()() // until the cells have stopped, which they do as quickly
	total := len(run.Cells)
	done, failures := total-len(missing), 0
	bar := p.newBar("")
	defer bar.end()
	show := func() {
		bar.label = fmt.Sprintf("%d of %d cells", done, total)
		if failures > 0 {
			bar.label += fmt.Sprintf(", %d failed", failures)
		}
		bar.show(done, total)
	}
	show()
	return run.Local(c.Context, launcher, missing, cmp.Or(c.Int("jobs"), runtime.GOMAXPROCS(0)), func(failed bool) {
		done++
		if failed {
			failures++
		}
		show()
	})
}
