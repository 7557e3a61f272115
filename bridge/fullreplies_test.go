package bridge_test

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/mqgateway/mqgateway/bridge"
	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/mqsim"
	"github.com/mqgateway/mqgateway/transportmap"
)

// withSlowRequester gives the rig a return queue, and the local queue "slow", which holds one message.
func (r *rig) withSlowRequester() *rig {
	r.bus.ReturnQueue = "RETURN"
	r.queues["slow"] = transportmap.Queue{Options: transportmap.Options{MaxDepth: jms.Some(1)}}
	return r
}

// exchange sends a request for each body, and answers it on MQ with that body.
func (r *rig) exchange(replyTo string, bodies ...string) {
	r.Helper()
	for _, body := range bodies {
		r.send("OUT@mq", request(replyTo, "", 0))
		r.answer(r.get("OUT"), body)
	}
}

func (r *rig) expect(queue string, bodies ...string) {
	r.Helper()
	for _, want := range bodies {
		equal(r, "the next on "+queue, string(r.receive(queue).Body), want)
	}
}

// awaitGets returns when the link has made so many more gets or browses of the return queue.
func (r *rig) awaitGets(n int64) {
	r.Helper()
	var gets atomic.Int64
	defer r.qm.Intercept(func(_ context.Context, c mqsim.Call) mqsim.Fault {
		if c.Verb == mqsim.VerbGet && c.Object == "RETURN" {
			gets.Add(1)
		}
		return mqsim.Fault{}
	})()
	r.until("it has tried again", func() bool { return gets.Load() >= n })
}

func (r *rig) backoutCounts() (counts []int32) {
	for _, m := range r.browse("RETURN") {
		counts = append(counts, m.BackoutCount)
	}
	return counts
}

func TestAnswersGetPastThoseForAFullQueue(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*bridge.Link){
		"once only":     func(*bridge.Link) {},
		"at least once": func(l *bridge.Link) { l.SyncQueue = "" },
		"shared":        func(l *bridge.Link) { l.ReturnQueueShared = true },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t).withSlowRequester()
			change(&r.link)
			slow := numbered("s", 20)
			r.start().exchange("slow", slow[:10]...)
			r.exchange("replies", "a", "b")
			r.expect("replies", "a", "b")
			r.restart()
			r.exchange("slow", slow[10:]...)
			r.exchange("replies", "c")
			r.expect("replies", "c")

			stuck := r.untilStuck("max_depth")
			equal(r, "the flow", stuck.Flow, "receive:RETURN")
			equal(r, "the destination", stuck.Destination, "slow")
			equal(r, "the message", stuck.MessageID, r.browse("RETURN")[0].MsgID.String())
			r.same("what waits on MQ", r.onMQ("RETURN"), slow[1:])
			before := r.backoutCounts()
			r.awaitGets(8)
			if after := r.backoutCounts(); !slices.Equal(before, after) {
				t.Errorf("BackoutCounts went from %v to %v", before, after)
			}

			r.expect("slow", slow...)
			r.exchange("replies", "d")
			r.expect("replies", "d")
			r.drain("RETURN")
			r.same("repeated or set aside", slices.Concat(r.here("slow"), r.here("replies"), r.here(exceptions)), nil)
		})
	}
}

func TestAnswersThatPassOthersComeOnceThoughCommitsGoUnanswered(t *testing.T) {
	t.Parallel()
	r := newRig(t).withSlowRequester()
	slow, others := numbered("s", 8), numbered("o", 8)
	var requests []mqmd.Message
	r.start()
	for range slow {
		r.send("OUT@mq", request("slow", "", 0))
		r.send("OUT@mq", request("replies", "", 0))
		requests = append(requests, r.get("OUT"), r.get("OUT"))
	}
	var commits atomic.Int64
	r.qm.Intercept(func(_ context.Context, c mqsim.Call) mqsim.Fault {
		if c.Verb != mqsim.VerbCommit {
			return mqsim.Fault{}
		}
		return []mqsim.Fault{{}, {LoseAnswer: true}, {}, {Reason: mqmd.ReasonBackedOut}}[commits.Add(1)%4]
	})
	for i := range slow {
		r.answer(requests[2*i], slow[i])
		r.answer(requests[2*i+1], others[i])
	}
	r.expect("replies", others...)
	r.expect("slow", slow...)
	r.drain("RETURN")
	r.same("repeated or set aside", slices.Concat(r.here("slow"), r.here("replies"), r.here(exceptions)), nil)
}

func TestSeveralConnectionsGetPastAFullQueue(t *testing.T) {
	t.Parallel()
	r := newRig(t).withSlowRequester()
	r.link.Connections = 3
	slow := numbered("s", 9)
	r.start().exchange("slow", slow...)
	r.exchange("replies", "behind")
	r.expect("replies", "behind")
	var got []string
	for range slow {
		got = append(got, string(r.receive("slow").Body))
	}
	r.same("the slow requester's", slices.Sorted(slices.Values(got)), slow)
	r.drain("RETURN")
	r.same("repeated or set aside", slices.Concat(r.here("slow"), r.here("replies"), r.here(exceptions)), nil)
}

func TestAReplyStaysBehindTheReportOnItsRequest(t *testing.T) {
	t.Parallel()
	r := newRig(t).withSlowRequester()
	r.sendAll("slow", "fills it")
	m := request("replies", "", mqmd.ReportPassMsgID) // so that both answers have the same ids
	m.ReportTo, m.Reports[mqmd.COA] = address("slow"), jms.Some(mqmd.Plain)
	r.start().send("OUT@mq", m)
	r.answer(r.get("OUT"), "behind its report")
	r.exchange("replies", "another request's")
	r.expect("replies", "another request's")
	equal(r, "answers on MQ", len(r.browse("RETURN")), 2)
	r.expect("slow", "fills it")
	equal(r, "the report", r.receive("slow").Feedback, mqmd.FeedbackCOA)
	r.expect("replies", "behind its report")
}

func TestAFullQueueIsNoLongerShownOnceItsAnswersHaveGone(t *testing.T) {
	t.Parallel()
	r := newRig(t).withSlowRequester()
	r.start().exchange("slow", "fills it", "waits")
	r.untilStuck("max_depth")
	r.get("RETURN")
	r.untilState(bridge.StateRunning)
}

func TestAReturnQueueThatCannotBeSearchedIsReadInOrder(t *testing.T) {
	t.Parallel()
	for name, q := range map[string]mqsim.Queue{
		"no authority": {Name: "RETURN", Deny: mqsim.AuthorityBrowse},
		"no index":     {Name: "RETURN", Shared: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t).withSlowRequester()
			r.link.SyncQueue = "" // with one, every source needs the authority to browse
			r.define(q)
			r.start().exchange("slow", "s0", "s1", "s2")
			r.exchange("replies", "behind")
			r.until("the whole flow waits", func() bool {
				stuck := r.status().Stuck
				return len(stuck) == 1 && stuck[0].Destination == ""
			})
			r.untilStuck("max_depth")
			r.same("what waits on MQ", r.onMQ("RETURN"), []string{"s1", "s2", "behind"})
			r.expect("slow", "s0", "s1", "s2")
			r.expect("replies", "behind")
		})
	}
}
