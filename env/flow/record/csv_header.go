package record

import (
	"regexp"
	"strings"
)

// A header tells where each column is.
type header struct {
	separator rune
	width     int
	columns   [columnCount]int // −1 if absent
	units     units
	// repeated, unless empty, is a column that two cells name.
	repeated string
	// tecplot means that commas and tabs count as spaces, and that lines describe zones.
	tecplot bool
}

var (
	tecplotHeader = regexp.MustCompile(`(?i)^\W*variables\s*=`)
	tecplotZone   = regexp.MustCompile(`(?i)^\s*(zone\b|[a-z]+\s*=)`)
)

func tecplotSpace(r rune) rune {
	if r == ',' || r == '\t' {
		return ' '
	}
	return r
}

func parseHeader(line string, separator rune) header {
	keyword := tecplotHeader.FindString(line)
	if keyword != "" {
		line, separator = strings.Map(tecplotSpace, line[len(keyword):]), ' '
	}
	cells, _ := newCSVReader(strings.NewReader(strings.TrimLeft(line, "#% ")), separator).Read() // no cells are no header
	h := headerOf(cells, separator)
	h.tecplot = keyword != ""
	return h
}

func headerOf(cells []string, separator rune) header {
	if separator == ' ' {
		cells = rejoinUnits(cells)
	}
	h := header{separator: separator, width: len(cells)}
	for column := range h.columns {
		h.columns[column] = -1
	}
	for at, cell := range cells {
		if column, unit := columnOf(cell); column >= 0 {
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

// lacking names the needed columns that are absent.
func (h header) lacking() (names []string) {
	for column, at := range h.columns[:columnP] {
		if at < 0 {
			names = append(names, spellings[column][0])
		}
	}
	return names
}
