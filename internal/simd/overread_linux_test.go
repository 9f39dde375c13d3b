package simd

import (
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// beforeHole returns a page of floats. Touching the next page is a fault.
func beforeHole(t *testing.T) []float32 {
	t.Helper()
	size := os.Getpagesize()
	pages, err := unix.Mmap(-1, 0, 2*size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(pages) })
	if err := unix.Mprotect(pages[size:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	return unsafe.Slice((*float32)(unsafe.Pointer(&pages[0])), size/4)
}

// Fences cannot show a read whose value is dropped; a fault does.
func TestTailsDoNotReadPastTheEnd(t *testing.T) {
	first, second := beforeHole(t), beforeHole(t)
	subtestPerPath(t, func(t *testing.T) {
		for n := 1; n <= 70; n++ {
			dst, src := first[len(first)-n:], second[len(second)-n:]
			for i := range src {
				src[i] = float32(i)
			}
			Tanh(dst, src)
			Standardize(dst, src, src, src, 1)
			Gemm(Dense(dst, 1, n), Dense(src[n-1:], 1, 1).View(), Dense(src, 1, n), Fused{Bias: src})
			if last := float32(n - 1); dst[n-1] != last+last*last {
				t.Fatalf("the last of %d results is %v", n, dst[n-1])
			}
		}
	})
}
