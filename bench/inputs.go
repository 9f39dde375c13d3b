package bench

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A namedFile is what a cell saw of a file that its command names. It is kept
// beside the cell's key and not in it, because only running the command shows
// whether the file is its input or its output.
type namedFile struct {
	// Digest is of the contents before the command ran, and empty if there were none.
	Digest string `json:"digest,omitempty"`
	// Written means that the file changed while the command ran, and is no program.
	Written bool `json:"written,omitempty"`
}

// fileNames lists the words of a command that may name a file: the arguments,
// their values after "=", and the program. A program on the PATH or behind a
// link is left out: that is an interpreter, which may differ from node to node.
func (f *File) fileNames(command []string) (names []string) {
	for i, word := range command {
		if i == 0 {
			if info, err := os.Lstat(f.Path(word)); err != nil || !info.Mode().IsRegular() || filepath.Base(word) == word {
				continue
			}
		}
		names = append(names, word)
		if _, value, found := strings.Cut(word, "="); found {
			names = append(names, value)
		}
	}
	return names
}

func isScript(name string) bool {
	return slices.Contains(strings.Fields(".py .js .mjs .cjs .ts .jl .r .m .lua .rb .sh .go .jar"), strings.ToLower(filepath.Ext(name)))
}

// stamp changes when a regular file is written. It is empty for anything else.
func stamp(path string) string {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	return ""
}

// digest is empty for all but a regular file that can be read.
func digest(path string) string {
	if stamp(path) == "" {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// watchFiles reads the files that a command names before it runs. The function
// that it returns gives their record afterwards.
func (f *File) watchFiles(command []string) func() map[string]namedFile {
	stamps, digests := map[string]string{}, map[string]string{}
	for _, name := range f.fileNames(command) {
		stamps[name], digests[name] = stamp(f.Path(name)), digest(f.Path(name))
	}
	return func() map[string]namedFile {
		files := map[string]namedFile{}
		for name, before := range stamps {
			program := name == command[0] || isScript(name) && before != ""
			if seen := (namedFile{digests[name], !program && stamp(f.Path(name)) != before}); seen != (namedFile{}) {
				files[name] = seen
			}
		}
		return files
	}
}

// outputs lists the files that any cell wrote.
func outputs(results map[*Cell]*Result) []string {
	written := map[string]bool{}
	for _, result := range results {
		if result == nil {
			continue
		}
		for name, seen := range result.Files {
			if seen.Written {
				written[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(written))
}

// checkInputs refuses a result whose command names a file that has since changed.
func (r Run) checkInputs(results map[*Cell]*Result) error {
	written, digests := outputs(results), map[string]string{}
	for _, c := range r.Cells {
		for _, name := range r.fileNames(c.command) {
			if !results[c].done() || slices.Contains(written, name) {
				continue
			}
			if _, known := digests[name]; !known {
				digests[name] = digest(r.Path(name))
			}
			if digests[name] != results[c].Files[name].Digest {
				return r.mixed(c, "before "+name+" changed", "*")
			}
		}
	}
	return nil
}
