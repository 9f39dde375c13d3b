package flow

import (
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"
)

// longRecord returns a flow of many small frames, whose samples all differ.
func longRecord() *Flow {
	const frames = 20_000
	f := newGridFlow([]float64{0, 1, 3}, []float64{0, 2}, frames)
	f.frequency, f.duration = 1, 1
	field := make([]float32, 2*frames*f.strides[alongT])
	for i := range field {
		field[i] = float32(math.Sin(float64(i)))
	}
	f.velocity = func() []float32 { return field }
	return f
}

func TestAStationOnALongRecordIsSharedAmongGoroutines(t *testing.T) {
	f, positions := longRecord(), []float64{0.5, 1, 2, 0.25}
	station := f.Station(positions)
	if f.Station(slices.Clone(positions)) != station {
		t.Error("the same positions have two stations")
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			var got, want [2 * channels]float64
			for step := range 2000 {
				station.Survey(float64(step)/1999, got[:])
				f.Survey(positions, float64(step)/1999, want[:])
				if got[channelU] != want[channelU] || got[channels+channelV] != want[channels+channelV] {
					t.Errorf("at step %d the station gives %v, want %v", step, got, want)
					return
				}
			}
		})
	}
	group.Wait()
}

func TestAFlowBoundsItsLargeStations(t *testing.T) {
	f := longRecord()
	ask := func(x float64) *Station { return f.Station(slices.Repeat([]float64{x, 1}, MaxPoints)) }
	var held []*Station
	bytes := 0
	for i := range 10 {
		if s := ask(float64(i) / 10); s != nil {
			held, bytes = append(held, s), bytes+4*len(s.corners)
		}
	}
	if len(held) == 0 || bytes > largeStationBytes {
		t.Errorf("%d stations take %d bytes", len(held), bytes)
	}
	runtime.KeepAlive(held)
	for deadline := time.Now().Add(10 * time.Second); ask(2) == nil; runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatal("stations that nobody holds still take the room")
		}
	}
}
