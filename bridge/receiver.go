package bridge

import (
	"context"
	"errors"
	"time"

	"github.com/mqgateway/mqgateway/internal/dispatch"
	"github.com/mqgateway/mqgateway/internal/driver"
	"github.com/mqgateway/mqgateway/internal/engine"
	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/transportmap"
)

// recheck is how long a message that found no room is taken to be still at the head of its queue.
const recheck = 10 * time.Second

// A receiver gets the messages of one queue or subscription, and stores them.
type receiver struct {
	link     *link
	session  *session
	inbox    inbox
	protocol protocol
	gauge    gauge
	picker   picker // nil until the source is open

	// The message that last found no room. Asking MQ for it at each try would raise its
	// BackoutCount, by which other programs know poison.
	unplaced   *dispatch.Incoming
	unplacedAt time.Time
}

func newReceiver(f *flow, s *session) *receiver {
	return &receiver{link: f.link, session: s, inbox: newInbox(f), protocol: newProtocol(f, s), gauge: newGauge(f, s)}
}

func (r *receiver) close() { r.session.close() }

func (r *receiver) carry(ctx context.Context, patient bool) error {
	if err := r.prepare(); err != nil {
		return r.session.abandon(err)
	}
	if !r.protocol.cleared(ctx, patient) {
		return nil
	}
	for limit := r.gauge.limit; ; patient = false {
		got, sound, err := r.receive(ctx, limit, patient)
		if err != nil {
			r.picker.rewind()
			err = r.session.abandon(err)
		}
		switch {
		case r.gauge.learn(got, err):
			limit = r.gauge.limit
		case err != nil && sound > 0 && reactionTo(err) != reconnect:
			limit = sound
		default:
			return err
		}
	}
}

// prepare returns nil if a batch may begin.
func (r *receiver) prepare() error {
	if err := r.link.core.Engine().Err(); err != nil {
		return err
	}
	if err := r.protocol.settle(); err != nil {
		return err
	}
	if r.unplaced != nil && time.Since(r.unplacedAt) < recheck {
		if err := r.inbox.fits(r.session.life, *r.unplaced); err != nil {
			return err
		}
	}
	if r.unplaced = nil; r.picker != nil {
		return nil
	}
	return r.open()
}

func (r *receiver) open() (err error) {
	var h driver.Handle
	if from := r.inbox.address; from.Topic {
		h, err = r.session.subscribe(subscriptionName(from), from.Name)
	} else {
		h, err = r.session.open(objectOf(from), r.link.inputAccess(r.inbox.source))
	}
	switch {
	case err != nil:
	case r.link.shares(r.inbox.source):
		r.picker = &sharedPicker{link: r.link, session: r.session, handle: h}
	default:
		r.picker = &headPicker{session: r.session, handle: h, browses: r.link.SyncQueue != ""}
	}
	return err
}

func subscriptionName(topic jms.Address) string { return "mqgateway:" + topic.Bus + ":" + topic.Name }

// shares reports whether a source holds others' messages too.
func (s *settings) shares(from transportmap.Source) bool {
	return s.ReturnQueueShared && from.From == s.returnQueue
}

func (s *settings) inputAccess(from transportmap.Source) driver.Access {
	if s.SyncQueue != "" || s.shares(from) {
		return driver.Input | driver.Browse
	}
	return driver.Input
}

// receive makes one batch, and says how many messages it got. If one was too large for the channel
// or found no room here, it says how many sound ones came before that.
func (r *receiver) receive(ctx context.Context, limit int, patient bool) (got, sound int, err error) {
	if some, err := r.picker.await(ctx, limit, patient); err != nil || !some {
		return 0, 0, err
	}
	if err := r.protocol.begin(); err != nil {
		return 0, 0, err
	}
	var arrivals []dispatch.Incoming
	for bytes := 0; len(arrivals) < limit && bytes < batchBytes; {
		m, err := r.picker.next(ctx)
		if driver.ReasonOf(err) == mqmd.ReasonDataLengthError {
			return len(arrivals), len(arrivals), err
		} else if err != nil {
			return len(arrivals), 0, err
		} else if m == nil {
			break
		}
		a, err := r.inbox.sort(answerID(m), func(body jms.BodyMode) (*jms.Message, error) { return r.decode(*m, body) })
		if err != nil {
			return len(arrivals), 0, err
		}
		arrivals, bytes = append(arrivals, a), bytes+len(m.Data)
	}
	if len(arrivals) == 0 {
		return 0, 0, r.session.backout()
	}
	d := r.inbox.deliver(arrivals)
	err = r.protocol.commit(batch{d.tx, len(arrivals), d.answers})
	if !errors.Is(err, engine.ErrFull) {
		return len(arrivals), 0, err
	} else if d.fitted == 0 {
		r.unplaced, r.unplacedAt = new(arrivals[0]), time.Now()
		err = messageError{arrivals[0].Message.ID, err}
	}
	return len(arrivals), d.fitted, err
}

// answerID returns the id by which m names its request. With no CorrelId, it can have only the
// request's MsgId for its own.
func answerID(m *mqmd.Message) mqmd.ID {
	if m.CorrelID.IsZero() {
		return m.MsgID
	}
	return m.CorrelID
}

func (r *receiver) decode(raw mqmd.Message, body jms.BodyMode) (*jms.Message, error) {
	return decodeMQ(&r.link.settings, r.session, raw, body, r.link.core.Engine().Now())
}

// decodeMQ returns a message as applications see it. With an error it returns it undecoded, as bytes.
func decodeMQ(link *settings, s *session, raw mqmd.Message, body jms.BodyMode, now time.Time) (*jms.Message, error) {
	l := jms.Link{Bus: link.Name, QueueManager: link.QueueManager, Body: body, Now: now}
	// Where another queue manager may answer next time, addresses keep the name of this one.
	if !link.namesQueueManager() && len(link.Addresses) == 1 {
		l.QueueManager = s.conn.QueueManager().Name
	}
	return dispatch.FromMQ(raw, l)
}
