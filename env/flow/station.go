package flow

import (
	"math"
	"runtime/debug"
	"slices"

	"github.com/wakegym/wakegym/internal/simd"
)

// A Station samples a flow at a few fixed positions. It holds a copy of the nodes
// around them, frame by frame, so that a survey reads memory in order and
// interpolates whole vectors. It never changes, and is safe for concurrent use.
type Station struct {
	flow *Flow
	// corners holds, for each frame and each of a cell's four corners, a value
	// for each position and channel.
	corners        []float32
	alongX, alongY []float32
}

// maxStationFrames keeps a station within 200 KB.
const maxStationFrames = 256

// Station returns a station for up to MaxPoints positions, given as x, y, x, y, ...
// It returns nil if there are more, or if the flow has too many frames to copy.
// Those who ask for the same positions share one.
func (f *Flow) Station(positions []float64) *Station {
	count := len(positions) / 2
	if count > MaxPoints || f.frames > maxStationFrames {
		return nil
	}
	key := stationKey{count: count}
	copy(key.positions[:], positions)
	return f.stations.Get(key, func() *Station { return f.newStation(positions) })
}

type stationKey struct {
	count     int
	positions [2 * MaxPoints]float64
}

func (f *Flow) newStation(positions []float64) *Station {
	count := len(positions) / 2
	if f.mapping != nil {
		defer f.mapping.guard(debug.SetPanicOnFault(true))
	}
	size, nan := count*channels, float32(math.NaN())
	s := &Station{f, slices.Repeat([]float32{nan}, f.frames*4*size), make([]float32, size), make([]float32, size)}
	velocity := f.velocity()
	east, north := f.strides[alongX], f.strides[alongY]
	for k := range count {
		x, y := positions[2*k], positions[2*k+1]
		if f.Solid(x, y) {
			continue
		}
		var cell [1]simd.Cell
		f.locatePlaces(cell[:], []float64{x}, []float64{y})
		for at := k * channels; at < (k+1)*channels; at++ {
			s.alongX[at], s.alongY[at] = cell[0].Along[alongX], cell[0].Along[alongY]
		}
		for corner, offset := range [...]int{0, north, east, east + north} {
			for frame := range f.frames {
				row, at := s.corners[(4*frame+corner)*size+k*channels:], cell[0].First+offset+frame*f.strides[alongT]
				row[channelU], row[channelV] = velocity[2*at], velocity[2*at+1]
				if f.HasPressure() {
					row[channelP] = f.pressure()[at]
				}
			}
		}
	}
	return s
}

// Survey is [Flow.Survey] at the station's positions.
func (s *Station) Survey(t float64, values []float64) {
	var when [1]simd.Cell
	var buffer [MaxPoints * channels]float32
	s.flow.locateTimes(when[:], []float64{t}, 4*len(s.alongX))
	found := buffer[:len(s.alongX)]
	simd.TrilinearRows(found, s.corners[when[0].First:], s.alongX, s.alongY, when[0].Along[alongT])
	values = values[:len(found)]
	for i, value := range found {
		values[i] = float64(value)
	}
}
