package cli

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/internal/shell"
	"github.com/wakegym/wakegym/protocol/client"
	"github.com/wakegym/wakegym/protocol/server"
)

// A folder of runs is searched to the depth maxRunDepth, and one page lists at most maxViewed runs.
const maxRunDepth, maxViewed = 3, 500

func (p *program) viewCommand() *urfave.Command {
	return &urfave.Command{
		Name:      "view",
		Usage:     "open saved runs in the browser's page, to compare their curves and play their policies",
		ArgsUsage: "[RUN or FOLDER...]",
		Flags:     p.fileFlags(),
		Action:    p.view,
	}
}

func (p *program) view(c *urfave.Context) error {
	paths := c.Args().Slice()
	if len(paths) == 0 {
		paths = []string{runsDir}
	}
	dirs, err := findRuns(paths)
	if err != nil {
		return err
	}
	s := &server.Server{Registry: p.registry, Token: rand.Text(), PageKey: rand.Text(), Log: slog.New(warningHandler{p})}
	conn := &connection{Client: client.Client{Token: s.Token, Interrupt: c.Context}, envs: p.registry}
	for i, name := range runNames(dirs) {
		saved, err := p.readSaved(conn, &runDir{path: dirs[i], resuming: true})
		if err != nil && len(dirs) == 1 {
			return err
		} else if err != nil {
			p.remark("note: %s is left out: %v", dirs[i], err)
			continue
		}
		saved.Name = name
		s.Saved = append(s.Saved, saved)
	}
	if len(s.Saved) == 0 {
		return errors.New("none of the runs can be read")
	}
	if conn.URL, conn.close, err = s.Start(); err != nil {
		return err
	}
	defer conn.close()
	fmt.Fprintf(p.stdout, "open %s/%s/ in a browser; Ctrl-C stops serving it\n", server.PageURL(conn.URL), s.PageKey)
	<-c.Done()
	return nil
}

// findRuns returns the directories of the runs that the paths name or hold, each once.
func findRuns(paths []string) (dirs []string, err error) {
	seen := map[string]bool{}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, fmt.Errorf("cannot view %s: %w", path, errors.Unwrap(err))
		}
		if !info.IsDir() && slices.Contains(runFiles(), info.Name()) {
			path = filepath.Dir(path)
		}
		found := runsIn(path, maxRunDepth)
		if len(found) == 0 {
			return nil, fmt.Errorf("%s holds no run: no %s or %s, as wakegym train saves them", path, resultFile, checkpointFile)
		}
		for _, dir := range found {
			absolute, _ := filepath.Abs(dir) // it has been read
			if !seen[absolute] {
				dirs, seen[absolute] = append(dirs, dir), true
			}
		}
		if len(dirs) > maxViewed {
			return nil, fmt.Errorf("one page shows at most %d runs; name fewer", maxViewed)
		}
	}
	return dirs, nil
}

// runsIn returns the directory if it is a run, and otherwise the runs below it.
func runsIn(path string, depth int) (dirs []string) {
	entries, _ := os.ReadDir(path) // what is no readable directory holds no run
	for _, entry := range entries {
		if !entry.IsDir() && (entry.Name() == resultFile || entry.Name() == checkpointFile) {
			return []string{filepath.Clean(path)}
		}
	}
	for _, entry := range entries {
		if depth > 0 && len(dirs) <= maxViewed && !entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), ".") {
			dirs = append(dirs, runsIn(filepath.Join(path, entry.Name()), depth-1)...)
		}
	}
	return dirs
}

// runNames returns each directory's own name, or its path if another has that name too.
func runNames(dirs []string) (names []string) {
	counts := map[string]int{}
	for _, dir := range dirs {
		absolute, _ := filepath.Abs(dir)
		name := filepath.Base(cmp.Or(absolute, dir))
		names = append(names, name)
		counts[name]++
	}
	for i, name := range names {
		if counts[name] > 1 {
			names[i] = dirs[i]
		}
	}
	return names
}

// viewCommandLine returns the command that opens a run, with the flags by which the present one registers
// flows, encoders and simulators.
func (p *program) viewCommandLine(c *urfave.Context, dir string) string {
	if strings.HasPrefix(dir, "-") {
		dir = "." + string(filepath.Separator) + dir
	}
	words := []string{"wakegym", "view", shell.Quote(dir)}
	for _, flag := range p.fileFlags() {
		name := flag.Names()[0]
		for _, value := range c.StringSlice(name) {
			words = append(words, "--"+name, shell.Quote(value))
		}
	}
	return strings.Join(words, " ")
}
