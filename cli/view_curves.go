package cli

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/protocol/dashboard"
)

// readCurves reads a run's metrics.csv, which a spreadsheet may have saved again with another separator, decimal
// commas, a title or empty rows.
func readCurves(path string, metrics []env.Metric) (curves dashboard.Curves, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return curves, err
	}
	header, rows := curveTable(bytes.ToLower(bytes.TrimPrefix(data, []byte("\ufeff"))))
	if header == nil {
		return curves, fmt.Errorf("%s is no table with the columns steps and mean_return", path)
	}
	for _, row := range rows {
		if strings.TrimSpace(strings.Join(row, "")) == "" {
			continue
		}
		cell := func(column string) float64 {
			at := slices.Index(header, strings.ToLower(column))
			if at < 0 || at >= len(row) || strings.TrimSpace(row[at]) == "" {
				return math.NaN()
			}
			value, problem := strconv.ParseFloat(strings.Replace(strings.TrimSpace(row[at]), ",", ".", 1), 64)
			if problem != nil {
				err = fmt.Errorf("%s has %.40q for %s, which is no number", path, row[at], column)
			}
			return value
		}
		steps := cell("steps")
		training, validation := dashboard.Point{Steps: int64(steps)}, dashboard.Point{Steps: int64(steps)}
		for _, metric := range metrics {
			training.Means, validation.Means = append(training.Means, math.NaN()), append(validation.Means, cell(metric.Name))
		}
		training.Means = append(training.Means, cell("train_return"))
		validation.Means = append(validation.Means, cell("mean_return"))
		if err == nil && (steps < 0 || steps != math.Trunc(steps)) {
			err = fmt.Errorf("%s has a row without a whole number of steps", path)
		}
		if err != nil {
			return dashboard.Curves{}, err
		}
		curves.Training, curves.Validation = append(curves.Training, training), append(curves.Validation, validation)
	}
	for _, points := range [][]dashboard.Point{curves.Training, curves.Validation} {
		slices.SortStableFunc(points, func(a, b dashboard.Point) int { return int(a.Steps - b.Steps) })
	}
	return curves, nil
}

// curveTable returns the names of the columns and the rows below them, or nil if no separator gives those.
func curveTable(data []byte) (header []string, rows [][]string) {
	for _, separator := range ",;\t" {
		reader := csv.NewReader(bytes.NewReader(data))
		reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = separator, -1, true
		rows, _ := reader.ReadAll() // another separator may do
		for i, row := range rows {
			for j := range row {
				row[j] = strings.TrimSpace(row[j])
			}
			if slices.Contains(row, "steps") && slices.Contains(row, "mean_return") {
				return row, rows[i+1:]
			}
		}
	}
	return nil, nil
}
