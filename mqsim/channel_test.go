package mqsim_test

import (
	"testing"

	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/mqsim"
)

// linked returns two queue managers with channels both ways. FAR on the first is Q on the second.
func linked(t *testing.T, deadLetters string) (near, far *mqsim.QueueManager) {
	near = start(t, mqsim.Config{Queues: []mqsim.Queue{{Name: "FAR", Kind: mqsim.Remote, Target: "Q", TargetQueueManager: "QM2"}}})
	far = start(t, mqsim.Config{Name: "QM2", DeadLetterQueue: deadLetters})
	ok(t, near.StartChannel(far))
	ok(t, far.StartChannel(near))
	return near, far
}

func asking(kind mqmd.ReportKind, body string) mqmd.Message {
	m := mqsim.Text(body)
	m.Report, m.ReplyToQ, m.ReplyToQMgr = m.Report.With(kind, mqmd.WithFullData), "Q", "QM1"
	return m
}

func TestChannelCarriesMessageAndReport(t *testing.T) {
	near, far := linked(t, "")
	refused(t, near.StartChannel(far), mqmd.ReasonObjectInUse)
	far.Stop()
	m := asking(mqmd.COA, "a")
	m.MsgID[0], m.GroupID[0], m.MsgFlags, m.MsgSeqNumber, m.Priority = 1, 2, mqmd.FlagInGroup, 3, 4
	ok(t, errOf(near.Put("FAR", m)))
	holds(t, far, "Q")
	far.Restart()
	if got := await(t, far, "Q"); got.Descriptor != m.Descriptor || string(got.Data) != "a" {
		t.Errorf("got  %+v\nwant %+v", got, m)
	}
	if r := await(t, near, "Q"); r.Feedback != mqmd.FeedbackCOA || r.ReplyToQMgr != "QM2" || r.CorrelID != m.MsgID {
		t.Errorf("report: %+v", r)
	}
}

func TestChannelCannotDeliver(t *testing.T) {
	near, far := linked(t, "DLQ")
	ok(t, far.Define(mqsim.Queue{Name: "Q", PutInhibited: true}))
	discarded := asking(mqmd.Exception, "discarded")
	discarded.Report |= mqmd.ReportDiscard
	for _, m := range []mqmd.Message{discarded, asking(mqmd.Exception, "kept")} {
		ok(t, errOf(near.Put("FAR", m)))
		if r := await(t, near, "Q"); r.Feedback != mqmd.Feedback(mqmd.ReasonPutInhibited) || string(r.Data) != string(m.Data) {
			t.Errorf("report: %+v", r)
		}
	}
	if dead := await(t, far, "DLQ"); dead.Format != mqmd.FormatDeadLetter || string(dead.Data[172:]) != "kept" {
		t.Errorf("dead letter: %+v", dead)
	}
	holds(t, far, "DLQ")
}

func TestChannelKeepsWhatHasNowhereToGo(t *testing.T) {
	near, far := linked(t, "")
	ok(t, far.Define(mqsim.Queue{Name: "Q", MaxDepth: 1}))
	bodies := []string{"a", "b", "c"}
	for _, body := range bodies {
		ok(t, errOf(near.Put("FAR", mqsim.Text(body))))
	}
	for _, want := range bodies {
		if got := await(t, far, "Q"); string(got.Data) != want {
			t.Errorf("got %q, want %q", got.Data, want)
		}
	}
}
