package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
)

// readRun returns the recipe of the run that is to be resumed, and its report
// if it has finished. Both are nil if there is no such run.
func readRun(dir *runDir) (*agents.Recipe, *trainReport, error) {
	if dir.resuming && dir.has(resultFile) {
		r := new(trainReport)
		data, err := os.ReadFile(dir.file(resultFile))
		if err == nil {
			err = json.Unmarshal(data, r)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("cannot read %s: %w", dir.file(resultFile), err)
		}
		if r.FormatVersion != resultVersion {
			return nil, nil, fmt.Errorf("%s has format version %d, and this release reads version %d", dir.file(resultFile), r.FormatVersion, resultVersion)
		}
		identity := env.Identity{ID: r.Env, Options: r.Options, Fingerprint: r.Fingerprint}
		return &agents.Recipe{Env: identity, Agent: r.Agent, Settings: r.Settings, Seed: r.Seed}, r, nil
	}
	if dir.resuming && dir.has(checkpointFile) {
		recipe, err := agents.ReadRecipe(dir.file(checkpointFile))
		return &recipe, nil, err
	}
	return nil, nil, nil
}

// noteUnfinishedRuns names the runs that a --resume without --out may have meant.
func (p *program) noteUnfinishedRuns() {
	entries, _ := os.ReadDir(runsDir) // without it there are none
	for _, entry := range entries {
		if dir := (&runDir{path: filepath.Join(runsDir, entry.Name())}); dir.has(checkpointFile) && !dir.has(resultFile) {
			p.remark("note: another run is unfinished; train --resume --out %s goes on with that one", dir.path)
		}
	}
}

// recall answers a request to resume a run that has finished.
func (p *program) recall(c *urfave.Context, job agents.Job, saved agents.Recipe, finished *trainReport, dir *runDir) error {
	e, err := job.Make(env.Config{ID: job.ID, Options: job.Options, Size: 1})
	if err != nil {
		return err
	}
	defer e.Close()
	settings, err := job.Algorithm.Options.Resolve(job.Settings)
	if err != nil {
		return err
	}
	wanted := agents.Recipe{Env: e.Spec().Identity, Agent: job.Algorithm.Name, Settings: settings, Seed: job.Seed}
	if err := wanted.Match(saved); err != nil {
		return fmt.Errorf("cannot resume %s: %w", dir.path, err)
	}
	p.remark("note: the run in %s has finished already", dir.path)
	return p.printRun(c, finished)
}
