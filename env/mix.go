package env

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"
	"strings"
)

// VaryPrefix begins the name of each field of the info that says what an episode has drawn.
const VaryPrefix = Vary + "_"

// maxMixBytes bounds what the variants of a problem share among their instances, all together. A server's own
// limits apply only once the problem is prepared.
const maxMixBytes = 4 << 30

// A mix is a problem whose episodes each play one of several variants, which their seed draws.
type mix struct {
	spec     Spec
	keys     []variedKey
	variants []variant
	idle     idleTasks
	groups   variantGroups
}

// A variedKey is an option and the values that it takes.
type variedKey struct {
	Option
	values []any
	stream uint64 // of the random numbers that choose among them
}

// A variant is the problem of one combination of the varied options.
type variant struct {
	Problem
	drawn Values
	info  []float64 // says what was drawn
}

// prepare returns the problem of resolved options, which may vary.
func (d Definition) prepare(resolved Values) (Problem, error) {
	if resolved.Varied() == nil {
		return d.Prepare(resolved, d.Assets)
	}
	m := new(mix)
	for _, name := range slices.Sorted(maps.Keys(resolved.Varied())) {
		o, _ := d.Options.Find(name) // it has been resolved
		m.keys = append(m.keys, variedKey{*o, resolved.Each(name), streamOf(Vary + " " + name)})
	}
	d.Assets.varied = resolved.Varied()
	ctx, shared := d.Assets.Context(), 0
	for i, options := range d.Options.Variants(resolved) {
		v := m.newVariant(i)
		var err error
		if v.Problem, err = d.Prepare(options, d.Assets); err == nil {
			err = cmp.Or(context.Cause(ctx), v.Spec.Check())
		}
		if err != nil {
			return Problem{}, fmt.Errorf("with %s: %w", v.drawn, err)
		}
		v.ctx, shared = ctx, shared+v.SharedBytes+v.Bytes
		if shared > maxMixBytes {
			return Problem{}, Errorf(LimitExceeded, "%s: the first %d combinations already need more than %d GiB, "+
				"which is the limit for all", Vary, i+1, maxMixBytes>>30)
		}
		m.variants = append(m.variants, v)
		if err := m.addSpec(&v); err != nil {
			return Problem{}, err
		}
	}
	return m.problem()
}

// newVariant returns the variant with that index in [Options.Variants], without its problem.
func (m *mix) newVariant(index int) variant {
	v := variant{drawn: Values{}, info: make([]float64, len(m.keys))}
	for k, key := range slices.Backward(m.keys) {
		choice := index % len(key.values)
		v.drawn[key.Name], v.info[k] = key.values[choice], infoOf(key.values[choice], choice)
		index /= len(key.values)
	}
	return v
}

// draw returns the index of the variant that a seed plays. Each key has a random stream of its own, so what it draws
// depends neither on the other keys nor on what the task does with the seed.
func (m *mix) draw(seed uint64) (index int) {
	for i := range m.keys {
		key := &m.keys[i]
		choice, _ := bits.Mul64(scramble(scramble(seed)^key.stream), uint64(len(key.values)))
		index = index*len(key.values) + int(choice)
	}
	return index
}

// field declares the field of the info that holds what the key has drawn.
func (k *variedKey) field() Field {
	f := FloatField(VaryPrefix+k.Name, math.Inf(1), math.Inf(-1), "the "+k.Name+" that this episode has drawn")
	for choice, value := range k.values {
		f.Low, f.High = min(f.Low, infoOf(value, choice)), max(f.High, infoOf(value, choice))
	}
	f.Type = k.Type
	if k.Type == String || k.isList() {
		legend := make([]string, len(k.values))
		for choice, value := range k.values {
			legend[choice] = fmt.Sprintf("%d is %.60s", choice, Format(value))
		}
		f.Type, f.Help = Int, f.Help+", by its place in the list: "+strings.Join(legend, "; ")
	}
	return f
}

// problem returns the mix as one problem, which can do what all its variants can.
func (m *mix) problem() (Problem, error) {
	if err := m.finishSpec(); err != nil {
		return Problem{}, err
	}
	p := m.variants[0].Problem
	p.Spec, p.NewTask, p.CheckReset, p.mix = m.spec, m.newTask, m.checkReset, m
	p.Bytes, p.SharedBytes = 0, 0
	var digests []string
	for i := range m.variants {
		v := &m.variants[i]
		p.Drawable, p.Plans = p.Drawable && v.Drawable, p.Plans && v.Plans
		p.Governed, p.Stateful = p.Governed && v.Governed, p.Stateful && v.Stateful
		if v.Medium == nil {
			p.Medium = nil
		}
		// There may be an idle task for each instance, and one for each variant.
		p.Bytes, p.SharedBytes = max(p.Bytes, 2*v.Bytes+mixedTaskBytes), p.SharedBytes+v.SharedBytes+v.Bytes+variantBytes
		digests = append(digests, v.Digest)
	}
	p.Digest = strings.Join(digests, ",")
	m.idle.tasks, m.groups.numbers = make([][]member, len(m.variants)), map[any]int{}
	return p, nil
}

// variantBytes covers a variant's spec and settings. mixedTaskBytes covers a mixedTask, and a small idle task.
const variantBytes, mixedTaskBytes = 4096, 512

// checkReset holds reset options to the rules of every variant, since any may be drawn.
func (m *mix) checkReset(options Values) error {
	for i := range m.variants {
		v := &m.variants[i]
		_, err := v.Spec.ResetOptions.Resolve(options)
		if err == nil && v.CheckReset != nil {
			err = v.CheckReset(options)
		}
		if err != nil {
			return fmt.Errorf("with %s: %w", v.drawn, err)
		}
	}
	return nil
}

// Variant returns the problem of the options that a seed draws, or p itself if none varies. Ask it for what belongs
// to one episode, such as the Medium or the Record. A variant's spec is a task's: it has no identity and no seed.
func (p *Problem) Variant(seed uint64) *Problem {
	if p.mix == nil {
		return p
	}
	return &p.mix.variants[p.mix.draw(seed)].Problem
}
