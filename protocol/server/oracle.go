package server

import (
	"runtime"

	"github.com/wakegym/wakegym/env"
	"github.com/wakegym/wakegym/env/pool"
	"github.com/wakegym/wakegym/protocol"
)

// checkCandid refuses a request that goes past the batch to its tasks, if the server lets clients see only
// what their batch shows.
func (s *Server) checkCandid(what string) error {
	if s.NoPictures || s.Wrap != nil {
		return env.Errorf(env.Unsupported, "this server shows an agent only its observations, and so no %s", what)
	}
	return nil
}

// sentCopies is how often a tensor is in memory while it is sent: itself, and a frame that grows by doubling.
const sentCopies = 3

func (s *session) field(query env.FieldQuery) (reply protocol.FieldValues, err error) {
	if err := s.server.checkCandid("field"); err != nil {
		return reply, err
	}
	if err := env.CheckCount("mask", query.Mask, s.batch.Size()); err != nil {
		return reply, err
	}
	if medium := s.problem.Medium; medium != nil {
		slots := int64(query.Slots(s.batch.Size()))
		bytes := 4 * slots * int64(len(query.Points)/2*len(medium.Channels()))
		if bytes > protocol.MaxReplyBytes-slack {
			return reply, env.Errorf(env.LimitExceeded,
				"points: the values would take %s, more than a frame holds; ask for fewer points or slots", mebibytes(bytes))
		}
		bytes *= sentCopies
		if query.Source == env.Reconstruction {
			bytes += min(slots, int64(runtime.GOMAXPROCS(0))) * pool.FieldScratchBytes
		}
		if err := s.account.spend("points: so many values at once", bytes); err != nil {
			return reply, err
		}
	}
	field, err := s.pool.Field(query)
	return protocol.NewFieldValues(field), err
}

func (s *session) plan(mask []bool, effort int) (reply protocol.Plans, err error) {
	if err := s.server.checkCandid("plans"); err != nil {
		return reply, err
	}
	if s.expert == nil {
		expert, err := pool.NewExpert(s.pool)
		if err != nil {
			return reply, err
		}
		if err := s.account.hold("the slots' plans", s.footprint.slots*int64(pool.PlanBytes(s.problem)), 0); err != nil {
			return reply, err
		}
		expert.Reserve = func(bytes int64) error { return s.account.spend("effort: the planner's search", bytes) }
		s.expert = expert
	}
	plans, err := s.expert.Plan(mask, effort)
	if err != nil {
		return reply, err
	}
	var bytes int64
	for _, plan := range plans {
		bytes += int64(4*len(plan.Actions) + protocol.BinHeaderBytes + 1)
	}
	if bytes > protocol.MaxReplyBytes-slack {
		return reply, env.Errorf(env.LimitExceeded, "so many plans are more than a frame holds; ask for fewer with a mask")
	}
	return protocol.NewPlans(plans), s.account.spend("so many plans at once", (sentCopies-1)*bytes)
}
