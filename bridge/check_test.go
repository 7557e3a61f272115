package bridge_test

import (
	"strings"
	"testing"

	"github.com/mqgateway/mqgateway/bridge"
	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/mqsim"
	"github.com/mqgateway/mqgateway/transportmap"
)

// finding checks the link, and returns its finding on one subject as "severity: detail".
func (r *rig) finding(subject string) string {
	r.Helper()
	all := bridge.Check(r.ctx, r.open().table(), r.link)
	for _, f := range all {
		if f.Subject == subject {
			return string(f.Severity) + ": " + f.Detail
		}
	}
	r.Errorf("no finding on %s in %+v", subject, all)
	return ""
}

func TestWithoutPassIDAReportIsDeadLetteredAndCheckSaysSo(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.sim.DeadLetterQueue, r.bus.ReturnQueue = "DLQ", "RETURN"
	r.define(mqsim.Queue{Name: "RETURN", Deny: mqsim.AuthorityPassIdentity})
	m := text("a")
	m.Reports[mqmd.COA], m.ReportTo = jms.Some(mqmd.Plain), address("reports")
	r.start().send("OUT@mq", m)
	equal(r, "the dead letter's Feedback", r.get("DLQ").Feedback, mqmd.FeedbackCOA)
	r.contains("the finding", r.finding("reports to RETURN"), "warning: ", "PASSID", "2035")

	r.define(mqsim.Queue{Name: "RETURN"})
	r.contains("the finding", r.finding("reports to RETURN"), "ok: ")
	r.send("OUT@mq", m)
	equal(r, "Feedback", r.receive("reports").Feedback, mqmd.FeedbackCOA)
}

func TestCheckTriesEachQueueThatReportsGoTo(t *testing.T) {
	t.Parallel()
	const denied = mqsim.AuthorityPassIdentity
	for name, tc := range map[string]struct {
		transport, mapped transportmap.Fields
		deny              mqsim.Authority
		queue             string
		want              []string
	}{
		"asked for by the bus":  {literals("report.cod", "plain"), nil, denied, "RETURN", []string{"error: ", "PASSID"}},
		"asked for by a map":    {nil, literals("report.coa", "plain"), denied, "RETURN", []string{"error: ", "PASSID"}},
		"with no put":           {literals("report.coa", "plain"), nil, mqsim.AuthorityPut, "RETURN", []string{"error: ", "PUT"}},
		"only exceptions":       {literals("report.exception", "plain"), nil, denied, "RETURN", []string{"warning: "}},
		"to a reply_to_queue":   {literals("reply_to_queue", "ANSWERS"), literals("report.coa", "plain"), denied, "ANSWERS", []string{"error: ", "PASSID"}},
		"not asked for there":   {nil, literals("reply_to_queue", "ANSWERS"), denied, "ANSWERS", []string{"warning: ", "PASSID"}},
		"put as another user":   {literals("report.cod", "plain", "user_identifier", "batch"), nil, 0, "RETURN", []string{"warning: ", "batch"}},
		"a COA is the putter's": {literals("report.coa", "plain", "user_identifier", "batch"), nil, 0, "RETURN", []string{"ok: "}},
		"to another queue manager": {
			literals("report.coa", "plain", "reply_to_queue", "FAR", "reply_to_queue_manager", "QM2"), nil, denied, "FAR@QM2", []string{"error: ", "transmission queue"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.bus.ReturnQueue, r.bus.Transport = "RETURN", tc.transport
			r.maps = []transportmap.Map{{Destination: "OUT@mq", MQMD: tc.mapped}}
			r.define(mqsim.Queue{Name: "RETURN", Deny: tc.deny})
			r.define(mqsim.Queue{Name: "ANSWERS", Deny: tc.deny})
			r.define(mqsim.Queue{Name: "QM2", Kind: mqsim.Transmission, Deny: tc.deny})
			r.contains("the finding", r.finding("reports to "+tc.queue), tc.want...)
		})
	}
}

func TestCheckTriesTheGetsByIDAndTakesNothing(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		queue                 mqsim.Queue
		sync, answers, points []string
	}{
		"private":  {mqsim.Queue{}, []string{"ok: "}, []string{"ok: "}, []string{"ok: "}},
		"no index": {mqsim.Queue{Shared: true}, []string{"error: ", "2207", "INDXTYPE(CORRELID)"}, []string{"error: ", "2206"}, []string{"warning: ", "selector", "2206"}},
		"by MsgId": {mqsim.Queue{Shared: true, Index: mqsim.IndexMsgID}, []string{"error: ", "2207"}, []string{"ok: "}, []string{"ok: "}},
		"by CorrelId": {
			mqsim.Queue{Shared: true, Index: mqsim.IndexCorrelID}, []string{"ok: "}, []string{"warning: ", "no CorrelId", "2206"}, []string{"warning: ", "no CorrelId", "2206"},
		},
		"no browse": {mqsim.Queue{Deny: mqsim.AuthorityBrowse}, []string{"ok: "}, []string{"error: ", "2035"}, []string{"warning: ", "selector", "2035"}},
		"no get":    {mqsim.Queue{Deny: mqsim.AuthorityGet}, []string{"error: ", "2035"}, []string{"error: ", "2035"}, []string{"error: ", "2035"}},
		"inhibited": {mqsim.Queue{GetInhibited: true}, []string{"error: ", "inhibited"}, []string{"warning: ", "inhibited"}, []string{"warning: ", "inhibited"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.bus.ReturnQueue, r.link.ReturnQueueShared = "RETURN", true
			r.queues["point"] = transportmap.Queue{MQQueuePoint: "OTHER@mq"}
			for queue, want := range map[string][]string{"sync queue SYNC": tc.sync, "return queue RETURN": tc.answers, "queue point OTHER": tc.points} {
				tc.queue.Name = queue[strings.LastIndex(queue, " ")+1:]
				r.define(tc.queue)
				r.putAll(tc.queue.Name, "somebody's")
				r.contains(queue, r.finding(queue), want...)
				r.same("what is left", r.onMQ(tc.queue.Name), []string{"somebody's"})
				equal(r, "its BackoutCount", r.browse(tc.queue.Name)[0].BackoutCount, 0)
			}
		})
	}
}

func TestCheckSeesThroughAnAliasOfAnInhibitedSyncQueue(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.link.SyncQueue = "SYNC.ALIAS"
	r.define(mqsim.Queue{Name: "SYNC", GetInhibited: true})
	r.define(mqsim.Queue{Name: "SYNC.ALIAS", Kind: mqsim.Alias, Target: "SYNC"})
	r.contains("the finding", r.finding("sync queue SYNC.ALIAS"), "error: ", "2016")
}
