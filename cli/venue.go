package cli

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/agents"
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol/client"
	"github.com/wakegym/wakegym/protocol/server"
)

// The variables that stand in for --token-file and --ca-file.
const (
	tokenVariable = "WAKEGYM_TOKEN"
	caVariable    = "WAKEGYM_CA_FILE"
)

// longestToken leaves room for the rest of a handshake.
const longestToken = 4096

func (p *program) venueFlags() []urfave.Flag {
	return append([]urfave.Flag{
		&urfave.StringFlag{Name: "env", Value: p.registry[0].ID, Usage: "the environment's `ID`"},
		&urfave.StringSliceFlag{Name: "set", Usage: "an option of the environment, as `name=value`; see wakegym envs ID"},
		&urfave.StringFlag{Name: "server", Usage: "use the server at this `URL`, and not one inside this process"},
	}, credentialFlags()...)
}

func credentialFlags() []urfave.Flag {
	return []urfave.Flag{
		&urfave.StringFlag{Name: "token-file", Usage: "read the server's token from this `FILE` (default: $" + tokenVariable + ", if set)"},
		&urfave.StringFlag{Name: "ca-file", Usage: "for wss://, also trust the certificates in this PEM `FILE` (default: $" + caVariable + ", if set)"},
	}
}

// readToken returns "" if there is no token. Its errors repeat neither the token
// nor the file's name, which may be a token given there by mistake.
func readToken(c *urfave.Context) (string, error) {
	source, text := tokenVariable, os.Getenv(tokenVariable)
	if c.IsSet("token-file") {
		contents, err := readAtMost(c.String("token-file"), 2*longestToken)
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			return "", fmt.Errorf("cannot read --token-file: %w", cause.Err)
		}
		source, text = "--token-file", string(contents)
	} else if text == "" {
		return "", nil
	}
	token := strings.TrimSpace(text)
	if token == "" || len(token) > longestToken || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("%s must hold one token of 1 to %d printable ASCII characters, without spaces", source, longestToken)
	}
	return token, nil
}

func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// remoteClient returns the way to a server that this process has not started.
func remoteClient(c *urfave.Context, url string) (client.Client, error) {
	token, err := readToken(c)
	remote, caFile := client.Client{URL: url, Token: token}, cmp.Or(c.String("ca-file"), os.Getenv(caVariable))
	switch encrypted := strings.HasPrefix(url, "wss://"); {
	case err != nil:
	case c.IsSet("ca-file") && !encrypted:
		err = errors.New("--ca-file has no effect unless the server's URL begins with wss://")
	case caFile != "" && encrypted:
		remote.TLS, err = trusting(caFile)
	}
	return remote, err
}

// trusting adds a file's certificates to the system's authorities.
func trusting(caFile string) (*tls.Config, error) {
	certificates, err := readAtMost(caFile, 16*mebibyte)
	if err != nil {
		return nil, fmt.Errorf("cannot read the CA file: %w", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("the CA file %s holds no PEM certificate", caFile)
	}
	return &tls.Config{RootCAs: roots}, nil
}

// A link is a server and what it offers.
type link struct {
	client.Client
	offered env.Registry // listings only
	close   func()
}

// connect reaches the server that the flags name, or starts one on loopback.
func (p *program) connect(c *urfave.Context) (*link, error) {
	var err error
	l := &link{close: func() {}}
	switch {
	case c.IsSet("server"):
		l.Client, err = remoteClient(c, c.String("server"))
	case c.IsSet("token-file") || c.IsSet("ca-file"):
		err = errors.New("--token-file and --ca-file have no effect without --server")
	default:
		embedded := &server.Server{Registry: p.registry, Log: slog.New(slog.NewTextHandler(p.stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))}
		l.URL, l.close, err = embedded.Start()
	}
	if err != nil {
		return nil, err
	}
	catalogue, err := l.List()
	if err != nil {
		l.close()
		return nil, err
	}
	for _, listing := range catalogue.Envs {
		l.offered = append(l.offered, env.Definition{Listing: listing})
	}
	return l, nil
}

// venue reads --set by the server's own declarations, on top of base.
func (l *link) venue(c *urfave.Context, id string, base env.Values) (agents.Venue, error) {
	offered, err := l.offered.Find(id)
	if err != nil {
		return agents.Venue{}, err
	}
	options, err := offered.Options.Parse(c.StringSlice("set"))
	return agents.Venue{Make: l.Make, ID: id, Options: base.With(options)}, err
}

// venueOf is where a policy plays: in its own environment, as far as the flags
// name no other. A baseline is nil.
func (l *link) venueOf(c *urfave.Context, policy *agents.Policy) (agents.Venue, error) {
	switch {
	case policy == nil:
		return l.venue(c, c.String("env"), nil)
	case c.IsSet("env"):
		return l.venue(c, c.String("env"), policy.Env.Options)
	}
	return l.venue(c, policy.Env.ID, policy.Env.Options)
}

// known returns this program's definition of an id. A server may offer others,
// which have no baselines, tuned settings or pictures here.
func (p *program) known(id string) env.Definition {
	definition, _ := p.registry.Find(id)
	return definition
}
