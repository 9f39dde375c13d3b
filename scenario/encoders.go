package scenario

import (
	"embed"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/sensor"
	"github.com/wakegym/wakegym/pirenc"
)

//go:generate -command train go run ../cmd/wakegym pir train --force --picture=false
//go:generate train --env Vortex-v0 --out encoders/Vortex-v0-pir.safetensors
//go:generate train --env Vortex-v0 --hp pde_weight=0 --out encoders/Vortex-v0-ae.safetensors
//go:generate train --env Vortex400-v0 --out encoders/Vortex400-v0-pir.safetensors
//go:generate train --env Vortex400-v0 --hp pde_weight=0 --out encoders/Vortex400-v0-ae.safetensors
//go:generate train --env Sink-v0 --out encoders/Sink-v0-pir.safetensors
//go:generate train --env Sink-v0 --hp pde_weight=0 --out encoders/Sink-v0-ae.safetensors

//go:embed encoders/*.safetensors
var embedded embed.FS

// encoderSettings are the options of the observations that use an encoder.
type encoderSettings struct {
	Name string `option:"encoder" help:"a name that the server was given with --encoder"`
	// Each offer is a *pirenc.Model, or a lazyEncoder.
	Offers env.Offers `offers:"encoder"`
}

// A lazyEncoder is read on first use.
type lazyEncoder func() (*pirenc.Model, error)

// withEmbedded offers an assembled built-in environment its two encoders.
func withEmbedded(d env.Definition) env.Definition {
	for _, name := range []string{"pir", "ae"} {
		path := fmt.Sprintf("encoders/%s-%s.safetensors", d.ID, name)
		var err error
		d, err = d.Offer("encoder", name, lazyEncoder(sync.OnceValues(func() (*pirenc.Model, error) {
			data, err := embedded.ReadFile(path)
			if err != nil {
				return nil, err
			}
			return pirenc.Read(data)
		})))
		if err != nil {
			panic(fmt.Sprintf("the built-in %s cannot take an encoder: %v", d.ID, err))
		}
	}
	option, _ := d.Options.Find("encoder")
	option.Help = "pir, its baseline ae, or " + option.Help
	return d
}

// model returns the encoder that the option names, for the environment with that id.
func (s encoderSettings) model(id string, array *sensor.Array) (*pirenc.Model, error) {
	switch offer := s.Offers[s.Name].(type) {
	case *pirenc.Model:
		return offer, nil
	case lazyEncoder:
		return offer()
	}
	err := env.NotOffered("encoder", s.Name, slices.Sorted(maps.Keys(s.Offers)))
	if len(s.Offers) == 0 {
		flags := "--env " + id
		if _, governed := env.As[env.Governed](array.NewTask()); !governed {
			flags += " --hp pde_weight=0"
		}
		err = fmt.Errorf("%s has no built-in encoder, so train one first, with the command pir train %s --out FILE; %w", id, flags, err)
	}
	return nil, err
}

// tasks puts the encoder after the sensors.
func (s encoderSettings) tasks(id string, array *sensor.Array, estimate bool) (func() env.Task, error) {
	model, err := s.model(id, array)
	if err != nil {
		return nil, err
	}
	newTask, err := model.Tasks(array, estimate)
	if err != nil {
		return nil, fmt.Errorf("option encoder: %s %w; wakegym pir train makes one for these options", s.Name, err)
	}
	return newTask, nil
}
