package broker

import (
	"context"

	"github.com/mqgateway/mqgateway/internal/dispatch"
	"github.com/mqgateway/mqgateway/internal/engine"
	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
)

// A Tx gathers sends and acknowledgements that take effect together or not at all. It has one
// owner, who must end it with Commit, Submit or Rollback. It is then empty, and can be used again.
type Tx struct {
	core    *dispatch.Tx
	ids     []*mqmd.ID
	settled []*Delivery
}

// Begin starts a transaction.
func (b *Broker) Begin() *Tx { return &Tx{core: b.core().Begin()} }

// Send adds a send, which is settled against the settings now. After an error the transaction is
// as it was. Whether there is room shows only at the commit.
func (tx *Tx) Send(to jms.Address, m *jms.Message, opts ...SendOption) error {
	var o sendOptions
	for _, opt := range opts {
		opt(&o)
	}
	id, err := tx.core.Send(to, m, o.producer)
	if err == nil {
		tx.ids = append(tx.ids, id)
	}
	return err
}

// Ack adds an acknowledgement: see [Delivery.Ack].
func (tx *Tx) Ack(d *Delivery) {
	tx.core.Ack(d.held)
	tx.settled = append(tx.settled, d)
}

// Nack adds a rejection: see [Delivery.Nack].
func (tx *Tx) Nack(d *Delivery) {
	tx.core.Nack(d.held)
	tx.settled = append(tx.settled, d)
}

// Commit applies the transaction and waits until it is as safe as its messages ask. If it is
// refused, its deliveries are still outstanding.
func (tx *Tx) Commit(ctx context.Context) error { return tx.submit(ctx).Wait(ctx) }

// Submit is like [Tx.Commit] but does not wait for the disk, unless that has fallen behind.
// Transactions take effect in the order submitted and share syncs, so a sender that keeps many in
// flight is much faster. A refusal shows at once: the receipt is then done.
func (tx *Tx) Submit() Receipt { return tx.submit(context.Background()) }

func (tx *Tx) submit(ctx context.Context) Receipt {
	r := Receipt{ids: tx.ids}
	if r.commit, r.err = tx.core.Submit(ctx); r.err == nil {
		for _, d := range tx.settled {
			d.consumer.forget(d)
		}
	}
	tx.ids, tx.settled = nil, nil
	return r
}

// Rollback forgets the transaction. Its deliveries are still outstanding.
func (tx *Tx) Rollback() {
	tx.core.Rollback()
	tx.ids, tx.settled = nil, nil
}

// A Receipt is the outcome of a transaction that has been submitted.
type Receipt struct {
	commit engine.Commit
	err    error
	ids    []*mqmd.ID
}

// Done is closed when [Receipt.Wait] would not wait.
func (r Receipt) Done() <-chan struct{} { return r.commit.Done() }

// Wait returns the outcome. If ctx ends first, the transaction goes on, and the error is
// [ErrOutcomeUnknown].
func (r Receipt) Wait(ctx context.Context) error {
	if r.err != nil {
		return r.err
	}
	return r.commit.Wait(ctx)
}

// IDs returns the ids of the transaction's sends, in order. A send that repeats a DedupeID has the
// id of the first.
func (r Receipt) IDs() []mqmd.ID {
	ids := make([]mqmd.ID, len(r.ids))
	for i, id := range r.ids {
		ids[i] = *id
	}
	return ids
}
