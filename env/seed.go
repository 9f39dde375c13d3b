package env

import (
	"hash/fnv"
	"math"
	"math/bits"
	"math/rand/v2"
)

// Seeds are integers that a float64 holds exactly. Training draws from those
// below FirstValidationSeed, so it never meets a held-out episode.
const (
	// FirstValidationSeed starts the list on which checkpoints are chosen.
	FirstValidationSeed uint64 = 1 << 52
	// FirstTestSeed starts the list on which scores are reported.
	FirstTestSeed uint64 = 1<<52 + 1<<51
	// MaxSeed is the largest seed.
	MaxSeed uint64 = 1<<53 - 1
	// NoSeed stands for a missing entry of Start.Seeds.
	NoSeed uint64 = math.MaxUint64
)

// scramble is the output function of SplitMix64 (Steele, Lea and Flood, 2014).
func scramble(z uint64) uint64 {
	z += 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// NextSeed is the seed of the episode that follows one with the given seed.
func NextSeed(seed uint64) uint64 { return scramble(seed) % FirstValidationSeed }

// TrainingSeeds returns a first seed for each slot of a training run. They are
// scattered, so runs with neighbouring seeds share no episodes.
func TrainingSeeds(run uint64, slots int) []uint64 {
	random := NewRandom("training seeds", run)
	seeds := make([]uint64, slots)
	for i := range seeds {
		seeds[i] = random.Uint64N(FirstValidationSeed)
	}
	return seeds
}

// A Random is a named stream of random numbers. Streams with different names
// are independent even when their seeds are equal, so drawing more from one
// (for sensors, say) never changes another (the episode).
type Random struct {
	rand.Rand
	// Source is the whole state, for checkpoints.
	Source rand.PCG
	stream uint64
}

// NewRandom returns the stream with that name, started from seed.
func NewRandom(name string, seed uint64) *Random {
	r := &Random{stream: streamOf(name)}
	r.Rand = *rand.New(&r.Source)
	r.Seed(seed)
	return r
}

func streamOf(name string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	return hash.Sum64()
}

// Seed starts the stream again from seed, without allocating.
func (r *Random) Seed(seed uint64) {
	r.Source.Seed(scramble(seed^r.stream), scramble(scramble(seed)+r.stream))
}

// Float64 is that of Rand, without the call through an interface.
func (r *Random) Float64() float64 { return fraction(r.Source.Uint64()) }

// fraction turns random bits into a number in [0, 1).
func fraction(random uint64) float64 { return float64(int64(random<<11>>11)) / (1 << 53) }

// Uniform draws from [low, high).
func (r *Random) Uniform(low, high float64) float64 { return low + (high-low)*r.Float64() }

// InDisc draws a point uniformly from a disc.
func (r *Random) InDisc(centreX, centreY, radius float64) (x, y float64) {
	distance := radius * math.Sqrt(r.Float64())
	sin, cos := math.Sincos(2 * math.Pi * r.Float64())
	return centreX + distance*cos, centreY + distance*sin
}

// FillUnitDisc draws points uniformly from the disc of radius 1 around the origin, as x, y, x, y, ...
// Rejection takes half the time of a sine and a cosine.
func (r *Random) FillUnitDisc(points []float64) {
	source := r.Source
	for i := 0; i+1 < len(points); {
		x := 2*fraction(source.Uint64()) - 1
		y := 2*fraction(source.Uint64()) - 1
		points[i], points[i+1] = x, y
		kept := 0
		if x*x+y*y < 1 { // this form needs no branch, which could not be predicted
			kept = 1
		}
		i += 2 * kept
	}
	r.Source = source
}

// FillBelow draws each value as Uint64N(n) would, by Lemire's method, without a call for each.
func (r *Random) FillBelow(values []uint64, n uint64) {
	source, rejected := r.Source, -n%n
	for i := 0; i < len(values); {
		random := source.Uint64()
		value, rest := bits.Mul64(random, n)
		if n&(n-1) == 0 {
			value = random & (n - 1)
		}
		if rest >= rejected {
			values[i] = value
			i++
		}
	}
	r.Source = source
}
