package broker_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mqgateway/mqgateway/broker"
	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/transportmap"
)

var renamed = jms.Address{Name: "renamed"}

func withMQ(s *transportmap.Settings) {
	s.Buses = map[string]transportmap.Bus{"mq": {Driver: transportmap.DriverSim, QueueManager: "QM1"}}
}

// rename leaves orders as an alias of a new queue.
func rename(s *transportmap.Settings) {
	delete(s.Queues, "orders")
	s.Queues["renamed"] = transportmap.Queue{}
	s.Aliases = map[string]transportmap.Alias{"orders": {Target: "renamed"}}
}

// redirections are the ways to make the name orders lead elsewhere.
var redirections = map[string]func(*transportmap.Settings){
	"an alias": rename,
	"an alias of a foreign queue": func(s *transportmap.Settings) {
		delete(s.Queues, "orders")
		s.Aliases = map[string]transportmap.Alias{"orders": {Target: "ORDERS@mq"}}
	},
	"an MQ queue point": func(s *transportmap.Settings) { s.Queues["orders"] = transportmap.Queue{MQQueuePoint: "ORDERS@mq"} },
}

func (b *bus) refuses(err error, parts ...string) {
	b.t.Helper()
	for _, part := range parts {
		if !errors.Is(err, broker.ErrRefused) || !strings.Contains(err.Error(), part) {
			b.t.Errorf("got %v, want a refusal with %q", err, part)
		}
	}
}

func TestAReloadDoesNotRedirectAQueueWithMessages(t *testing.T) {
	for name, redirect := range redirections {
		t.Run(name, func(t *testing.T) {
			b := newBus(t, transportmap.Queue{Engine: 2}, twoEngines, withMQ)
			b.send(orders, text("kept"))
			redirect(&b.settings)
			b.refuses(b.Reconfigure(b.table()), "queue orders must be empty", "gateway move orders --to")
			b.holds(orders, "kept")
		})
	}
}

func TestAQueueStaysTransactionalWhileItHasMessages(t *testing.T) {
	b := newBus(t, transportmap.Queue{Transactional: true})
	b.send(orders, text("first"))
	b.settings.Queues["orders"] = transportmap.Queue{}
	b.refuses(b.Reconfigure(b.table()), "stops being transactional")
	b.take(orders)
	b.check(b.Reconfigure(b.table()))
}

func TestAQueueRedirectedAtAStartStaysWithinReach(t *testing.T) {
	for name, redirect := range redirections {
		t.Run(name, func(t *testing.T) {
			b := newBus(t, transportmap.Queue{Engine: 2}, twoEngines, withMQ)
			for _, body := range []string{"received", "moved", "purged"} {
				b.send(orders, text(body))
			}
			redirect(&b.settings)
			b.restart()
			if q := b.status(orders); !q.Unconfigured || q.Depth != 3 {
				t.Errorf("status %+v", q)
			}
			b.holds(orders, "received", "moved", "purged")
			b.check(b.Reconfigure(b.table())) // a reload that changes nothing about it
			b.take(orders)
			_, err := b.Move(b.ctx(), orders, admin, 1)
			b.check(err)
			if m := b.take(admin); string(m.Body) != "moved" {
				t.Errorf("moved %q", m.Body)
			}
			if tally, err := b.Purge(b.ctx(), orders, 0); err != nil || tally.Count != 1 {
				t.Errorf("purged %+v, %v", tally, err)
			}
		})
	}
}

func TestAPurgeOfALeftoverSparesTheAliasTarget(t *testing.T) {
	b := newBus(t, transportmap.Queue{})
	b.send(orders, text("old"))
	rename(&b.settings)
	b.restart()
	b.send(orders, text("new"))
	_, err := b.Purge(b.ctx(), orders, 0)
	b.check(err)
	b.holds(renamed, "new")
	b.holds(orders, "new")
}

func TestAConsumerOfALeftoverGoesOnToTheAliasTarget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBus(t, transportmap.Queue{})
		b.send(orders, text("old"))
		rename(&b.settings)
		b.restart()
		b.send(orders, jms.Message{Body: []byte("chosen"), CorrelationID: "c"})
		b.send(orders, text("new"))
		choosy, all := b.consume(orders, broker.WithSelector("JMSCorrelationID = 'c'")), b.consume(orders)
		for i, c := range []*broker.Consumer{choosy, all, all} {
			d, want := b.receive(c), []string{"chosen", "old", "new"}[i]
			b.check(d.Ack(b.ctx()))
			if string(d.Body) != want {
				t.Fatalf("got %s, want %s", d.Body, want)
			}
		}
	})
}

func TestASendThatRacesWithARenameStaysWithinReach(t *testing.T) {
	b := newBus(t, transportmap.Queue{})
	tx := b.Begin()
	b.check(tx.Send(orders, &jms.Message{Body: []byte("late")}))
	rename(&b.settings)
	b.check(b.Reconfigure(b.table()))
	b.check(tx.Commit(b.ctx()))
	b.holds(orders, "late")
}

func TestAConsumerIsToldThatItsNameLeadsElsewhere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBus(t, transportmap.Queue{}, func(s *transportmap.Settings) {
			s.Aliases = map[string]transportmap.Alias{"desk": {Target: "admin"}}
		})
		ended := make(chan error)
		for _, from := range []jms.Address{orders, {Name: "desk"}} {
			c := b.consume(from)
			go func() {
				_, err := c.Receive(b.ctx())
				ended <- err
			}()
		}
		synctest.Wait()
		rename(&b.settings)
		b.settings.Aliases["desk"] = transportmap.Alias{Target: "renamed"}
		b.check(b.Reconfigure(b.table()))
		b.refuses(<-ended, "now leads to renamed")
		b.refuses(<-ended, "now leads to renamed")
	})
}

func TestAConsumerFollowsAQueueThatComesBackOnAnotherEngine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBus(t, transportmap.Queue{}, twoEngines)
		b.send(orders, text("old"))
		c := b.consume(orders)
		delete(b.settings.Queues, "orders")
		b.check(b.Reconfigure(b.table()))
		b.settings.Queues["orders"] = transportmap.Queue{Engine: 2}
		b.check(b.Reconfigure(b.table()))
		b.send(orders, text("new"))
		for _, want := range []string{"old", "new"} {
			if d := b.receive(c); string(d.Body) != want {
				t.Fatalf("got %s, want %s", d.Body, want)
			}
		}
	})
}

func TestAnExceptionDestinationThatBecomesAnAlias(t *testing.T) {
	b := newBus(t, transportmap.Queue{}, func(s *transportmap.Settings) {
		s.Queues["admin"] = options(transportmap.Options{ExceptionDestination: "orders", MaxFailedDeliveries: jms.Some(1)})
	})
	fail := func(body string) {
		b.send(admin, text(body))
		b.check(b.receive(b.consume(admin)).Nack(b.ctx()))
	}
	fail("before")
	rename(&b.settings)
	b.restart()
	fail("after")
	_, err := b.Move(b.ctx(), orders, jms.Address{}, 0)
	b.check(err)
	b.holds(admin, "before")
	b.holds(renamed, "after")
}

func TestWhatWaitsForAChangedBusStaysWithinReach(t *testing.T) {
	for name, buses := range map[string]map[string]transportmap.Bus{
		"removed":               nil,
		"renamed":               {"hq": {Driver: transportmap.DriverSim}},
		"another queue manager": {"mq": {Driver: transportmap.DriverSim, QueueManager: "QM2"}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBus(t, transportmap.Queue{}, withMQ)
			remote := jms.Address{Name: "Q", QueueManager: "QM2", Bus: "mq"}
			b.send(remote, text("waiting"))
			b.settings.Buses = buses
			b.check(b.Reconfigure(b.table()))
			if q := b.status(remote); !q.Unconfigured || q.Depth != 1 {
				t.Errorf("status %+v", q)
			}
			_, err := b.Move(b.ctx(), remote, orders, 0, broker.WithOutbound())
			b.check(err)
			b.holds(orders, "waiting")
		})
	}
}

func TestAQueueKeepsItsOrderOnAnotherEngine(t *testing.T) {
	for name, c := range map[string]struct {
		before, after transportmap.Queue
		engines, n    int
	}{
		"transactional": {transportmap.Queue{Transactional: true}, transportmap.Queue{Transactional: true, Engine: 2}, 2, 20_000},
		"ordinary":      {transportmap.Queue{Engine: 2}, transportmap.Queue{}, 2, 3000},
		"fewer engines": {transportmap.Queue{Engine: 2}, transportmap.Queue{}, 1, 3000},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBus(t, c.before, twoEngines)
			b.memory = 64 << 20
			b.restart()
			tx := b.Begin()
			for i := range c.n {
				b.check(tx.Send(orders, &jms.Message{Body: fmt.Append(nil, i)}))
			}
			b.check(tx.Commit(b.ctx()))
			b.settings.Queues["orders"], b.settings.Engines = c.after, c.engines
			b.restart()
			b.send(orders, text(fmt.Sprint(c.n)))
			consumer := b.consume(orders)
			for next := 0; next <= c.n; {
				ds, err := consumer.ReceiveBatch(b.ctx(), 1000)
				b.check(err)
				for _, d := range ds {
					if string(d.Body) != fmt.Sprint(next) {
						t.Fatalf("message %s came in place %d", d.Body, next)
					}
					next++
				}
			}
		})
	}
}

func TestASendIsRefusedWhileItsQueueCannotFinishMoving(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBus(t, transportmap.Queue{}, twoEngines)
		b.send(orders, text("first"))
		b.send(orders, text("second"))
		b.settings.Queues["orders"] = transportmap.Queue{Engine: 2, Options: transportmap.Options{MaxDepth: jms.Some(1)}}
		b.restart()
		time.Sleep(time.Second)
		_, err := b.Send(t.Context(), orders, &jms.Message{})
		if !errors.Is(err, broker.ErrFull) || !strings.Contains(err.Error(), "older ones") {
			t.Errorf("got %v", err)
		}
		b.take(orders)
		b.take(orders)
		b.send(orders, text("third"))
	})
}
