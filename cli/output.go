package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/wakegym/wakegym/internal/atomicfile"
)

// An output is the file that a command will write.
type output struct {
	path    string
	replace bool
}

// outputOf reads --out and --force. It fails now if saving would fail after the work.
func outputOf(c *urfave.Context, extension string) (output, error) {
	out := output{c.String("out"), c.Bool("force")}
	if out.path == "" {
		return out, usageError(c, errors.New("--out is needed"), true)
	}
	if extension != "" && !strings.EqualFold(filepath.Ext(out.path), extension) {
		return out, fmt.Errorf("--out must end in %s", extension)
	}
	existing, err := os.Stat(out.path)
	if err != nil || !out.replace {
		return out, reserve(out.path)
	}
	if input, err := os.Stat(c.Args().First()); !existing.Mode().IsRegular() || err == nil && os.SameFile(input, existing) {
		return out, fmt.Errorf("%s is the input or no regular file, and is not replaced", out.path)
	}
	return out, reserve(out.path + ".partial")
}

// stream writes the file whole or not at all. It must be new, unless replace is set.
func (out output) stream(write func(io.Writer) error) error {
	if out.replace {
		return atomicfile.Stream(out.path, write)
	}
	err := claim(out.path)
	if err != nil {
		return err
	}
	if err = atomicfile.Stream(out.path, write); err != nil {
		os.Remove(out.path)
	}
	return err
}

func (out output) save(data []byte) error {
	return out.stream(func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

var errTaken = errors.New("exists, and is not overwritten unasked; choose another --out")

// claim creates an empty file, which no two processes can both do.
func claim(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s %w", path, errTaken)
	} else if err != nil {
		return err
	}
	return file.Close()
}

// reserve checks that a new file can be made, and leaves none.
func reserve(path string) error {
	if err := claim(path); err != nil {
		return err
	}
	return os.Remove(path)
}
