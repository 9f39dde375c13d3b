// Package atomicfile replaces a file whole or not at all, on every platform and
// without holding its contents in memory.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Leftovers matches the temporary files that a killed process leaves behind.
const Leftovers = ".*.partial"

// Stream replaces the file with what write writes. After any failure, a crash
// or a full disk included, the old file is as it was.
func Stream(path string, write func(io.Writer) error) error {
	temporary := filepath.Join(filepath.Dir(path), "."+rand.Text()+".partial")
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		defer os.Remove(temporary)
		buffer := bufio.NewWriter(file)
		if err = write(buffer); err == nil {
			err = errors.Join(buffer.Flush(), file.Sync())
		}
		err = errors.Join(err, file.Close())
	}
	if err == nil {
		err = os.Rename(temporary, path)
	}
	// The temporary name would only confuse.
	if cause, ok := errors.AsType[*os.PathError](err); ok {
		err = cause.Err
	} else if cause, ok := errors.AsType[*os.LinkError](err); ok {
		err = cause.Err
	}
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", path, err)
	}
	return nil
}

// Write replaces the file with data.
func Write(path string, data []byte) error {
	return Stream(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}
