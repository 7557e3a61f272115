package jms_test

import (
	"testing"

	"github.com/mqgateway/mqgateway/mqmd"
)

func TestReplyToIsTheDescriptors(t *testing.T) {
	for name, tc := range map[string]struct {
		rto, replyToQ string
		msgType       mqmd.MsgType
		report        mqmd.Report
		want          string
	}{
		"an alias that MQ resolved":    {"queue:///ANSWER.ALIAS", "ANSWER", mqmd.MsgTypeRequest, 0, "ANSWER@QM2@hq"},
		"the same, asking for a COA":   {"queue://QM1/ANSWER.ALIAS", "ANSWER", mqmd.MsgTypeRequest, 0x100, "ANSWER@QM2@hq"},
		"a report that quotes a queue": {"queue://QM1/RETURN", "", mqmd.MsgTypeReport, 0, ""},
		"a report that quotes a topic": {"topic://t", "", mqmd.MsgTypeReport, 0, ""},
		"a reply that echoes":          {"queue://QM1/RETURN", "", mqmd.MsgTypeReply, 0, ""},
		"a reply that asks for more":   {"queue:///NEXT", "NEXT", mqmd.MsgTypeReply, 0, "NEXT@QM2@hq"},
	} {
		t.Run(name, func(t *testing.T) {
			in := got("MQHRF2", 1208, header("MQSTR", 1208, "<jms><Rto>"+tc.rto+"</Rto></jms>")+"x", func(d *mqmd.Descriptor) {
				d.MsgType, d.Report, d.ReplyToQ, d.ReplyToQMgr = tc.msgType, tc.report, tc.replyToQ, "QM2"
			})
			m := decode(t, in)
			if m.ReplyTo.String() != tc.want || !m.ReportTo.IsZero() {
				t.Errorf("reply-to %q and report-to %q, want %q and none", m.ReplyTo, m.ReportTo, tc.want)
			}
			wantRelayed(t, m, in)
			if out := encode(t, m); out.ReplyToQ != tc.replyToQ || out.MsgType != tc.msgType {
				t.Errorf("relayed with ReplyToQ %q and MsgType %d", out.ReplyToQ, out.MsgType)
			}
		})
	}
}
