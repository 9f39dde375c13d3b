package bench

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Local runs cells in up to jobs processes at a time, which share the cores.
// Each runs to its own end whatever happens to the others. finished is told of
// each, one call at a time.
func (r Run) Local(ctx context.Context, launcher Launcher, cells []int, jobs int, finished func(failed bool)) error {
	threads := max(1, runtime.GOMAXPROCS(0)/max(1, min(jobs, len(cells))))
	var group errgroup.Group
	var reporting sync.Mutex
	group.SetLimit(jobs)
	for _, index := range cells {
		group.Go(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			done, err := r.spawn(ctx, launcher, index, threads)
			if err == nil {
				reporting.Lock()
				defer reporting.Unlock()
				finished(!done)
			}
			return err
		})
	}
	return group.Wait()
}

// spawn runs a cell in a process of its own, and tells whether all its tests are then done.
func (r Run) spawn(ctx context.Context, launcher Launcher, index, threads int) (bool, error) {
	c := r.Cells[index]
	log, err := os.Create(r.file(c, ".log"))
	if err != nil {
		return false, err
	}
	defer func() {
		info, err := log.Stat()
		log.Close()
		if err == nil && info.Size() == 0 {
			os.Remove(log.Name())
		}
	}()
	arguments := slices.Concat(launcher[1:], []string{"--cell", c.Name(), "--exit-with-stdin"})
	command := exec.Command(launcher[0], arguments...)
	command.Stdout, command.Stderr = log, log
	command.Env = append(os.Environ(), fmt.Sprint("GOMAXPROCS=", threads))
	// The cell stops when this pipe closes, as it does even if we are killed.
	stdin, err := command.StdinPipe()
	if err != nil {
		return false, err
	}
	defer context.AfterFunc(ctx, func() { stdin.Close() })()
	exit := command.Run()
	if exit != nil && ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	results, err := r.loadEach(c.tests)
	for _, test := range c.tests {
		if err == nil && results[test] == nil {
			err = r.save(test, Result{Error: fmt.Sprintf("its process ended without a result: %v", exit)})
		}
	}
	return allDone(c, results), err
}
