package flow

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func knownFile(tb testing.TB) []byte {
	file, err := knownModes(tb).encode()
	if err != nil {
		tb.Fatal(err)
	}
	return file
}

// sealed returns contents followed by their checksum.
func sealed(contents []byte) []byte {
	checksum := sha256.Sum256(contents)
	return slices.Concat(contents, checksum[:])
}

func TestASavedFlowReadsBackTheSame(t *testing.T) {
	f := mustBuiltin(t, "re100")
	var file bytes.Buffer
	if n, err := f.WriteTo(&file); err != nil || n != int64(len(re100)) {
		t.Fatalf("wrote %d bytes: %v", n, err)
	}
	again, err := Read(&file)
	if err != nil {
		t.Fatal(err)
	}
	if again.Digest() != f.Digest() || all(again, 3, 0.4, 1) != all(f, 3, 0.4, 1) {
		t.Error("the flow changed")
	}
}

func TestEveryCutAndEveryChangedByteIsRefused(t *testing.T) {
	file := knownFile(t)
	for k := range file {
		if _, err := decode(file[:k]); err == nil {
			t.Fatalf("the first %d bytes were accepted", k)
		}
		file[k] ^= 0x10
		if _, err := decode(file); err == nil {
			t.Fatalf("a change of byte %d was accepted", k)
		}
		file[k] ^= 0x10
	}
}

// These files have a good checksum, as a faulty writer would give them.
func TestSenselessFilesAreRefusedWithTheReason(t *testing.T) {
	const harmonics, nx, ny, reynolds, period, xs, ys = 12, 16, 20, 24, 32, 40, 80
	for _, fault := range []struct {
		offset int
		value  any
		reason string
	}{
		{0, []byte("PK"), "not a wakegym flow file"},
		{len(magic), uint32(3), "version 3"},
		{harmonics, uint32(0), "0 harmonics"},
		{harmonics, uint32(math.MaxUint32), "harmonics, not 1 to 64"},
		{nx, uint32(1), "no cell"},
		{nx, [2]uint32{math.MaxUint32, math.MaxUint32}, "size does not fit"},
		{ny, uint32(3), "size does not fit"},
		{reynolds, math.NaN(), "must be positive"},
		{period, 0.0, "must be positive"},
		{period, math.Inf(1), "must be positive"},
		{xs, math.Inf(-1), "along x, node 0"},
		{xs + 8, -1.0, "along x, node 1"},
		{ys + 16, math.NaN(), "along y, node 2"},
	} {
		file := knownFile(t)
		if _, err := binary.Encode(file[fault.offset:], binary.LittleEndian, fault.value); err != nil {
			t.Fatal(err)
		}
		_, err := decode(sealed(file[:len(file)-sha256.Size]))
		if err == nil || !strings.Contains(err.Error(), fault.reason) {
			t.Errorf("%v at byte %d gives %v, want %q", fault.value, fault.offset, err, fault.reason)
		}
	}
}

// endless reads as unchanged bytes, for ever.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestReadStopsOnEndlessAndBrokenInput(t *testing.T) {
	if _, err := Read(io.MultiReader(bytes.NewReader(knownFile(t)), endless{})); err == nil ||
		!strings.Contains(err.Error(), "larger than 64 MiB") {
		t.Errorf("endless input gives %v", err)
	}
	if _, err := Read(iotest.ErrReader(io.ErrClosedPipe)); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a broken reader gives %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	file := knownFile(f)
	f.Add(file[:len(file)-sha256.Size], 0.3, -0.2, 7.0)
	f.Fuzz(func(t *testing.T, contents []byte, x, y, time float64) {
		flow, err := decode(sealed(contents))
		if err != nil {
			return
		}
		for _, value := range all(flow, x, y, time) {
			if math.IsNaN(value) || math.IsInf(value, 0) {
				t.Errorf("sampled %v", value)
			}
		}
	})
}
