package record

import (
	"fmt"
	"slices"
	"strings"
)

// The columns of a table.
const (
	columnX = iota
	columnY
	columnT
	columnU
	columnV
	columnP
	columnCount

	columnLetters = "xytuvp"
)

// spellings lists the names of each column, in lower case and with spaces between words.
var spellings = [columnCount][]string{
	{"x", "points 0", "x coordinate", "x position"},
	{"y", "points 1", "y coordinate", "y position"},
	{"t", "time"},
	{"u", "ux", "vx", "u x", "v x", "u 0", "velocity 0", "velocity x", "x velocity", "u velocity"},
	{"v", "uy", "vy", "u y", "v y", "u 1", "velocity 1", "velocity y", "y velocity", "v velocity"},
	{"p", "pressure"},
}

// A header tells where each column is.
type header struct {
	separator rune
	width     int
	columns   [columnCount]int // −1 if absent
	units     [columnCount]string
	// repeated, unless empty, is a column that two cells name.
	repeated string
}

func parseHeader(line string, separator rune) header {
	cells, _ := newCSVReader(strings.NewReader(strings.TrimLeft(line, "#% ")), separator).Read() // no cells are no header
	return headerOf(cells, separator)
}

func headerOf(cells []string, separator rune) header {
	if separator == ' ' {
		cells = rejoinUnits(cells)
	}
	h := header{separator: separator, width: len(cells)}
	for column := range h.columns {
		h.columns[column] = -1
		for at, cell := range cells {
			name, unit := splitUnit(cell)
			if !slices.Contains(spellings[column], name) {
				continue
			}
			if h.columns[column] >= 0 {
				h.repeated = spellings[column][0]
			}
			h.columns[column], h.units[column] = at, unit
		}
	}
	return h
}

// rejoinUnits undoes the splitting of "x [m]" at its space.
func rejoinUnits(words []string) (cells []string) {
	for _, word := range words {
		if len(cells) > 0 && strings.IndexAny(word, "([") == 0 {
			cells[len(cells)-1] += word
		} else {
			cells = append(cells, word)
		}
	}
	return cells
}

// splitUnit takes apart a name like "X [mm]", "u (m/s)", "x/D" or "t_s".
func splitUnit(cell string) (name, unit string) {
	name = strings.ToLower(cell)
	if at := strings.IndexAny(name, "([/"); at >= 0 {
		name, unit = name[:at], strings.Trim(name[at+1:], ")]* ")
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(" \t\u00a0\ufeff_-:.*'\"", r) })
	if len(words) > 1 && unit == "" {
		suffix := strings.Join(words[1:], "/")
		if _, speed := speedUnit(suffix); speed || metres[suffix] != 0 || seconds[suffix] != 0 || suffix == "pa" {
			return words[0], suffix
		}
	}
	if len(words) == 2 && metres[words[1]] != 0 { // as in "u m/s"
		return words[0], words[1] + "/" + unit
	}
	return strings.Join(words, " "), unit
}

// lacking names the needed columns that are absent.
func (h header) lacking() (names []string) {
	for column, at := range h.columns[:columnP] {
		if at < 0 {
			names = append(names, spellings[column][0])
		}
	}
	return names
}

var (
	metres  = map[string]float64{"km": 1e3, "m": 1, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "µm": 1e-6, "μm": 1e-6, "in": 0.0254, "ft": 0.3048}
	seconds = map[string]float64{"h": 3600, "min": 60, "s": 1, "sec": 1, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "μs": 1e-6}
)

// speedUnit returns the metres and the seconds of a unit such as mm/s.
func speedUnit(unit string) (parts [2]float64, known bool) {
	length, time, _ := strings.Cut(unit, "/")
	parts = [2]float64{metres[length], seconds[time]}
	return parts, parts[0] != 0 && parts[1] != 0
}

// reach works out [Record.Reach]. A unit that is not given, or not known, is
// taken to agree with that of the velocity.
func reach(units [columnCount]string) (float64, error) {
	for _, first := range []int{columnX, columnU} {
		if a, b := units[first], units[first+1]; a != b && a != "" && b != "" {
			return 0, fmt.Errorf("%c is in %s but %c is in %s; give both in one unit", columnLetters[first], a, columnLetters[first+1], b)
		}
	}
	speed, known := speedUnit(units[columnU])
	factor := 1.0
	if length := metres[units[columnX]]; known && length != 0 {
		factor *= speed[0] / length
	}
	if time := seconds[units[columnT]]; known && time != 0 {
		factor *= time / speed[1]
	}
	return factor, nil
}
