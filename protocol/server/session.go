package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/evaluation"
	"github.com/wakegym/wakegym/env/pool"
	"github.com/wakegym/wakegym/internal/version"
	"github.com/wakegym/wakegym/protocol"
)

// A session is the state behind one connection: no batch, or one.
type session struct {
	// ctx ends when the client has left, and stops all work for it.
	ctx     context.Context
	number  int64
	server  *Server
	feeds   *directory
	account *account
	codec   *protocol.Codec
	log     *slog.Logger

	batch     env.Env
	footprint footprint
	out       *env.Batch
	tensors   protocol.Tensors
	pending   pendingRestore

	// pool runs the batch's episodes, which are those of problem. expert is nil until a plan is wanted.
	problem env.Problem
	pool    *pool.Pool
	expert  *pool.Expert

	feed    *feed
	viewers viewers
}

func newSession(ctx context.Context, number int64, server *Server, feeds *directory, account *account) *session {
	s := &session{ctx: ctx, number: number, server: server, feeds: feeds, account: account, codec: protocol.NewCodec()}
	s.log = server.log().With("session", number)
	s.codec.Reserve = func(bytes int64) error { return account.spend("the frame", bytes) }
	return s
}

// answer returns the reply to a frame. An *env.Error is a refusal; any other
// error is a fault, such as an environment's panic, and ends the session.
func (s *session) answer(frame []byte) (reply any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	request, err := s.codec.DecodeRequest(frame)
	if request.Part == 0 {
		s.dropPending()
	}
	if err == nil {
		reply, err = s.perform(request)
	}
	if err != nil || request.Part+1 == request.Parts {
		s.dropPending()
	}
	return reply, err
}

// encodeReply returns the frame of the reply, or of the failure if there is one. A failure that is
// no refusal is also returned, as a fault that ends the session.
func (s *session) encodeReply(reply any, failure error) (frame []byte, fault error) {
	if refusal, ok := errors.AsType[*env.Error](failure); ok {
		reply = protocol.Reply{Error: refusal}
		if refusal.Code == env.LimitExceeded {
			s.log.Info("limit reached", "reason", refusal.Message)
		}
	} else if failure != nil {
		const message = "the environment failed; the server's log has the cause"
		reply, fault = protocol.Reply{Error: &env.Error{Code: env.Internal, Message: message}}, failure
	}
	frame, err := s.codec.Encode(reply)
	if err != nil {
		return s.encodeReply(nil, fmt.Errorf("encoding a reply: %w", err))
	}
	return frame, fault
}

// settle gives back what the last request needed beyond a step's buffers.
func (s *session) settle() {
	s.codec.Trim(slack + s.footprint.buffers)
	s.account.settle()
}

func (s *session) perform(r protocol.Request) (any, error) {
	switch r.Op {
	case protocol.List:
		return s.list(), nil
	case protocol.Make:
		return s.make(r.Config)
	case protocol.Close:
		return protocol.Reply{}, s.close()
	}
	if s.batch == nil {
		return nil, env.Errorf(env.BadState, "%s needs a batch; send make first", r.Op)
	}
	var err error
	switch r.Op {
	case protocol.Score:
		score, err := evaluation.Of(s.batch)
		return protocol.Scored{Score: score}, err
	case protocol.Snapshot:
		snapshots, err := s.snapshot(r.Mask)
		return protocol.Snapshots{Snapshots: snapshots}, err
	case protocol.Render:
		return s.render(r.View)
	case protocol.Field:
		return s.field(env.FieldQuery{Source: r.Source, Points: r.Points, Mask: r.Mask})
	case protocol.Plan:
		return s.plan(r.Mask, r.Effort)
	case protocol.Reset:
		err = s.batch.Reset(r.Start, s.out)
	case protocol.Restore:
		if r.Snapshots, err = s.gather(r); r.Snapshots == nil {
			return protocol.Reply{}, err
		}
		if err := s.account.spend("restoring so much at once", s.footprint.restoring(r.Snapshots)); err != nil {
			return nil, err
		}
		err = s.batch.Restore(r.Snapshots, s.out)
	case protocol.Step:
		if r.ActionRows != 0 && r.ActionRows != s.batch.Size() {
			return nil, env.Errorf(env.BadShape,
				"actions: got %d rows, want one for each of %d slots", r.ActionRows, s.batch.Size())
		}
		err = s.batch.Step(r.Actions, r.Mask, s.out)
	}
	if err == nil {
		s.feed.record(r, s.out)
	}
	if failures := s.out.Failures; len(failures) > len(s.tensors.Failures) {
		s.log.Info("slots have failed", "count", len(failures), "first_cause", failures[0].Message)
	}
	s.tensors.View(s.out)
	return &s.tensors, err
}

func (s *session) list() protocol.Catalogue {
	catalogue := protocol.Catalogue{
		Server: "wakegym " + version.Number,
		Envs:   s.server.Registry.Listings(),
		Limits: s.account.ledger.limits.message(),
	}
	if s.server.Build != nil {
		catalogue.Build = s.server.Build()
	}
	return catalogue
}

func (s *session) make(config env.Config) (any, error) {
	if s.batch != nil {
		return nil, env.Errorf(env.BadState, "this connection has a batch already; send close first")
	}
	if limit := s.account.ledger.limits.Envs; config.Size > limit {
		return nil, env.Errorf(env.LimitExceeded,
			"num_envs: %d is above this server's limit of %d (max_num_envs)", config.Size, limit)
	}
	d, err := s.server.Registry.Find(config.ID)
	if err != nil {
		return nil, err
	}
	if episodes := config.Evaluate; episodes != nil {
		episodes.Episodes = cmp.Or(episodes.Episodes, d.Test().Episodes)
		if err := episodes.Check(); err != nil {
			return nil, err
		}
	}
	d.Assets = d.Assets.WithContext(s.ctx)
	problem, err := d.Problem(config.Options)
	if err != nil {
		return nil, err
	}
	needs := newFootprint(problem, config)
	if needs.tensors > protocol.MaxReplyBytes-slack {
		return nil, env.Errorf(env.LimitExceeded,
			"num_envs: a step of %d slots could return %s, more than a frame holds", config.Size, mebibytes(needs.tensors))
	}
	what := fmt.Sprintf("num_envs: a batch of %d", config.Size)
	if err := s.account.hold(what, needs.total(), needs.request); err != nil {
		return nil, err
	}
	batch, tasks, err := s.server.build(problem, config)
	if err != nil {
		s.account.release()
		return nil, err
	}
	s.batch, s.footprint, s.out = batch, needs, tasks.NewBatch()
	if s.server.Wrap != nil { // a wrapper may write to the rows, or have others
		s.out = env.NewBatch(batch)
	}
	s.problem, s.pool = problem, tasks
	s.feed = newFeed(problem, config, tasks)
	s.feeds.add(s.feed)
	s.log.Info("batch made", "env", batch.Spec().String(), "num_envs", config.Size, "memory_bytes", needs.total())
	return protocol.Made{Spec: batch.Spec(), Size: batch.Size()}, nil
}

// build returns the batch that the client gets, and the pool that runs its episodes.
func (s *Server) build(problem env.Problem, config env.Config) (env.Env, *pool.Pool, error) {
	batch, tasks, err := pool.Make(problem, config)
	if err == nil && s.Wrap != nil {
		batch, err = s.Wrap(config, batch) // a pool holds nothing open before its first reset
	}
	return batch, tasks, err
}

// snapshotGroupBytes bounds the snapshots that are taken before their size is known.
const snapshotGroupBytes = 4 << 20

// snapshot takes a group of slots at a time and books what they turn out to
// need, because episodes are often far shorter than their limit.
func (s *session) snapshot(mask []bool) ([][]byte, error) {
	const what = "so many snapshots at once"
	slots := s.batch.Size()
	if err := env.CheckCount("mask", mask, slots); err != nil {
		return nil, err
	}
	var selected []int
	for slot := range slots {
		if mask == nil || mask[slot] {
			selected = append(selected, slot)
		}
	}
	if selected == nil {
		return s.batch.Snapshot(mask)
	}
	groupSize := max(1, min(int64(len(selected)), snapshotGroupBytes/s.footprint.snapshot))
	if err := s.account.spend(what, groupSize*s.footprint.snapshot); err != nil {
		return nil, err
	}
	replyBytes := int64(slots)
	snapshots, groupMask := make([][]byte, slots), make([]bool, slots)
	for group := range slices.Chunk(selected, int(groupSize)) {
		clear(groupMask)
		for _, slot := range group {
			groupMask[slot] = true
		}
		taken, err := s.batch.Snapshot(groupMask)
		if err != nil {
			return nil, err
		}
		var bytes int64
		for _, slot := range group {
			snapshots[slot] = taken[slot]
			bytes += int64(cap(taken[slot]) + 2*len(taken[slot])) // the frame grows by doubling
			replyBytes += int64(len(taken[slot]) + protocol.BinHeaderBytes)
		}
		if replyBytes > protocol.MaxReplyBytes-slack {
			return nil, env.Errorf(env.LimitExceeded, "%s are more than a frame holds; ask for fewer with a mask", what)
		}
		if err := s.account.spend(what, bytes); err != nil {
			return nil, err
		}
	}
	return snapshots, nil
}

func (s *session) close() error {
	batch := s.batch
	if batch == nil {
		return nil
	}
	defer s.account.release()
	s.feeds.remove(s.feed)
	defer s.viewers.close()
	s.feed, s.pending = nil, pendingRestore{}
	s.problem, s.pool, s.expert = env.Problem{}, nil, nil
	s.batch, s.footprint, s.out, s.tensors = nil, footprint{}, nil, protocol.Tensors{}
	return batch.Close()
}
