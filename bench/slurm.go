package bench

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/internal/shell"
)

// Slurm runs cells on a cluster. Every node must see the launcher's paths and Out, which must be absolute.
type Slurm struct {
	Run
	Launcher Launcher
	// Jobs, unless zero, is how many cells may run at a time.
	Jobs int
	// Options are the user's, for every call of sbatch.
	Options []string
}

// largestArray is what Slurm's default MaxArraySize allows.
const largestArray = 1000

// tooLarge matches the refusals that a smaller array may escape: the limits on its size, and on a user's jobs.
var tooLarge = regexp.MustCompile(`(?i)job array|MaxSubmit|job submit limit`)

// Submit submits those of the cells that are not in the queue, as job arrays, and a job that writes
// the reports when all have ended. It tells w what it has done. The caller must hold the run's lock.
func (s Slurm) Submit(ctx context.Context, cells []int, w io.Writer) error {
	queue, err := s.queued(ctx)
	if err != nil {
		return fmt.Errorf("cannot tell which cells are in the queue already: %w", err)
	}
	var names []string
	for _, index := range cells {
		// A cell may have left the queue, with its result, since the caller looked.
		results, err := s.loadEach(s.Cells[index].tests)
		if err != nil {
			return err
		}
		if name := s.Cells[index].Name(); !queue.cells[name] && !allDone(s.Cells[index], results) {
			names = append(names, name)
		}
	}
	if len(queue.cells) > 0 {
		fmt.Fprintf(w, "%d cells are in the queue already, as %s\n", len(queue.cells), describeJobs(queue.arrays))
	}
	if len(names) == 0 && len(queue.reports) > 0 {
		return nil
	}
	if s.Launcher, err = s.launcherOfCopy(); err != nil {
		return err
	}

	arrays, submitted, err := s.submitArrays(ctx, names, queue.arrays)
	if submitted > 0 {
		fmt.Fprintf(w, "submitted %d cells as %s\n", submitted, describeJobs(arrays))
	}
	if err != nil && submitted+len(queue.cells) > 0 {
		return fmt.Errorf("%w; the same command submits the other %d cells and the report", err, len(names)-submitted)
	} else if err != nil {
		return err
	}
	// An earlier report must not come later, and replace this one.
	after := dependency(slices.Concat(queue.arrays, arrays, queue.reports))
	report, err := s.sbatch(ctx, nil, s.command()+" --report", "slurm-report.log", after...)
	if err != nil {
		return fmt.Errorf("%w; the same command submits the report", err)
	}
	fmt.Fprintf(w, "job %s then writes the reports in %s\n", report.id, s.Out)
	return report.failure
}

// launcherOfCopy returns the launcher with a copy of its program, which may be a temporary one of go run.
func (s Slurm) launcherOfCopy() (Launcher, error) {
	binary, err := os.ReadFile(s.Launcher[0])
	if err != nil {
		return nil, err
	}
	path, err := s.keep("wakegym-%s", binary)
	if err == nil {
		err = os.Chmod(path, 0o755)
	}
	return slices.Concat([]string{path}, s.Launcher[1:]), err
}

// submitArrays submits the named cells in arrays as large as the cluster takes. It returns
// their ids and the number of cells in them, after an error too.
func (s Slurm) submitArrays(ctx context.Context, names, earlier []string) (ids []string, submitted int, err error) {
	for size := largestArray; submitted < len(names); {
		part := names[submitted:min(submitted+size, len(names))]
		options := []string{fmt.Sprint("--array=0-", len(part)-1)}
		if s.Jobs > 0 { // Slurm limits each array alone, so they take turns
			options[0] += fmt.Sprint("%", s.Jobs)
			options = append(options, dependency(slices.Concat(earlier, ids[max(0, len(ids)-1):]))...)
		}
		script := fmt.Sprintf("set -- %s\nshift \"$SLURM_ARRAY_TASK_ID\"\n%s --cell \"$1\" >%s/\"$1\".log 2>&1",
			strings.Join(part, " "), s.command(), shell.Quote(filepath.Join(s.Out, "cells")))
		array, err := s.sbatch(ctx, part, script, "slurm-%A.log", append(options, "--open-mode=append")...)
		switch {
		case err == nil:
			ids, submitted = append(ids, array.id), submitted+len(part)
		case len(part) > 1 && tooLarge.MatchString(err.Error()):
			size = (len(part) + 1) / 2
		default:
			return ids, submitted, cmp.Or(context.Cause(ctx), err)
		}
	}
	return ids, submitted, nil
}

// command returns the shell's words that start the launcher.
func (s Slurm) command() string {
	words := []string{`export GOMAXPROCS="${SLURM_CPUS_PER_TASK:-1}";`, "exec"}
	for _, word := range s.Launcher {
		words = append(words, shell.Quote(word))
	}
	return strings.Join(words, " ")
}

// dependency returns the options that make a job wait for others.
func dependency(ids []string) []string {
	if len(ids) == 0 {
		return nil
	}
	return []string{"--dependency=afterany:" + strings.Join(ids, ":")}
}

func describeJobs(ids []string) string {
	if len(ids) == 1 {
		return "job " + ids[0]
	}
	return "jobs " + strings.Join(ids, ", ")
}
