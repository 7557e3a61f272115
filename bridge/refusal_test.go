package bridge_test

import (
	"context"
	"strconv"
	"testing"

	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/mqsim"
)

// refuseByBody makes MQ refuse each put whose body is a reason code, with that code.
func (r *rig) refuseByBody() {
	r.open().qm.Intercept(func(_ context.Context, c mqsim.Call) mqsim.Fault {
		chain, _ := mqmd.Walk(c.Message.Content(), c.Message.Data)
		code, _ := strconv.Atoi(string(chain.Body))
		return mqsim.Fault{Reason: mqmd.Reason(code)}
	})
}

func TestAReasonThatConcernsOneMessageSetsOnlyThatOneAside(t *testing.T) {
	codes := []string{
		"2250", "2251", "2253", "2258", "2106", "2185", "2241", "2242", "2245", "2365", "2417", "2443",
		"2135", "2141", "2148", "2191", "2220", "2228", "2248", "2260", "2265", "2332", "2333", "2420",
		"2335", "2336", "2337", "2338", "2339", "2472", "2473", "2478", "2490", "2498",
		"2149", "2235", "2236", "2237", "2238", "2239", "2395", "2414", "2415", "2416", "2422",
		"2110", "2111", "2112", "2119", "2150", "2330", "2554", "2153",
	}
	eachGuarantee(t, func(r *rig) {
		r.refuseByBody()
		r.sendAll("OUT@mq", codes...)
		r.sendAll("OUT@mq", "good")
		r.start()
		equal(r, "what MQ got", r.body(r.get("OUT")), "good")
		for _, code := range codes {
			m := r.receive(exceptions)
			equal(r, "the message set aside", string(m.Body), code)
			r.contains("its reason", m.ExceptionReason, code+" MQRC_")
		}
	})
}

func TestAnAnswerToAQueueThatCannotBeReachedIsSetAside(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	request := mqsim.Text("request")
	request.MsgType, request.ReplyToQ, request.ReplyToQMgr = mqmd.MsgTypeRequest, "ANSWERS", "OTHER" // no transmission queue
	r.put("IN", request)
	r.send(r.receive("in").ReplyTo.String(), text("answer"))
	r.contains("the reason", r.receive(exceptions).ExceptionReason, "2092 MQRC_XMIT_Q_USAGE_ERROR")
}
