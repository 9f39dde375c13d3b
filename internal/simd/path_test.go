package simd

import "testing"

func TestEnvironmentCapsThePath(t *testing.T) {
	all, arm := []Path{Go, AVX2, AVX512}, []Path{Go, NEON}
	for _, c := range []struct {
		paths []Path
		name  string
		want  Path
	}{
		{all, "", AVX512}, {all, "go", Go}, {all, "avx2", AVX2}, {all, "other", AVX512},
		{all[:2], "avx512", AVX2}, {all[:1], "avx2", Go},
		{arm, "", NEON}, {arm, "go", Go}, {arm, "avx2", NEON}, {all, "neon", AVX512},
	} {
		if got := capped(c.paths, c.name); got != c.want {
			t.Errorf("%q among %v gives %v, want %v", c.name, c.paths, got, c.want)
		}
	}
}

func TestUseSwitchesAndRestores(t *testing.T) {
	before := Active()
	restore := Use(Go)
	during := Active()
	restore()
	if during != Go || Active() != before {
		t.Errorf("the path went from %v to %v to %v", before, during, Active())
	}
}
