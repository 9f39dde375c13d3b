package env

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Offers holds, by name, the data that an option can select, such as a user's
// encoders. Clients give only the name, so they never name a file of the server.
type Offers map[string]any

// offersKey is where Prepare finds an option's offers among the resolved values.
// No option's name has a space.
func offersKey(option string) string { return "offers " + option }

// Offer returns a copy of d in which the option may be set to name. Prepare then
// finds the data with [Fill].
func (d Definition) Offer(option, name string, data any) (Definition, error) {
	d.Options = slices.Clone(d.Options)
	declared, err := d.Options.Find(option)
	if err != nil {
		return d, err
	}
	if _, taken := d.offers[option][name]; taken || slices.Contains(declared.Choices, name) {
		return d, fmt.Errorf("the %s name %q is taken", option, name)
	}
	if len(declared.Choices) > 0 {
		declared.Choices = append(slices.Clip(declared.Choices), name)
	}
	offers := map[string]Offers{}
	maps.Copy(offers, d.offers)
	offers[option] = Offers(Values(offers[option]).With(Values{name: data}))
	d.offers = offers
	return d, nil
}

// Offer returns a copy of r with the offer made to each definition that has the
// option. It fails if none has.
func (r Registry) Offer(option, name string, data any) (Registry, error) {
	r = slices.Clone(r)
	wanted := false
	for i, d := range r {
		if !d.Options.Has(option) {
			continue
		}
		var err error
		if r[i], err = d.Offer(option, name, data); err != nil {
			return nil, err
		}
		wanted = true
	}
	if !wanted {
		return nil, fmt.Errorf("no environment has the option %s", option)
	}
	return r, nil
}

// NotOffered is the error for an option that names none of the known data. It
// cannot tell what started the server, so it gives each way to register a file.
func NotOffered(option, name string, known []string) error {
	list, key, file := "none yet", fmt.Sprintf("%.*s", maxQuoted, name), "FILE"
	remedy := fmt.Sprintf("whatever starts the server needs --%s %s=%s", option, key, file)
	if len(known) > 0 {
		list = strings.Join(known, ", ")
	}
	if strings.ContainsAny(name, `./\`) {
		key, file = "mine", key
		remedy = fmt.Sprintf("it takes a name, not a path: start the server with --%[1]s mine=%[2]s, and set %[1]s=mine", option, file)
	}
	others := fmt.Sprintf("for --%[1]s, Python has %[1]ss={%[2]q: %[3]q}, and a suite has %[2]s = %[3]q under [%[1]ss]", option, key, file)
	return fmt.Errorf("option %s: %s is not registered (known: %s); %s (%s)", option, Show(name), list, remedy, others)
}

func (d Definition) withOffers(resolved Values) Values {
	all := Values{}
	for option, offers := range d.offers {
		all[offersKey(option)] = offers
	}
	return resolved.With(all)
}
