package wakegym_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	// The program runs in a process of its own, so only this tells go test's cache of a change in it.
	_ "github.com/wakegym/wakegym/cli"
)

// commandsIn returns the words of each command of a page: the lines of its sh
// blocks, and any go install in its text.
func commandsIn(t *testing.T, page string) (commands [][]string) {
	t.Helper()
	pattern := regexp.MustCompile("(?s)```sh\r?\n(.*?)```|`(go install .*?)`")
	for _, match := range pattern.FindAllStringSubmatch(read(t, page), -1) {
		for line := range strings.Lines(strings.ReplaceAll(match[1], "\\\n", "") + match[2]) {
			if command, _, _ := strings.Cut(line, "#"); strings.TrimSpace(command) != "" {
				commands = append(commands, strings.Fields(command))
			}
		}
	}
	return commands
}

// TestTheREADME runs its commands in order, each with a small budget added. The
// Python client's tests run its Python.
func TestTheREADME(t *testing.T) {
	bin, work := t.TempDir(), t.TempDir()
	wakegym := filepath.Join(bin, "wakegym")
	added := map[string][]string{
		"train": {"--steps", "600", "--hp", "validations=1", "--hp", "validation_episodes=10"},
		"eval":  {"--episodes", "4"},
		"bench": {"--scale", "0.02"},
		"serve": {"--addr", "127.0.0.1:0", "--exit-with-stdin"},
	}
	for _, words := range commandsIn(t, "README.md") {
		dir, variables := "", []string{"GOBIN=" + bin}
		switch {
		case words[0] == "wakegym":
			words = slices.Concat([]string{wakegym}, words[1:], added[words[1]])
			dir, variables = work, []string{"XDG_CACHE_HOME=" + work, "HOME=" + work, "LocalAppData=" + work}
		case words[0] == "go" && words[1] == "run":
			words = slices.Concat(words, added[words[3]], []string{"--out", filepath.Join(work, "first")})
		case words[0] == "make":
			words = append(words, "--dry-run") // make test is what runs this
		}
		command := exec.CommandContext(t.Context(), words[0], words[1:]...)
		command.Dir = dir
		command.Env = append(os.Environ(), variables...)
		run(t, command)
	}
	for _, promised := range []string{"first/policy.safetensors", "first/episodes.png", "sink.gif", "runs/*/report.html"} {
		if found, _ := filepath.Glob(filepath.Join(work, promised)); found == nil {
			t.Errorf("the commands leave no %s", promised)
		}
	}

	t.Run("the manual uses commands and flags that exist", func(t *testing.T) {
		pages, _ := filepath.Glob("docs/*.md")
		for _, page := range pages {
			for _, words := range commandsIn(t, page) {
				if words[0] != "wakegym" || strings.Contains(strings.Join(words, " "), "://") { // leave out other hosts
					continue
				}
				help := exec.CommandContext(t.Context(), wakegym, append(words[1:], "--help")...)
				if output, err := help.CombinedOutput(); err != nil {
					t.Errorf("%s: %s: %s", page, words, output)
				}
			}
		}
	})
}
