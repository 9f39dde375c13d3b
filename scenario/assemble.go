package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/sensor"
)

// The values that assembly adds to the option observe.
const (
	observeSensors  = "sensors"
	observeLatent   = "latent"
	observeEstimate = "estimate"
	// observeOwn stands for the observation of a task that has no such option.
	observeOwn = "state"
)

// Assemble returns the registry with sensors and encoders for each task that is an [env.Measurable].
// No fingerprint changes, and nothing is done for a definition until it is looked up. A definition that
// has one of the added options already stays as it is, so assembling twice changes nothing.
func Assemble(registry env.Registry) env.Registry {
	registry = slices.Clone(registry)
	for i, d := range registry {
		registry[i].Complete = func(later env.Definition) env.Definition {
			later.Complete = d.Complete
			return assemble(later.Completed())
		}
	}
	return registry
}

func assemble(d env.Definition) env.Definition {
	if retune := d.Retune; retune != nil {
		d.Retune = func(agent string, options env.Values) env.Values { return retune(agent, options.Typical()) }
	}
	return withSensors(d)
}

func withSensors(d env.Definition) env.Definition {
	if d.Options.Has("sensors") || d.Medium == nil || d.Medium() == nil {
		return d
	}
	medium := d.Medium()
	encoded := []string{observeLatent}
	if medium.Felt != "" {
		encoded = append(encoded, observeEstimate)
	}
	added := slices.Concat([]string{observeSensors}, encoded)
	options := slices.Concat(onlyWith(added, sensor.Options(*medium)), onlyWith(encoded, encoderOption()))
	// A task whose own readings have noise shares that option with the sensors.
	if own, err := d.Options.Find("sensor_noise"); err == nil && own.Type == env.Float && own.Observes {
		options = slices.DeleteFunc(options, func(o env.Option) bool { return o.Name == own.Name })
	}
	if slices.ContainsFunc(options, func(o env.Option) bool { return d.Options.Has(o.Name) }) {
		return d
	}

	d.Options = slices.Clone(d.Options)
	if !d.Options.Has(env.ObserveOption) {
		d.Options = append(d.Options, env.Option{
			Name: env.ObserveOption, Type: env.String, Help: "what the agent sees",
			Default: observeOwn, Choices: []string{observeOwn},
		})
	}
	observe, _ := d.Options.Find(env.ObserveOption)
	own := env.Values{env.ObserveOption: observe.Default}
	prepare := d.Prepare
	observe.Choices = slices.Concat(observe.Choices, added)
	d.Options = slices.Concat(d.Options, options)

	d.Prepare = func(resolved env.Values, assets env.Assets) (env.Problem, error) {
		mode, _ := resolved[env.ObserveOption].(string)
		if !slices.Contains(added, mode) {
			return prepare(resolved, assets)
		}
		inner, err := prepare(resolved.With(own), assets)
		if err != nil {
			return inner, err
		}
		array, err := sensor.NewArray(inner, resolved)
		if err != nil {
			return inner, err
		}
		if mode == observeSensors {
			return array.Problem(), nil
		}
		return encodedProblem(d, assets, resolved, array)
	}
	return d
}

// onlyWith makes the options conditional on some values of observe.
func onlyWith(modes []string, options env.Options) env.Options {
	for i := range options {
		options[i].When = slices.Insert(options[i].When, 0, env.ObserveOption+"="+strings.Join(modes, "|"))
	}
	return options
}

// Sensors returns the sensor array that the options give an assembled definition, and those of the options that
// differ from their defaults. It ignores the encoder, and whether observe is sensors, latent or estimate.
func Sensors(d env.Definition, options env.Values) (*sensor.Array, env.Values, error) {
	if !d.Options.Has(string(Encoders)) {
		return nil, nil, fmt.Errorf("%s has no field for sensors to read", d.ID)
	}
	mode := options[env.ObserveOption]
	if !slices.Contains([]any{nil, observeSensors, observeLatent, observeEstimate}, mode) {
		return nil, nil, fmt.Errorf("option observe=%v has no effect here: an encoder reads sensors", mode)
	}
	resolved, err := d.Options.Resolve(options.With(env.Values{env.ObserveOption: observeSensors, string(Encoders): nil}))
	if err != nil {
		return nil, nil, err
	}
	task, _ := d.Options.Partition(options)
	inner, err := d.Problem(task)
	if err != nil {
		return nil, nil, err
	}
	array, err := sensor.NewArray(inner, resolved)
	return array, d.Options.Changed(resolved).Without(env.ObserveOption), err
}
