package nn

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/nlpodyssey/safetensors"
)

const (
	checksumKey  = "sha256"       // in a file's metadata
	metadataKey  = "__metadata__" // where safetensors keeps the metadata
	maxHeader    = 4 << 20        // bytes of names, shapes and metadata
	maxFileBytes = 8 * maxParams  // twice the largest network
)

// Encode returns a safetensors file. Its bytes depend on nothing but the
// contents of the arguments, not even on the order of the tensors. It adds a
// checksum to the file's metadata under "sha256", a key that callers cannot use.
func Encode(tensors []Tensor, metadata map[string]string) ([]byte, error) {
	views := make(map[string]view, len(tensors))
	for _, t := range tensors {
		if _, taken := views[t.Name]; taken || t.Name == metadataKey || !utf8.ValidString(t.Name) {
			return nil, fmt.Errorf("tensor name %q is repeated or not allowed", t.Name)
		}
		if !fills(t.Shape, len(t.Data)) {
			return nil, fmt.Errorf("tensor %q has shape %v but %d values", t.Name, t.Shape, len(t.Data))
		}
		views[t.Name] = view{t}
	}
	stored := map[string]string{checksumKey: checksum(tensors, metadata)}
	for key, value := range metadata {
		if key == checksumKey || !utf8.ValidString(key) || !utf8.ValidString(value) {
			return nil, fmt.Errorf("metadata %q is reserved or not UTF-8", key)
		}
		stored[key] = value
	}
	data, err := safetensors.Serialize(views, stored)
	if err != nil {
		return nil, err
	}
	if size := binary.LittleEndian.Uint64(data); size > maxHeader {
		return nil, fmt.Errorf("names and metadata take %d bytes; the limit is %d", size, maxHeader)
	}
	return data, nil
}

// ReadFile returns the contents of a file that is small enough to be a weight
// file. Its errors do not repeat the path.
func ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileBytes) {
		return nil, fmt.Errorf("it is not a regular file of at most %d MiB", maxFileBytes>>20)
	}
	data, err := os.ReadFile(path)
	if cause, ok := errors.AsType[*os.PathError](err); ok {
		err = cause.Err
	}
	return data, err
}

// Decode reads a file made by Encode. It returns the tensors, sorted by name,
// and the metadata without the checksum; neither shares memory with data. Any
// change to the file's contents is an error.
func Decode(data []byte) ([]Tensor, map[string]string, error) {
	if len(data) < 8 || binary.LittleEndian.Uint64(data) > maxHeader {
		return nil, nil, errors.New("not a safetensors file")
	}
	headerSize, header, err := safetensors.ReadMetadata(data)
	if err != nil {
		return nil, nil, fmt.Errorf("damaged or incomplete safetensors file: %w", err)
	}
	var tensors []Tensor
	infos := header.Tensors()
	for _, name := range slices.Sorted(maps.Keys(infos)) {
		t, err := readTensor(name, infos[name], data[8+headerSize:])
		if err != nil {
			return nil, nil, err
		}
		tensors = append(tensors, t)
	}
	metadata := header.Metadata()
	stored, ok := metadata[checksumKey]
	if !ok {
		return nil, nil, errors.New("the file has no checksum: it is damaged, or wakegym did not write it")
	}
	delete(metadata, checksumKey)
	if stored != checksum(tensors, metadata) {
		return nil, nil, errors.New("the file is damaged: its checksum does not match its contents")
	}
	return tensors, metadata, nil
}

func readTensor(name string, info *safetensors.TensorInfo, body []byte) (Tensor, error) {
	if info.DType != safetensors.F32 {
		return Tensor{}, fmt.Errorf("tensor %.80q has type %v; only F32 is supported", name, info.DType)
	}
	start, end := info.DataOffsets[0], info.DataOffsets[1]
	if end > uint64(len(body)) || slices.ContainsFunc(info.Shape, func(n uint64) bool { return n > math.MaxInt32 }) {
		return Tensor{}, fmt.Errorf("the file is damaged: tensor %.80q is too large", name)
	}
	t := Tensor{Name: name, Shape: make([]int, len(info.Shape)), Data: make([]float32, (end-start)/4)}
	for i, n := range info.Shape {
		t.Shape[i] = int(n)
	}
	_, err := binary.Decode(body[start:end], binary.LittleEndian, t.Data)
	return t, err
}

// fills reports whether an array of the given shape has n values.
func fills(shape []int, n int) bool {
	product := 1.0 // cannot wrap around
	for _, side := range shape {
		if side < 0 || side > math.MaxInt32 {
			return false
		}
		product *= float64(side)
	}
	return product == float64(n)
}

// checksum hashes the contents of a file, whatever their layout in it.
func checksum(tensors []Tensor, metadata map[string]string) string {
	hash := sha256.New()
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		fmt.Fprintf(hash, "metadata %d:%s %d:%s\n", len(key), key, len(metadata[key]), metadata[key])
	}
	byName := func(a, b Tensor) int { return strings.Compare(a.Name, b.Name) }
	for _, t := range slices.SortedFunc(slices.Values(tensors), byName) {
		fmt.Fprintf(hash, "tensor %d:%s %v\n", len(t.Name), t.Name, t.Shape)
		hash.Write(view{t}.Data())
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// view presents a tensor to safetensors, whose own view refuses scalars.
type view struct{ tensor Tensor }

func (view) DType() safetensors.DType { return safetensors.F32 }

func (v view) DataLen() uint64 { return 4 * uint64(len(v.tensor.Data)) }

func (v view) Shape() []uint64 {
	shape := make([]uint64, len(v.tensor.Shape))
	for i, side := range v.tensor.Shape {
		shape[i] = uint64(side)
	}
	return shape
}

func (v view) Data() []byte {
	data := make([]byte, 0, v.DataLen())
	for _, x := range v.tensor.Data {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(x))
	}
	return data
}
