package client

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol"
)

// Servers returns a client for each URL in the list.
func (c Client) Servers() []Client {
	var servers []Client
	for url := range strings.SplitSeq(c.URL, ",") {
		one := c
		one.URL = strings.TrimSpace(url)
		servers = append(servers, one)
	}
	return servers
}

// together calls do(0) to do(n-1) at the same time, and returns their errors.
func together(n int, do func(i int) error) []error {
	errs := make([]error, n)
	var others sync.WaitGroup
	for i := 1; i < n; i++ {
		others.Go(func() { errs[i] = do(i) })
	}
	errs[0] = do(0)
	others.Wait()
	return errs
}

// List returns the server's environments and limits. Of several servers, all must answer: it returns what the
// first says, with each of their different builds.
func (c Client) List() (protocol.Catalogue, error) {
	servers := c.Servers()
	catalogues, builds := make([]protocol.Catalogue, len(servers)), make([]string, len(servers))
	errs := together(len(servers), func(i int) (err error) {
		catalogues[i], err = servers[i].list()
		builds[i] = catalogues[i].Build
		return err
	})
	slices.Sort(builds)
	catalogues[0].Build = strings.TrimPrefix(strings.Join(slices.Compact(builds), "+"), "+")
	return catalogues[0], cmp.Or(errs...)
}

// Make returns a batch that the servers run. It is a [Renderer], an [env.Oracle] and an evaluation.Scorer.
// Closing it closes its connections.
//
// Several servers each get a run of its slots, and of an evaluation's episodes. They must agree on the fingerprint,
// even those for which no slot is left.
func (c Client) Make(config env.Config) (env.Env, error) {
	servers := c.Servers()
	if len(servers) > 1 && config.Size > 0 && (config.Evaluate == nil || config.Evaluate.Check() == nil) {
		return makeSpread(servers, config)
	}
	b, err := servers[0].make(config) // which has the words to refuse the rest
	if err != nil {
		return nil, err
	}
	return b, nil
}

// share returns the start and the length of run i, of n that cover the total. The first are the longest.
func share(i, n, total int) (start, length int) {
	from := func(i int) int { return i*(total/n) + min(i, total%n) }
	return from(i), from(i+1) - from(i)
}

func makeSpread(servers []Client, config env.Config) (env.Env, error) {
	used := min(len(servers), config.Size)
	if config.Evaluate != nil {
		used = min(used, config.Evaluate.Episodes)
	}
	parts := make([]part, len(servers))
	errs := together(len(servers), func(i int) (err error) {
		p := &parts[i]
		p.server, p.config = servers[i], env.Config{ID: config.ID, Options: config.Options, Size: 1}
		if i < used {
			p.config = config
			p.first, p.config.Size = share(i, used, config.Size)
		}
		if i < used && config.Evaluate != nil {
			skipped, episodes := share(i, used, config.Evaluate.Episodes)
			p.config.Evaluate = &env.Evaluation{FirstSeed: config.Evaluate.FirstSeed + uint64(skipped), Episodes: episodes}
		}
		if p.batch, err = p.server.make(p.config); err == nil {
			p.out = env.NewBatch(p.batch)
		}
		return p.attribute(err)
	})
	err := cmp.Or(errs...)
	for i := 1; i < len(parts) && err == nil; i++ {
		err = checkAlike(&parts[0], &parts[i])
	}
	if err != nil {
		_ = closeParts(parts)
		return nil, err
	}
	_ = closeParts(parts[used:]) // they have done nothing that could be lost
	return &spread{parts: parts[:used], size: config.Size, active: make([]bool, config.Size)}, nil
}

func checkAlike(a, b *part) error {
	rows := func(s env.Spec) string { return fmt.Sprint(s.Observation, "; ", s.Action, "; ", s.Info) }
	if a.spec.Fingerprint == b.spec.Fingerprint && rows(a.spec) == rows(b.spec) {
		return nil
	}
	return fmt.Errorf("the servers do not have the same %s: its fingerprint is %.64q at %s, and %.64q at %s; "+
		"give them the same release, flows, encoders and simulators",
		a.spec.ID, a.spec.Fingerprint, a.url, b.spec.Fingerprint, b.url)
}

func closeParts(parts []part) (err error) {
	for _, p := range parts {
		if p.batch != nil {
			err = errors.Join(err, p.Close())
		}
	}
	return err
}
