package env

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wakegym/wakegym/internal/errtext"
)

// Assets holds data that options select by name, such as a user's flows and encoders.
// Clients give only the name, so they never name a file of the server.
type Assets struct {
	loaders map[assetKey]any
	ctx     context.Context
	varied  Values
}

// WithContext returns the assets for one user, who leaves when ctx ends. The problems that are prepared with them
// stop their work then.
func (a Assets) WithContext(ctx context.Context) Assets { return Assets{a.loaders, ctx, a.varied} }

// Context ends when the problem is no longer wanted. A Prepare, a Reset or a Step that can take a second
// should then give up, with any error or result.
func (a Assets) Context() context.Context { return cmp.Or(a.ctx, context.Background()) }

// Varied returns the lists of the options that vary, while one of their combinations is prepared. They are for
// messages alone, since a combination must play as it does by itself.
func (a Assets) Varied() Values { return a.varied }

type assetKey struct{ option, name string }

// An AssetKind is the name of an option that selects assets of type T.
type AssetKind[T any] string

// With returns the assets and one more, which load reads when it is needed. It replaces one of the same name.
func (k AssetKind[T]) With(a Assets, name string, load func() (T, error)) Assets {
	return k.WithSlow(a, name, func(context.Context) (T, error) { return load() })
}

// WithSlow is With for an asset that takes long to load. It passes load the [Assets.Context].
func (k AssetKind[T]) WithSlow(a Assets, name string, load func(context.Context) (T, error)) Assets {
	loaders := map[assetKey]any{}
	maps.Copy(loaders, a.loaders)
	loaders[assetKey{string(k), name}] = load
	return Assets{loaders, a.ctx, a.varied}
}

// Register returns a copy of the registry in which every definition has the asset.
func (k AssetKind[T]) Register(r Registry, name string, asset T) (Registry, error) {
	r = slices.Clone(r)
	for i, d := range r {
		if slices.Contains(k.Names(d.Assets), name) {
			return nil, fmt.Errorf("the %s name %q is taken", k, name)
		}
		r[i].Assets = k.With(d.Assets, name, func() (T, error) { return asset, nil })
	}
	return r, nil
}

// Names lists the assets of this kind, in order.
func (k AssetKind[T]) Names(a Assets) (names []string) {
	for key := range a.loaders {
		if key.option == string(k) {
			names = append(names, key.name)
		}
	}
	slices.Sort(names)
	return names
}

// Load returns the asset with that name. If there is none, the error gives each way to register a file,
// since it cannot tell what started the server.
func (k AssetKind[T]) Load(a Assets, name string) (asset T, err error) {
	if load, ok := a.loaders[assetKey{string(k), name}].(func(context.Context) (T, error)); ok {
		return load(a.Context())
	}
	known, key, file := "none yet", fmt.Sprintf("%.*s", errtext.MaxQuoted, name), "FILE"
	remedy := fmt.Sprintf("whatever starts the server needs --%s %s=%s", k, key, file)
	if names := k.Names(a); names != nil {
		known = strings.Join(names, ", ")
	}
	if strings.ContainsAny(name, `./\`) {
		key, file = "mine", key
		remedy = fmt.Sprintf("it takes a name, not a path: start the server with --%[1]s mine=%[2]s, and set %[1]s=mine",
			k, file)
	}
	others := fmt.Sprintf("for --%[1]s, Python has %[1]ss={%[2]q: %[3]q}, and a suite has %[2]s = %[3]q under [%[1]ss]",
		k, key, file)
	return asset, fmt.Errorf("option %s: %s is not registered (known: %s); %s (%s)",
		k, errtext.Show(name), known, remedy, others)
}
