package flow

import (
	"os"
	"syscall"
	"unsafe"
)

// newRecord returns n zeros, in huge pages if the system grants them. Samples
// land all over a record, and with small pages most would miss the TLB.
func newRecord(n int) []float32 {
	record := make([]float32, n)
	memory := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(record))), 4*n)
	if skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(record))) % uintptr(os.Getpagesize())); len(memory) > skip+hugePage {
		_ = syscall.Madvise(memory[skip:], syscall.MADV_HUGEPAGE) // it is only advice
	}
	return record
}

const hugePage = 2 << 20
