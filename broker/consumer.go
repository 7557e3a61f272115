package broker

import (
	"bytes"
	"container/list"
	"context"
	"iter"
	"sync"

	"github.com/mqgateway/mqgateway/internal/dispatch"
	"github.com/mqgateway/mqgateway/internal/engine"
	"github.com/mqgateway/mqgateway/jms"
)

// A ConsumeOption modifies a consumer or a browse.
type ConsumeOption func(*consumeOptions)

type consumeOptions struct{ selector string }

// WithSelector chooses messages by a JMS selector. Empty text chooses all.
func WithSelector(text string) ConsumeOption { return func(o *consumeOptions) { o.selector = text } }

func (b *Broker) reader(from jms.Address, opts []ConsumeOption) (*dispatch.Reader, error) {
	var o consumeOptions
	for _, opt := range opts {
		opt(&o)
	}
	return b.core().Reader(from, o.selector)
}

// A Consumer receives from one queue, by priority and then arrival. Each message goes to one
// consumer. Its methods may be called from any goroutine.
type Consumer struct {
	broker *Broker
	reader *dispatch.Reader
	life   context.Context
	end    context.CancelCauseFunc

	mu          sync.Mutex
	outstanding list.List // of *Delivery, oldest first
}

// Consume returns a consumer of a local queue, or of an alias of one.
func (b *Broker) Consume(from jms.Address, opts ...ConsumeOption) (*Consumer, error) {
	r, err := b.reader(from, opts)
	if err != nil {
		return nil, err
	}
	c := &Consumer{broker: b, reader: r}
	c.life, c.end = context.WithCancelCause(context.Background())
	return c, nil
}

// Receive waits for a message. If ctx has ended already, it still returns one that is ready.
func (c *Consumer) Receive(ctx context.Context) (*Delivery, error) {
	ds, err := c.ReceiveBatch(ctx, 1)
	if err != nil {
		return nil, err
	}
	return ds[0], nil
}

// batchBytes ends a batch early, so that large messages come few at a time.
const batchBytes = 1 << 20

// ReceiveBatch is like [Consumer.Receive], but returns up to limit messages if they are ready.
// They share one sync, so this is the faster way to receive assured messages.
func (c *Consumer) ReceiveBatch(ctx context.Context, limit int) ([]*Delivery, error) {
	if c.life.Err() != nil {
		return nil, ErrClosed
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.life, func() { cancel(ErrClosed) })()
	held, err := c.reader.Take(ctx, engine.Quota{Messages: limit, Bytes: batchBytes})
	if err != nil {
		return nil, err
	}
	ds := make([]*Delivery, len(held))
	for i, h := range held {
		ds[i] = &Delivery{Message: detached(h.Message.Message), held: h, consumer: c}
	}
	if !c.remember(ds) {
		c.broker.core().Release(held...)
		return nil, ErrClosed
	}
	return ds, nil
}

// detached returns a copy of m that an application may change.
func detached(m *jms.Message) *jms.Message {
	m = m.Clone()
	m.Body = bytes.Clone(m.Body)
	return m
}

// remember reports false if the consumer has been closed.
func (c *Consumer) remember(ds []*Delivery) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life.Err() != nil {
		return false
	}
	for _, d := range ds {
		d.place = c.outstanding.PushBack(d)
	}
	return true
}

func (c *Consumer) forget(d *Delivery) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.outstanding.Remove(d.place)
}

// Close ends the consumer, and returns its outstanding deliveries to their places in the queue.
// The oldest counts as a failed delivery, since it may be what stopped the application; those
// behind it were only waiting.
func (c *Consumer) Close() {
	c.mu.Lock()
	c.end(ErrClosed)
	var held []*dispatch.Held
	for c.outstanding.Len() > 0 {
		held = append(held, c.outstanding.Remove(c.outstanding.Front()).(*Delivery).held)
	}
	c.mu.Unlock()
	if len(held) == 0 {
		return
	}
	tx := c.broker.core().Begin()
	tx.Abandon(held[0])
	for _, h := range held[1:] {
		tx.Release(h)
	}
	if _, err := tx.Submit(context.Background()); err != nil {
		c.broker.core().Release(held...) // the oldest was settled meanwhile
	}
}

// A Delivery is a message that has been received. It stays on its queue, hidden from other
// consumers, until it is acknowledged or rejected or its consumer is closed.
type Delivery struct {
	*jms.Message

	held     *dispatch.Held
	consumer *Consumer
	place    *list.Element
}

// Ack removes the message from its queue. When it returns nil, the message will not come again.
func (d *Delivery) Ack(ctx context.Context) error {
	tx := d.consumer.broker.Begin()
	tx.Ack(d)
	return tx.Commit(ctx)
}

// Nack rejects the message. It comes again after its queue's redelivery delay, and goes to the
// exception destination when it has failed as often as the queue allows.
func (d *Delivery) Nack(ctx context.Context) error {
	tx := d.consumer.broker.Begin()
	tx.Nack(d)
	return tx.Commit(ctx)
}

// Browse yields a queue's messages in the order of delivery, unacknowledged ones included, and
// takes none. It is no snapshot: it misses messages that arrive behind it. An error ends it.
func (b *Broker) Browse(ctx context.Context, from jms.Address, opts ...ConsumeOption) iter.Seq2[*jms.Message, error] {
	return func(yield func(*jms.Message, error) bool) {
		r, err := b.reader(from, opts)
		if err != nil {
			yield(nil, err)
			return
		}
		for m, err := range r.Browse(ctx) {
			if err == nil {
				m = detached(m)
			}
			if !yield(m, err) {
				return
			}
		}
	}
}
