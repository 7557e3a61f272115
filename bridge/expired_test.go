package bridge_test

import (
	"strings"
	"testing"
	"time"

	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/rfh2"
	"github.com/mqgateway/mqgateway/transportmap"
)

func deadLetter(m *jms.Message) *jms.Message {
	m.DeadLetter, m.TimeToLive = jms.Some(true), jms.Some(time.Hour)
	return m
}

// expireOnMQ gives the next message on OUT a tenth of a second, and waits for MQ to discard it.
func (r *rig) expireOnMQ(changes ...func(*mqmd.Message)) mqmd.Message {
	r.Helper()
	got := r.get("OUT")
	dying := got
	dying.Expiry = 1
	for _, change := range changes {
		change(&dying)
	}
	r.put("OTHER", dying)
	r.until("it has expired", func() bool { return len(r.browse("OTHER")) == 0 })
	r.putAll("OTHER", "MQ discards what a get passes on its way to this")
	r.get("OTHER")
	return got
}

func TestMessageThatExpiresOnMQIsKept(t *testing.T) {
	latin1 := &jms.Message{ContentType: "text/csv;charset=iso-8859-1", Body: []byte("Zo\xEB")}
	for name, tc := range map[string]struct {
		m                 *jms.Message
		options           transportmap.Options
		body, contentType string
	}{
		"text":    {&jms.Message{ContentType: "application/json", Body: []byte(`"Zoë"`)}, transportmap.Options{}, `"Zoë"`, "application/json"},
		"bytes":   {&jms.Message{Body: []byte("\xFF\x00")}, transportmap.Options{}, "\xFF\x00", ""},
		"empty":   {text(""), transportmap.Options{}, "", ""},
		"map":     {&jms.Message{Kind: jms.KindMap, Body: []byte(`{"a":1}`)}, transportmap.Options{}, `{"a":1}`, "application/json"},
		"charset": {latin1, transportmap.Options{}, "Zoë", "text/csv;charset=utf-8"},
		"EBCDIC with no RFH2": {text("Zoë"), transportmap.Options{
			IncludeRFH2: jms.Some(false), Transport: transportmap.Fields{"ccsid": transportmap.Literal("500"), "format": transportmap.Literal("PAY")},
		}, "Zoë", ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := replyRig(t)
			r.bus.DestinationDefaults = tc.options
			r.maps = []transportmap.Map{{Name: "eu", Destination: "OUT@mq", JMS: transportmap.Fields{
				"correlation_id": transportmap.Expr(`"EU-" + headers.correlation_id`),
			}}}
			m := deadLetter(tc.m.Clone())
			m.CorrelationID = "A17"
			m.Properties.Set("cents", rfh2.Int32(12))
			id := r.start().send("OUT@mq", m)
			first := r.expireOnMQ()
			equal(r, "MsgType", first.MsgType, mqmd.MsgTypeDatagram)

			r.until("it is set aside", func() bool { return len(r.here(exceptions)) > 0 })
			for kept, err := range r.broker.Browse(r.ctx, address(exceptions)) {
				r.must(err)
				equal(r, "the id", kept.ID, id)
				equal(r, "the reason", kept.ExceptionReason, "expired")
				equal(r, "the original destination", kept.OriginalDestination, address("OUT@mq"))
				equal(r, "the feedback", kept.Feedback, mqmd.FeedbackNone)
				equal(r, "the reports asked for", kept.Reports, jms.Reports{})
				equal(r, "a sign of the return queue", kept.MQ.Report.IsSet() || kept.MQ.ReplyToQ.IsSet(), false)
				equal(r, "the body", string(kept.Body), tc.body)
				equal(r, "the content type", kept.ContentType, tc.contentType)
				cents, _ := kept.Property("cents")
				equal(r, "the property", cents, rfh2.Int32(12))
			}

			_, err := r.broker.Move(r.ctx, address(exceptions), jms.Address{}, 0)
			r.must(err)
			again := r.get("OUT")
			equal(r, "the replay's data", string(again.Data), string(first.Data))
			again.Expiry, again.PutDate, again.PutTime = first.Expiry, first.PutDate, first.PutTime
			equal(r, "its descriptor", again.Descriptor, first.Descriptor)
		})
	}
}

func TestSendersExpirationReportKeepsItsLevel(t *testing.T) {
	body := strings.Repeat("x", 150)
	for level, length := range map[mqmd.ReportLevel]int{mqmd.NoReport: -1, mqmd.Plain: 0, mqmd.WithData: 100, mqmd.WithFullData: 150} {
		t.Run(level.String(), func(t *testing.T) {
			r := replyRig(t).start()
			m := deadLetter(request("replies", "A17", 0))
			m.Body, m.Reports[mqmd.Expiration] = []byte(body), jms.Some(level)
			r.send("OUT@mq", m)
			r.expireOnMQ()
			equal(r, "the copy", string(r.receive(exceptions).Body), body)
			if length < 0 {
				r.drain("RETURN")
				r.same("what the sender got", r.here("replies"), nil)
				return
			}
			report := r.receive("replies")
			equal(r, "the feedback", report.Feedback, mqmd.FeedbackExpiration)
			equal(r, "the correlation id", report.CorrelationID, "A17")
			equal(r, "the length of the report", len(report.Body), length)
		})
	}
}

func TestExpiredCopyOutlastsRetentionAndARestart(t *testing.T) {
	eachGuarantee(t, func(r *rig) {
		r.bus.ReturnQueue, r.link.ReplyRetention = "RETURN", time.Minute
		r.bus.DestinationDefaults.ExceptionDestination = "reports"
		id := r.start().send("OUT@mq", deadLetter(text("payment")))
		r.drain()
		r.clock.advance(time.Hour)
		r.restart()
		r.expireOnMQ()
		kept := r.receive("reports")
		equal(r, "the id", kept.ID, id)
		equal(r, "the reason", kept.ExceptionReason, "expired")
	})
}

func TestReportThatLacksTheMessageIsNotTakenForIt(t *testing.T) {
	r := replyRig(t).start()
	r.send("OUT@mq", deadLetter(text(strings.Repeat("x", 150))))
	r.expireOnMQ(func(m *mqmd.Message) { m.Report = m.Report.With(mqmd.Expiration, mqmd.WithData) })
	kept := r.receive(exceptions)
	equal(r, "the feedback", kept.Feedback, mqmd.FeedbackExpiration)
	r.contains("the reason", kept.ExceptionReason, "expired", "report")
}

func TestExpiredMessagesWithOneIDAreNotMixedUp(t *testing.T) {
	r := replyRig(t)
	r.bus.Transport = transportmap.Fields{"message_id": transportmap.Literal("fixed")}
	for _, kind := range []string{"first", "second"} {
		m := deadLetter(text("same"))
		m.Type = kind
		r.send("OUT@mq", m)
	}
	r.start()
	for _, kind := range []string{"first", "second"} {
		r.expireOnMQ()
		equal(r, "the type", r.receive(exceptions).Type, kind)
	}
}

func TestDeadLetterLeavesRepliesOnMQAsTheyWere(t *testing.T) {
	r := replyRig(t).start()
	id := r.send("OUT@mq", deadLetter(request("ANSWERS@mq", "A17", 0)))
	r.answer(r.get("OUT"), "answer")
	equal(r, "the reply's CorrelId", r.get("ANSWERS").CorrelID, id)
}
