package bridge_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/mqgateway/mqgateway/bridge"
	"github.com/mqgateway/mqgateway/broker"
	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/mqsim"
	"github.com/mqgateway/mqgateway/transportmap"
)

func replyRig(t *testing.T) *rig {
	t.Parallel()
	r := newRig(t)
	r.bus.ReturnQueue = "RETURN"
	return r
}

func request(replyTo, correlation string, options mqmd.Report) *jms.Message {
	m := text("question")
	m.ReplyTo, m.CorrelationID = address(replyTo), correlation
	if options != 0 {
		m.MQ.Report = jms.Some(options)
	}
	return m
}

// answer replies as a well-behaved MQ application does.
func (r *rig) answer(request mqmd.Message, body string) {
	r.Helper()
	m := mqsim.Text(body)
	m.MsgType = mqmd.MsgTypeReply
	m.MsgID, m.CorrelID = request.ReplyIDs()
	r.put(request.ReplyToQ, m)
}

// ask puts a request from an MQ application on IN.
func (r *rig) ask(change func(*mqmd.Message)) mqmd.ID {
	r.Helper()
	m := mqsim.Text("question")
	m.MsgType, m.ReplyToQ = mqmd.MsgTypeRequest, "ANSWERS"
	change(&m)
	return r.put("IN", m)
}

func TestRequestGetsItsReportsAndReply(t *testing.T) {
	eachGuarantee(t, func(r *rig) {
		r.bus.ReturnQueue = "RETURN"
		m := request("replies", "", 0)
		m.ReportTo = address("reports")
		m.Reports[mqmd.COA], m.Reports[mqmd.COD] = jms.Some(mqmd.Plain), jms.Some(mqmd.WithData)
		id := r.start().send("OUT@mq", m)

		got := r.get("OUT")
		equal(r, "MsgType", got.MsgType, mqmd.MsgTypeRequest)
		equal(r, "ReplyToQ", got.ReplyToQ, "RETURN")
		equal(r, "Report", got.Report, 0x100|0x1800)
		r.answer(got, "answer")
		for _, want := range []mqmd.Feedback{259, 260} {
			report := r.receive("reports")
			equal(r, "Feedback", report.Feedback, want)
			equal(r, "a report's correlation id", report.CorrelationID, id.String())
		}
		reply := r.receive("replies")
		equal(r, "the reply", string(reply.Body), "answer")
		equal(r, "its correlation id", reply.CorrelationID, id.String())
	})
}

func TestReplyFindsItsWayAfterARestart(t *testing.T) {
	long := strings.Repeat("order/", 20)
	for name, options := range map[string]mqmd.Report{
		"default": 0, "pass CorrelId": mqmd.ReportPassCorrelID, "pass both": mqmd.ReportPassCorrelID | mqmd.ReportPassMsgID,
	} {
		t.Run(name, func(t *testing.T) {
			r := replyRig(t).start()
			m := request("replies", long, options)
			m.Reliability = jms.ReliableNonpersistent
			r.send("OUT@mq", m)
			got := r.get("OUT")
			r.restart()
			r.answer(got, "answer")
			equal(r, "the correlation id", r.receive("replies").CorrelationID, long)
		})
	}
}

func TestReplyKnownOnlyByItsMsgID(t *testing.T) {
	r := replyRig(t).start()
	id := r.send("OUT@mq", request("replies", "", mqmd.ReportPassCorrelID|mqmd.ReportPassMsgID))
	r.answer(r.get("OUT"), "answer")
	equal(r, "the reply's id", r.receive("replies").ID, id)

	_, err := r.broker.Send(r.ctx, address("OUT@mq"), request("replies", "", mqmd.ReportPassCorrelID))
	equal(r, "a request whose answers carry no id is refused", errors.Is(err, broker.ErrRefused), true)
}

func TestResponderThatEchoesTheCorrelID(t *testing.T) {
	r := replyRig(t).start()
	echo := func(request mqmd.Message) {
		request.Report |= mqmd.ReportPassCorrelID
		r.answer(request, "echo")
	}
	r.send("OUT@mq", request("replies", "abc", 0))
	got := r.get("OUT")
	equal(r, "CorrelId", got.CorrelID, mqmd.ID{0x61, 0x62, 0x63})
	echo(got)
	equal(r, "the correlation id", r.receive("replies").CorrelationID, "abc")

	// With two requesters it cannot be known whose an echo is, though MsgIds still tell.
	r.send("OUT@mq", request("replies", "same", 0))
	r.send("OUT@mq", request("reports", "same", 0))
	first, second := r.get("OUT"), r.get("OUT")
	echo(first)
	r.contains("the reason", r.receive(exceptions).ExceptionReason, "several requesters")
	r.answer(second, "second")
	r.answer(first, "first")
	equal(r, "the first's reply", string(r.receive("replies").Body), "first")
	equal(r, "the second's reply", string(r.receive("reports").Body), "second")
}

func TestOutstandingKeyIsRefusedToOthers(t *testing.T) {
	r := replyRig(t)
	r.bus.Transport = transportmap.Fields{"message_id": transportmap.Literal("fixed")}
	refused := func(replyTo string) bool {
		_, err := r.broker.Send(r.ctx, address("OUT@mq"), request(replyTo, "", 0))
		return errors.Is(err, broker.ErrRefused)
	}
	r.open()
	equal(r, "the first is refused", refused("replies"), false)
	equal(r, "another's is refused before the put", refused("reports"), true)
	equal(r, "the same requester's is refused", refused("replies"), false)
	r.restart()
	for range 2 {
		got := r.get("OUT")
		equal(r, "another's is refused while a reply is due", refused("reports"), true)
		r.answer(got, "answer")
		r.receive("replies")
	}
	equal(r, "another's is refused once all is answered", refused("reports"), false)
}

func TestKeyIsFreedWhenNobodyWaits(t *testing.T) {
	r := replyRig(t).open()
	gone, err := r.broker.TemporaryQueue()
	r.must(err)
	r.send("OUT@mq", request(gone.Address().String(), "key", mqmd.ReportPassCorrelID))
	gone.Close()

	brief := request("replies", "key", mqmd.ReportPassCorrelID)
	brief.TimeToLive, brief.Reports[mqmd.Expiration] = jms.Some(time.Millisecond), jms.Some(mqmd.Plain)
	r.send("OUT@mq", brief)
	equal(r, "Feedback", r.receive("replies").Feedback, mqmd.FeedbackExpiration)
	r.send("OUT@mq", request("reports", "key", mqmd.ReportPassCorrelID))
}

func TestRetentionCountsFromThePut(t *testing.T) {
	r := replyRig(t)
	r.link.ReplyRetention = time.Hour
	r.send("OUT@mq", request("replies", "patient", 0))
	r.send("OUT@mq", request("replies", "late", 0))
	r.clock.advance(48 * time.Hour)
	r.start()
	patient, late := r.get("OUT"), r.get("OUT")

	r.clock.advance(50 * time.Minute)
	r.answer(patient, "part 1")
	r.receive("replies")
	r.answer(patient, "part 2")
	equal(r, "a further reply", string(r.receive("replies").Body), "part 2")

	r.clock.advance(11 * time.Minute)
	r.answer(late, "late")
	r.putAll("RETURN", "stray")
	for _, want := range []string{"late", "stray"} {
		m := r.receive(exceptions)
		equal(r, "what was set aside", string(m.Body), want)
		r.contains("the reason", m.ExceptionReason, "late or unmatched")
	}
}

func TestLapsedClaimThatAnotherHasTaken(t *testing.T) {
	r := replyRig(t)
	r.send("OUT@mq", request("replies", "key", mqmd.ReportPassCorrelID))
	r.clock.advance(48 * time.Hour)
	r.send("OUT@mq", request("reports", "key", mqmd.ReportPassCorrelID))
	r.start()
	equal(r, "whose was set aside", r.receive(exceptions).ReplyTo.Name, "replies")
	r.answer(r.get("OUT"), "answer")
	r.receive("reports")
}

func TestReplyToATemporaryQueueHere(t *testing.T) {
	r := replyRig(t).start()
	q, err := r.broker.TemporaryQueue()
	r.must(err)
	for range 2 {
		r.send("OUT@mq", request(q.Address().String(), "", 0))
	}
	r.answer(r.get("OUT"), "in time")
	equal(r, "the reply", string(r.receive(q.Address().String()).Body), "in time")
	q.Close()
	r.answer(r.get("OUT"), "too late")
	r.contains("the reason", r.receive(exceptions).ExceptionReason, "no longer exists")
}

func TestSharedReturnQueue(t *testing.T) {
	eachGuarantee(t, func(r *rig) {
		r.bus.ReturnQueue, r.link.ReturnQueueShared = "RETURN", true
		r.putAll("RETURN", "theirs 1")
		r.start()
		for _, priority := range []mqmd.Priority{0, 9} { // the second lands behind the cursor
			id := r.send("OUT@mq", request("replies", "", 0))
			r.putAll("RETURN", "theirs 2")
			reply := mqsim.Text("ours")
			reply.CorrelID, reply.Priority = r.get("OUT").MsgID, priority
			r.put("RETURN", reply)
			equal(r, "the correlation id", r.receive("replies").CorrelationID, id.String())
		}
		r.drain()
		r.same("what is left", r.onMQ("RETURN"), []string{"theirs 1", "theirs 2", "theirs 2"})
		equal(r, "their BackoutCount", r.browse("RETURN")[0].BackoutCount, 0)
	})
}

func TestReplyViaAndBodyMode(t *testing.T) {
	r := replyRig(t)
	r.bus.Destinations = map[string]transportmap.Options{"OUT": {ReplyVia: "reports", Body: jms.Some(jms.BodyBytes)}}
	r.maps = []transportmap.Map{{Name: "back", Destination: "reports", Properties: transportmap.Fields{"via": transportmap.Literal("yes")}}}
	r.start().send("OUT@mq", request("replies", "", 0))
	r.sendAll("OUT@mq", "no reply-to")
	for _, queue := range []string{"replies", "reports"} {
		r.answer(r.get("OUT"), "answer")
		m := r.receive(queue)
		_, mapped := m.Property("via")
		equal(r, "the reply on "+queue+" was mapped", mapped, true)
		equal(r, "its kind", m.BodyKind(), jms.KindBytes)
	}
}

func TestAnsweringARequestFromMQ(t *testing.T) {
	r := replyRig(t).start()
	id := r.ask(func(*mqmd.Message) {})
	passed := r.ask(func(m *mqmd.Message) {
		m.Report, m.CorrelID, m.Expiry = mqmd.ReportPassCorrelID|mqmd.ReportPassMsgID|mqmd.ReportPassDiscardAndExpiry, mqmd.ID{7}, 6000
	})
	first, second := r.receive("in"), r.receive("in")
	r.restart()

	r.sendAll(first.ReplyTo.String(), "answer")
	got := r.get("ANSWERS")
	equal(r, "MsgType", got.MsgType, mqmd.MsgTypeReply)
	equal(r, "CorrelId", got.CorrelID, id)
	equal(r, "the data, with no RFH2", string(got.Data), "answer")

	r.sendAll(second.ReplyTo.String(), "answer")
	got = r.get("ANSWERS")
	equal(r, "the passed CorrelId", got.CorrelID, mqmd.ID{7})
	equal(r, "the passed MsgId", got.MsgID, passed)
	equal(r, "Expiry is passed", got.Expiry > 0 && got.Expiry <= 6000, true)
}

func TestAnswerGoesToAnotherQueueManager(t *testing.T) {
	r := replyRig(t)
	far := r.startSim(mqsim.Config{Name: "QM2", Queues: []mqsim.Queue{{Name: "R"}}})
	r.define(mqsim.Queue{Name: "QM2", Kind: mqsim.Transmission})
	r.must(r.qm.StartChannel(far))
	id := r.start().ask(func(m *mqmd.Message) { m.ReplyToQ, m.ReplyToQMgr = "R", "QM2" })
	r.sendAll(r.receive("in").ReplyTo.String(), "answer")
	got, err := far.Get(r.ctx, "R")
	r.must(err)
	equal(r, "CorrelId", got.CorrelID, id)
}

func TestAnswersToTemporaryQueuesOnMQ(t *testing.T) {
	r := replyRig(t).start()
	temporary, remove := r.temporaryOnMQ()
	for _, queue := range []string{temporary, temporary, "ANSWERS"} {
		r.ask(func(m *mqmd.Message) { m.ReplyToQ = queue })
	}
	r.sendAll(r.receive("in").ReplyTo.String(), "persistent")
	equal(r, "Persistence", r.get(temporary).Persistence, mqmd.NotPersistent)
	r.contains("the log", r.log.String(), "2048")
	equal(r, "Downgraded", r.status().Downgraded, 1)

	r.sendAll(temporary+"@mq", "not an answer, so not made weaker")
	r.contains("the reason", r.receive(exceptions).ExceptionReason, "2048")

	remove()
	r.sendAll(r.receive("in").ReplyTo.String(), "too late")
	r.sendAll(r.receive("in").ReplyTo.String(), "not held up")
	r.contains("the reason", r.receive(exceptions).ExceptionReason, "2085")
	equal(r, "the next answer", r.body(r.get("ANSWERS")), "not held up")
	r.untilState(bridge.StateRunning)
}

func TestOnlyMQReportsOnItsOwnQueue(t *testing.T) {
	r := replyRig(t)
	r.bus.Inbound = append(r.bus.Inbound, rule("OTHER", "OUT@mq"))
	m := mqsim.Text("datagram")
	m.ReplyToQ, m.Report = "ANSWERS", mqmd.Report(0).With(mqmd.COD, mqmd.Plain).With(mqmd.COA, mqmd.Plain)
	r.start().put("IN", m)
	equal(r, "its reply-to", r.receive("in").ReplyTo, jms.Address{})
	r.put("OTHER", m)
	equal(r, "Report after a relay", r.get("OUT").Report, 0)
	r.drain()
	count := map[mqmd.Feedback]int{}
	for _, report := range r.browse("ANSWERS") {
		count[report.Feedback]++
	}
	if len(count) != 2 || count[mqmd.FeedbackCOA] != 2 || count[mqmd.FeedbackCOD] != 2 {
		t.Errorf("two messages gave these reports, by feedback: %v", count)
	}
}

func TestGatewayReportsWhatEndsInItsHands(t *testing.T) {
	r := replyRig(t)
	r.define(mqsim.Queue{Name: "OUT", MaxMessageSize: 4})
	m := request("replies", "", 0)
	m.Reports[mqmd.Exception] = jms.Some(mqmd.Plain)
	id := r.start().send("OUT@mq", m)
	report := r.receive("replies")
	equal(r, "Feedback", report.Feedback, mqmd.Feedback(mqmd.ReasonMsgTooBigForQ))
	equal(r, "the correlation id", report.CorrelationID, id.String())

	id = r.ask(func(m *mqmd.Message) { m.Expiry, m.Report = 6000, mqmd.Report(0).With(mqmd.Expiration, mqmd.Plain) })
	r.until("it has arrived", func() bool { return len(r.here("in")) == 1 })
	r.clock.advance(time.Hour)
	got := r.get("ANSWERS")
	equal(r, "Feedback", got.Feedback, mqmd.FeedbackExpiration)
	equal(r, "CorrelId", got.CorrelID, id)
}
