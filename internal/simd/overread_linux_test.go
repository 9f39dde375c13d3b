package simd

import (
	"os"
	"runtime/debug"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// betweenHoles returns 64 KiB of floats. Touching the page on either side is a fault.
func betweenHoles(t *testing.T) []float32 {
	t.Helper()
	const size = 1 << 16
	page := os.Getpagesize()
	pages, err := unix.Mmap(-1, 0, size+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(pages) })
	if err := unix.Mprotect(pages[page:][:size], unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	return unsafe.Slice((*float32)(unsafe.Pointer(&pages[page])), size/4)
}

// faults runs call, and returns its panic if it touches memory that is not there.
func faults(call func()) (fault any) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { fault = recover() }()
	call()
	return nil
}

// Fences cannot show a read whose value is dropped; a fault does.
func TestKernelsDoNotReadPastTheirArguments(t *testing.T) {
	var regions [8][]float32 // no kernel has more arguments
	for i := range regions {
		regions[i] = betweenHoles(t)
	}
	taken := 0
	next := func() []float32 {
		taken++
		return regions[taken%len(regions)]
	}
	sides := map[string]source{
		"start": func(n int) []float32 { return next()[:n] },
		"end":   func(n int) []float32 { region := next(); return region[len(region)-n:] },
	}
	subtestPerPath(t, func(t *testing.T) {
		for name, call := range calls {
			for side, take := range sides {
				for n := 1; n <= largestCall; n++ {
					if fault := faults(func() { call(ones(take), n) }); fault != nil {
						t.Fatalf("%s of size %d, with a hole at the %s of each argument: %v", name, n, side, fault)
					}
				}
			}
		}
	})
}

// ones fills what take hands out, so that a sparse product has terms to read.
func ones(take source) source {
	return func(n int) []float32 {
		values := take(n)
		for i := range values {
			values[i] = 1
		}
		return values
	}
}
