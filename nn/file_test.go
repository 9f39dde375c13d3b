package nn

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var (
	fileTensors = []Tensor{
		{"a.weight", []int{2, 3}, []float32{1, -2, 3.5, 0, 1e-30, 6}},
		{"empty", []int{0, 4}, []float32{}},
		{"scalar", []int{}, []float32{7}},
	}
	fileMetadata = map[string]string{"env": "Vortex-v0", "options": `{"θ": 1}`}
)

func encoded(t testing.TB) []byte {
	t.Helper()
	data, err := Encode(fileTensors, fileMetadata)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestFilesRoundTrip(t *testing.T) {
	tensors, metadata, err := Decode(encoded(t))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(fileTensors, tensors) + cmp.Diff(fileMetadata, metadata); diff != "" {
		t.Error(diff)
	}
	slices.Reverse(tensors)
	if again, err := Encode(tensors, metadata); err != nil || !bytes.Equal(again, encoded(t)) {
		t.Errorf("the same contents gave other bytes (%v)", err)
	}
}

func TestEveryFlippedBitAndCutIsNoticed(t *testing.T) {
	data := encoded(t)
	for i := range data {
		if _, _, err := Decode(data[:i]); err == nil {
			t.Errorf("the first %d bytes were accepted", i)
		}
		for bit := range 8 {
			data[i] ^= 1 << bit
			if _, _, err := Decode(data); err == nil {
				t.Errorf("bit %d of byte %d was flipped unnoticed: %q", bit, i, data)
			}
			data[i] ^= 1 << bit
		}
	}
}

func TestImpossibleHeadersAreRefused(t *testing.T) {
	for header, message := range map[string]string{
		`{"a":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}`:                     "no checksum",
		`{"a":{"dtype":"I32","shape":[1],"data_offsets":[0,4]}}`:                     "only F32",
		`{"a":{"dtype":"F32","shape":[1000000000],"data_offsets":[0,4000000000]}}`:   "incomplete",
		`{"a":{"dtype":"F32","shape":[4294967296,4294967296],"data_offsets":[0,4]}}`: "damaged",
		`{"a":{"dtype":"F32","shape":[0,9999999999],"data_offsets":[0,0]},` +
			`"b":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}`: "too large",
		`null`:                     "damaged",
		strings.Repeat("[", 20000): "damaged",
	} {
		data := append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+"body"...)
		if _, _, err := Decode(data); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%.80s: got %v, want an error with %q", header, err, message)
		}
	}
}

func TestEncodeRefusesWhatCouldNotBeReadBack(t *testing.T) {
	one := Tensor{"a", []int{1}, []float32{1}}
	for name, c := range map[string]struct {
		tensors  []Tensor
		metadata map[string]string
	}{
		"repeated name":  {tensors: []Tensor{one, one}},
		"reserved name":  {tensors: []Tensor{{metadataKey, one.Shape, one.Data}}},
		"wrong shape":    {tensors: []Tensor{{"a", []int{2}, one.Data}}},
		"negative shape": {tensors: []Tensor{{"a", []int{-1, -1}, one.Data}}},
		"reserved key":   {metadata: map[string]string{checksumKey: ""}},
		"not UTF-8":      {metadata: map[string]string{"state": "\xff"}},
		"huge metadata":  {metadata: map[string]string{"state": strings.Repeat("x", maxHeader)}},
	} {
		if _, err := Encode(c.tensors, c.metadata); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(encoded(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		if tensors, _, err := Decode(data); err == nil && !cmp.Equal(tensors, fileTensors) {
			t.Errorf("other contents passed the checksum: %v", tensors)
		}
	})
}
