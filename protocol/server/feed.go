package server

import (
	"net"
	"net/http"
	"strings"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/pool"
	"github.com/wakegym/wakegym/protocol"
	"github.com/wakegym/wakegym/protocol/dashboard"
)

// maxNameBytes bounds each text that the dashboard keeps of a handshake.
const maxNameBytes = 200

// A directory lists one session's batches on the dashboard. The zero value lists them where nobody looks.
type directory struct {
	board  *dashboard.Board
	client dashboard.Client
	// ending is set before a batch is closed for want of its client, or after a fault.
	ending dashboard.State
}

func newDirectory(board *dashboard.Board, handshake *http.Request) *directory {
	clip := func(text string) string {
		return strings.ToValidUTF8(strings.Clone(text[:min(len(text), maxNameBytes)]), "")
	}
	host, _, _ := net.SplitHostPort(handshake.RemoteAddr)
	query := handshake.URL.Query()
	return &directory{board: board, ending: dashboard.Finished, client: dashboard.Client{
		Host: host, UserAgent: clip(handshake.UserAgent()),
		Run: clip(strings.TrimSpace(query.Get("run"))), RunID: clip(query.Get("run_id")),
	}}
}

func (d *directory) add(f *feed) {
	if d.board == nil {
		d.board = dashboard.New(nil)
	}
	f.batch = d.board.Open(d.client, f.problem, f.config, f.pool)
}

func (d *directory) remove(f *feed) { f.batch.Close(d.ending) }

// A feed passes what a session's batch does to the dashboard. It belongs to the session's goroutine.
type feed struct {
	problem env.Problem
	config  env.Config
	// pool runs the episodes.
	pool  *pool.Pool
	batch *dashboard.Batch
}

func newFeed(problem env.Problem, config env.Config, tasks *pool.Pool) *feed {
	return &feed{problem: problem, config: config, pool: tasks}
}

// record takes in a request that has succeeded.
func (f *feed) record(r protocol.Request, out *env.Batch) {
	switch r.Op {
	case protocol.Reset:
		f.batch.Reset(r.Start, out)
	case protocol.Restore:
		f.batch.Restore(r.Snapshots, out)
	case protocol.Step:
		f.batch.Step(r.Actions, r.Mask, out)
	}
}
