package scenario

import (
	"errors"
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

// Assemble returns the registry with a history for each task, and with sensors, encoders, noise and a delay for each
// that is an [env.Measurable]. No fingerprint changes, and nothing is done for a definition until it is looked up.
// Nothing is added whose options a definition has already, so assembling twice changes nothing.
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
	return withHistory(withSensors(d))
}

func withHistory(d env.Definition) env.Definition {
	option, prepare := sensor.HistoryOption(), d.Prepare
	if d.Options.Has(option.Name) {
		return d
	}
	d.Options = slices.Concat(d.Options, env.Options{option})
	d.Prepare = func(resolved env.Values, assets env.Assets) (env.Problem, error) {
		inner, err := prepare(resolved, assets)
		if err != nil {
			return inner, err
		}
		length, _ := resolved[option.Name].(int)
		return sensor.WithHistory(inner, length)
	}
	return d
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
	noise, err := d.Options.Find(noiseOption)
	ownNoise := err == nil && noise.Type == env.Float && noise.Observes
	if ownNoise {
		options = slices.DeleteFunc(options, func(o env.Option) bool { return o.Name == noiseOption })
	}
	if slices.ContainsFunc(options, func(o env.Option) bool { return d.Options.Has(o.Name) }) {
		return d
	}
	delay := sensor.DelayOption()
	ownDelay := d.Options.Has(delay.Name)
	if !ownDelay {
		options = append(options, delay)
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
		var imperfections sensor.Imperfections
		if !ownDelay {
			imperfections.Delay, _ = resolved[delay.Name].(int)
		}
		if mode, _ := resolved[env.ObserveOption].(string); slices.Contains(added, mode) {
			inner, err := prepare(resolved.With(own), assets)
			if err != nil {
				return inner, err
			}
			return sensedProblem(d, assets, resolved, inner, imperfections)
		}
		if !ownNoise {
			imperfections.Noise, _ = resolved[noiseOption].(float64)
		}
		inner, err := prepare(resolved, assets)
		if err != nil {
			return inner, err
		}
		return imperfections.Apply(inner, inner.Medium)
	}
	return d
}

const noiseOption = "sensor_noise"

// sensedProblem returns the problem that observes another through sensors, and perhaps an encoder.
// The sensors add their own noise, before they are encoded.
func sensedProblem(
	d env.Definition, assets env.Assets, resolved env.Values, inner env.Problem, imperfections sensor.Imperfections,
) (env.Problem, error) {
	array, err := sensor.NewArray(inner, resolved)
	if err != nil {
		return inner, err
	}
	problem := array.Problem()
	if resolved[env.ObserveOption] != observeSensors {
		if problem, err = encodedProblem(d, assets, resolved, array); err != nil {
			return problem, err
		}
	}
	return imperfections.Apply(problem, array.Medium)
}

// onlyWith makes the options conditional on some values of observe, but for those that serve every observation.
func onlyWith(modes []string, options env.Options) env.Options {
	for i := range options {
		if !options[i].Observes {
			options[i].When = slices.Insert(options[i].When, 0, env.ObserveOption+"="+strings.Join(modes, "|"))
		}
	}
	return options
}

// Sensors returns the sensor array that the options give an assembled definition, and those of the options that
// differ from their defaults. It ignores the encoder, and whether observe is sensors, latent or estimate.
// If options vary, each of their [SensorVariants] has an array of its own.
func Sensors(d env.Definition, options env.Values) (*sensor.Array, env.Values, error) {
	resolved, err := resolveSensors(d, options)
	if err != nil {
		return nil, nil, err
	}
	if len(options.Varied()) > 0 {
		return nil, nil, errors.New("options cannot vary here: measure the encoder under each value by itself")
	}
	task, _ := d.Options.Partition(options)
	inner, err := d.Problem(task)
	if err != nil {
		return nil, nil, err
	}
	array, err := sensor.NewArray(inner, resolved)
	return array, d.Options.Changed(resolved).Without(env.ObserveOption, string(Encoders)), err
}

// SensorVariants returns the options as [Sensors] names them, and a plain set of options for each combination of those
// that vary. An option that has no effect in a combination is left out of it.
func SensorVariants(d env.Definition, options env.Values) (changed env.Values, variants []env.Values, err error) {
	resolved, err := resolveSensors(d, options)
	if err != nil {
		return nil, nil, err
	}
	for _, variant := range d.Options.Variants(resolved) {
		plain := env.Values{}
		for _, o := range d.Options {
			if options.Each(o.Name) != nil && o.CheckEffect(variant) == nil {
				plain[o.Name] = variant[o.Name]
			}
		}
		variants = append(variants, plain)
	}
	changed = d.Options.Changed(resolved).Without(env.ObserveOption)
	if resolved[string(Encoders)] != nil { // it does not vary
		changed = changed.Without(string(Encoders))
	}
	return changed, variants, nil
}

// resolveSensors resolves options as those of an encoder's sensors, and refuses any that the encoder would not meet.
func resolveSensors(d env.Definition, options env.Values) (env.Values, error) {
	if !d.Options.Has(string(Encoders)) {
		return nil, fmt.Errorf("%s has no field for sensors to read", d.ID)
	}
	modes, added := options.Each(env.ObserveOption), []any{observeSensors, observeLatent, observeEstimate}
	if len(modes) > 1 || modes != nil && !slices.Contains(added, modes[0]) {
		return nil, fmt.Errorf("option observe=%s has no effect here: an encoder reads sensors", env.Format(modes))
	}
	for _, name := range afterEncoding(d) {
		if options.Each(name) != nil {
			return nil, fmt.Errorf("option %s has no effect here: it acts on what an encoder gives", name)
		}
	}
	return d.Options.Resolve(options.With(env.Values{env.ObserveOption: observeLatent}))
}

// afterEncoding names the options that assembly has given d, and that act on what an encoder gives.
func afterEncoding(d env.Definition) (names []string) {
	for _, added := range []env.Option{sensor.DelayOption(), sensor.HistoryOption()} {
		if o, err := d.Options.Find(added.Name); err == nil && o.Help == added.Help {
			names = append(names, o.Name)
		}
	}
	return names
}
