package track

import (
	"time"

	"github.com/otelcol-agentcat/collector/internal/track/callers"
	"github.com/otelcol-agentcat/collector/internal/track/outcome"
	"github.com/otelcol-agentcat/collector/internal/track/protocol"
)

// rolloutTime is how long two versions of a server may both answer after one was seen to take the other's place.
const rolloutTime = 10 * time.Minute

// releases follows what a server has called itself, and so tells for which calls a version can be vouched for.
type releases struct {
	current  protocol.Implementation
	namedAt  time.Time
	previous string
	// changedAt is when the version last changed, and zero if it never has.
	changedAt time.Time
	// returns counts how often in a row the previous version came back. Once is a rollback, and more is two serving at once.
	returns int
}

func (r *releases) note(server protocol.Implementation) {
	if r.current.Name != "" && server.Version != r.current.Version {
		if server.Version == r.previous && r.changedLately() {
			r.returns++
		} else {
			r.returns = 0
		}
		r.previous, r.changedAt = r.current.Version, time.Now()
	}
	r.current, r.namedAt = server, time.Now()
}

func (r *releases) twoServe() bool { return r.returns > 1 && r.changedLately() }

// replaced reports whether another version has taken the place of this one.
func (r *releases) replaced(server protocol.Implementation) bool {
	return server.Version != r.current.Version && !r.twoServe()
}

func (r *releases) changedLately() bool { return time.Since(r.changedAt) < rolloutTime }

// covers reports whether the current version served a call, if a handshake after that call has named it again.
func (r *releases) covers(o *outcome.Outcome) bool {
	// A session may still be on the old instance, which no handshake reaches.
	mayBeOnOld := o.Session != "" && r.changedLately()
	return !o.Started.Before(r.changedAt) && !mayBeOnOld && !r.twoServe()
}

// maxSessionsSeen bounds the sessions among which we look for one that comes back.
const maxSessionsSeen = 4096

// sessionEvidence tells whether a server can take a session of ours beside its clients'. Some hold
// only one: ours would end the client's, or take the place that the client is about to ask for.
type sessionEvidence struct {
	// stateless is set once a request was served without a session.
	stateless bool
	// several is set once a session was served both before and after another.
	several bool
	seen    map[uint64]bool
	last    uint64
}

// note takes the session of a request that the server has answered, or "" if it had none.
func (e *sessionEvidence) note(session string) {
	e.stateless = session == ""
	if e.stateless || e.several {
		return
	}
	if e.seen == nil || len(e.seen) >= maxSessionsSeen {
		e.seen = map[uint64]bool{}
	}
	key := callers.HashOf("session", session)
	e.several = e.seen[key] && key != e.last
	e.seen[key], e.last = true, key
}

// allowsHandshake reports whether one of ours is harmless, in the name of a caller with that session.
func (e *sessionEvidence) allowsHandshake(session string) bool {
	return e.several || e.stateless && session == ""
}
