package flow

import (
	"errors"
	"math"
	"slices"

	"github.com/wakegym/wakegym/env/flow/record"
)

// A series is one channel at one node, frame by frame.
type series struct {
	values []float32
	stride int
}

// channelsAt returns u, v and p at a node. Without pressure, p has no frames.
func channelsAt(r *record.Record, node int) (at [channels]series) {
	frames := len(r.T)
	velocity := r.Velocity[2*frames*node:][:2*frames]
	at[channelU], at[channelV], at[channelP].stride = series{velocity, 2}, series{velocity[1:], 2}, 1
	if r.Pressure != nil {
		at[channelP].values = r.Pressure[frames*node:][:frames]
	}
	return at
}

func (s series) frames() int           { return (len(s.values) + s.stride - 1) / s.stride }
func (s series) at(frame int) *float32 { return &s.values[frame*s.stride] }
func (s series) lacks(frame int) bool  { return math.IsNaN(float64(*s.at(frame))) }

func (s series) fill(value float32) {
	for frame := range s.frames() {
		*s.at(frame) = value
	}
}

// missing counts the NaNs.
func (s series) missing() (count int) {
	for frame := range s.frames() {
		if s.lacks(frame) {
			count++
		}
	}
	return count
}

// bridge replaces each NaN by interpolation in time, or at the ends by the nearest
// value. The series must have one.
func (s series) bridge(times []float64) {
	before := -1
	for after := range len(times) + 1 {
		if after < len(times) && s.lacks(after) {
			continue
		}
		for frame := before + 1; frame < after; frame++ {
			switch {
			case before < 0:
				*s.at(frame) = *s.at(after)
			case after == len(times):
				*s.at(frame) = *s.at(before)
			default:
				along := (times[frame] - times[before]) / (times[after] - times[before])
				*s.at(frame) = lerp(*s.at(before), *s.at(after), float32(along))
			}
		}
		before = after
	}
}

// mend rids the record of NaNs. A node that mostly lacks a velocity becomes solid,
// and at rest; shorter gaps are dropouts of the measurement, and are bridged.
func (t *tape) mend(report *Report) error {
	frames := len(t.T)
	t.solid = make([]byte, t.Nodes())
	hasPressure, withoutPressure := make([]bool, t.Nodes()), 0
	for node := range t.solid {
		at := channelsAt(t.Record, node)
		missing := [channels]int{at[channelU].missing(), at[channelV].missing(), at[channelP].missing()}
		if 2*max(missing[channelU], missing[channelV]) >= frames {
			t.solid[node] = 1
			report.SolidNodes++
			at[channelU].fill(0)
			at[channelV].fill(0)
			continue
		}
		if hasPressure[node] = t.Pressure != nil && missing[channelP] < frames; !hasPressure[node] {
			missing[channelP] = 0
			withoutPressure++
		}
		for channel, count := range missing {
			if report.Filled += count; count > 0 {
				at[channel].bridge(t.T)
			}
		}
	}
	switch {
	case report.SolidNodes == t.Nodes():
		return errors.New("there is no fluid: every node lacks its velocity in at least half the frames")
	case !slices.Contains(hasPressure, true):
		t.Pressure = nil
	case 2*withoutPressure > t.Nodes()-report.SolidNodes:
		return errors.New("most of the fluid lacks a pressure; give it everywhere, or leave it out")
	default:
		report.Filled += withoutPressure * frames
		t.spreadPressure(hasPressure)
	}
	return nil
}

// spreadPressure gives each node without a pressure that of the nearest with one, so
// that a sample beside a solid is not drawn towards some arbitrary value.
func (t *tape) spreadPressure(has []bool) {
	ny := len(t.Y)
	queue := make([]int32, 0, len(has))
	for node, known := range has {
		if known {
			queue = append(queue, int32(node))
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		node := int(queue[0])
		for _, next := range [...]int{node - ny, node + ny, node - min(node%ny, 1), node + min(ny-1-node%ny, 1)} {
			if next >= 0 && next < len(has) && !has[next] {
				copy(channelsAt(t.Record, next)[channelP].values, channelsAt(t.Record, node)[channelP].values)
				has[next], queue = true, append(queue, int32(next))
			}
		}
	}
}

func lerp(a, b, along float32) float32 { return a + along*(b-a) }
