package cli_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/wakegym/wakegym/cli"
	"github.com/wakegym/wakegym/scenario"
)

// viewing runs wakegym view until the test ends, and returns the address of its page.
func viewing(t *testing.T, args ...string) string {
	t.Helper()
	printed, stdout := io.Pipe()
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() {
		err := cli.Run(ctx, scenario.Builtin(), append([]string{"view"}, args...), stdout, io.Discard)
		stdout.Close()
		done <- err
	}()
	t.Cleanup(func() {
		stop()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	line, _ := bufio.NewReader(printed).ReadString('\n')
	return regexp.MustCompile(`http://127\.0\.0\.1:\d+/\w+/`).FindString(line)
}

// fetch passes the body of an answer to use, and returns its status.
func fetch(t *testing.T, url string, use func(body io.Reader)) int {
	t.Helper()
	response, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	use(response.Body)
	return response.StatusCode
}

type viewedRun struct {
	Number            int
	Name, State, Note string
	Curves            struct{ Training, Validation, Test [][]*float64 }
}

func viewedRuns(t *testing.T, page string) map[string]viewedRun {
	t.Helper()
	var listing struct{ Runs []viewedRun }
	fetch(t, page+"sessions?curves=1&curves=2&curves=3&curves=4&curves=5&curves=6", func(body io.Reader) {
		if err := json.NewDecoder(body).Decode(&listing); err != nil {
			t.Fatal(err)
		}
	})
	runs := map[string]viewedRun{}
	for _, run := range listing.Runs {
		runs[run.Name] = run
	}
	return runs
}

// firstFrame returns the start of a run's stream, or the reason why it has none.
func firstFrame(t *testing.T, page string, run viewedRun) (start string) {
	fetch(t, fmt.Sprintf("%sframes?run=%d&episode=2", page, run.Number), func(body io.Reader) {
		bytes, _ := io.ReadAll(io.LimitReader(body, 200))
		start = string(bytes)
	})
	return start
}

const releasedSamples = "../release/testdata/samples"

func TestViewOpensTheRunsOfTheFirstRelease(t *testing.T) {
	const thirdTestEpisode = `{"seed":6755399441055746,"step":0,`
	for flow, onceWants := range map[string]string{
		"other=" + releasedSamples + "/once.flow":    "give wakegym view --flow once=FILE",
		"once=" + releasedSamples + "/periodic.flow": "the very files of its training",
		"once=" + releasedSamples + "/once.flow":     thirdTestEpisode,
	} {
		page := viewing(t, releasedSamples, releasedSamples+"/ppo/policy.safetensors", "--flow", flow)
		runs := viewedRuns(t, page)
		if len(runs) != 6 {
			t.Fatalf("the page lists %v", runs)
		}
		for name, run := range runs {
			stopped, want := strings.HasSuffix(name, "-stopped"), thirdTestEpisode
			if strings.HasPrefix(name, "once") {
				want = onceWants
			}
			if (run.State == "unfinished") != stopped || (run.Curves.Test == nil) != stopped || len(run.Curves.Validation) < 2 {
				t.Errorf("%s is listed as %+v", name, run)
			}
			if got := firstFrame(t, page, run); !strings.Contains(got, want) {
				t.Errorf("with --flow %s, %s plays as %q", flow, name, got)
			}
		}
		// These are in the run's metrics.csv and result.json.
		once := runs["once"].Curves
		if *once.Validation[1][0] != 2048 || *once.Validation[1][1] != 0.2 || *once.Validation[1][2] != -102.57 ||
			*once.Training[1][2] != -110.322 || once.Training[0][2] != nil || *once.Test[0][1] != 0.819 {
			t.Error("the curves are not those of the files")
		}
		unkeyed := regexp.MustCompile(`\w+/$`).ReplaceAllString(page, "sessions")
		if status := fetch(t, unkeyed, func(io.Reader) {}); status != http.StatusUnauthorized {
			t.Errorf("without the key, the list gets %d", status)
		}
	}
}

func TestViewSaysWhichEncoderOrSimulatorARunNeeds(t *testing.T) {
	dir := t.TempDir()
	encoder := "mine=" + releasedSamples + "/encoder.safetensors"
	for name, flags := range map[string]string{"own": " --set encoder=mine --encoder " + encoder, "builtin": ""} {
		line := "train --set observe=latent --set max_steps=5" + flags + brief + " --out"
		if _, _, err := try(t, line, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.CopyFS(filepath.Join(dir, "gym"), os.DirFS(releasedSamples+"/ppo")); err != nil {
		t.Fatal(err)
	}
	result := filepath.Join(dir, "gym", "result.json")
	write(t, result, strings.ReplaceAll(string(contents(t, result)), "Vortex-v0", "Pendulum-v1"))

	page := viewing(t, dir)
	runs := viewedRuns(t, page)
	for name, want := range map[string]string{"builtin": `{"seed"`, "own": "--encoder mine=FILE", "gym": "view --gym"} {
		if got := firstFrame(t, page, runs[name]); !strings.Contains(got, want) || runs[name].Curves.Validation == nil {
			t.Errorf("%s plays as %q, with the curves %v", name, got, runs[name].Curves)
		}
	}
	if got := firstFrame(t, viewing(t, dir, "--encoder", encoder), runs["own"]); !strings.HasPrefix(got, `{"seed"`) {
		t.Errorf("with its encoder, the run plays as %q", got)
	}
}

func TestViewReadsCurvesThatASpreadsheetHasSaved(t *testing.T) {
	dir := t.TempDir()
	table := string(contents(t, releasedSamples+"/ppo/metrics.csv"))
	for name, text := range map[string]string{
		"clean":  table,
		"german": "\ufeffMein Lauf\r\n" + strings.NewReplacer(",", ";", ".", ",", "\n", "\r\n;;\r\n").Replace(table),
		"tabs":   strings.ToUpper(strings.ReplaceAll(table, ",", "\t")),
		"spoilt": strings.Replace(table, "-107.919", "n/a", 1),
	} {
		if err := os.CopyFS(filepath.Join(dir, name), os.DirFS(releasedSamples+"/ppo")); err != nil {
			t.Fatal(err)
		}
		write(t, filepath.Join(dir, name, "metrics.csv"), text)
	}
	runs := viewedRuns(t, viewing(t, dir))
	curves := func(name string) string {
		text, _ := json.Marshal(runs[name].Curves)
		return string(text)
	}
	if curves("german") != curves("clean") || curves("tabs") != curves("clean") {
		t.Errorf("the curves differ:\n%s\n%s\n%s", curves("clean"), curves("german"), curves("tabs"))
	}
	if note := runs["spoilt"].Note; !strings.Contains(note, `"n/a" for mean_return`) {
		t.Errorf("a spoilt table gets the note %q", note)
	}
}

func TestViewRefusesWhatIsNoRun(t *testing.T) {
	sandbox(t)
	refused(t, "view", "cannot view runs")
	refused(t, "view .", ". holds no run")
	write(t, "result.json", "{")
	refused(t, "view .", "cannot read result.json")
}
