package main

import "github.com/wakegym/wakegym/internal/simd/gen/neon"

// Differ returns a word with a bit for each lane where a ≠ b, or either is NaN.
func (t *Target) Differ(a Vec, b Op) Reg {
	const notEqualOrUnordered = 0x04
	bits := t.GP64()
	if t.Wide() {
		mask := t.K()
		t.VCMPPS(Byte(notEqualOrUnordered), b, a, mask)
		t.KMOVW(mask, bits.As32())
	} else {
		t.VMOVMSKPS(t.apply(t.VCMPPS, Byte(notEqualOrUnordered), b, a), bits.As32())
	}
	return bits
}

// wordBits is the number of values that DifferWord compares.
const wordBits = 64

// DifferWord is Differ for the 64 values at m.
func (t *Target) DifferWord(a Vec, m Mem) Reg {
	if t.NEON() {
		return t.differWordNEON(a, m)
	}
	word := t.Differ(a, m)
	for at := t.Lanes; at < wordBits; at += t.Lanes {
		bits := t.Differ(a, m.Offset(4*at))
		t.SHLQ(Byte(at), bits)
		t.ORQ(bits, word)
	}
	return word
}

// differWordNEON avoids Differ, which takes seven instructions per vector there.
// It narrows each comparison to a byte, keeps one bit of that, and adds up the
// bytes in eights.
func (t *Target) differWordNEON(a Vec, m Mem) Reg {
	const equal = 0x00
	// join makes one vector of every two.
	join := func(mnemonic, arrangement string, vectors ...Vec) (joined []Vec) {
		for i := 0; i < len(vectors); i += 2 {
			joined = append(joined, t.Vec())
			t.Instruction(neon.Native(mnemonic, arrangement, vectors[i], vectors[i+1], joined[i/2]))
		}
		return joined
	}
	vectors := make([]Vec, wordBits/t.Lanes)
	for i := range vectors {
		vectors[i] = t.Clone(m.Offset(i * t.Bytes()))
	}
	for _, v := range vectors {
		t.VCMPPS(Byte(equal), v, a, v)
	}
	vectors = join("VUZP1", "B16", join("VUZP1", "H8", vectors...)...)
	weights := t.Clone(t.Table("byteWeights", []uint32{0x08040201, 0x80402010, 0x08040201, 0x80402010}))
	for i, v := range vectors {
		vectors[i] = t.And(v, weights)
	}
	fours := join("VADDP", "B16", join("VADDP", "B16", vectors...)...)[0]
	word := t.Copy(join("VADDP", "B16", fours, fours)[0])
	t.NOTQ(word)
	return word
}
