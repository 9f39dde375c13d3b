package flow

import (
	"bytes"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/wakegym/wakegym/env/flow/record"
	"github.com/wakegym/wakegym/internal/mmap"
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// useCache gives the test a cache directory of its own.
func useCache(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, dir)
	}
}

// shear is linear along each axis, so sampling gives it exactly but for rounding. Its vorticity is −(3 + t) / 4.
func shear(x, y, t float64) (u, v, p float64) { return (1 + t) * y / 4, -x / 2, x * y / 8 }

// longShear writes shear frame by frame, over [0, 1]² and from time 0 to 10, with 128 × 96 nodes.
func longShear(t *testing.T, dir string, frames int) *Flow {
	r, err := record.ScratchDir(dir).New(evenTimes(1, 128), evenTimes(1, 96), evenTimes(10, frames), true)
	check(t, err)
	for frame, time := range r.T {
		velocity, pressure := r.Frame(frame)
		for node := range pressure {
			u, v, p := shear(r.X[node/len(r.Y)], r.Y[node%len(r.Y)], time)
			velocity[2*node], velocity[2*node+1], pressure[node] = float32(u), float32(v), float32(p)
		}
	}
	f, _ := mustImport(t, r, Settings{Period: Once})
	return f
}

func savedFlow(t *testing.T, f *Flow) string {
	return saved(t, func(w io.Writer) error {
		_, err := f.WriteTo(w)
		return err
	})
}

func TestALongRecordStaysOutsideTheHeap(t *testing.T) {
	useCache(t)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	dir := t.TempDir()
	imported := longShear(t, dir, 1000) // 147 MB
	f, err := ReadFile(savedFlow(t, imported))
	check(t, err)
	check(t, f.WriteNPZ(io.Discard))
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		x, y, time := random.Float64(), random.Float64(), 10*random.Float64()
		u, v, p := shear(x, y, time)
		for k, want := range [4]float64{u, v, p, -(3 + time) / 4} {
			if got := all(f, x, y, time)[k]; !(math.Abs(got-want) < 1e-4) || got != all(imported, x, y, time)[k] {
				t.Fatalf("value %d at (%v, %v, %v) is %v, want %v", k, x, y, time, got, want)
			}
		}
	}
	if math.Abs(f.TopSpeed()-math.Hypot(2.75, 0.5)) > 1e-6 || math.Abs(f.TopVorticity()-3.25) > 1e-4 {
		t.Errorf("the top speed is %v, and the top vorticity %v", f.TopSpeed(), f.TopVorticity())
	}
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 50<<20 {
		t.Errorf("%d MiB were allocated", allocated>>20)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 && runtime.GOOS != "windows" {
		t.Errorf("the scratch directory holds %v", left)
	}
}

func TestVorticityIsTheSameWithAndWithoutItsField(t *testing.T) {
	kept, random := mustBuiltin(t, "re100"), rand.New(rand.NewPCG(1, 2))
	computed := *kept
	computed.vorticity = nil
	for range 20000 {
		x, y, time := between(random, -3, 16), between(random, -6, 6), between(random, -20, 20)
		if got, want := computed.Vorticity(x, y, time), kept.Vorticity(x, y, time); got != want {
			t.Fatalf("at (%v, %v, %v) it is %v, and %v in the field", x, y, time, got, want)
		}
	}
}

// mappedFrames makes a file of longShear just large enough to be mapped.
const mappedFrames = 120

func TestAMappedFileIsVerifiedOnceAndAgainAfterAnyChange(t *testing.T) {
	useCache(t)
	path := savedFlow(t, longShear(t, "", mappedFrames))
	f, err := ReadFile(path)
	check(t, err)
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	check(t, err)
	defer file.Close()
	if _, err := os.Stat(stampPath(file, f.mapping.checksum)); err != nil {
		t.Errorf("there is no stamp: %v", err)
	}
	info, err := file.Stat()
	check(t, err)
	_, err = file.WriteAt([]byte{1, 2}, info.Size()/2)
	check(t, err)
	if runtime.GOOS != "windows" { // elsewhere, even a change that hides its time is seen
		check(t, os.Chtimes(path, info.ModTime(), info.ModTime()))
	}
	for range 2 {
		if _, err := ReadFile(path); !errors.Is(err, errChecksum) {
			t.Errorf("a damaged file gives %v", err)
		}
	}
}

func TestAFileThatChangesWhileMappedIsReported(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows refuses to truncate a mapped file")
	}
	useCache(t)
	original := longShear(t, "", mappedFrames)
	for name, change := range map[string]func(path string) error{
		"truncated":   func(path string) error { return os.Truncate(path, 1<<20) },
		"overwritten": func(path string) error { return os.WriteFile(path, make([]byte, 20<<20), 0o600) },
		"replaced":    func(path string) error { return os.Rename(savedFlow(t, mustBuiltin(t, "re100")), path) },
	} {
		path := savedFlow(t, original)
		f, err := ReadFile(path)
		check(t, err)
		check(t, change(path))
		if name == "replaced" {
			if all(f, 0.5, 0.5, 9) != all(original, 0.5, 0.5, 9) {
				t.Error("replacing the file changed the flow")
			}
			continue
		}
		for k, sample := range []func(){
			func() { f.Velocity(0.5, 0.5, 0) }, func() { f.Velocity(0.5, 0.5, 9) },
			func() { f.Pressure(0.5, 0.5, 9) }, func() { f.Vorticity(0.5, 0.5, 9) },
			func() { f.Velocities(&Points{T: [MaxPoints]float64{9}}, 1) },
			func() { f.Survey([]float64{0.5, 0.5}, 9, make([]float64, channels)) },
			func() { f.Station([]float64{0.5, 0.5}).Survey(9, make([]float64, channels)) },
			func() { panic(f.WriteNPZ(io.Discard)) },
			func() { _, err := f.WriteTo(io.Discard); panic(err) },
		} {
			func() {
				defer func() {
					if err, _ := recover().(error); !errors.Is(err, ErrFileChanged) || !strings.Contains(err.Error(), path) {
						t.Errorf("%s: reader %d gives %v", name, k, err)
					}
				}()
				sample()
			}()
		}
	}
}

// The file has 2³² + 2²¹ samples, but is sparse: only its last two frames hold anything.
func TestSamplesBeyond32BitsAreFound(t *testing.T) {
	if runtime.GOOS != "linux" || math.MaxInt == math.MaxInt32 {
		t.Skip("needs sparse files and a 64-bit address space")
	}
	useCache(t)
	const side, frames = 1024, 4098
	grid, err := record.New(evenTimes(1, side), evenTimes(1, side), []float64{0, 1}, true)
	check(t, err)
	for sample := range grid.Pressure {
		u, v, p := shear(grid.X[sample/side%side], grid.Y[sample%side], float64(sample/side/side))
		grid.Velocity[2*sample], grid.Velocity[2*sample+1], grid.Pressure[sample] = float32(u), float32(v), float32(p)
	}
	h := framesHeader{framesVersion, flagPressure, side, side, frames, 50}
	var start bytes.Buffer
	check(t, writeParts(&start, []byte(magic), h, grid.X, grid.Y, evenTimes(frames-1, frames), make([]byte, side*side),
		summary{VorticityScale: 1}))
	file, err := os.Create(filepath.Join(t.TempDir(), "sparse.flow"))
	check(t, err)
	defer file.Close()
	_, pressure, end, size := h.layout()
	check(t, file.Truncate(size))
	for offset, part := range map[int64][]byte{
		0:                       start.Bytes(),
		pressure - 16*side*side: mmap.View[byte](grid.Velocity),
		end - 8*side*side:       mmap.View[byte](grid.Pressure),
	} {
		_, err := file.WriteAt(part, offset)
		check(t, err)
	}
	// A stamp spares the test 50 GB of zeros. Since the checksum is wrong, it also shows that no pass is made.
	stamp := stampPath(file, [4]byte{})
	check(t, errors.Join(os.MkdirAll(filepath.Dir(stamp), 0o700), os.WriteFile(stamp, nil, 0o600)))
	f, err := ReadFile(file.Name())
	if errors.Is(err, syscall.ENOMEM) {
		t.Skip("this system, perhaps an emulator, refuses so large a mapping")
	}
	check(t, err)

	const x, y, time = 0.9, 0.7, 0.25
	u, v, p := shear(x, y, time)
	points, surveyed := &Points{X: [MaxPoints]float64{x}, Y: [MaxPoints]float64{y}}, make([]float64, channels)
	points.T[0] = frames - 2 + time
	f.Velocities(points, 1)
	f.Survey([]float64{x, y}, points.T[0], surveyed)
	batchU, batchV := points.Velocity(0)
	single := all(f, x, y, points.T[0])
	got := append(append(single[:], batchU, batchV), surveyed...)
	for k, want := range []float64{u, v, p, -(3 + time) / 4, u, v, u, v, p} {
		if !(math.Abs(got[k]-want) < 1e-4) {
			t.Errorf("value %d is %v, want %v", k, got[k], want)
		}
	}
}
