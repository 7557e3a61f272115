package dispatch

import (
	"errors"

	"github.com/mqgateway/mqgateway/internal/engine"
	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/transportmap"
)

// Send adds an application's message, and leaves m as it is. After an error the transaction is as
// it was. The id is final once the transaction is submitted: a repeat gets that of the first send.
func (tx *Tx) Send(to jms.Address, m *jms.Message, producer string) (*mqmd.ID, error) {
	sent := *m
	sent.ID, sent.Timestamp = jms.NewID(), tx.d.engine.Now()
	sent.Source, sent.DeliveryCount = "", 0
	p, err := tx.d.plan(transportmap.Send{To: to, Message: &sent, Producer: producer, Now: sent.Timestamp})
	if err != nil {
		return nil, err
	}
	if p.QueuePoint {
		return nil, refused("%s is an MQ queue point, and no link serves it", to)
	}
	a := tx.arrival(p)
	if err := tx.stage(len(a.parcel.message.Payload)); err != nil {
		return nil, err
	}
	tx.Do(a.accept)
	return &a.id, nil
}

// Forward adds a message that came over a link. There is nobody to refuse, so one that cannot go
// to its destination is set aside. A full queue fails the transaction with [engine.ErrFull]: the
// link leaves the message where it is.
func (tx *Tx) Forward(to jms.Address, m *jms.Message) {
	d := tx.d
	m = d.stamped(m)
	p, err := d.plan(transportmap.Send{To: to, Message: m, Now: d.engine.Now(), Forwarded: true})
	if err != nil {
		tx.Reject(to, m, causeOf(err))
		return
	}
	a := tx.arrival(p)
	tx.Do(func(etx *engine.Tx) error {
		err := a.accept(etx)
		if errors.Is(err, transportmap.ErrUnknownDestination) || errors.Is(err, transportmap.ErrRefused) {
			return tx.undeliverable(&Message{m, p.Returns}, p.Address, causeOf(err), withinLimits)(etx)
		}
		return err
	})
}

// Reject sets aside a message that came over a link, on the exception destination of the place
// that it was bound for or, if it had none, came from.
func (tx *Tx) Reject(at jms.Address, m *jms.Message, c Cause) {
	m = tx.d.stamped(m)
	var returns transportmap.Returns
	if m.Reports[mqmd.Exception].Or(mqmd.NoReport) != mqmd.NoReport {
		if returns.Reports[mqmd.Exception] = m.ReportTo; m.ReportTo.IsZero() {
			returns.Reports[mqmd.Exception] = m.ReplyTo
		}
	}
	tx.Do(tx.undeliverable(&Message{m, returns}, at, c, withinLimits))
}

// stamped returns m, or a copy if it lacks an id or a timestamp.
func (d *Dispatcher) stamped(m *jms.Message) *jms.Message {
	if !m.ID.IsZero() && !m.Timestamp.IsZero() {
		return m
	}
	m = m.Clone()
	if m.ID.IsZero() {
		m.ID = jms.NewID()
	}
	if m.Timestamp.IsZero() {
		m.Timestamp = d.engine.Now()
	}
	return m
}

// An arrival is a message on its way to its queue, with all that its arrival causes.
type arrival struct {
	tx      *Tx
	id      mqmd.ID
	parcel  *parcel
	journal *parcel // nil unless asked for
	coa     step    // nil unless it is ours to make
	claim   *claim  // nil unless its answers come back over a link
}

func (tx *Tx) arrival(p transportmap.Plan) *arrival {
	a := &arrival{tx: tx, id: p.Message.ID, parcel: pack(p)}
	a.claim = newClaim(&Message{p.Message, p.Returns}, p.Destination)
	if p.Message.Journal && p.Address != systemJournal {
		a.journal = tx.d.keep(p.Message, systemJournal, p.Address, "")
	}
	if p.Address.Bus == "" {
		a.coa = tx.d.report(&Message{p.Message, p.Returns}, mqmd.COA, mqmd.FeedbackCOA)
	}
	return a
}

// accept is the arrival's step. If it refuses the message, it has changed nothing; after
// [engine.ErrFull] it may have.
func (a *arrival) accept(etx *engine.Tx) error {
	d, p := a.tx.d, &a.parcel.plan
	m := p.Message
	if m.DedupeID != "" {
		if first, repeated := etx.Get(dedupeKey(p)); repeated {
			copy(a.id[:], first)
			return nil
		}
	}
	if err := a.claim.check(d, etx); err != nil {
		return err
	}
	err := d.put(etx, a.parcel, withinLimits)
	if errors.Is(err, engine.ErrFull) && m.Reliability == jms.BestEffortNonpersistent {
		a.tx.after = append(a.tx.after, func() { d.shed.add(p.Address, 1) })
		return nil
	} else if err != nil {
		return err
	}
	a.claim.make(d, etx, claimLife, false)
	if m.DedupeID != "" {
		// As durable as the message: if a crash takes that, the repeat must get through.
		etx.Set(dedupeKey(p), engine.Value{
			Data: append([]byte(nil), a.id[:]...), Durability: a.parcel.message.Durability,
			Expires: d.engine.Now().Add(d.dedupeWindow),
		})
	}
	if n := len(m.Properties); n > 0 && p.Address.Bus != "" && !m.MQ.IncludeRFH2.Or(true) {
		a.tx.after = append(a.tx.after, func() { d.dropped.add(p.Address, n) })
	}
	if a.journal != nil {
		if err := d.put(etx, a.journal, withinLimits); err != nil {
			return err
		}
	}
	return a.coa.run(etx)
}

func dedupeKey(p *transportmap.Plan) engine.Key {
	return engine.Key("dedupe/" + p.Address.String() + "\x00" + p.Message.DedupeID)
}

// run does nothing for a nil step.
func (s step) run(etx *engine.Tx) error {
	if s == nil {
		return nil
	}
	return s(etx)
}
