package wakegym_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/wakegym/wakegym"

// TestImportsPointDown keeps the layers of docs/packages.md. Tests are exempt.
func TestImportsPointDown(t *testing.T) {
	rows := [][]string{
		{"cmd/wakegym"},
		{"cli"},
		{"bench"},
		{"scenario", "agents/registry", "protocol/conformance"},
		{"agents/sac", "agents/ppo", "agents/planner", "agents/agenttest", "protocol/server", "protocol/client", "pirenc"},
		{
			"agents", "protocol", "protocol/dashboard", "render",
			"env/vortex", "env/sink", "env/cylinder", "env/gym", "env/envtest",
		},
		{"env/pool", "env/sensor", "env/flow", "nn"},
		{"env/evaluation"},
		{"env", "env/flow/period", "env/flow/record", "cfd"},
		{"internal/advdiff"},
		{
			"internal/simd", "internal/par", "internal/atomicfile", "internal/errtext", "internal/nettest",
			"internal/mmap", "internal/once", "internal/shell", "internal/tcp", "internal/version",
		},
	}
	rowOf := func(name string) int {
		return slices.IndexFunc(rows, func(row []string) bool { return slices.Contains(row, name) })
	}
	concrete := []string{"env/vortex", "env/sink", "env/cylinder", "env/flow", "cfd", "internal/advdiff"}

	const format = `{{if .GoFiles}}{{.ImportPath}} {{join .Imports " "}}{{end}}`
	listing, err := exec.Command("go", "list", "-f", format, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		name := strings.TrimPrefix(paths[0], module+"/")
		if rowOf(name) < 0 {
			t.Errorf("%s has no row", name)
		}
		generic := strings.HasPrefix(name, "agents") || strings.HasPrefix(name, "protocol") ||
			name == "pirenc" || name == "env/sensor"
		for _, path := range paths[1:] {
			imported, ours := strings.CutPrefix(path, module+"/")
			if ours && rowOf(imported) <= rowOf(name) {
				t.Errorf("%s imports %s, which is not below it", name, imported)
			}
			if ours && generic && slices.Contains(concrete, imported) {
				t.Errorf("%s must work for any environment, but imports %s", name, imported)
			}
		}
	}
}
