package record

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestALongTableIsReadExactlyAndItsLinesAreCounted(t *testing.T) {
	want, random := sampled(measured(street), 40, 30, 10), rand.New(rand.NewPCG(1, 2))
	text := []string{"x,y,t,u,v,p"}
	for _, sample := range random.Perm(len(want.Pressure)) {
		format := []string{"%v", "%.18e", "%.25f", "%.17G"}[sample%4] + ","
		text = append(text, fmt.Sprintf(strings.Repeat(format, 6),
			want.X[sample/30%40], want.Y[sample%30], want.T[sample/1200],
			want.Velocity[2*sample], want.Velocity[2*sample+1], want.Pressure[sample]))
	}
	got, err := parse(join(text))
	if err != nil || !sameValues(got.Velocity, want.Velocity) || fmt.Sprint(got.X, got.T) != fmt.Sprint(want.X, want.T) {
		t.Errorf("the values differ, or %v", err)
	}
	wantRefusal(t, join(text)+text[9000], "line 12002 is a duplicate: line 9001")
	text[7000] += "more"
	wantRefusal(t, join(text), "line 7001: the header has 6 cells")
	wantRefusal(t, join(lines())+strings.Repeat("1", 2*longestLine), "a line is longer than the limit")
}

// FuzzPlainLines holds the shortcut to the rows that the general reader gives.
func FuzzPlainLines(f *testing.F) {
	f.Add("a,1.5,-2,3e2,nan,0", uint8(2), false)
	f.Add(`"a b";1,5; 2 ;"3";;1;`, uint8(0), true)
	f.Add(" 7  1e-30\t2 0.12345678901234567890 4 0\r", uint8(4), false)
	f.Add(" \f 1 2 3 4 0", uint8(4), false)
	f.Add("a\u00a01 1 2 3 4 0", uint8(4), false)
	f.Add("0\t3\r0 10 1 3", uint8(4), false)
	f.Add("a;1;2;\"3\"\r;;1", uint8(0), true)
	f.Fuzz(func(t *testing.T, text string, kind uint8, decimalComma bool) {
		h := headerOf(strings.Fields("id x y u v mask"), separators[int(kind)%len(separators)])
		h.tecplot = h.separator == ' ' && kind > 100
		text, _, _ = strings.Cut(text, "\n")
		b := &block{text: []byte(text + "\n")}
		newPlainParser(&h, columnCount).parse(b, map[bool]byte{false: '.', true: ','}[decimalComma])
		if !b.lines[0].plain {
			return
		}
		var want row
		s, got := &scanner{table: &table{header: h}, wanted: columnCount}, b.lines[0].row
		isRow, err := s.interpret(text+"\n", &want)
		for column, value := range want.values {
			if math.Abs(got.values[column]-value) <= 1e-15*math.Abs(value) && column >= columnU {
				got.values[column] = value
			}
		}
		if !isRow || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("the shortcut gives %v, and the reader %v, %v", got, want, err)
		}
	})
}
