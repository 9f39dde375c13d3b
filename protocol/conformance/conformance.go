// Package conformance tests a server against SPEC.md, rule by rule. It knows no
// environment, and works from the specs that the server sends.
package conformance

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol"
	"github.com/wakegym/wakegym/protocol/client"
)

// DefaultTimeout is ample for a simulator that takes 50 ms over a step.
const DefaultTimeout = 2 * time.Minute

// A Rule is one part of SPEC.md that can be tested from outside.
type Rule struct {
	// Name is the rule's tag in SPEC.md.
	Name string
	try  func(*ruleTest)
	// required means that the rules after this one cannot be tried if it fails.
	required bool
	Summary  string
}

// Rules lists those of a server, and then those of each of its environments.
func Rules() []Rule { return slices.Concat(serverRules(), envRules()) }

// A Verdict is how a server fares under a rule.
type Verdict string

// The verdicts.
const (
	Pass Verdict = "pass"
	Fail Verdict = "fail"
	Skip Verdict = "skip"
)

// A Result is the verdict on one rule, for one environment or for the server.
type Result struct {
	Rule    string  `json:"rule"`
	Env     string  `json:"env,omitempty"`
	Verdict Verdict `json:"verdict"`
	// Reason explains any verdict but Pass.
	Reason string `json:"reason,omitempty"`
}

// A Check names the server to test. It connects to that client's URL only.
type Check struct {
	Client client.Client
	// IDs narrows the environments to test; nil means all that the server lists.
	IDs []string
	// Timeout bounds each rule, and must be positive.
	Timeout time.Duration
}

// Run yields each result as it is reached. It ends early, after a failure, if
// the server cannot be reached or listed, if a rule runs out of time, or if ctx
// ends.
func (c Check) Run(ctx context.Context) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		r := &run{Check: c, yield: yield}
		if !r.tryAll(ctx, serverRules(), "") {
			return
		}
		ids := c.IDs
		if ids == nil {
			for _, listing := range r.catalogue.Envs {
				ids = append(ids, listing.ID)
			}
		}
		for _, id := range ids {
			r.tryAll(ctx, envRules(), id)
			if r.over {
				return
			}
		}
	}
}

// A run is a check in progress.
type run struct {
	Check
	yield     func(Result) bool
	catalogue protocol.Catalogue // set by the rule list
	over      bool
}

// tryAll tests each rule, and tells whether it reached the last.
func (r *run) tryAll(ctx context.Context, rules []Rule, id string) bool {
	for _, rule := range rules {
		result := r.tryOne(ctx, rule, id)
		blocked := rule.required && result.Verdict == Fail
		if blocked && !r.over {
			result.Reason += "; the rules that build on this one were not tried"
		}
		r.over = !r.yield(result) || r.over
		if r.over || blocked {
			return false
		}
	}
	return true
}

func (r *run) tryOne(ctx context.Context, rule Rule, id string) (result Result) {
	late := fmt.Errorf("the server did not get through this rule in %v, so the check ends here", r.Timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, r.Timeout, late)
	defer cancel()
	t := &ruleTest{run: r, ctx: ctx, id: id}
	defer func() {
		result = Result{Rule: rule.Name, Env: id, Verdict: Pass}
		switch cause := recover().(type) {
		case nil:
		case outcome:
			result.Verdict, result.Reason = cause.verdict, cause.reason
		default:
			panic(cause)
		}
		// A socket's deadline may pass a moment before the context's.
		deadline, _ := ctx.Deadline()
		if result.Verdict == Fail && (ctx.Err() != nil || !time.Now().Before(deadline)) {
			<-ctx.Done()
			r.over, result.Reason = true, context.Cause(ctx).Error()
		}
		t.closeSessions()
	}()
	rule.try(t)
	return result
}

// A ruleTest is the test of one rule. Like a Go test, it stops at the first fail or skip, which
// panics with an outcome that tryOne recovers.
type ruleTest struct {
	*run
	ctx      context.Context
	id       string
	sessions []*session
	// inexact is what the spec of the last batch says.
	inexact bool
}

type outcome struct {
	verdict Verdict
	reason  string
}

func (t *ruleTest) skip(format string, args ...any) {
	panic(outcome{Skip, fmt.Sprintf(format, args...)})
}

func (t *ruleTest) fail(format string, args ...any) {
	panic(outcome{Fail, fmt.Sprintf(format, args...)})
}

func (t *ruleTest) require(ok bool, format string, args ...any) {
	if !ok {
		t.fail(format, args...)
	}
}

func (t *ruleTest) must(what string, err error) {
	if refusal, ok := errors.AsType[*env.Error](err); ok {
		t.fail("%s: %.200q", what, refusal.Message)
	}
	t.require(err == nil, "%s: %v", what, err)
}
