package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/version"
)

// A savedRun is what --resume finds in a run's directory.
type savedRun struct {
	agents.Recipe
	origin   agents.Origin
	finished *trainReport // nil unless the run has finished
}

// readRun returns the run that is to be resumed, or nil if there is none.
func readRun(dir *runDir) (*savedRun, error) {
	if dir.resuming && dir.has(resultFile) {
		r := new(trainReport)
		path := dir.file(resultFile)
		data, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(data, r)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", path, err)
		}
		if r.FormatVersion < 1 || r.FormatVersion > resultVersion {
			return nil, fmt.Errorf("%s has format version %d, and this release reads up to %d",
				path, r.FormatVersion, resultVersion)
		}
		identity := env.Identity{ID: r.Env, Options: r.Options, Fingerprint: r.Fingerprint}
		recipe := agents.Recipe{Env: identity, Agent: r.Agent, Settings: r.Settings, Seed: r.Seed, Init: r.Init}
		return &savedRun{recipe, r.Origin, r}, nil
	}
	if dir.resuming && dir.has(checkpointFile) {
		recipe, origin, err := agents.ReadRecipe(dir.file(checkpointFile))
		return &savedRun{Recipe: recipe, origin: origin}, err
	}
	return nil, nil
}

// origin returns the defaults and the builds to store with a run. It refuses to resume a run that had other defaults,
// or, unless a flag allows it, another build of this release. A run of an earlier release may be resumed.
func (p *program) origin(c *urfave.Context, conn *connection, job agents.Job, saved *savedRun) (agents.Origin, error) {
	this := agents.Program{Release: version.Number, Build: version.Build()}
	if conn.build != "" && conn.build != this.Build {
		this.Build += "+" + conn.build
	}
	defaults, _ := job.Listing.Options.Resolve(nil) // nothing is given that could be refused
	if saved == nil {
		return agents.Origin{Defaults: defaults, Programs: []agents.Program{this}}, nil
	}
	for _, name := range slices.Sorted(maps.Keys(saved.origin.Defaults)) {
		was, is := env.Format(saved.origin.Defaults[name]), env.Format(defaults[name])
		if was != is && saved.Env.Options[name] == nil && saved.Env.ID == job.Listing.ID {
			return agents.Origin{}, fmt.Errorf("cannot resume: the saved run has the default %s=%s, and now that is %s",
				name, was, is)
		}
	}
	programs := saved.origin.Programs
	if len(programs) == 0 {
		programs = []agents.Program{{Release: "0.1.0"}}
	}
	switch last := programs[len(programs)-1]; {
	case last == this:
	case last.Release == this.Release && !c.Bool(anyBuildFlag):
		return agents.Origin{}, fmt.Errorf("cannot resume: another build of this program made the saved run, "+
			"so its code may differ; --%s goes on all the same", anyBuildFlag)
	default:
		p.remark("note: another program made the saved run: %s", strings.TrimSpace("wakegym "+last.Release+" "+last.Build))
		programs = append(programs, this)
	}
	return agents.Origin{Defaults: defaults, Programs: programs}, nil
}

// noteUnfinishedRuns names the runs that a --resume without --out may have meant.
func (p *program) noteUnfinishedRuns() {
	entries, _ := os.ReadDir(runsDir) // without it there are none
	for _, entry := range entries {
		dir := &runDir{path: filepath.Join(runsDir, entry.Name())}
		if dir.has(checkpointFile) && !dir.has(resultFile) {
			p.remark("note: another run is unfinished; train --resume --out %s goes on with that one", dir.path)
		}
	}
}

// matchSaved fails unless the job is the saved run. It returns the job's spec.
func matchSaved(job agents.Job, saved *savedRun) (env.Spec, error) {
	spec, err := job.Spec()
	if err != nil {
		return spec, err
	}
	settings, err := job.Algorithm.Options.Resolve(job.Settings)
	if err != nil {
		return spec, err
	}
	wanted := agents.Recipe{Env: spec.Identity, Agent: job.Algorithm.Name, Settings: settings, Seed: job.Seed}
	wanted.Init = saved.Init
	if job.Init != nil {
		wanted.Init = job.Init.Digest()
	}
	return spec, wanted.Match(saved.Recipe, job.Algorithm)
}

// retriedRun returns the unfinished run in a directory, if the job would only repeat it.
func (p *program) retriedRun(job agents.Job, dir *runDir) (*savedRun, error) {
	recipe, origin, err := agents.ReadRecipe(dir.file(checkpointFile))
	saved := &savedRun{Recipe: recipe, origin: origin}
	if err == nil {
		_, err = matchSaved(job, saved)
	}
	if err != nil {
		return nil, fmt.Errorf("%s %w (%w)", dir.path, errHoldsRun, err)
	}
	p.remark("note: %s holds this same run, unfinished, so it goes on from its checkpoint", dir.path)
	return saved, nil
}

// printFinishedRun prints the stored result of a finished run, if the flags ask for that same run.
func (p *program) printFinishedRun(c *urfave.Context, job agents.Job, saved *savedRun, dir *runDir) error {
	spec, err := matchSaved(job, saved)
	if err != nil {
		return fmt.Errorf("cannot resume %s: %w", dir.path, err)
	}
	p.remark("note: the run in %s has finished already", dir.path)
	saved.finished.metrics = spec.AllMetrics()
	saved.finished.InSample = spec.InSample // a result from before records were split does not say
	return p.printRun(c, saved.finished, dir)
}
