//go:build ignore

// Simdpath prints which kernels this processor runs.
package main

import (
	"fmt"

	"github.com/wakegym/wakegym/internal/simd"
)

func main() { fmt.Println(simd.Active()) }
