package bridge_test

import (
	"testing"

	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/mqsim"
	"github.com/mqgateway/mqgateway/transportmap"
)

const uuid = "7d444840-9dc0-11d1-b245-5ffdce74fad2"

// answerAsJMS replies as a JMS application does that copies the request's JMSCorrelationID.
func (r *rig) answerAsJMS(correlationID, body string) {
	r.Helper()
	reply := text(body)
	reply.CorrelationID = correlationID
	d, data, err := reply.AppendMQ(nil, r.clock.now())
	r.must(err)
	r.put("RETURN", mqmd.Message{Descriptor: d, Data: data})
}

func TestIDsThatDifferBeyondTheCorrelID(t *testing.T) {
	r := replyRig(t).start()
	for suffix, replyTo := range map[string]string{"_1": "replies", "_2": "replies", "_3": "reports"} {
		r.send("OUT@mq", request(replyTo, uuid+suffix, 0))
		r.get("OUT")
	}
	r.restart()
	for _, tc := range [][2]string{{"_2", "replies"}, {"_3", "reports"}, {"_1", "replies"}} {
		r.answerAsJMS(uuid+tc[0], tc[0])
		reply := r.receive(tc[1])
		equal(r, "the reply", string(reply.Body), tc[0])
		equal(r, "its correlation id", reply.CorrelationID, uuid+tc[0])
	}
}

func TestReplyIsNotGivenToARequestWithASimilarID(t *testing.T) {
	r := replyRig(t).start()
	r.send("OUT@mq", request("replies", uuid+"_2", 0))
	r.get("OUT")
	r.answerAsJMS(uuid+"_1", "late")
	r.answerAsJMS(uuid+"_2", "awaited")
	equal(r, "the reply", string(r.receive("replies").Body), "awaited")
	r.contains("the reason", r.receive(exceptions).ExceptionReason, "late or unmatched")
}

func TestAnsweredRequestFreesItsLongID(t *testing.T) {
	r := replyRig(t).start()
	r.send("OUT@mq", request("replies", uuid+"_1", 0))
	r.answer(r.get("OUT"), "by MsgId")
	r.receive("replies")
	r.drain("RETURN")
	r.must(r.bridge.Resume("mq"))

	for _, suffix := range []string{"_1", "_2"} {
		r.send("OUT@mq", request("reports", uuid+suffix, 0))
		r.get("OUT")
	}
	r.answerAsJMS(uuid+"_1", "for the next requester")
	equal(r, "the reply", string(r.receive("reports").Body), "for the next requester")
}

func TestAnswersDoNotShowTheReturnQueue(t *testing.T) {
	r := replyRig(t).start()
	m := request("replies", "", 0)
	m.Reports[mqmd.COD] = jms.Some(mqmd.WithData)
	r.send("OUT@mq", m)
	got := r.get("OUT")

	header := got
	header.Report, header.MsgType, header.ReplyToQ, header.ReplyToQMgr = 0, mqmd.MsgTypeDatagram, "", ""
	whole := got
	whole.Report, whole.MsgType = 0, mqmd.MsgTypeReply
	for _, echo := range []mqmd.Message{header, whole} {
		echo.MsgID, echo.CorrelID = got.ReplyIDs()
		r.put("RETURN", echo)
	}
	for _, what := range []string{"the COD", "a reply that echoes the RFH2", "a reply that echoes the MQMD too"} {
		answer := r.receive("replies")
		equal(r, "the reply-to of "+what, answer.ReplyTo, jms.Address{})
		equal(r, "the report-to of "+what, answer.ReportTo, jms.Address{})
	}
}

func TestBodyBytesKeepsWhatMQHeld(t *testing.T) {
	r := replyRig(t)
	raw := transportmap.Queue{Options: transportmap.Options{Body: jms.Some(jms.BodyBytes)}}
	r.queues["in"], r.queues["replies"] = raw, raw
	m := mqsim.Text("\xC1\xC2\x00\x15\x2C")
	m.CCSID = 37
	r.start().put("IN", m)
	m.CorrelID = r.send("OUT@mq", request("replies", "", 0))
	r.put(r.get("OUT").ReplyToQ, m)
	for _, queue := range []string{"in", "replies"} {
		got := r.receive(queue)
		equal(r, "the body on "+queue, string(got.Body), string(m.Data))
		equal(r, "its content type", got.ContentType, "application/octet-stream;ccsid=37")
	}
}
