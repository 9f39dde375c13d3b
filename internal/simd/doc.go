// Package simd holds the float32 kernels that the networks and solvers run on.
//
// Each kernel exists on four paths: AVX-512, AVX2 and NEON, which the program
// in gen writes from one description, and a plain Go twin, which runs everywhere
// and is the kernel's definition. The assembly paths give the same bits, but for
// those within a NaN; the twin agrees with them to rounding.
//
// No kernel allocates, starts a goroutine or touches memory outside its
// arguments. Arguments that are too short cause a panic. Unless a kernel says
// otherwise, a destination may be the same slice as a source, but must not
// overlap it in any other way.
package simd
