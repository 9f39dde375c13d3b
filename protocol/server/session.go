package server

import (
	"errors"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/internal/version"
	"github.com/wakegym/wakegym/protocol"
)

// A session is the state of one connection: no batch, or one.
type session struct {
	server  *Server
	codec   *protocol.Codec
	batch   env.Env
	out     *env.Batch
	tensors protocol.Tensors
}

// answer returns the reply to a frame. An error is a fault of the server, not a
// refusal, and ends the session.
func (s *session) answer(frame []byte) (any, error) {
	request, err := s.codec.DecodeRequest(frame)
	var reply any
	if err == nil {
		reply, err = s.perform(request)
	}
	if refusal, ok := errors.AsType[*env.Error](err); ok {
		return protocol.Reply{Error: refusal}, nil
	}
	return reply, err
}

func (s *session) perform(r protocol.Request) (any, error) {
	switch r.Op {
	case protocol.List:
		return protocol.Catalogue{Server: "wakegym " + version.Number, Envs: s.server.Registry.Listings(), Limits: limits()}, nil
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
		score, err := s.batch.Score()
		return protocol.Scored{Score: score}, err
	case protocol.Snapshot:
		snapshots, err := s.batch.Snapshot(r.Mask)
		return protocol.Snapshots{Snapshots: snapshots}, err
	case protocol.Reset:
		err = s.batch.Reset(r.Start, s.out)
	case protocol.Restore:
		err = s.batch.Restore(r.Snapshots, s.out)
	case protocol.Step:
		if r.ActionRows != 0 && r.ActionRows != s.batch.Size() {
			return nil, env.Errorf(env.BadShape, "actions: got %d rows, want one for each of %d slots", r.ActionRows, s.batch.Size())
		}
		err = s.batch.Step(r.Actions, r.Mask, s.out)
	}
	s.tensors.View(s.out)
	return &s.tensors, err
}

func (s *session) make(config env.Config) (any, error) {
	if s.batch != nil {
		return nil, env.Errorf(env.BadState, "this connection has a batch already; send close first")
	}
	if config.Size > MaxEnvs {
		return nil, env.Errorf(env.LimitExceeded, "num_envs: %d is above this server's limit of %d", config.Size, MaxEnvs)
	}
	batch, err := s.server.Registry.Make(config)
	if err != nil {
		return nil, err
	}
	s.batch, s.out = batch, env.NewBatch(batch)
	return protocol.Made{Spec: batch.Spec(), Size: batch.Size()}, nil
}

func (s *session) close() error {
	batch := s.batch
	if batch == nil {
		return nil
	}
	s.batch, s.out, s.tensors = nil, nil, protocol.Tensors{}
	return batch.Close()
}
