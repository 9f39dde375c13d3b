package simd

import (
	"os"
	"runtime"
	"slices"

	"golang.org/x/sys/cpu"
)

// Path is a set of kernels for one kind of processor.
type Path int

// The paths. Every processor has Go, and one with AVX512 has AVX2.
const (
	Go Path = iota
	AVX2
	AVX512
	NEON
)

// String returns the path's name, as WAKEGYM_SIMD spells it.
func (p Path) String() string { return [...]string{"go", "avx2", "avx512", "neon"}[p] }

// active is read by every kernel call and written only by Use.
var active = capped(Paths(), os.Getenv("WAKEGYM_SIMD"))

// Active returns the path in use: the fastest that this processor has, unless
// the environment variable WAKEGYM_SIMD names a slower one.
func Active() Path { return active }

// Paths lists the paths that this processor can run, slowest first.
func Paths() []Path {
	x86 := &cpu.X86
	switch {
	case runtime.GOARCH == "arm64": // Go itself needs NEON there
		return []Path{Go, NEON}
	case runtime.GOARCH != "amd64" || !x86.HasAVX2 || !x86.HasFMA:
		return []Path{Go}
	case !x86.HasAVX512F || !x86.HasAVX512DQ || !x86.HasAVX512BW || !x86.HasAVX512VL || !x86.HasBMI2:
		return []Path{Go, AVX2}
	}
	return []Path{Go, AVX2, AVX512}
}

// Use switches to one of Paths until restore is called, so that tests can
// compare them. No kernel may be running during either switch.
func Use(p Path) (restore func()) {
	if !slices.Contains(Paths(), p) {
		panic("simd: this processor lacks " + p.String())
	}
	previous := active
	active = p
	return func() { active = previous }
}

// capped returns the path called name, or the last if there is none such.
func capped(paths []Path, name string) Path {
	for _, p := range paths {
		if p.String() == name {
			return p
		}
	}
	return paths[len(paths)-1]
}
