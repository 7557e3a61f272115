package bridge_test

import (
	"testing"
	"time"

	"github.com/mqgateway/mqgateway/broker"
	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/mqsim"
	"github.com/mqgateway/mqgateway/rfh2"
	"github.com/mqgateway/mqgateway/transportmap"
)

// setAside waits for the one message on the exception queue.
func (r *rig) setAside() (m *jms.Message) {
	r.Helper()
	r.until("a message is set aside", func() bool {
		for found, err := range r.broker.Browse(r.ctx, address(exceptions)) {
			r.must(err)
			m = found
		}
		return m != nil
	})
	return m
}

// replay puts the rig's settings in force, and replays the exception queue.
func (r *rig) replay() broker.Tally {
	r.Helper()
	r.restart()
	t, err := r.broker.Move(r.ctx, address(exceptions), jms.Address{}, 0)
	r.must(err)
	return t
}

func (r *rig) staysBecause(t broker.Tally, reason ...string) {
	r.Helper()
	if t.Count != 0 || t.Left != 1 {
		r.Fatalf("the replay gave %+v", t)
	}
	r.contains("the reason", t.Refusals[0].Reason, reason...)
}

// refusedByMQ has MQ refuse a message for OUT, and then mends that queue.
func (r *rig) refusedByMQ(m *jms.Message) {
	r.Helper()
	r.define(mqsim.Queue{Name: "OUT", MaxMessageSize: 1})
	r.start().send("OUT@mq", m)
	r.setAside()
	r.define(mqsim.Queue{Name: "OUT"})
}

func inCents(destination string) []transportmap.Map {
	return []transportmap.Map{{
		Destination: destination,
		JMS:         transportmap.Fields{"correlation_id": transportmap.Expr(`"EU-" + headers.correlation_id`)},
		Properties:  transportmap.Fields{"cents": transportmap.Expr(`int(properties.cents) * 100`)},
	}}
}

func payment() *jms.Message {
	m := text("pay")
	m.CorrelationID, m.Properties = "A17", jms.Properties{{Name: "cents", Value: rfh2.Int32(12)}}
	return m
}

func (r *rig) isMappedOnce(raw mqmd.Message) {
	r.Helper()
	m, err := jms.FromMQ(raw, jms.Link{Bus: "mq"})
	r.must(err)
	cents, _ := m.Property("cents")
	equal(r, "the correlation id and cents", m.CorrelationID+" "+cents.String(), "EU-A17 1200")
}

func TestAReplayRunsAMapOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.maps = inCents("OUT@mq")
	r.refusedByMQ(payment())
	r.replay()
	r.isMappedOnce(r.get("OUT"))
}

func TestADeadLetterOfMQsIsNotMappedAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.maps = inCents("OUT@mq")
	r.start().send("OUT@mq", payment())
	dead := r.get("OUT")
	header := mqmd.DeadLetterHeader{Reason: mqmd.ReasonQFull, DestQName: "OUT", Next: dead.Content()}
	data, err := header.Append(nil, dead.Encoding, dead.CCSID)
	r.must(err)
	dead.Format, dead.Data = mqmd.FormatDeadLetter, append(data, dead.Data...)
	r.put("IN", dead)
	r.until("it has come", func() bool { return len(r.here("in")) == 1 })
	_, err = r.broker.Move(r.ctx, address("in"), jms.Address{}, 0)
	r.must(err)
	r.isMappedOnce(r.get("OUT"))
}

func TestAReplayLeavesOutADefaultThatHasGone(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.bus.Transport = transportmap.Fields{"user_identifier": transportmap.Literal("batch")}
	r.define(mqsim.Queue{Name: "OUT", Deny: mqsim.AuthorityContext})
	r.start().send("OUT@mq", text("pay"))
	r.contains("the reason", r.setAside().ExceptionReason, "2035")
	r.bus.Transport = nil
	r.replay()
	r.until("it has left, or failed again", func() bool { return r.status().Waiting == 0 })
	r.same("on MQ", r.onMQ("OUT"), []string{"pay"})
}

func TestAReplayOfAMessageFromMQGoesThroughTheInboundRules(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.bus.Transport = transportmap.Fields{"expiry": transportmap.Literal("4s")}
	r.bus.Inbound[0].When = `text == "other"`
	r.start().putAll("IN", "unforeseen")
	r.setAside()
	r.staysBecause(r.replay(), "no inbound rule")
	r.bus.Inbound = append(r.bus.Inbound, rule("IN", "in"))
	r.replay()
	equal(r, "the expiry", r.receive("in").Expiration, time.Time{})
	equal(r, "the messages sent to MQ", r.status().Sent, 0)
}

func TestAReplayKeepsTheSendersDeadline(t *testing.T) {
	t.Parallel()
	for name, m := range map[string]jms.Message{
		"ttl":                 {TimeToLive: jms.Some(time.Hour)},
		"expires":             {Expiration: time.Now().Add(time.Hour)},
		"time to reach queue": {TimeToReachQueue: jms.Some(time.Hour)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.refusedByMQ(&m)
			r.clock.advance(2 * time.Hour)
			r.staysBecause(r.replay(), "deadline passed", "--ignore-expiry")
			_, err := r.broker.MoveIgnoringExpiry(r.ctx, address(exceptions), jms.Address{}, 0)
			r.must(err)
			equal(r, "the Expiry", r.get("OUT").Expiry, mqmd.ExpiryUnlimited)
		})
	}
}

func TestAReplayHasWhatIsLeftOfItsLife(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.refusedByMQ(&jms.Message{TimeToLive: jms.Some(3 * time.Hour)})
	r.clock.advance(2 * time.Hour)
	r.replay()
	if life, _ := r.get("OUT").Expiry.Duration(); life > time.Hour || life < time.Hour/2 {
		t.Errorf("it has %s to live", life)
	}
}

func TestAReplayOfWhatCannotBeDecodedStaysUntilItCan(t *testing.T) {
	t.Parallel()
	for name, mend := range map[string]func(*rig){
		"the source": func(r *rig) {
			r.bus.Destinations = map[string]transportmap.Options{"IN": {Body: jms.Some(jms.BodyBytes)}}
		},
		"the queue": func(r *rig) {
			r.queues["in"] = transportmap.Queue{Options: transportmap.Options{Body: jms.Some(jms.BodyBytes)}}
		},
	} {
		t.Run(name+" asks for bytes", func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.start().putAll("IN", "not UTF-8: \xff")
			first := r.setAside().ExceptionReason
			r.staysBecause(r.replay(), first)
			equal(r, "the reason", r.setAside().ExceptionReason, first)
			mend(r)
			r.replay()
			equal(r, "the body", string(r.receive("in").Body), "not UTF-8: \xff")
		})
	}
}

func TestAReplayOfAnUnmatchedAnswerStays(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.bus.ReturnQueue = "RETURN"
	r.start().putAll("RETURN", "late")
	r.setAside()
	r.staysBecause(r.replay(), "late or unmatched")
}

func TestAReplayOfAnAnswerOutlastsItsRoute(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.bus.ReturnQueue = "RETURN"
	r.queues["replies"] = transportmap.Queue{Options: transportmap.Options{SendAllowed: jms.Some(false)}}
	request := payment()
	request.ReplyTo = address("replies")
	r.start().send("OUT@mq", request)
	reply := mqsim.Text("paid")
	reply.CorrelID, reply.Persistence = r.get("OUT").MsgID, mqmd.Persistent
	r.put("RETURN", reply)
	r.setAside()
	r.clock.advance(48 * time.Hour)
	r.queues["replies"] = transportmap.Queue{}
	r.replay()
	equal(r, "the correlation id", r.receive("replies").CorrelationID, "A17")
}
