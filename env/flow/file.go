package flow

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
)

const (
	magic = "wakeflow"
	// A solved wake is stored as modes, and an imported flow as a tape.
	modesVersion, tapeVersion = 1, 2

	// maxFileSize and maxHarmonics bound the memory that a file of modes can ask for.
	maxFileSize  = 64 << 20
	maxHarmonics = 64
	// Nodes are at most maxCoordinate from the origin and at least minSpacing apart.
	maxCoordinate, minSpacing = 1e6, 1e-6
)

// header follows the magic in a file of modes. After it come the nodes along x and along
// y as float64, the coefficients, and the SHA-256 of everything before. All
// numbers are little-endian.
type header struct {
	Version          uint32
	Harmonics        uint32
	NX, NY           uint32
	Reynolds, Period float64
}

// Read loads a flow that [Flow.WriteTo] saved. It refuses a damaged file, and
// allocates only in proportion to the bytes that it has read.
func Read(r io.Reader) (*Flow, error) { return read(r, -1) }

// ReadFile is [Read] for a file. It needs no more memory than the flow keeps.
func ReadFile(path string) (*Flow, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size := int64(-1)
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		size = info.Size()
	}
	f, err := read(file, size)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// ErrNotAFlow is the error for a file of another kind.
var ErrNotAFlow = errors.New("not a wakegym flow file")

var (
	errCutShort = errors.New("the flow file is cut short")
	errChecksum = errors.New("the flow file is damaged or cut short: its checksum does not match")
)

// read takes the size of the input, or −1 if that is not known.
func read(r io.Reader, size int64) (*Flow, error) {
	input := bufio.NewReader(r)
	start, err := input.Peek(len(magic) + binary.Size(tapeHeader{}))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("reading a flow: %w", err)
	}
	rest, isFlow := bytes.CutPrefix(start, []byte(magic))
	if !isFlow {
		return nil, ErrNotAFlow
	}
	t := &tape{}
	_, err = binary.Decode(rest, binary.LittleEndian, &t.tapeHeader)
	isTape, limit := err == nil && t.Version == tapeVersion, int64(maxFileSize)
	if isTape {
		if err := t.tapeHeader.check(); err != nil {
			return nil, invalid(err)
		}
		if limit = t.fileSize(); size >= 0 {
			return t.read(input, size)
		}
	}
	file, err := io.ReadAll(io.LimitReader(input, limit+1))
	if err != nil {
		return nil, fmt.Errorf("reading a flow: %w", err)
	}
	if isTape {
		return t.read(bytes.NewReader(file), int64(len(file)))
	}
	return decode(file)
}

func invalid(cause error) error { return fmt.Errorf("the flow file is invalid: %w", cause) }

// WriteTo saves the flow.
func (f *Flow) WriteTo(w io.Writer) (int64, error) { return f.save(w) }

func (m *modes) writeTo(w io.Writer) (int64, error) { return bytes.NewReader(m.file).WriteTo(w) }

// encode returns the file that holds m.
func (m *modes) encode() ([]byte, error) {
	m.Version, m.NX, m.NY = modesVersion, uint32(len(m.xs)), uint32(len(m.ys))
	file := bytes.NewBufferString(magic)
	for _, part := range []any{m.header, m.xs, m.ys, m.coefficients} {
		if err := binary.Write(file, binary.LittleEndian, part); err != nil {
			return nil, err
		}
	}
	checksum := sha256.Sum256(file.Bytes())
	return append(file.Bytes(), checksum[:]...), nil
}

// decode returns the flow in a file of modes, which it keeps and which must not change.
func decode(file []byte) (*Flow, error) { return decodeAs(file, false) }

// decodeAs is decode, but takes a trusted file's checksum at its word.
func decodeAs(file []byte, trusted bool) (*Flow, error) {
	rest, isFlow := bytes.CutPrefix(file, []byte(magic))
	if !isFlow {
		return nil, ErrNotAFlow
	}
	m := &modes{file: file}
	used, err := binary.Decode(rest, binary.LittleEndian, &m.header)
	switch {
	case err != nil || len(rest) < used+sha256.Size:
		return nil, errCutShort
	case m.Version != modesVersion:
		return nil, fmt.Errorf("the flow file has version %d, and this program reads versions %d and %d", m.Version, modesVersion, tapeVersion)
	case len(file) > maxFileSize:
		return nil, fmt.Errorf("the flow file is larger than %d MiB", maxFileSize>>20)
	}
	end := len(file) - sha256.Size
	if !trusted && sha256.Sum256(file[:end]) != [sha256.Size]byte(file[end:]) {
		return nil, errChecksum
	}
	m.digest = hex.EncodeToString(file[end:])
	if err := m.parse(file[len(magic)+used : end]); err != nil {
		return nil, invalid(err)
	}
	return newFlow(m), nil
}

// parse checks the header, and takes the nodes and coefficients from what follows it.
func (m *modes) parse(body []byte) (err error) {
	nx, ny := float64(m.NX), float64(m.NY) // whose products cannot overflow
	switch {
	case !positive(m.Reynolds) || !positive(m.Period):
		return fmt.Errorf("the Reynolds number %v and the period %v must be positive", m.Reynolds, m.Period)
	case m.Harmonics < 1 || m.Harmonics > maxHarmonics:
		return fmt.Errorf("it has %d harmonics, not 1 to %d", m.Harmonics, maxHarmonics)
	case m.NX < 2 || m.NY < 2:
		return fmt.Errorf("a grid of %d × %d nodes has no cell", m.NX, m.NY)
	case 8*(nx+ny)+2*nx*ny*float64(channels*m.terms()) != float64(len(body)):
		return fmt.Errorf("its size does not fit %d × %d nodes with %d harmonics", m.NX, m.NY, m.Harmonics)
	}
	if m.xs, body, err = parseNodes(body, int(m.NX)); err != nil {
		return fmt.Errorf("along x, %w", err)
	}
	if m.ys, m.coefficients, err = parseNodes(body, int(m.NY)); err != nil {
		return fmt.Errorf("along y, %w", err)
	}
	return nil
}

func parseNodes(body []byte, count int) (nodes []float64, rest []byte, err error) {
	nodes = make([]float64, count)
	used, err := binary.Decode(body, binary.LittleEndian, nodes)
	if err != nil {
		return nil, nil, err
	}
	return nodes, body[used:], checkNodes(nodes)
}

func checkNodes(nodes []float64) error {
	for k, node := range nodes {
		if !(math.Abs(node) <= maxCoordinate) || k > 0 && node < nodes[k-1]+minSpacing {
			return fmt.Errorf("node %d, at %v, is beyond ±%g or less than %g past the one before", k, node, maxCoordinate, minSpacing)
		}
	}
	return nil
}

func positive(x float64) bool { return x > 0 && !math.IsInf(x, 0) && !math.IsInf(1/x, 0) }
