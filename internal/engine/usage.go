package engine

import (
	"fmt"
	"time"
)

// A resource is something that can run short.
type resource uint8

const (
	memory resource = iota
	disk
	resources
)

// A refusal is of a put or a value, for want of a resource.
type refusal struct {
	share    Share
	resource resource
	err      error
}

// shortageLasts is how long after its last refusal a shortage is still told of. It outlasts the pauses of
// a link, and of a client that heeds Retry-After.
const shortageLasts = 10 * time.Second

// A Shortage is something that cannot go on.
type Shortage struct {
	Error string
	Since time.Time
}

// refusals is the record of one share's refusals for want of one resource.
type refusals struct {
	count  int64
	latest time.Time
	Shortage
}

func (e *Engine) noteRefusal(r refusal, now time.Time) {
	rs := &e.refusals[r.share][r.resource]
	if now.Sub(rs.latest) > shortageLasts {
		rs.Since = now
	}
	rs.count, rs.latest, rs.Error = rs.count+1, now, r.err.Error()
}

// ShareUsage describes one share.
type ShareUsage struct {
	Share Share
	Use
	Refusals int64 // since the engine was opened
}

// Usage describes an engine's memory and disk.
type Usage struct {
	Shares    []ShareUsage
	Limit     Use   // for the disk, what is used and what new messages could still have
	Cached    int64 // bytes of payloads that the log has too
	Waste     int64 // bytes of log that compaction can free
	Shortages []Shortage
}

// Usage describes the engine's memory and disk.
func (e *Engine) Usage() Usage {
	e.mu.Lock()
	defer e.mu.Unlock()
	now, s := e.advance().time(), e.state
	u := Usage{Cached: s.payloads.cachedBytes, Waste: s.ledger.reclaimable()}
	u.Limit = Use{Memory: e.config.Memory, Disk: s.accounts.total().Disk + max(0, e.diskFree())}
	for share := range shares {
		su := ShareUsage{Share: share, Use: s.accounts.shares[share].Use}
		for _, rs := range e.refusals[share] {
			su.Refusals += rs.count
			if now.Sub(rs.latest) <= shortageLasts {
				u.Shortages = append(u.Shortages, rs.Shortage)
			}
		}
		u.Shares = append(u.Shares, su)
	}
	if e.compaction.Error != "" {
		u.Shortages = append(u.Shortages, e.compaction)
	}
	for _, q := range s.queues {
		if q.damaged > 0 {
			text := fmt.Sprintf("queue %s has messages that are damaged on disk, %d in all: browse shows them, and purge removes them", q.id, q.damaged)
			u.Shortages = append(u.Shortages, Shortage{text, q.damagedSince})
		}
	}
	return u
}
