package cli

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/protocol/client"
)

// The variables that stand in for --token-file, --ca-file and --allow-cleartext.
const (
	tokenVariable     = "WAKEGYM_TOKEN"
	caVariable        = "WAKEGYM_CA_FILE"
	cleartextVariable = "WAKEGYM_ALLOW_CLEARTEXT"
)

// longestToken leaves room for the rest of a handshake.
const longestToken = 4096

func credentialFlags() []urfave.Flag {
	return []urfave.Flag{
		&urfave.StringFlag{Name: "token-file",
			Usage: "read the server's token from this `FILE` (default: $" + tokenVariable + ", if set)"},
		&urfave.StringFlag{Name: "ca-file",
			Usage: "for wss://, also trust the certificates in this PEM `FILE` (default: $" + caVariable + ", if set)"},
		cleartextFlag("send the token to a ws:// URL beyond loopback"),
	}
}

func cleartextFlag(usage string) urfave.Flag {
	return &urfave.BoolFlag{Name: "allow-cleartext", Usage: usage, DefaultText: "true if $" + cleartextVariable + " is 1"}
}

func allowsCleartext(c *urfave.Context) bool {
	if c.IsSet("allow-cleartext") {
		return c.Bool("allow-cleartext")
	}
	return os.Getenv(cleartextVariable) == "1"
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
	forbidden := func(r rune) bool { return r <= ' ' || r > '~' }
	if token == "" || len(token) > longestToken || strings.ContainsFunc(token, forbidden) {
		return "", fmt.Errorf("%s must hold one token of 1 to %d printable ASCII characters, without spaces",
			source, longestToken)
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

// remoteClient returns a client for a server that this process has not started.
func remoteClient(c *urfave.Context, url string) (client.Client, error) {
	token, err := readToken(c)
	remote := client.Client{URL: url, Token: token, AllowCleartext: allowsCleartext(c)}
	caFile := cmp.Or(c.String("ca-file"), os.Getenv(caVariable))
	switch encrypted := slices.ContainsFunc(remote.Servers(), client.Client.Encrypted); {
	case err != nil:
	case c.IsSet("ca-file") && !encrypted:
		err = errors.New("--ca-file has no effect unless the server's URL begins with wss://")
	case caFile != "" && encrypted:
		remote.TLS, err = clientTLS(caFile)
	}
	return remote, err
}

// clientTLS returns a configuration that trusts a file's certificates as well as the system's.
func clientTLS(caFile string) (*tls.Config, error) {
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
