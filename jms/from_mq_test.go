package jms_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/rfh2"
)

var sameMessage = cmp.Options{
	cmpopts.IgnoreFields(jms.Message{}, "Origin"),
	cmpopts.EquateEmpty(),
	cmpopts.EquateComparable(jms.MQFields{}, jms.Reports{}, jms.Optional[mqmd.Priority]{}, jms.Optional[bool]{}, jms.Optional[time.Duration]{}),
}

func request(d *mqmd.Descriptor) {
	d.MsgType, d.Report, d.Expiry, d.Priority, d.Persistence = mqmd.MsgTypeRequest, 0x08000140, 300, 7, mqmd.NotPersistent
	d.CorrelID, d.ReplyToQ, d.ReplyToQMgr = id("abc "), "R", "QM2"
	d.UserIdentifier, d.PutApplName, d.PutDate, d.PutTime = "app", "amqsput", "20231114", "22131950"
	d.GroupID, d.MsgSeqNumber, d.MsgFlags = mqmd.ID{2}, 3, mqmd.FlagInGroup|mqmd.FlagLastInGroup
}

func report(d *mqmd.Descriptor) { d.MsgType, d.Feedback = mqmd.MsgTypeReport, mqmd.FeedbackCOD }

func TestFieldsFromMQ(t *testing.T) {
	want := &jms.Message{
		ID: mqmd.ID{1}, Timestamp: now.Add(-500 * time.Millisecond), CorrelationID: "ID:61626320" + strings.Repeat("0", 40),
		Priority: jms.Some[mqmd.Priority](7), Reliability: jms.ReliableNonpersistent, Expiration: now.Add(30 * time.Second),
		ReplyTo: jms.Address{Name: "R", QueueManager: "QM2", Bus: "hq"}, Reports: jms.Reports{mqmd.COA: jms.Some(mqmd.Plain)},
		DeadLetter: jms.Some(false), Kind: jms.KindText, ContentType: "text/plain;charset=utf-8", Body: []byte("é"),
		Properties: jms.Properties{
			text("JMSXGroupID", "ID:02"+strings.Repeat("0", 46)), {Name: "JMSXGroupSeq", Value: rfh2.Int32(3)},
			{Name: "JMS_IBM_Last_Msg_In_Group", Value: rfh2.Bool(true)},
		},
	}
	check := func(in mqmd.Message) {
		t.Helper()
		m := decode(t, in)
		if diff := cmp.Diff(want, m, sameMessage); diff != "" {
			t.Error(diff)
		}
		for name, value := range map[string]string{
			"JMSXUserID": "app", "JMSXAppID": "amqsput", "JMSXDeliveryCount": "1", "JMS_IBM_Format": "MQSTR",
			"JMS_IBM_Character_Set": "819", "JMS_IBM_MsgType": "1", "JMS_IBM_Report_COA": "256", "JMS_IBM_Report_COD": "0",
		} {
			if v := property(m, name); v != value {
				t.Errorf("%s is %q, want %q", name, v, value)
			}
		}
		if diff := cmp.Diff(in, encode(t, m)); diff != "" {
			t.Errorf("relayed: %s", diff)
		}
	}
	check(got("MQSTR", 819, "\xe9", request))

	want.Timestamp, want.CorrelationID, want.Type = time.UnixMilli(5), "abc", "mcd://mrm/S/T?format=F"
	want.Destination = jms.Address{Name: "SAP/A%41", Bus: "hq"}
	want.Properties[0], want.Properties[1].Value = text("JMSXGroupID", "g"), rfh2.Int32(4)
	want.Properties = append(jms.Properties{text("a", "first"), {Name: "b", Value: rfh2.Null()}}, want.Properties...)
	check(got("MQHRF2", 1208,
		header("MQHRF2", 1208, "<usr><a>first</a></usr>", "<odd><![CDATA[<]]></odd>",
			"<jms><Dst>queue://QM1/SAP/A%41?priority=1&amp;targetClient=1</Dst><Rto>queue:///R</Rto><Tms>5</Tms><Exp>6</Exp>"+
				"<Cid>abc</Cid><Pri>1</Pri><Gid>g</Gid><Seq>4</Seq></jms>")+
			header("MQSTR", 819, "<mcd><Msd>mrm</Msd><Set>S</Set><Type>T</Type><Fmt>F</Fmt></mcd>", "<usr><a>second</a><b xsi:nil='true'></b></usr>")+
			"\xe9", request))
}

func TestAQueueForReportsInvitesNoReply(t *testing.T) {
	m := decode(t, got("MQSTR", 1208, "", func(d *mqmd.Descriptor) { d.Report, d.ReplyToQ, d.ReplyToQMgr = 0x840, "R", "QM1" }))
	if !m.ReplyTo.IsZero() || m.ReportTo.String() != "R@hq" {
		t.Errorf("reply to %v, report to %v", m.ReplyTo, m.ReportTo)
	}
	m.Reports = jms.Reports{}
	if d := encode(t, m); d.Report != 0x40 || d.MsgType != mqmd.MsgTypeDatagram || d.ReplyToQ != "R" || d.ReplyToQMgr != "QM1" {
		t.Errorf("with COD cleared: %+v", d.Descriptor)
	}
}

func TestBodiesFromMQ(t *testing.T) {
	const (
		plain  = "text text/plain;charset=utf-8 "
		binary = "bytes application/octet-stream"
	)
	jmsBody := func(domain, format, body string, edits ...func(*mqmd.Descriptor)) mqmd.Message {
		return got("MQHRF2", 1208, header(format, 1208, mcd(domain))+body, edits...)
	}
	xqh := "XQH " + words(1) + padded("Q", 48) + padded("QM2", 48) + "MD  " + words(1, 0, 8, -1, 0, 273, 500) + "MQSTR   " + strings.Repeat("\x00", 284)
	for name, tc := range map[string]struct {
		in   mqmd.Message
		mode jms.BodyMode
		want string
	}{
		"bytes":             {in: got("", 819, "\x1f\x8b\x00\xff"), want: binary + " \x1f\x8b\x00\xff"},
		"EBCDIC":            {in: got("MQSTR", 500, "\xc8\x4a\x15"), want: plain + "H[\n"},
		"byte order mark":   {in: got("MQSTR", 17584, "\xff\xfe\x3c\x00", func(d *mqmd.Descriptor) { d.Encoding = 546 }), want: plain + "<"},
		"unknown CCSID":     {in: got("MQSTR", 4242, "\x0e\x42"), want: binary + ";ccsid=4242 \x0e\x42"},
		"read as bytes":     {got("MQSTR", 500, "\xc8"), jms.BodyBytes, binary + ";ccsid=500 \xc8"},
		"read as text":      {got("PAY", 500, "\xc8"), jms.BodyText, plain + "H"},
		"object":            {in: jmsBody("jms_object", "", "\xac\xed"), want: "object application/x-java-serialized-object \xac\xed"},
		"none":              {in: jmsBody("jms_none", "", ""), want: "none  "},
		"none, with a body": {in: jmsBody("jms_none", "MQSTR", "a"), want: plain + "a"},
		"map": {
			in:   jmsBody("jms_map", "MQSTR", `<map><elt name="a&lt;" dt='i4'>1</elt><elt name="b" dt='r8'>2</elt><elt name="b">x</elt></map>`),
			want: `map application/json {"a<":1,"b":2.0}`,
		},
		"stream": {
			in:   jmsBody("jms_stream", "MQSTR", `<stream><elt dt='i2'>1</elt><elt dt='bin.hex'>0A</elt><elt xsi:nil='true'></elt></stream>`),
			want: `stream application/json;jms-types="0=i2,1=bin.hex" [1,"0A",null]`,
		},
		"after an MQCIH":          {in: got("MQCICS", 819, cics("MQSTR")+"\xe9"), want: plain + "é"},
		"after an MQIIH":          {in: got("MQIMS", 819, "IIH "+words(1, 84, 0, 0)+padded("MQIMSVS", 64)+"a"), want: binary + " a"},
		"after an MQXQH":          {in: got("MQXMIT", 819, xqh+"\xc8"), want: plain + "H"},
		"report cut in a rune":    {in: got("MQSTR", 1208, "a"+strings.Repeat("é", 49)+"\xc3", report), want: plain + "a" + strings.Repeat("é", 49)},
		"report cut in a map":     {in: jmsBody("jms_map", "MQSTR", "<map><el", report), want: plain + "<map><el"},
		"report cut in a header":  {in: got("MQHRF2", 1208, "RFH \x00", report), want: binary + " RFH \x00"},
		"report without the data": {in: got("MQHRF2", 1208, "", report), want: binary + " "},
		"segment cut in a rune":   {in: got("MQSTR", 1208, "a\xc3", func(d *mqmd.Descriptor) { d.MsgFlags = mqmd.FlagSegment }), want: binary + ";ccsid=1208 a\xc3"},
	} {
		t.Run(name, func(t *testing.T) {
			m, err := jms.FromMQ(tc.in, jms.Link{Body: tc.mode})
			if err != nil {
				t.Fatal(err)
			}
			if s := fmt.Sprintf("%s %s %s", m.Kind, m.ContentType, m.Body); s != tc.want {
				t.Errorf(" got %q\nwant %q", s, tc.want)
			}
			wantRelayed(t, m, tc.in)
		})
	}
}

func TestAllByteValuesPassThrough(t *testing.T) {
	var all []byte
	for b := range 256 {
		all = append(all, byte(b))
	}
	in := got("MQSTR", 500, string(all))
	m := decode(t, in)
	m.MQ.CCSID = jms.Some[mqmd.CCSID](500)
	wantRelayed(t, m, in)
}

func TestUndecodableMessagesStayWhole(t *testing.T) {
	many := "<usr>" + strings.Repeat("<a/>", jms.MaxProperties+1) + "</usr>"
	for want, in := range map[string]mqmd.Message{
		"MQRFH2.StrucId at offset 0":        got("MQHRF2", 1208, "not a header at all, though long enough to be one"),
		"MQRFH2.NameValueData at offset 45": got("MQHRF2", 1208, header("", 1208, "<usr><a dt='i4'>x</a></usr>")),
		"body at offset 0: byte 0xE9":       got("MQSTR", 1208, "\xe9"),
		"map body at offset 5":              got("MQHRF2", 1208, header("MQSTR", 1208, mcd("jms_map"))+"<map>"),
		"10000 properties":                  got("MQHRF2", 1208, header("", 1208, many)),
	} {
		_, err := jms.FromMQ(in, link)
		var de *mqmd.DecodeError
		if !strings.Contains(fmt.Sprint(err), want) || !errors.As(err, &de) && !errors.Is(err, mqmd.ErrLimit) {
			t.Errorf("got %v, want %s", err, want)
		}
		m := jms.Opaque(in, link)
		if string(m.Body) != string(in.Data) || m.Kind != jms.KindBytes || m.ID != in.MsgID || m.Reliability != jms.AssuredPersistent {
			t.Errorf("%s: opaque message is %+v", want, m)
		}
		m.MQ.CCSID, m.MQ.Body = jms.Some[mqmd.CCSID](500), jms.Some(jms.BodyText)
		wantRelayed(t, m, in)
	}
}

func TestDeadLetterIsShownAndReplayed(t *testing.T) {
	original := header("MQSTR", 1208, "<usr><a>1</a></usr>") + "body"
	in := got("MQDEAD", 819, deadLetter("MQHRF2")+original)
	m := decode(t, in)
	if !strings.Contains(m.ExceptionReason, "2053") || m.OriginalDestination.String() != "PAY@QM2@hq" || property(m, "a") != "1" {
		t.Errorf("got %+v", m)
	}
	wantRelayed(t, m, in)
	m.ExceptionReason, m.OriginalDestination = "", jms.Address{}
	wantData(t, encode(t, m), "MQHRF2", 1208, original)
}

func TestGroupFromAnExtension(t *testing.T) {
	mde := "MDE " + words(2, 72, 273, 1208) + "MQSTR   " + words(0) + strings.Repeat("\x01", 24) + words(5, 0, 8, -1)
	in := got("MQHMDE", 1208, mde+"a", func(d *mqmd.Descriptor) { d.Version = 1 })
	m := decode(t, in)
	if property(m, "JMSXGroupID") != "ID:"+strings.Repeat("01", 24) || property(m, "JMSXGroupSeq") != "5" {
		t.Errorf("got %v", m.Properties)
	}
	wantRelayed(t, m, in)
	m.Properties.Set("JMSXGroupSeq", rfh2.Int32(6))
	out := encode(t, m)
	if wantData(t, out, "MQSTR", 1208, "a"); out.Version != 2 || out.MsgSeqNumber != 6 || out.GroupID[23] != 1 {
		t.Errorf("got %+v", out.Descriptor)
	}
}
