package record

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A table is a CSV file whose header has been found.
type table struct {
	header
	file *io.SectionReader
	// skipped is the number of lines up to and including the header.
	skipped int
	marks   decimalMarks
}

// A row holds the values of a line, by column. Those that are missing are NaN.
type row struct {
	line   int
	values [columnCount]float64
}

func (r *row) point() point { return point(r.values[:columnU]) }

// longestTitle is the number of bytes within which the header must end.
const longestTitle = 1 << 16

// text reads the file from its start, as UTF-8.
func (t *table) text() *bufio.Reader {
	raw := bufio.NewReaderSize(io.NewSectionReader(t.file, 0, t.file.Size()), 1<<18)
	return bufio.NewReaderSize(transform.NewReader(raw, unicode.BOMOverride(transform.Nop)), longestTitle)
}

// openTable takes the first line that names all the columns as the header.
func openTable(file *io.SectionReader) (*table, error) {
	t := &table{file: file}
	start, err := t.text().Peek(longestTitle)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	fault := errors.New("no line names the columns x, y, t, u and v")
	fewest := columnP - 1
	for line := range strings.Lines(string(start)) {
		t.skipped++
		if strings.Contains(strings.TrimSpace(line), "\r") {
			return nil, errors.New("the lines end in CR alone, or the file is not text; save it as CSV with LF or CRLF")
		}
		for _, separator := range ",;\t| " {
			t.header = parseHeader(line, separator)
			lacking := t.lacking()
			if len(lacking) == 0 && t.repeated != "" {
				return nil, fmt.Errorf("line %d: two columns could be %s; rename one", t.skipped, t.repeated)
			} else if len(lacking) == 0 {
				return t, nil
			} else if len(lacking) < fewest {
				fewest, fault = len(lacking), fmt.Errorf("line %d: the header has no column %s; it needs x, y, t, u and v",
					t.skipped, strings.Join(lacking, " or "))
			}
		}
	}
	return nil, fault
}

func newCSVReader(text io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.ReuseRecord = separator, -1, true, true
	reader.TrimLeadingSpace = separator != '\t' // which would lose empty cells
	return reader
}

// scan calls visit with each row of data, of which it reads the first few columns.
func (t *table) scan(columns int, visit func(*row) error) error {
	text := t.text()
	for range t.skipped {
		if _, err := text.ReadString('\n'); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
	reader := newCSVReader(text, t.separator)
	var r row
	for first := true; ; {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		r.line, _ = reader.FieldPos(0)
		r.line += t.skipped
		if err := t.parse(cells, columns, &r); err != nil {
			if t.isFiller(cells) || first && t.takeUnits(cells) {
				continue
			}
			return fmt.Errorf("line %d: %w", r.line, err)
		}
		if err := visit(&r); err != nil {
			return err
		}
		first = false
	}
}

func (t *table) parse(cells []string, columns int, r *row) error {
	if len(cells) <= slices.Max(t.columns[:]) || len(cells) > t.width && !blank(cells[t.width:]) {
		return fmt.Errorf("it has %d cells, and the header has %d", len(cells), t.width)
	}
	for column, at := range t.columns[:columns] {
		if at < 0 {
			continue
		}
		value, err := t.marks.parse(cells[at], r.line)
		if err == nil && column < columnU && math.IsNaN(value) {
			err = errors.New("is missing")
		}
		if err != nil {
			return fmt.Errorf("%c %w", columnLetters[column], err)
		}
		r.values[column] = value
	}
	return nil
}

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

// isFiller tells whether a line is empty, a comment, or the header again.
func (t *table) isFiller(cells []string) bool {
	first := strings.TrimSpace(cells[0])
	isComment := strings.HasPrefix(first, "#") && !isMissing(first)
	return blank(cells) || isComment || headerOf(cells, t.separator).columns == t.columns
}

// takeUnits tells whether the line under the header holds units, and notes them if so.
func (t *table) takeUnits(cells []string) bool {
	units := t.units
	for column, at := range t.columns {
		if at < 0 || at >= len(cells) {
			continue
		}
		unit := strings.Trim(cells[at], " ()[]")
		if value, err := new(decimalMarks).parse(unit, 0); err == nil && !math.IsNaN(value) {
			return false
		}
		if units[column] == "" {
			units[column] = strings.ToLower(unit)
		}
	}
	t.units = units
	return true
}
