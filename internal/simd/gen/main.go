// Command gen writes the assembly of package simd. Each kernel is described
// once, in terms of a [Target], and emitted for AVX2, AVX-512 and NEON. The
// last is described with x86's instructions too, which package neon translates.
//
// A family of kernels is a method of [Families], in a file of its own:
//
//	func (Families) Double(t *Target) {
//		t.Func("double", "func(dst, src []float32)")
//		dst, src := t.Pointer("dst"), t.Pointer("src")
//		t.Each(t.Len("dst"), func(at Cursor) {
//			x := at.Load(src)
//			at.Store(t.Add(x, x), dst)
//		})
//		t.Return()
//	}
//
// "go run . Double" writes the files double_gen_* into the parent directory.
// They define double, which calls the routine of the active path. The family's
// own file in package simd holds the plain twin doubleGo, an exported function
// that checks lengths and calls double, and the directive
// "go:generate go run -C gen . Double".
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
)

// Families has one method, of type func(*Target), per family of kernels.
type Families struct{}

// packageDir is the directory of package simd.
const packageDir = ".."

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "gen:", err)
		os.Exit(1)
	}
}

func run(names []string) error {
	if len(names) == 0 {
		return errors.New("usage: go run . FAMILY [FAMILY ...]")
	}
	for _, name := range names {
		method := reflect.ValueOf(Families{}).MethodByName(name)
		if !method.IsValid() {
			return fmt.Errorf("there is no method Families.%s", name)
		}
		files, err := emit(method.Interface().(func(*Target)))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		for suffix, text := range files {
			path := filepath.Join(packageDir, strings.ToLower(name)+suffix)
			if err := os.WriteFile(path, text, 0o644); err != nil {
				return err
			}
		}
	}
	return nil
}
