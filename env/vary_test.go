package env_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/wakegym/wakegym/env"
)

func declared() env.Options { return env.Declare(settings{Mode: "plain", Count: 3}) }

// flags parses a command line of --set and --vary.
func flags(t *testing.T, line string) env.Values {
	t.Helper()
	values, err := tryFlags(line)
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func tryFlags(line string) (env.Values, error) {
	given, words := map[string][]string{}, strings.Fields(line)
	for i := 0; i < len(words); i += 2 {
		given[words[i]] = append(given[words[i]], words[i+1])
	}
	return declared().ParseVaried(given["--set"], given["--vary"])
}

func TestVariedOptionsSurviveTextAndJSON(t *testing.T) {
	const line = " --set count=5 --vary centre=1,-2/0,0.5 --vary fast=true,false --vary mode=noisy,plain"
	for _, spelling := range []string{line, strings.Replace(line, "1,-2/0,0.5", "[[1,-2],[0,.5]]", 1)} {
		var stored env.Values
		text, _ := json.Marshal(flags(t, spelling))
		if err := json.Unmarshal(text, &stored); err != nil {
			t.Fatal(err)
		}
		resolved, err := declared().Resolve(stored)
		if err != nil {
			t.Fatal(err)
		}
		changed := declared().Changed(resolved)
		if got := changed.Flags("set"); got != line {
			t.Errorf("the flags are %q", got)
		}
		if got := changed.String(); got != "count=5 vary centre=1,-2/0,0.5 fast=true,false mode=noisy,plain" {
			t.Errorf("the options print as %q", got)
		}
	}
}

func TestALaterValueOrVariationTakesPrecedence(t *testing.T) {
	const first = "--set count=5 --vary mode=plain,noisy --vary fast=true,false"
	earlier := flags(t, first)
	for later, want := range map[string]string{
		"":                                  "count=5 vary fast=true,false mode=plain,noisy",
		"--set mode=noisy":                  "count=5 mode=noisy vary fast=true,false",
		"--set mode=noisy --set fast=false": "count=5 fast=false mode=noisy",
		"--vary count=1,2 --set fast=true":  "fast=true vary count=1,2 mode=plain,noisy",
		"--vary mode=noisy":                 "count=5 vary fast=true,false mode=noisy",
	} {
		merged := earlier.With(flags(t, later))
		if _, err := declared().Resolve(merged); err != nil || merged.String() != want {
			t.Errorf("with %q the options are %q (%v)", later, merged, err)
		}
	}
	if got := earlier.Without("mode", "fast"); len(got) != 1 || earlier.String() != flags(t, first).String() {
		t.Errorf("without both varied options %v is left of %v", got, earlier)
	}
	if got := flags(t, "--vary count=9,1,4 --vary mode=noisy,plain").Typical().String(); got != "count=4 mode=noisy" {
		t.Errorf("the typical values are %q", got)
	}
}

func TestPartitionPartsVariedOptionsToo(t *testing.T) {
	options := declared()
	options[len(options)-1].Observes = true
	task, observation := options.Partition(flags(t, "--set mode=noisy --vary count=1,2 --vary fast=true,false"))
	if task.String() != "mode=noisy vary count=1,2" || observation.String() != "vary fast=true,false" {
		t.Errorf("the parts are %q and %q", task, observation)
	}
}

func TestAnOptionCountsInTheVariantsInWhichItHasAnEffect(t *testing.T) {
	resolved, err := declared().Resolve(flags(t, "--set noise=0.5 --vary mode=plain,noisy --vary count=1,2"))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, variant := range declared().Variants(resolved) {
		got = append(got, declared().Changed(variant).String())
	}
	if strings.Join(got, "; ") != "count=1; count=1 mode=noisy noise=0.5; count=2; count=2 mode=noisy noise=0.5" {
		t.Errorf("the variants are %q", got)
	}
}

func TestBadVariationsAreRefusedWithTheCause(t *testing.T) {
	for line, want := range map[string]string{
		"--vary cuont=1,2":                  `the nearest is "count"`,
		"--vary count":                      "not of the form name=value",
		"--vary count=":                     "the list of option count is empty",
		"--vary count=1,,2":                 "an integer from 1 to 100",
		"--vary count=1,2,1.0":              "holds 1 twice",
		"--vary count=1,200":                "an integer from 1 to 100, not 200",
		"--vary count=1,2 --set count=3":    "both set and varied",
		"--vary count=1,2 --vary count=3,4": "varied twice",
		"--vary noise=0,0.5":                "no effect with mode=plain",
		"--vary centre=1,2,3,4":             "slashes between them",
	} {
		values, err := tryFlags(line)
		if err == nil {
			_, err = declared().Resolve(env.Values{}.With(values))
		}
		wantError(t, err, want)
	}
	many := make([]float64, 1_000_000)
	for want, vary := range map[string]any{
		"must map the names":          []any{"count"},
		"needs a list of values":      map[string]any{"count": 3},
		"count needs a list":          map[string]any{"count": nil},
		"more than 1024 combinations": map[string][]float64{"noise": many},
	} {
		_, err := declared().Resolve(flags(t, "--vary fast=true,false").With(env.Values{env.Vary: vary}))
		wantError(t, err, want)
	}
	resetOptions := env.Options{{Name: "end", Type: env.Int, Max: 9}}
	_, err := resetOptions.Resolve(env.Values{env.Vary: env.Values{"end": []int{1, 2}}})
	wantError(t, err, "holds for one episode")
}
