package record

import (
	"bytes"
	"hash/crc32"
	"math"
	"strconv"
	"unicode/utf8"
)

// A plainParser reads the lines that hold just what the header announces, without allocating. It is only a shortcut:
// [scanner.interpret] would give the same rows, and gets every other line. It is safe for concurrent use.
type plainParser struct {
	cells     []cellUse
	separator byte
	tecplot   bool
	// blanks tells which bytes may stand around a cell.
	blanks [256]bool
	// needed is the number of cells that a row must have, and leading the number up to the last that is read.
	needed, leading int
	// blankRow has NaN for each column.
	blankRow row
}

// A cellUse tells what is done with a cell. One that is neither a number nor a track is passed over.
type cellUse struct {
	isNumber, isTrack bool
	column            int
	rejects           rejection // nil unless it is a flag
}

func newPlainParser(h *header, wanted int) *plainParser {
	p := &plainParser{cells: make([]cellUse, h.width), separator: h.separator, tecplot: h.tecplot}
	p.needed = h.lastNeeded() + 1
	p.blanks[' '], p.blanks['\r'], p.blanks['\t'], p.blanks[','] = true, true, h.separator != '\t', h.tecplot
	for column, at := range h.columns[:wanted] {
		p.blankRow.values[column] = math.NaN()
		if at >= 0 {
			p.cells[at], p.leading = cellUse{isNumber: true, column: column}, max(p.leading, at+1)
		}
	}
	if wanted == columnCount {
		p.leading = h.width + 1
		for at, rejects := range h.flags {
			p.cells[at] = cellUse{isNumber: true, rejects: rejects}
		}
		if h.track >= 0 {
			p.cells[h.track].isTrack = true
		}
	}
	return p
}

// parse finds the lines of a block, and reads those that are plain. mark is the decimal mark, or 0 if none is known.
func (p *plainParser) parse(b *block, mark byte) {
	cells := p.leading
	if bytes.IndexByte(b.text, '"') >= 0 { // any cell may hold a line break
		cells = len(p.cells) + 1
	}
	if mark == 0 || mark == p.separator {
		mark = '0' // which is taken for a digit first
	}
	// Only at the end of a line is a carriage return a blank to the general reader.
	returns := bytes.Count(b.text, []byte("\r"))
	strayReturn := returns > 0 && returns != bytes.Count(b.text, []byte("\r\n"))
	b.lines = b.lines[:0]
	for at := 0; at < len(b.text); {
		b.lines = append(b.lines, line{row: p.blankRow})
		l := &b.lines[len(b.lines)-1]
		at, l.plain = p.parseLine(b.text, at, cells, mark, &l.row)
		l.plain = l.plain && !strayReturn
		if b.text[at] != '\n' {
			at += bytes.IndexByte(b.text[at:], '\n')
		}
		at++
		l.end = at
	}
}

// parseLine reads some cells of the line that starts at a place, and returns how far it came. If it is asked for
// more than there are, the line must end after them.
func (p *plainParser) parseLine(text []byte, at, cells int, mark byte, r *row) (end int, ok bool) {
	for k := range min(cells, len(p.cells)) {
		use := &p.cells[k]
		for p.blanks[text[at]] {
			at++
		}
		isQuoted := text[at] == '"'
		if isQuoted {
			at++
		}
		from := at
		if use.isNumber {
			var value float64
			value, at = parsePlainNumber(text, at, mark, use.column < columnU)
			if math.IsNaN(value) {
				at = skipMissing(text, from)
				if use.column < columnU || p.separator == ' ' && at == from {
					return at, false
				}
			}
			if use.rejects == nil {
				r.values[use.column] = value
			} else if use.rejects(value) {
				r.rejected = true
			}
		} else {
			at = p.skipText(text, at, isQuoted)
			if k == 0 && (text[from] == '#' || p.tecplot && (isQuoted || text[from] > '9')) { // a comment or a zone
				return at, false
			} else if use.isTrack {
				r.track = crc32.ChecksumIEEE(bytes.TrimSpace(text[from:at]))
			}
		}
		if isQuoted {
			if text[at] != '"' || text[at+1] != p.separator && text[at+1] != '\n' && text[at+1] != '\r' {
				return at, false
			}
			at++
		}
		if text[at] == p.separator {
			at++
			continue
		}
		after := at
		for p.blanks[text[at]] {
			at++
		}
		switch {
		case text[at] == '\n':
			return at, k+1 >= p.needed
		case text[at] == p.separator:
			at++
		case p.separator != ' ' || at == after:
			return at, false
		}
	}
	for cells > len(p.cells) && (p.blanks[text[at]] || text[at] == p.separator) {
		at++
	}
	return at, cells <= len(p.cells) || text[at] == '\n'
}

// skipText returns the end of a cell that is no number, or the place of a quote in it.
func (p *plainParser) skipText(text []byte, at int, isQuoted bool) int {
	for ; text[at] != '\n' && text[at] != '"'; at++ {
		mayBeSpace := p.blanks[text[at]] || text[at] < ' ' || text[at] >= utf8.RuneSelf
		if !isQuoted && (text[at] == p.separator || p.separator == ' ' && mayBeSpace) {
			break
		}
	}
	return at
}

// skipMissing passes over a NaN, if there is one.
func skipMissing(text []byte, at int) int {
	if bytes.EqualFold(text[at:min(at+3, len(text))], []byte("nan")) {
		return at + 3
	}
	return at
}

// powersOfTen holds those that a float64 has exactly.
var powersOfTen = [...]float64{
	1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20,
	1e21, 1e22,
}

// parsePlainNumber reads a decimal number that a float32 can hold, and returns its end, or else NaN. The text ends in
// a line feed. Unless exact is set, a number of over 15 digits may be off by one in the last place of a float64.
func parsePlainNumber(text []byte, from int, mark byte, exact bool) (value float64, end int) {
	const mostDigits = 19
	at, sign := from, 1.0
	if text[at] == '-' {
		at, sign = at+1, -1
	}
	var mantissa uint64
	first, exponent := at, 0
	for ; text[at]-'0' <= 9; at++ {
		mantissa = 10*mantissa + uint64(text[at]-'0')
	}
	digits := at - first
	if text[at] == mark {
		at++
		for first = at; text[at]-'0' <= 9; at++ {
			mantissa = 10*mantissa + uint64(text[at]-'0')
		}
		digits, exponent = digits+at-first, first-at
	}
	if digits == 0 {
		return math.NaN(), from
	}
	if text[at]|0x20 == 'e' {
		var power int
		power, at = parseExponent(text, at+1)
		if at < 0 {
			return math.NaN(), from
		}
		exponent += power
	}
	switch {
	case digits > mostDigits || exact && mantissa > 1<<53 || max(exponent, -exponent) >= len(powersOfTen):
		return parseLongNumber(text[from:at], mark), at
	case exponent <= 0:
		return sign * float64(mantissa) / powersOfTen[-exponent], at
	case digits+exponent > 38:
		return math.NaN(), from
	}
	return sign * float64(mantissa) * powersOfTen[exponent], at
}

// parseExponent reads a whole number of up to three digits, and returns its end, or else −1.
func parseExponent(text []byte, at int) (power, end int) {
	sign := 1
	switch text[at] {
	case '-':
		at, sign = at+1, -1
	case '+':
		at++
	}
	for end = at; text[end]-'0' <= 9; end++ {
		power = 10*power + int(text[end]-'0')
	}
	if end == at || end > at+3 {
		return 0, -1
	}
	return sign * power, end
}

func parseLongNumber(number []byte, mark byte) float64 {
	if mark == ',' {
		number = bytes.Replace(number, []byte(","), []byte("."), 1)
	}
	value, err := strconv.ParseFloat(string(number), 64)
	if err != nil || math.Abs(value) > math.MaxFloat32 {
		return math.NaN()
	}
	return value
}
