package conformance

import (
	"slices"

	"github.com/wakegym/wakegym/env"
)

// offers sends a request that a server need not perform, and tells whether it did. The reply is then in b.frame.
func (b *batch) offers(request object) bool {
	op := request["op"].(string)
	b.send(request)
	_, refusal := b.receive(op)
	if refusal == nil {
		return true
	}
	b.require(refusal.Code == env.Unsupported || refusal.Code == env.BadRequest,
		"%s is refused with %.40q: %.200q", op, refusal.Code, refusal.Message)
	b.goesOn()
	return false
}

// takeSnapshots ends the rule unless the server has snapshots. A released one could only say so by bad_request.
func (b *batch) takeSnapshots(mask ...byte) list {
	request := object{"op": "snapshot", "mask": mask}
	if !b.offers(request) {
		b.skip("the server takes no snapshots of this environment")
	}
	return b.ask(request, object{"snapshots": list{anything}})["snapshots"].(list)
}

// refuseSnapshot requires bad_state, or else a server that has no snapshots.
func (b *batch) refuseSnapshot(what string) {
	b.send(object{"op": "snapshot"})
	_, refusal := b.receive(what)
	b.require(refusal != nil, "%s is accepted; want %s", what, env.BadState)
	b.require(slices.Contains([]env.Code{env.BadState, env.Unsupported, env.BadRequest}, refusal.Code),
		"%s is refused with %.40q; want %s", what, refusal.Code, env.BadState)
}
