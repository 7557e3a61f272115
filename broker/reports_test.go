package broker_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/transportmap"
)

func TestReportsGoApartFromReplies(t *testing.T) {
	body := strings.Repeat("x", 150)
	for level, want := range map[mqmd.ReportLevel]string{mqmd.Plain: "", mqmd.WithData: body[:100], mqmd.WithFullData: body} {
		b := newBus(t, transportmap.Queue{})
		id := b.send(orders, jms.Message{
			Body: []byte(body), ReplyTo: replies, ReportTo: admin,
			Reports: jms.Reports{mqmd.COA: jms.Some(level), mqmd.COD: jms.Some(level)},
		})
		b.receive(b.consume(orders)) // a delivery that is never acknowledged is not reported
		b.crash()
		b.holds(admin, want)
		b.take(orders)
		b.crash()
		for _, feedback := range []mqmd.Feedback{mqmd.FeedbackCOA, mqmd.FeedbackCOD} {
			if r := b.take(admin); r.Feedback != feedback || r.CorrelationID != id.String() || string(r.Body) != want {
				t.Errorf("level %d, want %s: %+v", level, feedback, r)
			}
		}
		b.holds(admin)
		b.holds(replies)
	}
}

func TestAReportSharesTheRecordOfItsEvent(t *testing.T) {
	b := newBus(t, transportmap.Queue{})
	b.send(orders, jms.Message{Body: []byte("m"), ReplyTo: admin, Reports: jms.Reports{mqmd.COD: jms.Some(mqmd.Plain)}})
	tx := b.Begin()
	tx.Ack(b.receive(b.consume(orders)))
	b.disk.Hold()
	tx.Submit(b.ctx())
	b.holds(admin)
	b.crash()
	b.holds(orders, "m")
	b.holds(admin)
}

func TestAReportWithNowhereToGoIsSetAside(t *testing.T) {
	b := newBus(t, transportmap.Queue{}, func(s *transportmap.Settings) {
		s.Queues["admin"] = options(transportmap.Options{MaxDepth: jms.Some(1)})
	})
	b.send(admin, text("in the way"))
	b.send(orders, jms.Message{Body: []byte("m"), ReportTo: admin, Reports: jms.Reports{mqmd.COA: jms.Some(mqmd.Plain)}})
	b.holds(orders, "m")
	if r := b.take(exceptions); r.Feedback != mqmd.FeedbackCOA || r.OriginalDestination != admin || !strings.Contains(r.ExceptionReason, "max_depth") {
		t.Errorf("got %+v", r)
	}
}

func TestExpiry(t *testing.T) {
	foreign := jms.Address{Name: "Q", Bus: "mq"}
	for name, tc := range map[string]struct {
		to    jms.Address
		m     jms.Message
		after time.Duration
	}{
		"time to live":        {orders, jms.Message{TimeToLive: jms.Some(30 * time.Second), TimeToReachQueue: jms.Some(time.Second)}, 30 * time.Second},
		"dead letter":         {orders, jms.Message{TimeToLive: jms.Some(30 * time.Second), DeadLetter: jms.Some(true)}, 30 * time.Second},
		"time to reach queue": {foreign, jms.Message{TimeToLive: jms.Some(30 * time.Second), TimeToReachQueue: jms.Some(20 * time.Second)}, 20 * time.Second},
		"ttl caps that":       {foreign, jms.Message{TimeToLive: jms.Some(15 * time.Second), TimeToReachQueue: jms.Some(20 * time.Second)}, 15 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := newBus(t, transportmap.Queue{}, func(s *transportmap.Settings) {
					s.Buses = map[string]transportmap.Bus{"mq": {Driver: transportmap.DriverSim, ReturnQueue: "RETURN"}}
				})
				tc.m.Body, tc.m.ReportTo, tc.m.Reports[mqmd.Expiration] = []byte("late"), admin, jms.Some(mqmd.WithData)
				tc.m.CorrelationID = "mine"
				start, correlation := time.Now(), b.send(tc.to, tc.m).String()
				if tc.to == foreign {
					correlation = "mine" // as it would be had MQ made the report
				}
				time.Sleep(10 * time.Second)
				b.crash()
				r := b.take(admin)
				if r.Feedback != mqmd.FeedbackExpiration || r.CorrelationID != correlation || time.Since(start) != tc.after {
					t.Errorf("after %v: %+v", time.Since(start), r)
				}
				if depth := b.status(tc.to).Depth; depth != 0 {
					t.Errorf("depth %d", depth)
				}
				time.Sleep(time.Hour)
				if tc.m.DeadLetter.Or(false) {
					b.holds(exceptions, "late")
				} else {
					b.holds(exceptions)
				}
			})
		})
	}
}
