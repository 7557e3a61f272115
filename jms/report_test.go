package jms_test

import (
	"strings"
	"testing"
	"time"

	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
)

func TestReportDescriptor(t *testing.T) {
	m := &jms.Message{
		ID: id("m"), CorrelationID: "c", Priority: jms.Some[mqmd.Priority](7), Reliability: jms.AssuredPersistent,
		Expiration: now.Add(time.Second), DeadLetter: jms.Some(false), ReplyTo: jms.Address{Name: "R", Bus: "hq"},
		Reports: jms.Reports{mqmd.COA: jms.Some(mqmd.Plain)}, Body: []byte("body"),
	}
	d := encode(t, m.Report(mqmd.COA, mqmd.FeedbackCOA))
	if d.MsgType != 4 || d.Feedback != 259 || d.CorrelID != id("m") || d.MsgID == id("m") || d.MsgID.IsZero() || d.Report != 0 ||
		d.Expiry != -1 || d.Priority != 7 || d.Persistence != 1 || d.ReplyToQ != "" || len(decode(t, d).Body) != 0 {
		t.Errorf("by default: %+v", d)
	}
	m.MQ.Report = jms.Some(mqmd.ReportPassMsgID | mqmd.ReportPassCorrelID | mqmd.ReportPassDiscardAndExpiry)
	d = encode(t, m.Report(mqmd.Exception, 2053))
	if d.MsgID != id("m") || d.CorrelID != id("c") || d.Report != mqmd.ReportDiscard || d.Expiry != 10 || d.Feedback != 2053 {
		t.Errorf("with the PASS options: %+v", d)
	}
	if d = encode(t, m.Report(mqmd.Expiration, mqmd.FeedbackExpiration)); d.Expiry != 600 {
		t.Errorf("an expiration report has Expiry %d", d.Expiry)
	}
}

func TestReportData(t *testing.T) {
	long := "a" + strings.Repeat("é", 60)
	for _, tc := range []struct {
		kind, wantKind jms.BodyKind
		level          mqmd.ReportLevel
		want           string
	}{
		{jms.KindText, jms.KindNone, mqmd.Plain, ""},
		{jms.KindText, jms.KindText, mqmd.WithData, long[:99]},
		{jms.KindMap, jms.KindText, mqmd.WithData, long[:99]},
		{jms.KindObject, jms.KindBytes, mqmd.WithData, long[:100]},
		{jms.KindText, jms.KindText, mqmd.WithFullData, long},
	} {
		m := &jms.Message{Kind: tc.kind, Body: []byte(long), Properties: jms.Properties{text("a", "1")}, Reports: jms.Reports{mqmd.COD: jms.Some(tc.level)}}
		r := decode(t, encode(t, m.Report(mqmd.COD, mqmd.FeedbackCOD)))
		if r.Kind != tc.wantKind || string(r.Body) != tc.want || (property(r, "a") == "1") != (tc.level > mqmd.Plain) {
			t.Errorf("%v, %v: got %v %q %v", tc.kind, tc.level, r.Kind, r.Body, r.Properties)
		}
	}
}

func TestReportGoesBackInTheSendersStyle(t *testing.T) {
	headers, body := header("MQSTR", 500, "<usr><a>1</a></usr>"), strings.Repeat("\xc8", 150)
	for level, want := range map[mqmd.ReportLevel]string{mqmd.Plain: "", mqmd.WithData: headers + body[:100], mqmd.WithFullData: headers + body} {
		m := decode(t, got("MQHRF2", 1208, headers+body, func(d *mqmd.Descriptor) {
			d.Report, d.ReplyToQ, d.CorrelID, d.UserIdentifier = mqmd.ReportPassCorrelID.With(mqmd.Exception, level), "R", id("c"), "app"
		}))
		out := encode(t, m.Report(mqmd.Exception, 2053))
		if string(out.Data) != want || out.CorrelID != id("c") || out.Report != 0 || out.ReplyToQ != "" || out.UserIdentifier != "" || out.Feedback != 2053 {
			t.Errorf("%v: got %+v %q", level, out.Descriptor, out.Data)
		}
	}
}
