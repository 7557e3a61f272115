package dispatch

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/mqgateway/mqgateway/internal/engine"
	"github.com/mqgateway/mqgateway/jms"
)

// A message for another engine is first put in an outbox here, atomically with its cause. There is
// one outbox for each engine and destination, so that a full queue holds up no other.
const outboxPrefix = "engine " // no bus has a space in its name

func outboxGroup(to EngineID) string { return fmt.Sprint(outboxPrefix, int(to)) }

func outbox(to EngineID, a jms.Address) engine.QueueID {
	a.Route = ""
	return engine.QueueID{Group: outboxGroup(to), Name: a.String()}
}

func isOutbox(id engine.QueueID) bool { return strings.HasPrefix(id.Group, outboxPrefix) }

// passingTo returns pc for the outbox of the engine where it is to arrive.
func (pc *parcel) passingTo(to EngineID) *parcel {
	passing, m := *pc, pc.stored()
	m.Passing = true
	passing.engine, passing.message.Payload, passing.message.Expires = to, encode(m), ArrivalDeadline(m.Message)
	return &passing
}

const (
	// outboxPause is the rest after a refusal, and the longest that a message whose queue has moved
	// to another engine goes unnoticed.
	outboxPause = 500 * time.Millisecond
	// transferTimeout bounds one attempt, should the other engine's host hang.
	transferTimeout = time.Minute
)

var transferQuota = engine.Quota{Messages: 1024, Bytes: 4 << 20, Uncounted: true}

// Carry takes a transfer to the other engine's [Dispatcher.Receive].
type Carry func(context.Context, Transfer) (Mark, error)

// RunOutbox passes on to another engine, once only, all that belongs there, until ctx ends.
//
// One batch at a time is in doubt here until the other engine's mark says whether it was accepted.
func (d *Dispatcher) RunOutbox(ctx context.Context, to EngineID, carry Carry) {
	c := courier{d: d, to: to, name: outboxGroup(to), carry: carry, resting: map[engine.QueueID]bool{}}
	pause := time.NewTicker(outboxPause)
	defer pause.Stop()
	for misplaced := c.misplaced(); ctx.Err() == nil; {
		names, changed := d.engine.Ready(c.name)
		queues := append([]engine.QueueID(nil), misplaced...)
		for _, name := range names {
			queues = append(queues, engine.QueueID{Group: c.name, Name: name})
		}
		moved, err := c.round(ctx, queues)
		switch {
		case err != nil:
			changed = nil
			if ctx.Err() == nil {
				d.alarms.Debug().Err(err).Int("to", int(to)).Msg("cannot pass messages to another engine; trying on")
			}
		case moved:
			changed = alreadyClosed
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-pause.C:
			misplaced = c.misplaced()
			c.wake()
		}
	}
}

var alreadyClosed = engine.Commit{}.Done()

type courier struct {
	d     *Dispatcher
	to    EngineID
	name  string // of its outboxes' group, and of its batch in doubt
	carry Carry
	last  uint64 // the highest batch number that the other engine is known to have seen

	// resting has the queues whose last batch was refused. They wait while true, and then go on one
	// message at a time, since a queue with little room may never have enough for a batch.
	resting map[engine.QueueID]bool
}

func (c *courier) wake() {
	for id := range c.resting {
		c.resting[id] = false
	}
}

// misplaced returns the queues here whose home has become the other engine.
func (c *courier) misplaced() (queues []engine.QueueID) {
	for _, q := range c.d.engine.Queues() {
		if q.ID.Group == "" && c.d.place(Home(c.d.settings(AddressOf(q.ID)))) == c.to {
			queues = append(queues, q.ID)
		}
	}
	return queues
}

// round gives each queue one batch.
func (c *courier) round(ctx context.Context, queues []engine.QueueID) (moved bool, err error) {
	if err := c.recover(ctx); err != nil {
		return false, err
	}
	for _, id := range queues {
		quota := transferQuota
		if waiting, refused := c.resting[id]; waiting {
			continue
		} else if refused {
			quota.Messages = 1
		}
		r, _ := c.d.QueueReader(id, "") // only a selector can be wrong
		held, err := r.Poll(ctx, quota)
		if err != nil {
			return moved, err
		}
		if delete(c.resting, id); len(held) == 0 {
			continue
		}
		accepted, err := c.send(ctx, held)
		if err != nil {
			return moved, err
		}
		if moved = moved || accepted; !accepted {
			c.resting[id] = true
		}
	}
	return moved, nil
}

// recover settles the batch that a crash or an unanswered transfer left in doubt.
func (c *courier) recover(ctx context.Context) error {
	notes, err := c.d.engine.InDoubt()
	note, inDoubt := notes[c.name]
	if !inDoubt {
		return err
	}
	t := Transfer{From: c.d.id}
	if err := json.Unmarshal(note, &t.Batch); err != nil {
		return err
	}
	_, err = c.deliver(ctx, t)
	return err
}

func (c *courier) send(ctx context.Context, held []*Held) (accepted bool, err error) {
	t := Transfer{From: c.d.id, Batch: Batch{Number: c.last + 1, Token: rand.Text()}}
	tx := c.d.Begin()
	for _, h := range held {
		t.Payloads = append(t.Payloads, h.payload)
		tx.Do(func(etx *engine.Tx) error { return etx.Remove(h.hold) }) // the other engine tells of its arrival
	}
	note, _ := json.Marshal(t.Batch) // a number and a string cannot fail
	commit, err := tx.Prepare(ctx, c.name, note)
	if err != nil {
		c.d.Release(held...)
		return false, err
	}
	if err := commit.Wait(ctx); err != nil {
		return false, err
	}
	return c.deliver(ctx, t)
}

// deliver makes a transfer and resolves its batch. After a restart the first number is too low and
// is refused, which is how the courier learns where to go on from.
func (c *courier) deliver(ctx context.Context, t Transfer) (accepted bool, err error) {
	attempt, cancel := context.WithTimeoutCause(ctx, transferTimeout, errors.New("the other engine did not answer"))
	defer cancel()
	mark, err := c.carry(attempt, t)
	if err != nil {
		return false, err
	}
	c.last, accepted = mark.Number, mark.Accepted && mark.Batch == t.Batch
	tx := c.d.Begin()
	tx.Resolve(c.name, accepted)
	_, err = tx.Submit(ctx)
	return accepted, err
}
