package dispatch

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/mqgateway/mqgateway/internal/engine"
	"github.com/mqgateway/mqgateway/internal/history"
	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/transportmap"
)

// Sweep is an operator's order to move or purge messages.
type Sweep struct {
	From     jms.Address // as [Source] gives it
	Selector string
	Limit    int // 0 is none
	Purge    bool
	To       jms.Address // zero sends each message to its original destination
}

// Tally is what a sweep has done.
type Tally struct {
	Count    int
	Left     int
	Refusals []Refusal // of the first that were left
}

// Refusal says why a message was left where it is.
type Refusal struct {
	ID     mqmd.ID
	Reason string
}

const (
	maxRefusals = 100
	sweepWindow = 1024 // transactions that may wait for the disk together
)

// Add adds another sweep's tally.
func (t *Tally) Add(other Tally) {
	t.Count += other.Count
	t.Left += other.Left
	t.Refusals = append(t.Refusals, other.Refusals[:min(len(other.Refusals), maxRefusals-len(t.Refusals))]...)
}

type sweeper struct {
	Sweep
	d       *Dispatcher
	pass    *engine.Sweep
	tally   Tally
	pending []engine.Commit
	full    map[jms.Address]error // stays so for the whole sweep, or later messages would overtake
}

// Sweep carries out an order, one transaction to a message. The tally holds after an error too.
func (d *Dispatcher) Sweep(ctx context.Context, order Sweep) (Tally, error) {
	r, err := d.Reader(order.From, order.Selector)
	if err != nil {
		return Tally{}, err
	}
	s := sweeper{Sweep: order, d: d, pass: d.engine.Sweep(r.queue), full: map[jms.Address]error{}}
	var failure error
	err = s.pass.Each(ctx, func(seen engine.Seen) bool {
		var m Message
		if m, failure = unpack(seen.Stored); failure == nil && (r.selector == nil || r.selector.Matches(m.Message)) {
			failure = s.visit(ctx, seen, &m)
		}
		return failure == nil && (s.Limit == 0 || s.tally.Count+len(s.pending) < s.Limit)
	})
	err = cmp.Or(s.confirm(ctx), failure, err)
	return s.tally, err
}

// visit returns an error only if the sweep cannot go on.
func (s *sweeper) visit(ctx context.Context, seen engine.Seen, m *Message) error {
	commit, err := s.submit(ctx, seen, m)
	switch {
	case err == nil:
		if s.pending = append(s.pending, commit); len(s.pending) == sweepWindow {
			return s.confirm(ctx)
		}
	case errors.Is(err, engine.ErrGone):
	case errors.Is(err, engine.ErrBusy), errors.Is(err, engine.ErrFull),
		errors.Is(err, transportmap.ErrRefused), errors.Is(err, transportmap.ErrUnknownDestination):
		s.tally.Add(Tally{Left: 1, Refusals: []Refusal{{m.ID, err.Error()}}})
	default:
		return err
	}
	return nil
}

func (s *sweeper) submit(ctx context.Context, seen engine.Seen, m *Message) (engine.Commit, error) {
	tx, claim := s.d.Begin(), newClaim(m, transportmap.Destination{Address: s.From})
	tx.Do(func(etx *engine.Tx) error {
		claim.withdraw(s.d, etx)
		s.d.history.Stage(history.Event{ID: m.ID, Kind: history.Removed, Queue: QueueOf(s.From)})
		return s.pass.Evict(etx, seen)
	})
	if s.Purge {
		return tx.Submit(ctx)
	}
	pc, err := s.redirect(m.Message)
	if err != nil {
		return engine.Commit{}, err
	}
	a := tx.arrival(pc)
	a.moved = true
	tx.Do(a.accept)
	commit, err := tx.Submit(ctx)
	if errors.Is(err, engine.ErrFull) {
		s.full[pc.plan.Address] = err
	}
	return commit, err
}

// redirect settles a message afresh for its new destination.
func (s *sweeper) redirect(m *jms.Message) (*parcel, error) {
	to := cmp.Or(s.To, m.OriginalDestination)
	if to.IsZero() {
		return nil, refused("it has no original-destination, so name where it should go")
	}
	m.ExceptionReason, m.OriginalDestination, m.DeliveryCount = "", jms.Address{}, 0
	m.DedupeID = "" // or a replay would pass for a repeat of the first send, and vanish
	if s.From.Bus == "" {
		m.TimeToReachQueue = jms.Optional[time.Duration]{} // it has reached one
	}
	p, err := plan(s.d.Table(), transportmap.Send{To: to, Message: m, Now: s.d.engine.Now(), Forwarded: true})
	switch {
	case err != nil:
		return nil, err
	case p.QueuePoint:
		return nil, refused("%s is an MQ queue point, which no move can reach atomically", to)
	}
	return pack(p), s.full[p.Address]
}

// confirm counts what has been submitted, once it is on disk. It outlasts ctx, so that a sweep
// that is cut short still knows its count.
func (s *sweeper) confirm(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	pending := s.pending
	s.pending = nil
	for _, commit := range pending {
		if err := commit.Wait(ctx); err != nil {
			return err
		}
		s.tally.Count++
	}
	return nil
}
