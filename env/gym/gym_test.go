package gym

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/wakegym/wakegym/env"
)

func TestDeclarations(t *testing.T) {
	for declaration, want := range map[string]target{
		"Pendulum-v1":              {ID: "Pendulum-v1"},
		"lab.envs:lab/Wake-v0":     {ID: "lab/Wake-v0", Module: "lab.envs"},
		"Wake-v0=lab.envs:make":    {ID: "Wake-v0", Module: "lab.envs", Function: "make"},
		"Wake=my runs/sim.py:Wake": {ID: "Wake", Module: "my runs/sim.py", Function: "Wake"},
	} {
		if got, ok := parse(declaration); !ok || got != want {
			t.Errorf("%s: got %+v and %v, want %+v", declaration, got, ok, want)
		}
	}
	for _, declaration := range []string{"", "=a:b", "A=", "A=lab", "A=:f", "A=lab:f()", "../A", "A B", "/A"} {
		if _, _, err := Define(declaration, Config{}); err == nil {
			t.Errorf("%q is taken", declaration)
		}
	}
}

func TestShortSeedsKeepTheListsApart(t *testing.T) {
	lists := map[uint64]uint64{}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range uint64(10_000) {
		for _, first := range []uint64{0, env.FirstValidationSeed, env.FirstTestSeed} {
			seed := first + i
			if first == 0 {
				seed = random.Uint64N(env.FirstValidationSeed)
			}
			short := shorten(seed)
			if other, seen := lists[short]; short >= 1<<31 || seen && (other != 0 || first != 0) {
				t.Fatalf("seed %d becomes %d, which is too large or taken", seed, short)
			}
			lists[short] = first
		}
	}
	if shorten(42) != 42 {
		t.Error("a small seed is changed")
	}
}

func TestAReportKeepsTheEndsOfTracebackAndOutput(t *testing.T) {
	var printed output
	for range 100 {
		fmt.Fprint(&printed, strings.Repeat("noise\x1b", 1000))
	}
	fmt.Fprint(&printed, "last words")
	got := report("it raised\n"+strings.Repeat("frame\n", 5000)+"ValueError", printed.tail())
	if len(got) > 4000 || !strings.HasPrefix(got, "it raised\n") || !strings.Contains(got, "ValueError\n") ||
		!strings.HasSuffix(got, "last words") || strings.Contains(got, "\x1b") {
		t.Errorf("got %d bytes: %q", len(got), got)
	}
}

func TestAMissingInterpreterIsNamed(t *testing.T) {
	t.Setenv(PythonVariable, "no-such-python")
	d, stop, err := Define("Pendulum-v1", Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	if _, err = d.Problem(nil); err == nil || !strings.Contains(err.Error(), "Pendulum-v1 cannot start") {
		t.Errorf("got %v", err)
	}
}
