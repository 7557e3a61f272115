package httpapi

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/mqgateway/mqgateway/broker"
)

// A leaseID names a lease, and cannot be guessed.
type leaseID string

// A lease stands in for the connection that an HTTP client lacks: it holds one delivery for a time.
// When an acknowledgement and the timer race, the broker lets exactly one settle the delivery.
type lease struct {
	id       leaseID
	delivery *broker.Delivery
	consumer *broker.Consumer // shared by the leases of one receive; once they are settled it holds nothing
	bytes    int64
	timer    *time.Timer
}

// leases is the table of the leases in force.
type leases struct {
	limits Limits
	expire func(*lease)

	mu     sync.Mutex
	byID   map[leaseID]*lease
	bytes  int64
	roomy  context.Context // ends when the table fills, and is replaced when it has room again
	filled context.CancelCauseFunc
}

func newLeases(l Limits, expire func(*lease)) *leases {
	t := &leases{limits: l, expire: expire, byID: map[leaseID]*lease{}}
	t.roomy, t.filled = context.WithCancelCause(context.Background())
	return t
}

// room returns how many more leases fit, and a context that ends when none does. Waiting polls
// reserve nothing, so idle clients cost no room; those that complete at one moment can overshoot.
func (t *leases) room() (int, context.Context) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.limits.Leases - len(t.byID), t.roomy
}

// account brings roomy up to date. The caller holds mu.
func (t *leases) account() {
	if len(t.byID) >= t.limits.Leases || t.bytes >= t.limits.Buffered {
		t.filled(full.errorf("%d messages of %d bytes are under lease, which is the limit: acknowledge some first", len(t.byID), t.bytes))
	} else if t.roomy.Err() != nil {
		t.roomy, t.filled = context.WithCancelCause(context.Background())
	}
}

func (t *leases) grant(c *broker.Consumer, deliveries []*broker.Delivery, length time.Duration) []*lease {
	t.mu.Lock()
	defer t.mu.Unlock()
	granted := make([]*lease, len(deliveries))
	for i, d := range deliveries {
		l := &lease{id: leaseID(rand.Text()), delivery: d, consumer: c, bytes: sizeOf(d.Message)}
		l.timer = time.AfterFunc(length, func() { t.expire(l) })
		granted[i], t.byID[l.id] = l, l
		t.bytes += l.bytes
	}
	t.account()
	return granted
}

func errLeaseEnded(id leaseID) error {
	return leaseEnded.errorf("lease %.40q is not in force: it was settled already, ran out, or ended with a restart", id)
}

func (t *leases) find(id leaseID) (*lease, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if l := t.byID[id]; l != nil {
		return l, nil
	}
	return nil, errLeaseEnded(id)
}

func (t *leases) all() []*lease {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Values(t.byID))
}

// renew makes a lease run out after length, unless it has run out already.
func (t *leases) renew(id leaseID, length time.Duration) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	l := t.byID[id]
	if l == nil || !l.timer.Stop() {
		return errLeaseEnded(id)
	}
	l.timer.Reset(length)
	return nil
}

// postpone has a lease that has run out expire once more.
func (t *leases) postpone(l *lease, delay time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byID[l.id] == l {
		l.timer.Reset(delay)
	}
}

// forget drops leases whose deliveries have been settled.
func (t *leases) forget(settled ...*lease) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, l := range settled {
		if t.byID[l.id] == l {
			l.timer.Stop()
			delete(t.byID, l.id)
			t.bytes -= l.bytes
		}
	}
	t.account()
}

// release returns the messages of whole receives to their queues, as when a connection drops.
func (t *leases) release(held []*lease) {
	t.forget(held...)
	for _, l := range held {
		l.consumer.Close()
	}
}
