package bench

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/agents/planner"
	"github.com/wakegym/wakegym/agents/registry"
	"github.com/wakegym/wakegym/internal/atomicfile"
	"github.com/wakegym/wakegym/protocol/client"
	"github.com/wakegym/wakegym/protocol/server"
)

// RunCell runs one cell in this process, unless it has its results already. A failure is saved as the
// result of the tests that it costs, and returned; an interruption leaves only the tests that had ended.
// An outside command's output goes to log.
func (r Run) RunCell(ctx context.Context, index int, log io.Writer) error {
	if err := r.checkIndex(index); err != nil {
		return err
	}
	c := r.Cells[index]
	earlier, err := r.loadEach(c.tests)
	if err != nil {
		return err
	}
	if finished, err := r.finished(c, earlier); finished || err != nil {
		return err
	}
	if err := r.Prepare(); err != nil {
		return err
	}
	if c.measure != nil {
		errs, failure := measure(ctx, c)
		return r.conclude(ctx, c, Result{EncoderErrors: errs}, failure)
	}

	// The agent plays on a private server that enforces the budget.
	guard := newGuard(c)
	s := &server.Server{Registry: r.registry, Wrap: guard.wrap, NoPictures: true, Token: rand.Text(),
		Log: slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelWarn}))}
	if r.Remote != nil {
		r.Remote.relay(s, c)
	}
	url, stop, err := s.Start()
	if err != nil {
		return err
	}
	defer stop()
	remote := client.Client{URL: url, Token: s.Token, Interrupt: ctx}
	if c.command != nil {
		return r.runOutside(ctx, guard, remote, earlier, log)
	}
	return r.runOurs(ctx, guard, remote, earlier)
}

// conclude saves the result of a test, or its failure, and then returns that failure.
func (r Run) conclude(ctx context.Context, test *Cell, result Result, failure error) error {
	if failure != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if failure != nil {
		result.Error = failure.Error()
		failure = fmt.Errorf("cell %s failed: %w", test.testName(), failure)
	}
	return errors.Join(failure, r.save(test, result))
}

// runOutside runs an outside agent. Its policy is not kept, so it plays all of its tests each time.
func (r Run) runOutside(
	ctx context.Context, guard *budgetGuard, remote client.Client, earlier map[*Cell]*Result, log io.Writer,
) (err error) {
	c := guard.cell
	inputs, failure := r.digestInputs(c.method)
	if failure == nil {
		failure = r.command(ctx, c, remote, log)
	}
	unplayed := errors.New("the agent ended without playing the test episodes")
	if len(c.tests) > 1 {
		unplayed = fmt.Errorf("%w of this point; it must play a test for each item of WAKEGYM_EVAL_SWEEP", unplayed)
	}
	run := rand.Text()
	for _, test := range c.tests {
		result, failure := guard.result(test), failure
		result.Inputs, result.Policy = inputs, run
		if result.Score == nil {
			failure = cmp.Or(failure, unplayed)
		}
		if failure != nil && earlier[test].done() { // a failure does not cost an earlier score
			err = cmp.Or(err, failure)
			continue
		}
		err = cmp.Or(err, r.conclude(ctx, test, result, failure))
	}
	return err
}

// runOurs has a baseline or one of our agents play those of the cell's tests that it has not played.
func (r Run) runOurs(
	ctx context.Context, guard *budgetGuard, remote client.Client, earlier map[*Cell]*Result,
) (err error) {
	c := guard.cell
	backend := agents.Backend{Make: remote.Make, Listing: c.definition.Listing, Options: c.train.Spec.Options}
	policy, training, untrained := r.policy(ctx, guard, backend)
	for _, test := range c.tests {
		if earlier[test].done() && (untrained != nil || earlier[test].Policy == training.Policy) {
			continue
		}
		result, failure := training, untrained
		if failure == nil {
			backend.Options = test.test.Spec.Options
			backend.Recovery = &agents.Recovery{Left: agents.DefaultMaxFailures}
			_, _, failure = backend.Evaluate(ctx, policy, c.episodes)
			result.tested = guard.result(test).tested
		}
		err = cmp.Or(err, r.conclude(ctx, test, result, failure))
	}
	return err
}

// policy returns the cell's policy, and the part of a result that tells of its training.
// It trains only if no earlier run has left that policy.
func (r Run) policy(ctx context.Context, guard *budgetGuard, backend agents.Backend) (agents.Policy, Result, error) {
	c := guard.cell
	if !c.learns() {
		request := planner.Request{Episodes: c.episodes, Effort: 1}
		policy, _, err := registry.Baseline(ctx, r.registry, c.agent, backend, request)
		return policy, guard.endTraining(), err
	}
	if policy, training := r.storedPolicy(c); policy != nil {
		return policy, training, nil
	}
	job := agents.Job{Backend: backend, Algorithm: c.algorithm, Settings: c.fitted, Seed: c.seed}
	job.SkipValidation = c.skipsValidation()
	trained, err := job.Train(ctx)
	training := guard.endTraining()
	if err != nil {
		return nil, training, err
	}
	file, err := trained.Policy.Encode()
	if err == nil {
		err = atomicfile.Write(r.file(c, policyExtension), file)
	}
	training.Updates = &trained.Curve[len(trained.Curve)-1].Updates
	training.Training, training.Policy = c.trainingKey(), shortHash(string(file))
	return trained.Policy, training, err
}
