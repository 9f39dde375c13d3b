package cli_test

import (
	"bytes"
	"fmt"
	"image/gif"
	"image/png"
	"os"
	"strings"
	"testing"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/envtest"
	"github.com/wakegym/wakegym/render"
)

func TestRenderDrawsTheEpisodeThatEvalScores(t *testing.T) {
	sandbox(t)
	scored := result(t, fmt.Sprintf("eval --policy straight --episodes 1 --first-seed %d", env.FirstTestSeed+3))
	steps := int(scored["mean_steps"].(float64))
	for _, flags := range []string{
		"--episode 3 --out a.gif", "--episode 3 --out a.png", fmt.Sprintf("--seed %d --out new/b.png", env.FirstTestSeed+3),
	} {
		stdout, _, err := try(t, "render --policy straight --width 140 "+flags)
		want := fmt.Sprintf("return %.1f in %d steps, failure", scored["mean_return"], steps)
		if err != nil || !strings.Contains(stdout, want) {
			t.Fatalf("%s: got %q and %v, want %q", flags, stdout, err, want)
		}
	}
	film, err := gif.DecodeAll(bytes.NewReader(contents(t, "a.gif")))
	if err != nil || len(film.Image) != steps+1 {
		t.Errorf("the GIF does not have the start and %d steps: %v", steps, err)
	}
	size, err := png.DecodeConfig(bytes.NewReader(contents(t, "a.png")))
	if err != nil || size.Width != 140 || size.Height != 80+render.LegendHeight(140) ||
		!bytes.Equal(contents(t, "a.png"), contents(t, "new/b.png")) {
		t.Errorf("the PNG is %+v, or depends on how its episode is named: %v", size, err)
	}

	refused(t, "render --policy random --out a.png", "--force")
	_, _, err = try(t, "render --policy random --env Sink-v0 --set steps=2 --force --out a.png")
	if err != nil || bytes.Equal(contents(t, "a.png"), contents(t, "new/b.png")) {
		t.Errorf("--force leaves the file as it was: %v", err)
	}
}

func TestRenderNamesEachMistakeAndWritesNothing(t *testing.T) {
	sandbox(t)
	url := startServer(t, env.Registry{envtest.Counter()})
	for flags, want := range map[string]string{
		"":                                    "required",
		"--out a.mp4":                         ".gif or .png",
		"--out a.gif --width 5":               "--width must be from 64",
		"--out a.gif --seed 1 --episode 1":    "give one",
		"--out a.gif --seed 9007199254740992": "--seed must",
		"--out a.gif --episode 18446744073709551615": "--episode must",
		"--out . --force":                              ".gif or .png",
		"--out new/a.png --set nothing=1":              "unknown option",
		"--out a.gif --env Counter-v0 --server " + url: "Counter-v0 cannot be drawn",
	} {
		refused(t, "render --policy random "+flags, want)
	}
	if files, _ := os.ReadDir("."); len(files) > 0 {
		t.Errorf("refusals leave %v", files)
	}
}
