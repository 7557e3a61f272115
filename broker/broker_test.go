package broker_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mqgateway/mqgateway/broker"
	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/rfh2"
	"github.com/mqgateway/mqgateway/transportmap"
)

func TestOrderOfDelivery(t *testing.T) {
	for transactional, want := range map[bool][]string{false: {"c", "b", "d", "a"}, true: {"a", "b", "c", "d"}} {
		b := newBus(t, transportmap.Queue{Transactional: transactional})
		for i, priority := range []mqmd.Priority{0, 4, 9, 4} {
			b.send(orders, jms.Message{Body: []byte{"abcd"[i]}, Priority: jms.Some(priority)})
		}
		b.crash()
		b.holds(orders, want...)
	}
}

func TestWhatEachReliabilitySurvives(t *testing.T) {
	// submitAll sends one of each while the disk stalls, and returns those that are confirmed.
	submitAll := func(b *bus) (confirmed []string) {
		for r := jms.BestEffortNonpersistent; r <= jms.AssuredPersistent; r++ {
			tx := b.Begin()
			b.check(tx.Send(orders, &jms.Message{Body: []byte(r.String()), Reliability: r}))
			select {
			case <-tx.Submit(b.ctx()).Done():
				confirmed = append(confirmed, r.String())
			default:
			}
		}
		return confirmed
	}
	b := newBus(t, transportmap.Queue{})
	b.disk.Hold()
	confirmed := submitAll(b)
	if len(confirmed) != 4 || confirmed[3] != "reliable-persistent" {
		t.Errorf("confirmed before any sync: %q", confirmed)
	}
	b.holds(orders, confirmed...)
	b.crash()
	b.holds(orders)

	submitAll(b)
	b.restart()
	b.holds(orders, "reliable-persistent", "assured-persistent")
}

func TestAFullQueueRefusesOrSheds(t *testing.T) {
	b := newBus(t, options(transportmap.Options{MaxDepth: jms.Some(1)}))
	b.send(orders, text("first"))
	if _, err := b.Send(b.ctx(), orders, &jms.Message{Reliability: jms.ExpressNonpersistent}); !errors.Is(err, broker.ErrFull) {
		t.Errorf("got %v", err)
	}
	b.send(orders, jms.Message{Reliability: jms.BestEffortNonpersistent})
	if q := b.status(orders); q.Shed != 1 || q.Depth != 1 {
		t.Errorf("status %+v", q)
	}
	b.take(orders)
	b.send(orders, text("room again"))
}

func TestRefusals(t *testing.T) {
	b := newBus(t, transportmap.Queue{}, func(s *transportmap.Settings) {
		s.Buses = map[string]transportmap.Bus{"mq": {Driver: transportmap.DriverSim, Transport: transportmap.Fields{"ccsid": transportmap.Literal("500")}}}
	})
	foreign := jms.Address{Name: "Q", Bus: "mq"}
	send := func(to jms.Address, m jms.Message) error { _, err := b.Send(b.ctx(), to, &m); return err }
	consume := func(from jms.Address, selector string) error {
		_, err := b.Consume(from, broker.WithSelector(selector))
		return err
	}
	for cause, tc := range map[string]struct{ got, want error }{
		"ordres":       {send(jms.Address{Name: "ordres"}, text("")), broker.ErrUnknownDestination},
		"U+4E16":       {send(foreign, text("世")), broker.ErrRefused},
		"nowhere":      {consume(jms.Address{Name: "nowhere"}, ""), broker.ErrUnknownDestination},
		"inbound rule": {consume(foreign, ""), broker.ErrRefused},
		"selector":     {consume(orders, "a = "), broker.ErrRefused},
		"memory":       {send(orders, jms.Message{Body: make([]byte, 2<<20), Reliability: jms.ExpressNonpersistent}), broker.ErrRefused},
	} {
		if !errors.Is(tc.got, tc.want) || !strings.Contains(tc.got.Error(), cause) {
			t.Errorf("got %v, want %v naming %q", tc.got, tc.want, cause)
		}
	}
}

func TestATransactionIsAllOrNothing(t *testing.T) {
	b := newBus(t, options(transportmap.Options{MaxDepth: jms.Some(1)}))
	b.send(admin, text("cause"))
	d := b.receive(b.consume(admin))
	attempt := func(bodies ...string) *broker.Tx {
		tx := b.Begin()
		tx.Ack(d)
		b.check(tx.Send(replies, &jms.Message{Body: []byte("effect")}))
		for _, body := range bodies {
			b.check(tx.Send(orders, &jms.Message{Body: []byte(body)}))
		}
		return tx
	}
	attempt("rolled back").Rollback()
	if err := attempt("one", "too many").Commit(b.ctx()); !errors.Is(err, broker.ErrFull) {
		t.Errorf("got %v", err)
	}
	b.holds(admin, "cause")
	b.holds(replies)
	b.check(attempt("one").Commit(b.ctx()))
	if err := attempt().Commit(b.ctx()); !errors.Is(err, broker.ErrSettled) {
		t.Errorf("a second acknowledgement: %v", err)
	}
	b.crash()
	b.holds(admin)
	b.holds(replies, "effect")
	b.holds(orders, "one")
}

func TestOpenTransactionsAreBounded(t *testing.T) {
	b := newBus(t, transportmap.Queue{})
	tx, m := b.Begin(), &jms.Message{Body: make([]byte, 400<<10)}
	if err := errors.Join(tx.Send(orders, m), tx.Send(orders, m)); err != nil {
		t.Fatal(err)
	}
	if err := tx.Send(orders, m); !errors.Is(err, broker.ErrFull) {
		t.Errorf("got %v", err)
	}
	b.send(orders, *m)
	tx.Rollback()
	b.check(errors.Join(tx.Send(orders, m), tx.Send(orders, m), tx.Commit(b.ctx())))
}

func TestARepeatedDeliveryIsKnownAsOne(t *testing.T) {
	b := newBus(t, transportmap.Queue{})
	b.send(orders, text("m"))
	b.receive(b.consume(orders)).Body[0] = 'x' // the application's own copy
	b.crash()
	c := b.consume(orders)
	b.receive(c).Body[0] = 'x'
	c.Close()
	if m := b.take(orders); m.DeliveryCount != 3 || string(m.Body) != "m" {
		t.Errorf("delivery %d of %q", m.DeliveryCount, m.Body)
	}
}

func TestPoisonNeitherSpinsNorBlocks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBus(t, options(transportmap.Options{
			MaxFailedDeliveries: jms.Some(3), RedeliveryDelay: jms.Some(time.Second), ExceptionDestination: "failed",
		}), func(s *transportmap.Settings) {
			s.Queues["failed"] = options(transportmap.Options{MaxDepth: jms.Some(1)})
		})
		failed := jms.Address{Name: "failed"}
		b.send(failed, text("in the way"))
		id := b.send(orders, jms.Message{
			Body: []byte("poison"), ReportTo: admin, Reports: jms.Reports{mqmd.Exception: jms.Some(mqmd.Plain)},
		})
		b.send(orders, text("good"))

		c, start := b.consume(orders), time.Now()
		b.check(b.receive(c).Nack(b.ctx()))
		if m := b.take(orders); string(m.Body) != "good" || time.Since(start) != 0 {
			t.Errorf("got %q after %v", m.Body, time.Since(start))
		}
		b.check(b.receive(c).Nack(b.ctx()))
		b.check(b.receive(c).Nack(b.ctx()))
		b.holds(orders, "poison") // its exception destination is full
		b.holds(admin)
		b.take(failed)
		b.check(b.receive(c).Nack(b.ctx()))
		if waited := time.Since(start); waited != 7*time.Second {
			t.Errorf("four deliveries took %v", waited)
		}

		b.crash()
		b.holds(orders)
		if m := b.take(failed); m.ID != id || m.OriginalDestination != orders || !strings.Contains(m.ExceptionReason, "failed 4 times") {
			t.Errorf("set aside: %+v", m)
		}
		if r := b.take(admin); r.Feedback != mqmd.Feedback(mqmd.ReasonBackoutThresholdReached) || r.CorrelationID != id.String() {
			t.Errorf("report: %+v", r)
		}
	})
}

func TestOnlyTheOldestDeliveryFailsWithItsConsumer(t *testing.T) {
	b := newBus(t, options(transportmap.Options{MaxFailedDeliveries: jms.Some(2)}))
	b.send(orders, text("crasher"))
	b.send(orders, text("bystander"))
	for range 2 {
		c := b.consume(orders)
		b.receive(c)
		b.receive(c)
		c.Close()
		if _, err := c.Receive(b.ctx()); !errors.Is(err, broker.ErrClosed) {
			t.Errorf("a closed consumer: %v", err)
		}
	}
	if m := b.take(exceptions); string(m.Body) != "crasher" {
		t.Errorf("set aside: %q", m.Body)
	}
	b.holds(orders, "bystander")
}

func TestTheLastExceptionQueueKeepsWhatFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBus(t, transportmap.Queue{})
		b.send(exceptions, jms.Message{Body: []byte("m"), DeadLetter: jms.Some(false)})
		c := b.consume(exceptions)
		for range 20 {
			b.check(b.receive(c).Nack(b.ctx()))
		}
		b.holds(exceptions, "m")
	})
}

func TestDeadLetterFalseDiscards(t *testing.T) {
	b := newBus(t, options(transportmap.Options{MaxFailedDeliveries: jms.Some(1)}))
	b.send(orders, jms.Message{DeadLetter: jms.Some(false)})
	b.check(b.receive(b.consume(orders)).Nack(b.ctx()))
	b.holds(orders)
	b.holds(exceptions)
}

func TestDedupe(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBus(t, transportmap.Queue{})
		m := jms.Message{Body: []byte("pay"), DedupeID: "42", Journal: jms.Some(true)}
		first := b.send(orders, m)
		b.take(orders)
		b.crash()
		if again := b.send(orders, m); again != first {
			t.Errorf("the repeat has id %s, not %s", again, first)
		}
		b.holds(orders)
		b.holds(journal, "pay")
		b.send(replies, m)
		b.holds(replies, "pay")

		time.Sleep(10 * time.Minute)
		b.send(orders, m)
		b.holds(orders, "pay")

		// The id goes with a message that a crash takes, or the repeat would be lost too.
		m = jms.Message{Body: []byte("quote"), DedupeID: "43", Reliability: jms.ExpressNonpersistent}
		b.send(admin, m)
		b.crash()
		b.send(admin, m)
		b.holds(admin, "quote")
	})
}

func TestSelectors(t *testing.T) {
	b := newBus(t, transportmap.Queue{})
	for i, body := range []string{"a", "b", "c"} {
		b.send(orders, jms.Message{
			Body: []byte(body), CorrelationID: body, Properties: jms.Properties{{Name: "Qty", Value: rfh2.Int32(int32(i))}},
		})
	}
	for selector, want := range map[string]string{"Qty > 1": "c", "JMSCorrelationID = 'b' AND Qty = 1": "b"} {
		for m, err := range b.Browse(b.ctx(), orders, broker.WithSelector(selector)) {
			if err != nil || string(m.Body) != want {
				t.Errorf("browsing %s: %v, %v", selector, m, err)
			}
		}
		if d := b.receive(b.consume(orders, broker.WithSelector(selector))); string(d.Body) != want {
			t.Errorf("%s gave %q", selector, d.Body)
		}
	}
}

func TestProducerDefaults(t *testing.T) {
	b := newBus(t, transportmap.Queue{}, func(s *transportmap.Settings) {
		s.Producers = map[string]transportmap.Producer{"billing": {Headers: map[string]string{"priority": "7", "journal": "true", "type": "bill"}}}
	})
	id := b.send(orders, jms.Message{Type: "own"}, broker.WithProducer("billing"))
	if m := b.take(orders); m.Priority.Or(0) != 7 || m.Type != "own" {
		t.Errorf("got %+v", m)
	}
	if m := b.take(journal); m.ID != id || m.OriginalDestination != orders {
		t.Errorf("journal copy: %+v", m)
	}
}

func TestATemporaryQueueEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBus(t, transportmap.Queue{})
		q, err := b.TemporaryQueue()
		b.check(err)
		b.send(q.Address(), text("m"))
		c := b.consume(q.Address())
		b.receive(c)
		late := b.Begin()
		b.check(late.Send(q.Address(), &jms.Message{}))
		time.AfterFunc(time.Second, q.Close)
		_, waiting := c.Receive(b.ctx())
		synctest.Wait()
		for _, err := range []error{waiting, late.Commit(b.ctx())} {
			if !errors.Is(err, broker.ErrUnknownDestination) {
				t.Errorf("got %v", err)
			}
		}
		if c.Close(); !b.status(q.Address()).Address.IsZero() || len(b.disk.Records()) != 0 {
			t.Errorf("left %+v and %d records", b.status(q.Address()), len(b.disk.Records()))
		}
	})
}

func TestRequestGivesUpWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBus(t, transportmap.Queue{})
		m := &jms.Message{Reports: jms.Reports{mqmd.COA: jms.Some(mqmd.Plain)}}
		if reply, err := b.Request(b.ctx(), orders, m); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, %v", reply, err)
		}
	})
}

func TestARemovedQueueKeepsItsMessages(t *testing.T) {
	b := newBus(t, transportmap.Queue{})
	b.send(orders, text("kept"))
	delete(b.settings.Queues, "orders")
	b.check(b.Reconfigure(b.table()))
	if _, err := b.Send(b.ctx(), orders, &jms.Message{}); !errors.Is(err, broker.ErrUnknownDestination) {
		t.Errorf("got %v", err)
	}
	b.restart()
	if q := b.status(orders); !q.Unconfigured || q.Depth != 1 {
		t.Errorf("status %+v", q)
	}
	if m := b.take(orders); string(m.Body) != "kept" {
		t.Errorf("got %q", m.Body)
	}
}

func TestASenderMayReuseItsBuffersBeforeTheCommit(t *testing.T) {
	b := newBus(t, transportmap.Queue{})
	data := []byte("pay 100")
	for _, origin := range []*jms.Origin{nil, {Message: mqmd.Message{Descriptor: mqmd.NewDescriptor(), Data: data}}} {
		copy(data, "pay 100")
		tx := b.Begin()
		b.check(tx.Send(orders, &jms.Message{Body: data, Origin: origin, Journal: jms.Some(true)}))
		copy(data, "pay 999")
		b.check(tx.Commit(b.ctx()))
		for _, m := range []*jms.Message{b.take(orders), b.take(journal)} {
			if string(m.Body) != "pay 100" {
				t.Errorf("%s has the body %q", m.Destination, m.Body)
			} else if origin != nil && string(m.Origin.Data) != "pay 100" {
				t.Errorf("%s has the origin %q", m.Destination, m.Origin.Data)
			}
		}
	}
}
