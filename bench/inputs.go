package bench

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// inputNames returns the files and folders whose contents count as an outside
// agent's settings: those that the suite declares, or by default the program
// and its first argument, where they are regular files.
func (f *File) inputNames(m *method) []string {
	if m.inputs != nil {
		return m.inputs
	}
	return slices.DeleteFunc(slices.Clone(m.command[:min(2, len(m.command))]), func(name string) bool {
		info, err := os.Lstat(f.Path(name))
		return err != nil || !info.Mode().IsRegular()
	})
}

// digest returns a hash of a file's contents, or of the names and contents of a
// folder's files. It skips what changes by itself there: hidden entries,
// Python's caches, and this run's results.
func (r Run) digest(path string) (string, error) {
	hash := sha256.New()
	entries, err := os.ReadDir(path)
	if err != nil {
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer file.Close()
		if _, err := io.Copy(hash, file); err != nil {
			return "", err
		}
	}
	for _, entry := range entries {
		inner, _ := filepath.Abs(filepath.Join(path, entry.Name()))
		if r.skips(inner, entry) {
			continue
		}
		digest, err := r.digest(inner)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(hash, "%q %s\n", entry.Name(), digest)
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil)), nil
}

func (r Run) skips(path string, entry fs.DirEntry) bool {
	if path == r.Out || entry.Name() == "__pycache__" || strings.HasPrefix(entry.Name(), ".") {
		return true
	}
	// A link to a folder could lead in a circle, and reading a pipe could block.
	info, err := os.Stat(path)
	return !entry.IsDir() && (err != nil || !info.Mode().IsRegular())
}

// digestInputs returns the digest of each of a method's inputs.
func (r Run) digestInputs(m *method) (map[string]string, error) {
	digests := map[string]string{}
	for _, name := range r.inputNames(m) {
		var err error
		if digests[name], err = r.digest(r.Path(name)); err != nil {
			return nil, err
		}
	}
	return digests, nil
}

// checkInputs refuses a result whose agent's inputs have changed since.
func (r Run) checkInputs(results map[*Cell]*Result) error {
	digests := map[string]string{}
	for _, c := range r.tests {
		result := results[c]
		if !result.done() {
			continue
		}
		names := c.inputs
		if names == nil || result.isFormat1() {
			names = slices.Sorted(maps.Keys(result.Inputs))
		}
		for _, name := range names {
			if _, known := digests[name]; !known {
				digests[name], _ = r.digest(r.Path(name)) // a file that is gone has changed
			}
			switch recorded, tracked := result.Inputs[name]; {
			case !tracked:
				return r.mixed(c, "before "+name+" was among the agent's inputs", "*")
			case recorded != digests[name]:
				return r.mixed(c, "before "+name+" changed", "*")
			}
		}
	}
	return nil
}
