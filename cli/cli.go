// Package cli is the wakegym command line. It takes a registry, so a program
// with environments of its own gets every command by calling [Main].
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/version"
	"github.com/wakegym/wakegym/scenario"
)

// Main runs the process's command line, and exits with status 1 if it fails.
// The registry's first environment is the default, and each task with a field gets
// sensors and encoders.
func Main(registry env.Registry) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second signal kills at once
	var once sync.Once
	exit := func(err error) {
		once.Do(func() {
			fmt.Fprintln(os.Stderr, "wakegym:", err)
			os.Exit(1)
		})
	}
	p := &program{stdout: os.Stdout, stderr: os.Stderr, ending: &ending{exit: exit}}
	if err := p.run(ctx, registry, os.Args[1:]); err != nil {
		exit(err)
	}
}

// A program is what the commands share. Results go to stdout; progress and
// remarks go to stderr.
type program struct {
	registry       env.Registry
	stdout, stderr io.Writer
	*ending
}

// Run runs one command line, given without the program's name. When ctx ends, it
// waits for the computation in hand, which [Main] does not.
func Run(ctx context.Context, registry env.Registry, args []string, stdout, stderr io.Writer) error {
	p := &program{stdout: stdout, stderr: stderr, ending: new(ending)}
	return p.run(ctx, registry, args)
}

func (p *program) run(ctx context.Context, registry env.Registry, args []string) error {
	callOffExit := p.exitAfter(ctx)
	defer callOffExit()
	if err := checkRegistry(registry); err != nil {
		return err
	}
	p.registry = scenario.Assemble(registry)
	p.showPinballSolve(ctx, p.pinballMonitor())
	app := &urfave.App{
		Name:    "wakegym",
		Usage:   "train and compare control agents in fluids",
		Version: version.Number,
		Commands: []*urfave.Command{
			p.trainCommand(), p.viewCommand(), p.evalCommand(), p.renderCommand(), p.benchCommand(), p.pirCommand(),
			p.flowCommand(), p.serveCommand(), p.checkCommand(), p.envsCommand(), p.agentsCommand(),
		},
		Metadata:                  map[string]any{endingKey: p.ending},
		Writer:                    p.stdout,
		ErrWriter:                 p.stderr,
		DisableSliceFlagSeparator: true,
		HideHelpCommand:           true,
		OnUsageError:              usageError,
		ExitErrHandler:            func(*urfave.Context, error) {},
	}
	app.Before = func(c *urfave.Context) error {
		if c.Args().First() == "serve" { // it has its own limit on the time that it takes to stop
			callOffExit()
		}
		return nil
	}
	app.Action = chooseCommand(app.Commands)
	guardUsage(app.Commands)
	if len(args) > 0 && args[0] == "help" { // the library's own lists no subcommands
		args = slices.Concat(args[1:], []string{"--help"})
	}
	return p.finish(app.RunContext(ctx, append([]string{app.Name}, flagsFirst(app.Commands, args)...)))
}

func checkRegistry(registry env.Registry) error {
	if len(registry) == 0 {
		return errors.New("this program's registry holds no environment")
	}
	for i, d := range registry {
		if slices.ContainsFunc(registry[:i], func(earlier env.Definition) bool { return earlier.ID == d.ID }) {
			return fmt.Errorf("this program's registry holds two environments with the id %s", d.ID)
		}
	}
	return nil
}

func jsonFlag() urfave.Flag {
	return &urfave.BoolFlag{Name: "json", Usage: "print the result as one JSON object"}
}

func (p *program) printJSON(result any) error { return json.NewEncoder(p.stdout).Encode(result) }

func (p *program) remark(format string, args ...any) { fmt.Fprintf(p.stderr, format+"\n", args...) }
