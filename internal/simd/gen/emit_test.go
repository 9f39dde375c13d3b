package main

import (
	"strings"
	"testing"
)

func TestWhatNEONCannotDoIsRefused(t *testing.T) {
	for want, body := range map[string]func(t *Target, x Mem, n Reg){
		`probeNEON: cannot lower "VRCPPS (AX), X0" to NEON: it has no translation`: func(t *Target, x Mem, _ Reg) {
			t.VRCPPS(x, t.Vec())
		},
		"Y0 is not a vector of four lanes": func(t *Target, x Mem, _ Reg) { t.VMOVUPS(x, t.YMM()) },
		"VMASKMOVPS": func(t *Target, x Mem, _ Reg) {
			t.Store(t.Zero(), x, t.Less(t.Zero(), x))
		},
		"predicate": func(t *Target, x Mem, _ Reg) { t.apply(t.VCMPPS, Byte(3), x, t.Zero()) },
		"shift":     func(t *Target, _ Mem, n Reg) { t.SHLQ(Byte(0), n) },
		"more than 30 vector registers": func(t *Target, x Mem, _ Reg) {
			var live []Vec
			for range 31 {
				live = append(live, t.Zero())
			}
			for _, v := range live {
				t.Store(v, x, nil)
			}
		},
		`"CMOVQCS CX, CX" to NEON: no instruction since the last label has set the flags`: func(t *Target, x Mem, n Reg) {
			t.ADDQ(n, n) // the carry of a sum is not that of a difference
			t.CMOVQCS(n, n)
			t.MOVQ(n, x)
		},
		`"JZ again1" to NEON: no instruction since the last label has set the flags`: func(t *Target, _ Mem, n Reg) {
			again := t.NewLabel("again")
			t.TESTQ(n, n)
			t.Mark(again)
			t.JZ(again)
		},
	} {
		_, err := assembleARM(func(t *Target) {
			t.Func("probe", "func(x []float32, n int)")
			body(t, Mem{Base: t.Pointer("x")}, t.Int("n"))
			t.Return()
		}, newNEON())
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
