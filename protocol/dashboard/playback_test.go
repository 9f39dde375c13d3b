package dashboard_test

import (
	"errors"
	"fmt"
	"image"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/env/pool"
	"github.com/wakegym/wakegym/protocol/dashboard"
)

// An audience plays the first run on a viewer.
type audience struct {
	t        testing.TB
	playback dashboard.Playback
	viewer   *pool.Viewer
}

// simulator returns a batch of one slot that has been reset with the seed 1.
func (tr traffic) simulator(usage *envtest.Usage, maxSteps int) *batch {
	tr.definition, tr.client.Run = envtest.Simulator(usage), "watched"
	b := tr.make(env.Config{Size: 1, Options: env.Values{"max_steps": maxSteps}})
	b.reset(env.Start{Seeds: []uint64{1}})
	return b
}

func (tr traffic) watch(b *batch) audience {
	show, err := tr.board.Show(1)
	must(tr.t, err)
	playback, err := show.Play(b.problem, 0)
	must(tr.t, err)
	viewer, err := pool.NewViewer(b.problem)
	must(tr.t, err)
	return audience{tr.t, playback, viewer}
}

// next words the next moment as seed:step, with the first word of its ending.
func (a audience) next() string {
	moment, err := a.playback.Next()
	if errors.Is(err, io.EOF) {
		return "over"
	}
	must(a.t, err)
	if moment == nil {
		return ""
	}
	must(a.t, a.viewer.Seek(moment.Episode))
	ending, _, _ := strings.Cut(moment.Ending, ",")
	return strings.TrimSpace(fmt.Sprintf("%d:%d %s", moment.Episode.Seed, a.viewer.Steps(), ending))
}

func (a audience) rest() (shown []string) {
	for text := a.next(); text != ""; text = a.next() {
		shown = append(shown, text)
		if text == "over" {
			break
		}
	}
	return shown
}

func (a audience) expect(format string, seeds ...any) {
	a.t.Helper()
	if got, want := strings.Join(a.rest(), "; "), fmt.Sprintf(format, seeds...); got != want {
		a.t.Errorf("it plays %q, want %q", got, want)
	}
}

func TestAPlaybackFollowsASlowRunAndSkipsThroughAFastOne(t *testing.T) {
	simulate(t, func(tr traffic) {
		b := tr.simulator(new(envtest.Usage), 2)
		b.step(1)
		a := tr.watch(b)
		a.expect("1:0; 1:1")
		b.step(1)
		second := env.NextSeed(1)
		a.expect("1:2 time ran out; %d:0", second)
		b.step(6)
		fourth := env.NextSeed(env.NextSeed(second))
		a.expect("%d:1; %[1]d:2 time ran out; %d:0; %[2]d:1; %[2]d:2 time ran out; %d:0",
			second, fourth, env.NextSeed(fourth))
		b.reset(env.Start{Seeds: []uint64{9}})
		b.step(1)
		a.expect("9:0; 9:1")
		b.reset(env.Start{Seeds: []uint64{10}})
		b.step(2)
		b.close()
		a.expect("9:1 cut short by the agent; 10:0; 10:1; 10:2 time ran out; over")
		tr.watch(b).expect("10:0; 10:1; 10:2 time ran out; over")
	})
}

func TestAPlaybackGoesOnAfterAFailure(t *testing.T) {
	simulate(t, func(tr traffic) {
		tr.definition = envtest.Simulator(new(envtest.Usage))
		b := tr.make(env.Config{Size: 1})
		b.reset(env.Start{Seeds: []uint64{envtest.SeedThatFailsToStep}})
		b.step(2)
		b.reset(env.Start{Seeds: []uint64{3}})
		tr.watch(b).expect("%d:0; %[1]d:1 the task failed: the solver diverged; 3:0", envtest.SeedThatFailsToStep)
	})
}

func TestALongEpisodeIsShownInFewFrames(t *testing.T) {
	simulate(t, func(tr traffic) {
		b := tr.simulator(new(envtest.Usage), 777)
		b.step(777)
		b.close()
		if shown := tr.watch(b).rest(); len(shown) > 42 || shown[len(shown)-2] != "1:777 time ran out" {
			t.Errorf("it plays %q", shown)
		}
	})
}

func TestASlowTaskThatSavesItsStateIsPickedUpWhereItIs(t *testing.T) {
	simulate(t, func(tr traffic) {
		usage := new(envtest.Usage)
		b := tr.simulator(usage, 1000)
		b.pace = time.Second
		b.step(400)
		a := tr.watch(b)
		a.next()
		b.step(2)
		a.expect("1:401; 1:402")

		snapshots, err := b.Snapshot(nil)
		must(t, err)
		must(t, b.Restore(snapshots, b.out))
		b.report.Restore(snapshots, b.out)
		a.expect("1:402 cut short by the agent")
		b.step(1)
		a.expect("1:403")
		if again := usage.Steps.Load() - 403; again != 1 {
			t.Errorf("%d steps were played again", again)
		}
	})
}

// A photographed task takes 50 ms over each picture.
type photographed struct {
	env.Task
	pictures *int
}

func (p photographed) Picture() (image.Image, error) {
	*p.pictures++
	time.Sleep(50 * time.Millisecond)
	return image.NewRGBA(image.Rect(0, 0, 4, 4)), nil
}

func TestAnInexactTaskDrawsOnlyWhileItIsWatched(t *testing.T) {
	simulate(t, func(tr traffic) {
		pictures := 0
		tr.client.Run = "watched"
		tr.definition.Prepare = func(options env.Values, assets env.Assets) (env.Problem, error) {
			counter, err := envtest.Counter().Prepare(options, assets)
			p := env.NewProblem(counter.Spec, func() photographed { return photographed{counter.NewTask(), &pictures} })
			p.Spec.Inexact, p.Drawable = true, true
			return p, err
		}
		b := tr.make(env.Config{Size: 1, Options: env.Values{"max_steps": 7}})
		b.reset(env.Start{Seeds: []uint64{1}})
		b.step(8)
		a := tr.watch(b)
		a.expect("")
		b.step(1)
		moment, err := a.playback.Next()
		must(t, err)
		if pictures != 1 || moment.Episode.Saved.Steps != 2 ||
			moment.Previous != "failure, time ran out, with return 7.0 in 7 steps" {
			t.Errorf("after %d pictures it shows %+v", pictures, moment)
		}
		b.step(4500)
		must(t, a.playback.Close())
		b.step(4500)
		if pictures < 10 || pictures > 12 {
			t.Errorf("in 5 s of watching, it has drawn %d pictures", pictures)
		}
	})
}
