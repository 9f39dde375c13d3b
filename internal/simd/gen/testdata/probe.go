// This program prints a digest of the results of each routine in probes, which
// the test declares after it.
package main

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"math"
)

var (
	integers = []int{0, 1, -1, 3, -3, 32, 200, 123457, 1 << 31, math.MaxInt64, math.MinInt64}
	floats   = []float32{
		0, float32(math.Copysign(0, -1)), 1, -1, 0.1, -3.3, 0.33, 1e-41, math.MaxFloat32,
		float32(math.Inf(1)), float32(math.Inf(-1)), float32(math.NaN()),
	}
)

func main() {
	for _, probe := range probes {
		hash := sha256.New()
		switch probe := probe.(type) {
		case func([]int):
			everyPair(hash, probe)
		case func([]float32):
			everyTriple(hash, probe)
		}
		fmt.Printf("%.8x\n", hash.Sum(nil))
	}
}

func everyPair(results io.Writer, probe func([]int)) {
	for _, a := range integers {
		for _, b := range integers {
			words := []int{a, b}
			probe(words)
			fmt.Fprintln(results, words)
		}
	}
}

// everyTriple gives the probe three arrays of 16 values at a time. NaNs count
// as one value.
func everyTriple(results io.Writer, probe func([]float32)) {
	n := len(floats)
	for first := 0; first < n*n*n; first += 16 {
		x := make([]float32, 48)
		for i := range 16 {
			at := first + i
			x[i], x[16+i], x[32+i] = floats[at%n], floats[at/n%n], floats[at/n/n]
		}
		probe(x)
		var bytes []byte
		for _, value := range x {
			bits := math.Float32bits(value)
			if value != value {
				bits = math.MaxUint32
			}
			bytes = binary.LittleEndian.AppendUint32(bytes, bits)
		}
		results.Write(bytes)
	}
}
