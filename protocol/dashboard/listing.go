package dashboard

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/wakegym/wakegym/env"
)

const (
	// A run is paused after this long without a request, or after three times its usual interval if that is longer.
	pausedAfter = 5 * time.Second
	// A speed is the mean over one to two times speedWindow.
	speedWindow = 3 * time.Second
)

// A Listing is the board at one moment.
type Listing struct {
	Runs []Entry `json:"runs"`
	// Waiting holds the environments of the batches that are open but have no entry yet.
	Waiting []string `json:"waiting"`
}

// An Entry describes a run.
type Entry struct {
	Number  int    `json:"number"`
	Name    string `json:"name"`
	Env     string `json:"env"`
	Options string `json:"options"`
	Detail  string `json:"detail"`
	Note    string `json:"note"`
	State   State  `json:"state"`
	Saved   bool   `json:"saved"`
	// Evaluation means that the run trains nothing, and that its training curve is of held-out episodes.
	Evaluation bool    `json:"evaluation"`
	Steps      int64   `json:"steps"`
	Speed      float64 `json:"steps_per_second"`
	// Seconds is the time from the first step to the latest, and Idle is the time since.
	Seconds float64 `json:"seconds"`
	Idle    float64 `json:"idle_seconds"`
	// Columns describes the means of each point.
	Columns []Column `json:"columns"`
	// Version changes when the curves do. They are left out unless they were asked for.
	Version string  `json:"version"`
	Curves  *Curves `json:"curves,omitempty"`
}

// A Column is a metric, or the return.
type Column struct {
	Label   string `json:"label"`
	Percent bool   `json:"percent"`
}

// Curves holds a run's scores against its training steps.
type Curves struct {
	Training   []Point `json:"training,omitempty"`
	Validation []Point `json:"validation,omitempty"`
	Test       []Point `json:"test,omitempty"`
}

// MarshalJSON writes a list of the steps and the means, with null for a mean that is not finite.
func (p Point) MarshalJSON() ([]byte, error) {
	row := []any{p.Steps}
	for _, value := range p.Means {
		if math.IsNaN(value) || math.Abs(value) > math.MaxFloat32 {
			row = append(row, nil)
		} else {
			row = append(row, float32(value))
		}
	}
	return json.Marshal(row)
}

// List returns the runs in the order of their numbers, with the curves of those that are given.
func (b *Board) List(withCurves []int) Listing {
	listing := Listing{Runs: []Entry{}, Waiting: []string{}}
	for i := range b.saved {
		listing.Runs = append(listing.Runs, b.saved[i].entry(i+1, slices.Contains(withCurves, i+1)))
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	now := b.now()
	b.settleRounds(now)
	for _, r := range slices.Clone(b.runs) {
		if r.isDue(now) {
			b.place(r, false)
		}
	}
	for _, r := range b.runs {
		if r.number != 0 {
			listing.Runs = append(listing.Runs, r.entry(now, slices.Contains(withCurves, r.number)))
		} else if !r.evaluation && !slices.Contains(listing.Waiting, r.env.ID) {
			listing.Waiting = append(listing.Waiting, r.env.ID)
		}
	}
	slices.SortFunc(listing.Runs, func(x, y Entry) int { return cmp.Compare(x.Number, y.Number) })
	return listing
}

func columns(metrics []env.Metric) (columns []Column) {
	for _, metric := range metrics {
		columns = append(columns, Column{metric.Label(), metric.Percent})
	}
	return append(columns, Column{Label: "return"})
}

func perSecond(steps int64, seconds float64) float64 {
	if seconds <= 0 {
		return 0
	}
	return float64(steps) / seconds
}

func (s *Saved) entry(number int, withCurves bool) Entry {
	e := Entry{
		Number: number, Name: s.Name, Env: s.Env.ID, Options: s.Env.Options.String(), Detail: s.Detail, Note: s.Note,
		State: s.State, Saved: true, Steps: s.Steps, Speed: perSecond(s.Steps, s.Seconds), Seconds: s.Seconds,
		Columns: columns(s.Metrics), Version: "saved",
	}
	if withCurves {
		e.Curves = &s.Curves
	}
	return e
}

func (r *run) entry(now time.Duration, withCurves bool) Entry {
	steps, active := r.steps.Load(), r.active.get()
	e := Entry{
		Number: r.number, Name: r.client.Run, Env: r.env.ID, Options: r.env.Options.String(),
		Detail: fmt.Sprintf("%d slots, from %s", r.slots, r.client.Host), State: r.state(now), Evaluation: r.evaluation,
		Steps: steps, Seconds: max(0, active-r.firstStep).Seconds(), Idle: max(0, now-active).Seconds(),
		Columns: columns(r.metrics),
		Version: fmt.Sprint(steps, r.validation.total().episodes(), r.test.total().episodes()),
	}
	if r.slots == 1 {
		e.Detail = "1 slot, from " + r.client.Host
	}
	if e.Name == "" && r.evaluation {
		e.Name = fmt.Sprintf("Evaluation %d", r.number)
	} else if e.Name == "" {
		e.Name = fmt.Sprintf("Training %d", r.number)
	}
	e.Speed = perSecond(steps, e.Seconds)
	if len(r.batches) > 0 {
		e.Speed = r.speedometer.read(reading{steps, now}, r.firstStep)
	}
	if withCurves {
		e.Curves = &Curves{r.training.smoothed(), r.validation.points(1), r.test.points(1)}
	}
	return e
}

func (r *run) state(now time.Duration) State {
	active := r.active.get()
	usual := time.Duration(float64(active-r.firstStep) * float64(r.slots) / float64(max(1, r.steps.Load())))
	switch {
	case len(r.batches) == 0 && (r.vacancies == 0 || now-r.closed > probation):
		return r.ending
	case now-max(active, r.validating.get(), r.validated) > max(pausedAfter, 3*usual):
		return Paused
	case r.evaluation:
		return Evaluating
	}
	return Training
}

// A reading is a run's steps at some time.
type reading struct {
	steps int64
	at    time.Duration
}

// A speedometer gives the recent speed from the readings that pages take, so it costs an unwatched run nothing.
type speedometer struct{ older, newer reading }

func (s *speedometer) read(now reading, firstStep time.Duration) float64 {
	if s.newer.at == 0 {
		s.older.at, s.newer.at = firstStep, firstStep
	}
	if now.at-s.newer.at >= speedWindow {
		s.older, s.newer = s.newer, now
	}
	return perSecond(now.steps-s.older.steps, (now.at - s.older.at).Seconds())
}
