package scenario

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
	"sync"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/flow"
	"github.com/wakegym/wakegym/env/sensor"
	"github.com/wakegym/wakegym/env/vortex"
	"github.com/wakegym/wakegym/pirenc"
)

// The encoders keep their bytes, because stored policies depend on them. Each records the command that made it.
//
//go:embed encoders/*.safetensors
var embedded embed.FS

// Encoders are what the option encoder selects.
const Encoders env.AssetKind[*pirenc.Model] = "encoder"

// DefaultEncoder is the default of that option.
const DefaultEncoder = "pir"

func encoderOption() env.Options {
	return env.Options{{
		Name: string(Encoders), Type: env.String, Default: DefaultEncoder,
		Help: "a name that the server was given with --encoder",
	}}
}

// withEmbedded gives an assembled built-in environment its encoders.
func withEmbedded(d env.Definition) env.Definition {
	names, help := []string{DefaultEncoder, "ae"}, "pir, its baseline ae, or "
	if d.ID == "Sink-v0" {
		names, help = append(names, "pir-modes"), "pir, its baseline ae, the more accurate pir-modes, or "
	}
	for _, name := range names {
		d.Assets = Encoders.With(d.Assets, name, sync.OnceValues(func() (*pirenc.Model, error) {
			data, err := embedded.ReadFile(fmt.Sprintf("encoders/%s-%s.safetensors", d.ID, name))
			if err != nil {
				return nil, err
			}
			model, err := pirenc.Read(data)
			if err == nil {
				model.Builtin = true
			}
			return model, err
		}))
	}
	option, _ := d.Options.Find(string(Encoders))
	option.Help = help + option.Help
	return d
}

// Encoded returns the problem in which an agent observes z under these options, with its encoder and its sensors.
func Encoded(d env.Definition, options env.Values) (env.Problem, *pirenc.Model, *sensor.Array, error) {
	array, _, err := Sensors(d, options)
	if err != nil {
		return env.Problem{}, nil, nil, err
	}
	problem, err := d.Problem(env.Values{env.ObserveOption: observeLatent}.With(options))
	if err != nil {
		return problem, nil, nil, err
	}
	model, err := Encoders.Load(d.Assets, cmp.Or[any](options[string(Encoders)], DefaultEncoder).(string))
	return problem, model, array, err
}

// encodedProblem returns the problem that observes the array through the encoder that the options name.
func encodedProblem(
	d env.Definition, assets env.Assets, resolved env.Values, array *sensor.Array,
) (env.Problem, error) {
	name := resolved[string(Encoders)].(string)
	command := trainCommand(d, resolved, assets.Varied(), array)
	model, err := Encoders.Load(assets, name)
	if err != nil && Encoders.Names(assets) == nil {
		err = fmt.Errorf("%s has no built-in encoder, so train one first, with %s --out FILE; %w", d.ID, command, err)
	}
	if err != nil {
		return env.Problem{}, err
	}
	problem, err := model.Problem(array, resolved[env.ObserveOption] == observeEstimate, command)
	if err != nil {
		err = fmt.Errorf("option encoder: %s %w; this makes one that fits: %s", name, err, command)
	}
	return problem, err
}

// trainCommand returns the command line that trains an encoder for these options, and for all of the varied lists.
func trainCommand(d env.Definition, resolved, varied env.Values, array *sensor.Array) string {
	options := d.Options.Changed(resolved).With(env.Values{env.Vary: varied})
	options = options.Without(append(afterEncoding(d), env.ObserveOption, string(Encoders), "layout_seed")...)
	command := "wakegym pir train --env " + d.ID
	for _, name := range options.Each(string(vortex.Flows)) {
		if !slices.Contains(flow.Names(), fmt.Sprint(name)) {
			command += fmt.Sprintf(" --flow %s=FILE", name)
		}
	}
	if !array.Inner.Governed {
		command += " --hp pde_weight=0"
	}
	return command + options.Flags("set")
}
