// Package protocol defines the messages of SPEC.md and their guarded codec. It
// knows nothing of sockets.
package protocol

import (
	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/evaluation"
)

// Subprotocol is the WebSocket subprotocol that both ends must name.
const Subprotocol = "wakegym.v1"

// An Op names a request.
type Op string

// The requests.
const (
	List     Op = "list"
	Make     Op = "make"
	Reset    Op = "reset"
	Step     Op = "step"
	Score    Op = "score"
	Snapshot Op = "snapshot"
	Restore  Op = "restore"
	Render   Op = "render"
	Field    Op = "field"
	Plan     Op = "plan"
	Close    Op = "close"
)

// A Request is any message from a client. Which fields count depends on Op.
type Request struct {
	Op Op
	// Config belongs to Make. An evaluation of 0 episodes stands for the length of the standard test.
	Config env.Config
	// Start belongs to Reset. Its Mask also belongs to Step, Snapshot, Field and Plan.
	env.Start
	// Actions belongs to Step. ActionRows is the number of rows if they came
	// as a list of lists, and zero otherwise.
	Actions    []float32
	ActionRows int
	// Snapshots belongs to Restore. If Parts is above 1, they are those of one part, which counts from 0.
	Snapshots   [][]byte
	Part, Parts int
	// View belongs to Render.
	View View
	// Points and Source belong to Field, and Effort to Plan.
	Points []float64
	Source env.FieldSource
	Effort int
}

// A Reply is any message from a server. It is an error, or has the fields of
// the type that embeds it.
type Reply struct {
	Error *env.Error `json:"error,omitempty"`
}

// Err returns the server's refusal, or nil.
func (r Reply) Err() error {
	if r.Error == nil {
		return nil
	}
	return r.Error
}

// A Catalogue answers List.
type Catalogue struct {
	Reply
	Server string        `json:"server"`
	Build  string        `json:"build,omitempty"`
	Envs   []env.Listing `json:"envs"`
	Limits Limits        `json:"limits"`
}

// Limits bounds what a client may ask of a server.
type Limits struct {
	FrameBytes      int     `json:"max_frame_bytes"`
	Depth           int     `json:"max_depth"`
	Values          int     `json:"max_values"`
	Envs            int     `json:"max_num_envs"`
	Episodes        int     `json:"max_episodes"`
	Sessions        int     `json:"max_sessions"`
	SessionBytes    int64   `json:"max_session_bytes"`
	TotalBytes      int64   `json:"max_total_bytes"`
	IdleSeconds     float64 `json:"max_idle_seconds"`
	TransferSeconds float64 `json:"max_transfer_seconds"`
}

// Made answers Make.
type Made struct {
	Reply
	env.Spec
	Size int `json:"num_envs"`
}

// Tensors answers Reset, Step and Restore; see [env.Batch].
type Tensors struct {
	Reply
	Obs        []byte `json:"obs"`
	Reward     []byte `json:"reward"`
	Terminated []byte `json:"terminated"`
	Truncated  []byte `json:"truncated"`
	Active     []byte `json:"active"`
	Info       []byte `json:"info"`
	FinalObs   []byte `json:"final_obs"`
	FinalInfo  []byte `json:"final_info"`

	Failures []env.Failure `json:"failures,omitempty"`
}

// Scored answers Score.
type Scored struct {
	Reply
	evaluation.Score
}

// Snapshots answers Snapshot.
type Snapshots struct {
	Reply
	Snapshots [][]byte `json:"snapshots"`
}
