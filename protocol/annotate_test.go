package protocol_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/wakegym/wakegym/env"
)

const bytesPerLine = 20

// An annotator lists a frame's bytes beside their meaning.
type annotator struct {
	t       *testing.T
	frame   []byte
	reader  *bytes.Reader
	decoder *msgpack.Decoder
	shown   int // bytes
	text    strings.Builder
}

func annotate(t *testing.T, title string, frame []byte) string {
	a := &annotator{t: t, frame: frame, reader: bytes.NewReader(frame)}
	a.decoder = msgpack.NewDecoder(a.reader)
	a.value("", title+": ", "")
	return a.text.String()
}

// line shows the bytes that have been read since the last line.
func (a *annotator) line(meaning string) {
	read := len(a.frame) - a.reader.Len()
	for chunk := range slices.Chunk(a.frame[a.shown:read], bytesPerLine) {
		fmt.Fprintln(&a.text, strings.TrimSpace(fmt.Sprintf("%-*s %s", 3*bytesPerLine, fmt.Sprintf("% x", chunk), meaning)))
		meaning = ""
	}
	a.shown = read
}

func (a *annotator) value(indent, label, key string) {
	code, err := a.decoder.PeekCode()
	must(a.t, err)
	switch {
	case msgpcode.IsFixedMap(code) || code == msgpcode.Map16:
		entries, err := a.decoder.DecodeMapLen()
		must(a.t, err)
		a.line(fmt.Sprintf("%s%smap of %d", indent, label, entries))
		for range entries {
			key, err := a.decoder.DecodeString()
			must(a.t, err)
			a.value(indent+"  ", key+": ", key)
		}
	case msgpcode.IsFixedArray(code) || code == msgpcode.Array16:
		entries, err := a.decoder.DecodeArrayLen()
		must(a.t, err)
		a.line(fmt.Sprintf("%s%sarray of %d", indent, label, entries))
		for range entries {
			a.value(indent+"  ", "", key)
		}
	default:
		value, err := a.decoder.DecodeInterface()
		must(a.t, err)
		a.line(indent + label + a.scalar(key, value))
	}
}

func (a *annotator) scalar(key string, value any) string {
	switch value := value.(type) {
	case nil:
		return "nil"
	case string:
		return fmt.Sprintf("%q", value)
	case float64:
		return "float " + env.Format(value)
	case []byte:
		switch strings.TrimPrefix(key, "final_") {
		case "obs", "reward", "actions":
			return "bin, float32 " + elements[float32](a.t, value)
		case "info":
			return "bin, float64 " + elements[float64](a.t, value)
		case "snapshots":
			return fmt.Sprintf("bin of %d bytes", len(value))
		}
		return "bin, bytes " + elements[uint8](a.t, value)
	}
	return fmt.Sprint(value)
}

func elements[T float32 | float64 | uint8](t *testing.T, data []byte) string {
	numbers := make([]T, len(data)/binary.Size(T(0)))
	_, err := binary.Decode(data, binary.LittleEndian, numbers)
	must(t, err)
	words := make([]string, len(numbers))
	for i, number := range numbers {
		words[i] = env.Format(float64(number))
	}
	return "[" + strings.Join(words, ", ") + "]"
}
