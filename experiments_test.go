package wakegym_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestTheWorkedExperiments saves the page's suites and runs its commands, each with a small budget added.
func TestTheWorkedExperiments(t *testing.T) {
	const page = "docs/experiments.md"
	text, work := read(t, page), t.TempDir()
	wakegym := filepath.Join(work, "wakegym")
	run(t, exec.Command("go", "build", "-o", wakegym, "./cmd/wakegym"))
	for _, suite := range regexp.MustCompile("(?s)`(\\w+\\.toml)`:\\s+```toml(.*?)```").FindAllStringSubmatch(text, -1) {
		write(t, filepath.Join(work, suite[1]), suite[2])
	}
	added := map[string][]string{
		"eval":  {"--episodes", "2"},
		"bench": {"--scale", "0.002"},
	}
	for _, words := range commandsIn(t, page) {
		command := exec.CommandContext(t.Context(), wakegym, slices.Concat(words[1:], added[words[1]])...)
		command.Dir = work
		command.Env = append(os.Environ(), "XDG_CACHE_HOME="+work, "HOME="+work, "LocalAppData="+work)
		run(t, command)
	}

	figures := regexp.MustCompile(`\]\((figures/(.*?))\)`).FindAllStringSubmatch(text, -1)
	if len(figures) < 3 {
		t.Errorf("the page has only %d figures", len(figures))
	}
	for _, figure := range figures {
		ofSuite, _ := filepath.Glob(filepath.Join(work, "*", figure[1]))
		drawn, _ := filepath.Glob(filepath.Join(work, figure[2]))
		if read(t, "docs/"+figure[1]) == "" || len(ofSuite)+len(drawn) != 1 {
			t.Errorf("the commands do not draw %s", figure[1])
		}
	}

	t.Run("the tables come from the reports", func(t *testing.T) {
		if _, err := exec.LookPath("bash"); err != nil {
			t.Skip(err)
		}
		copied, report := filepath.Join(work, "page.md"), filepath.Join(work, "flows", "report.md")
		write(t, copied, text)
		run(t, exec.Command("bash", "scripts/tables.sh", report, copied))
		before, after := strings.Split(text, "\n"), strings.Split(read(t, copied), "\n")
		added := slices.DeleteFunc(slices.Clone(after), func(line string) bool { return slices.Contains(before, line) })
		missing := func(row string) bool { return !strings.Contains(read(t, report), row) }
		if len(after) != len(before) || len(added) != 8 || slices.ContainsFunc(added, missing) {
			t.Errorf("the page went from %d to %d lines, with the new rows %q", len(before), len(after), added)
		}
	})
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, command *exec.Cmd) {
	t.Helper()
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command.Args, err, output)
	}
}
