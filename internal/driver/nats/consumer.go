package nats

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mqgateway/mqgateway/internal/driver"
	"github.com/mqgateway/mqgateway/mqmd"
)

const (
	// ackWait is how long the messages of a reader that has died wait to be delivered again.
	ackWait = 5 * time.Second
	// redeliveryLag is how long after its AckWait a server may take to offer a message again.
	redeliveryLag = 250 * time.Millisecond
)

var notInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

func durableOf(s driver.Source) string {
	if s.Durable != "" {
		return s.Durable
	}
	name := s.Address.Name
	return fmt.Sprintf("mqgateway-%.64s-%08x", notInName.ReplaceAllString(name, "_"), crc32.ChecksumIEEE([]byte(name)))
}

// findConsumer returns the source's consumer, if it is one that loses nothing.
func (p *peer) findConsumer(ctx context.Context, s driver.Source, subject string) (jetstream.Consumer, error) {
	c, err := p.js.Consumer(ctx, s.Stream, durableOf(s))
	unfit := func(why string) error {
		return driver.Faultf(mqmd.ReasonOptionNotValidForType, "consumer %s of stream %s %s", durableOf(s), s.Stream, why)
	}
	switch {
	case errors.Is(err, jetstream.ErrNotPullConsumer):
		return nil, unfit("is not a pull consumer")
	case errors.Is(err, nats.ErrNoResponders):
		return nil, driver.Faultf(mqmd.ReasonUnknownObjectName, "JetStream is not enabled, or is unavailable: %w", err)
	case err != nil:
		return nil, fmt.Errorf("stream %s: %w", s.Stream, err)
	}
	switch config := c.CachedInfo().Config; {
	case config.AckPolicy == jetstream.AckNonePolicy:
		return nil, unfit("takes no acknowledgements, so a failure would lose messages")
	case config.HeadersOnly:
		return nil, unfit("delivers no bodies")
	case config.FilterSubject != "" && config.FilterSubject != subject:
		return nil, unfit("is for the subject " + config.FilterSubject)
	}
	return c, nil
}

func (p *peer) consume(ctx context.Context, s driver.Source, subject string) (*consumer, error) {
	found, err := p.findConsumer(ctx, s, subject)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		found, err = p.js.CreateConsumer(ctx, s.Stream, jetstream.ConsumerConfig{
			Durable: durableOf(s), FilterSubject: subject, AckPolicy: jetstream.AckExplicitPolicy, AckWait: ackWait,
		})
	}
	if err != nil {
		return nil, err
	}
	c, info := &consumer{peer: p, source: s, from: found}, found.CachedInfo()
	if most := info.Config.MaxRequestBatch; most > 0 {
		c.source.Batch = min(s.Batch, most)
	}
	if info.NumAckPending > 0 {
		c.opens = time.Now().Add(info.Config.AckWait + redeliveryLag)
	}
	p.leave = c.giveBack
	return c, nil
}

// A consumer is the feed of a stream.
type consumer struct {
	peer   *peer
	source driver.Source
	from   jetstream.Consumer
	held   []jetstream.Msg
	// opens is when what an earlier reader left unacknowledged is due again. Reading sooner would let
	// newer messages overtake it.
	opens time.Time
}

func (c *consumer) Peek(ctx context.Context, wait time.Duration) (seen driver.Glimpse, err error) {
	err = c.peer.call(ctx, "read stream "+c.source.Stream, func(ctx context.Context) error {
		if err := c.fill(ctx, wait); err != nil {
			return err
		}
		for _, m := range c.held {
			at, err := m.Metadata()
			if err != nil {
				return err
			}
			in := c.peer.incoming(c.source, &nats.Msg{Subject: m.Subject(), Header: m.Headers(), Data: m.Data()})
			// The time tells a stream from a later one of the same name.
			in.Key = fmt.Sprintf("%x.%x", at.Sequence.Stream, at.Timestamp.UnixNano())
			seen.Messages = append(seen.Messages, in)
		}
		return nil
	})
	return seen, err
}

func (c *consumer) fill(ctx context.Context, wait time.Duration) error {
	if len(c.held) > 0 { // they found no room, and must not go to another reader meanwhile
		for _, m := range c.held {
			if err := m.InProgress(); err != nil {
				return err
			}
		}
		return nil
	}
	if closed := time.Until(c.opens); closed > 0 {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(closed, wait)):
			return c.peer.conn.FlushWithContext(ctx)
		}
	}
	if err := c.collect(c.from.FetchNoWait(c.source.Batch)); err != nil || len(c.held) > 0 || wait == 0 {
		return err
	}
	// A fetch that waits returns only when it is full.
	return c.collect(c.from.Fetch(1, jetstream.FetchMaxWait(wait)))
}

func (c *consumer) collect(batch jetstream.MessageBatch, err error) error {
	if err != nil {
		return err
	}
	for m := range batch.Messages() {
		c.held = append(c.held, m)
	}
	if c.peer.conn.IsClosed() {
		return nats.ErrConnectionClosed
	}
	return batch.Error()
}

// Remove waits only for the last acknowledgement, since a server takes them in order.
func (c *consumer) Remove(ctx context.Context, n int) error {
	defer func() { c.held = slices.Delete(c.held, 0, n) }()
	return c.peer.call(ctx, "acknowledge to stream "+c.source.Stream, func(ctx context.Context) error {
		for _, m := range c.held[:n-1] {
			if err := m.Ack(); err != nil {
				return err
			}
		}
		return c.held[n-1].DoubleAck(ctx)
	})
}

func (c *consumer) giveBack() {
	for _, m := range c.held {
		_ = m.Nak() // or else it comes again after its AckWait
	}
}
