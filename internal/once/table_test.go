package once_test

import (
	"runtime"
	"testing"

	"github.com/wakegym/wakegym/internal/once"
)

func TestATableSharesAValueOnlyWhileItIsHeld(t *testing.T) {
	var table once.Table[string, [64]int]
	builds := 0
	build := func() *[64]int {
		builds++
		return new([64]int)
	}
	held := table.Get("held", build)
	table.Get("dropped", build)
	runtime.GC()
	if table.Get("held", build) != held || builds != 2 {
		t.Errorf("a value that is held was built again: %d builds", builds)
	}
	if table.Get("dropped", build) == held || builds != 3 {
		t.Errorf("a value that nobody holds was kept: %d builds", builds)
	}
}
