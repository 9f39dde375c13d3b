package agents

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/atomicfile"
)

// A checkpoint is a line with this magic and the version, a line of JSON, the
// State, and the SHA-256 of all those.
const (
	checkpointMagic   = "wakegym checkpoint"
	checkpointVersion = 1
)

type checkpointHeader struct {
	Recipe
	history
	Origin    Origin   `json:"origin"`
	Seconds   float64  `json:"seconds"`
	Failures  int      `json:"failures,omitempty"`
	Snapshots [][]byte `json:"snapshots"` // none if the environment gives none
}

// snapshots returns the state of every slot, or nil if the simulator or its server does not offer that.
func (r *run) snapshots() ([][]byte, error) {
	if r.collector.Spec.Inexact {
		return nil, nil
	}
	snapshots, err := r.collector.env.Snapshot(nil)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, nil
	}
	return snapshots, err
}

// save replaces the checkpoint. It must be called between two iterations.
func (r *run) save() error {
	snapshots, err := r.snapshots()
	if err != nil {
		return err
	}
	header := checkpointHeader{r.recipe, r.history, r.Origin, time.Since(r.began).Seconds(), r.Recovery.Count, snapshots}
	return atomicfile.Stream(r.Checkpoint(), func(file io.Writer) error {
		sum := sha256.New()
		w := io.MultiWriter(file, sum)
		fmt.Fprintln(w, checkpointMagic, checkpointVersion)
		state := writingState(w)
		state.err = json.NewEncoder(w).Encode(header)
		state.collector(r.collector)
		r.learner.State(state)
		state.fixed(sum.Sum(nil))
		return state.err
	})
}

// readCheckpoint verifies a checkpoint file, and calls use with its header and a reader of its state.
func readCheckpoint(path string, use func(checkpointHeader, *bufio.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	header, state, err := openCheckpoint(file, size)
	if err == nil {
		err = use(header, state)
	}
	if err != nil {
		return fmt.Errorf("cannot resume from %s: %w", path, err)
	}
	return nil
}

func openCheckpoint(file io.ReaderAt, size int64) (header checkpointHeader, state *bufio.Reader, err error) {
	end := max(0, size-sha256.Size)
	state = bufio.NewReader(io.NewSectionReader(file, 0, end))
	var version int
	if _, err := fmt.Fscanf(state, checkpointMagic+" %d\n", &version); err != nil {
		return header, nil, errors.New("it is not a checkpoint")
	}
	if version != checkpointVersion {
		return header, nil, fmt.Errorf("its format version is %d, and this release reads version %d",
			version, checkpointVersion)
	}
	sum, stored := sha256.New(), make([]byte, sha256.Size)
	if _, err := io.Copy(sum, io.NewSectionReader(file, 0, end)); err != nil {
		return header, nil, err
	}
	if _, err := file.ReadAt(stored, end); err != nil || !bytes.Equal(sum.Sum(nil), stored) {
		return header, nil, errors.New("it is damaged: its checksum is wrong")
	}
	line, err := state.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, &header)
	}
	if err != nil || len(header.Curve) == 0 {
		return header, nil, errors.New("it is damaged: its header makes no sense")
	}
	return header, state, nil
}

// ReadRecipe returns the recipe and the origin of the run that wrote a checkpoint.
func ReadRecipe(path string) (recipe Recipe, origin Origin, err error) {
	err = readCheckpoint(path, func(header checkpointHeader, _ *bufio.Reader) error {
		recipe, origin = header.Recipe, header.Origin
		return nil
	})
	return recipe, origin, err
}

// resume puts a new run into the state of a checkpoint.
func (r *run) resume(header checkpointHeader, body *bufio.Reader) error {
	r.recipe.Init = cmp.Or(r.recipe.Init, header.Init)
	if err := r.recipe.Match(header.Recipe, r.Algorithm); err != nil {
		return err
	}
	state := readingState(body)
	state.collector(r.collector)
	r.learner.State(state)
	slots := len(header.Snapshots)
	if _, err := body.Peek(1); state.err != nil || err == nil || slots > 0 && slots != r.collector.Slots {
		return errors.New("it is damaged: its state does not fit its settings")
	}
	r.history = header.history
	r.began = time.Now().Add(-time.Duration(header.Seconds * float64(time.Second)))

	r.Recovery.Count += header.Failures
	if len(header.Snapshots) > 0 {
		if err := r.restore(header.Snapshots); !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	// The seeds follow from the steps so far, so the run does not play its first episodes again.
	r.Restarted, r.collector.Interrupted = true, true
	return r.collector.reset(env.NextSeed(r.Seed) + uint64(r.collector.Steps))
}

// restore puts the slots back in many small requests, which stay within a server's limit on frames.
func (r *run) restore(snapshots [][]byte) error {
	const requestBytes = 8 << 20
	request, size := make([][]byte, len(snapshots)), 0
	for slot, snapshot := range snapshots {
		request[slot] = snapshot
		if size += len(snapshot); size >= requestBytes || slot == len(request)-1 {
			if err := r.collector.env.Restore(request, r.collector.Batch); err != nil {
				return err
			}
			clear(request)
			size = 0
		}
	}
	return nil
}
