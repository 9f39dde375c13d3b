package flow

import (
	"math"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/wakegym/wakegym/internal/once"
	"github.com/wakegym/wakegym/internal/simd"
)

// A Station samples a flow at a few fixed positions. It keeps a copy of the nodes around them in each frame that it
// has met, so that a survey reads memory in order and interpolates whole vectors. It is safe for concurrent use.
type Station struct {
	flow *Flow
	// nodes holds the first corner of each position's cell within a frame, or −1 in a solid.
	nodes []int
	// These have a value for each position and channel, and corners has one for each frame and each of a cell's corners.
	alongX, alongY, corners []float32

	copying sync.Mutex    // is held while a frame is written to corners
	copied  []atomic.Bool // by frame
}

// A station of up to smallStationFrames takes at most 200 KB, which its user accounts for. The larger ones
// count as part of their flow, and take at most largeStationBytes together.
const smallStationFrames, largeStationBytes = 250, 64 << 20

// stations are those of a flow that are in use.
type stations struct {
	once.Table[stationKey, Station]
	largeBytes atomic.Int64
}

type stationKey struct {
	count     int
	positions [2 * MaxPoints]float64
}

// Station returns a station for up to MaxPoints positions, given as x, y, x, y, ... Those who ask for the same
// positions share one. It returns nil if there are more, or if the flow has no room for another.
func (f *Flow) Station(positions []float64) *Station {
	key := stationKey{count: len(positions) / 2}
	if key.count > MaxPoints {
		return nil
	}
	copy(key.positions[:], positions)
	return f.stations.Get(key, func() *Station {
		if f.frames <= smallStationFrames {
			return f.newStation(positions)
		}
		used, bytes := &f.stations.largeBytes, int64(f.frames)*int64(4+4*4*key.count*channels)
		if used.Load()+bytes > largeStationBytes {
			return nil
		}
		s := f.newStation(positions)
		used.Add(bytes)
		runtime.AddCleanup(s, func(bytes int64) { used.Add(-bytes) }, bytes)
		return s
	})
}

func (f *Flow) newStation(positions []float64) *Station {
	count := len(positions) / 2
	s := &Station{flow: f, corners: make([]float32, f.frames*4*count*channels), copied: make([]atomic.Bool, f.frames)}
	for k := range count {
		var cell simd.Cell
		x, y := positions[2*k], positions[2*k+1]
		i, j, _ := f.locate(&cell, x, y, 0)
		s.nodes = append(s.nodes, i*f.strides[alongX]+j)
		if f.Solid(x, y) {
			s.nodes[k] = -1
		}
		for range channels {
			s.alongX, s.alongY = append(s.alongX, cell.Along[alongX]), append(s.alongY, cell.Along[alongY])
		}
	}
	return s
}

// Survey is [Flow.Survey] at the station's positions.
func (s *Station) Survey(t float64, values []float64) {
	var buffer [MaxPoints * channels]float32
	frame, along := s.flow.locateTime(t)
	for _, needed := range [...]int{frame, frame + 1} {
		if !s.copied[needed].Load() {
			s.copyFrame(needed)
		}
	}
	found := buffer[:len(s.alongX)]
	simd.TrilinearRows(found, s.corners[4*frame*len(found):], s.alongX, s.alongY, along)
	simd.Widen(values[:len(found)], found)
}

func (s *Station) copyFrame(frame int) {
	f := s.flow
	if f.mapping != nil {
		defer f.mapping.guard(debug.SetPanicOnFault(true))
	}
	s.copying.Lock()
	defer s.copying.Unlock()
	if s.copied[frame].Load() {
		return
	}
	velocity, nan := f.velocity(), float32(math.NaN())
	east, north, rows := f.strides[alongX], f.strides[alongY], s.corners[4*frame*len(s.alongX):]
	for _, offset := range [...]int{0, north, east, east + north} {
		for _, node := range s.nodes {
			row, at := (*[channels]float32)(rows), frame*f.strides[alongT]+node+offset
			*row, rows = [...]float32{nan, nan, nan}, rows[channels:]
			if node < 0 {
				continue
			}
			row[channelU], row[channelV] = velocity[2*at], velocity[2*at+1]
			if f.HasPressure() {
				row[channelP] = f.pressure()[at]
			}
		}
	}
	s.copied[frame].Store(true)
}
