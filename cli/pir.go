package cli

import (
	"errors"
	"slices"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/pirenc"
)

func (p *program) pirCommand() *urfave.Command {
	common := func(out string, own ...urfave.Flag) []urfave.Flag {
		flags := slices.Concat([]urfave.Flag{p.envFlag(), setFlag(), varyFlag()}, p.fileFlags(), own, outputFlags(out))
		return append(flags, jsonFlag())
	}
	return &urfave.Command{
		Name:  "pir",
		Usage: "train and measure physics-informed encoders of sensor readings",
		Subcommands: []*urfave.Command{{
			Name:  "train",
			Usage: "train an encoder, measure it and save it with a picture",
			Flags: common("save the encoder in `FILE` (default: a new one under runs)",
				&urfave.StringFlag{Name: "steps", Usage: "the budget: `N` gradient steps"},
				&urfave.StringSliceFlag{Name: "hp", Usage: "a setting of training, as `name=value`; see wakegym pir settings"},
				&urfave.Uint64Flag{Name: "seed", Usage: "the run's seed"},
				&urfave.BoolFlag{Name: "picture", Value: true,
					Usage: "draw truth, reconstruction and error in a PNG file beside it"},
			),
			Action: p.pirTrain,
		}, {
			Name:      "eval",
			Usage:     "measure the encoder in a file, or the one that the option encoder names",
			ArgsUsage: "[FILE]",
			Flags: common("draw truth, reconstruction and error in `FILE.png`",
				&urfave.Uint64Flag{Name: "seed", Usage: "chooses the layouts and the episodes"},
				&urfave.BoolFlag{Name: "validation", Usage: "measure on validation episodes, to choose among encoders"},
				&urfave.IntFlag{Name: "fit", Usage: "also measure z fitted to each window by `N` gradient steps, with no encoder"},
				&urfave.BoolFlag{Name: "ridge", Usage: "also measure ridge regression, fitted to whole fields for each layout"},
			),
			Action: p.pirEval,
		}, p.pirPlaceCommand(), {
			Name:   "settings",
			Usage:  "list the settings of training, with their defaults for an environment",
			Flags:  []urfave.Flag{p.envFlag()},
			Action: p.pirSettings,
		}},
	}
}

// encoderOptions declares the settings of training, with the defaults that suit d.
func encoderOptions(d env.Definition) (env.Options, error) {
	return pirenc.Options().WithDefaults(d.Tuned["pir"])
}

func (p *program) pirSettings(c *urfave.Context) error {
	d, err := p.registry.Find(c.String("env"))
	if err != nil {
		return err
	}
	options, err := encoderOptions(d)
	if err != nil {
		return err
	}
	return optionTable("pir on "+d.ID, options).print(p.stdout)
}

// sensorOptions parses --set and --vary for the pir commands, which refuse layout_seed.
func sensorOptions(c *urfave.Context, d env.Definition) (env.Values, error) {
	options, err := flagOptions(c, d.Options)
	if err == nil && options.Each("layout_seed") != nil {
		err = errors.New("option layout_seed has no effect here: " +
			"layouts are drawn from --seed, unless sensor_positions gives one")
	}
	return options, err
}
