package cylinder

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"sync"
	"weak"

	"github.com/wakegym/wakegym/cfd"
	"github.com/wakegym/wakegym/internal/once"
)

// A channel is the flow at one Reynolds number on one grid, whatever the actuator.
type channel struct {
	plan   *cfd.Plan
	probes *cfd.Probes
	// free returns the free flow, which is developed on first use.
	free func(context.Context) (*freeFlow, error)
}

func newChannel(reynolds float64, grid int) (channel, error) {
	geometry, err := cfd.SchaeferTurek(reynolds, grid)
	if err != nil {
		return channel{}, err
	}
	geometry.Lag = actuatorLag
	plan, err := cfd.NewPlan(geometry)
	if err != nil {
		return channel{}, err
	}
	var developed once.Value[*freeFlow]
	compute := func(ctx context.Context) (*freeFlow, error) { return develop(ctx, plan) }
	free := func(ctx context.Context) (*freeFlow, error) { return developed.Get(ctx, compute) }
	return channel{plan, plan.NewProbes(cfd.Pressure, probePoints()), free}, nil
}

// A channelCache keeps the latest channels, since one command makes many batches of the same flow.
// It also finds any that a problem still uses, as a mix of many Reynolds numbers does.
type channelCache struct {
	mu     sync.Mutex // guards the rest
	inUse  map[[2]float64]weak.Pointer[cachedChannel]
	latest [8]*cachedChannel
}

// A cachedChannel lives as long as a pointer to its channel does.
type cachedChannel struct {
	once    sync.Once
	channel channel
	err     error
}

func (c *channelCache) get(reynolds float64, grid int) (*channel, error) {
	grid = cmp.Or(grid, cfd.SchaeferTurekCells(reynolds))
	entry := c.entry([2]float64{reynolds, float64(grid)})
	entry.once.Do(func() { entry.channel, entry.err = newChannel(reynolds, grid) })
	return &entry.channel, entry.err
}

func (c *channelCache) entry(key [2]float64) *cachedChannel {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.inUse[key].Value()
	if entry == nil {
		entry = new(cachedChannel)
		maps.DeleteFunc(c.inUse, func(_ [2]float64, p weak.Pointer[cachedChannel]) bool { return p.Value() == nil })
		c.inUse[key] = weak.Make(entry)
		copy(c.latest[1:], c.latest[:])
		c.latest[0] = entry
	}
	return entry
}

func newChannelCache() *channelCache {
	return &channelCache{inUse: map[[2]float64]weak.Pointer[cachedChannel]{}}
}

// probeCount is the length of probePoints.
const probeCount = 151

// probePoints returns Rabault's probes: the wake, the flow beside the cylinder, and two rings around it.
func probePoints() (points []cfd.Point) {
	for _, x := range []float64{0.75, 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5} {
		for _, y := range []float64{-1.5, -1, -0.5, 0, 0.5, 1, 1.5} {
			points = append(points, cfd.Point{X: x, Y: y})
		}
	}
	for _, x := range []float64{-0.25, 0, 0.25, 0.5} {
		for _, y := range []float64{-1.5, -1, 1, 1.5} {
			points = append(points, cfd.Point{X: x, Y: y})
		}
	}
	for _, radius := range []float64{0.7, 1} {
		for degrees := 0.0; degrees < 360; degrees += 10 {
			sin, cos := math.Sincos(degrees * math.Pi / 180)
			points = append(points, cfd.Point{X: radius * cos, Y: radius * sin})
		}
	}
	return points
}

// startStates is the number of instants of a period that are kept, so that a reset has little to solve.
const startStates = 16

// A freeFlow is the periodic flow without actuation.
type freeFlow struct {
	period, meanDrag float64
	states           [startStates]*cfd.Simulation // evenly spaced, from phase 0
}

func develop(ctx context.Context, plan *cfd.Plan) (*freeFlow, error) {
	s, shedding, err := plan.Develop(ctx)
	f := &freeFlow{period: 1 / shedding.Strouhal, meanDrag: shedding.MeanDrag}
	for i := 0; i < startStates && err == nil; i++ {
		f.states[i] = s.Clone()
		err = s.AdvanceContext(ctx, f.period/startStates)
	}
	if err != nil {
		return nil, fmt.Errorf("developing the free flow: %w", err)
	}
	return f, nil
}

// start puts a simulation at a phase of the free flow. It gets there by a whole step, so that its
// forces are means over one, and before that by at least the spacing of the kept states, since a very
// short advance would leave a rough pressure.
func (f *freeFlow) start(ctx context.Context, s *cfd.Simulation, phase float64) error {
	spacing := f.period / startStates
	place := (phase*f.period-timeStep)/spacing + 2*startStates
	kept := int(place) - 1
	s.CopyFrom(f.states[kept%startStates])
	if err := s.AdvanceContext(ctx, (place-float64(kept))*spacing); err != nil {
		return err
	}
	return s.AdvanceContext(ctx, timeStep)
}
