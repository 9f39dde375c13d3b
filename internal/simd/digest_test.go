package simd

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
)

var update = flag.Bool("update", false, "rewrite "+digestFile+" from the fastest path")

const digestFile = "testdata/digests.json"

// awkward values are those on which instruction sets are apt to disagree.
var awkward = []float32{
	0, float32(math.Copysign(0, -1)), 1, -1, 1e-41, -1e-41, 1e-19, 9.5, -87, 88.5, math.MaxFloat32,
	float32(math.Inf(1)), float32(math.Inf(-1)), float32(math.NaN()),
}

// digest sums up what a call leaves in its arguments, at every size, with none,
// a few or all of their values awkward. NaNs count as one value.
func digest(call func(take source, n int)) string {
	hash, rng := sha256.New(), rand.NewPCG(1, 2)
	for n := 1; n <= largestCall; n++ {
		for _, sixteenths := range []uint64{0, 1, 16} {
			var taken [][]float32
			call(func(n int) []float32 {
				values := make([]float32, n)
				for i := range values {
					random := rng.Uint64()
					values[i] = float32(int32(random>>32)) / (1 << 30)
					if random%16 < sixteenths {
						values[i] = awkward[random/16%uint64(len(awkward))]
					}
				}
				taken = append(taken, values)
				return values
			}, n)
			var bytes []byte
			for _, x := range slices.Concat(taken...) {
				bits := math.Float32bits(x)
				if math.IsNaN(float64(x)) {
					bits = fenceBits
				}
				bytes = binary.LittleEndian.AppendUint32(bytes, bits)
			}
			hash.Write(bytes)
		}
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// No processor has both AVX2 and NEON, so they meet in a file.
func TestAssemblyPathsGiveTheSameBits(t *testing.T) {
	assembly := Paths()[1:]
	if len(assembly) == 0 {
		t.Skip("needs an assembly path")
	}
	if *update {
		defer Use(assembly[len(assembly)-1])()
		writeDigests(t)
	}
	text, err := os.ReadFile(digestFile)
	if err != nil {
		t.Fatal(err)
	}
	var want map[string]string
	if err := json.Unmarshal(text, &want); err != nil {
		t.Fatal(err)
	}
	for _, path := range assembly {
		restore := Use(path)
		for name, call := range calls {
			if got := digest(call); got != want[name] {
				t.Errorf("%s on %v has digest %s, want %q", name, path, got, want[name])
			}
		}
		restore()
	}
}

func writeDigests(t *testing.T) {
	t.Helper()
	digests := map[string]string{}
	for name, call := range calls {
		digests[name] = digest(call)
	}
	text, err := json.MarshalIndent(digests, "", "\t")
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(digestFile, append(text, '\n'), 0o644); err != nil {
		t.Fatal(err)
	}
}
