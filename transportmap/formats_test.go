package transportmap_test

import (
	"strings"
	"testing"

	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
	. "github.com/mqgateway/mqgateway/transportmap" //nolint:revive // settings read like a configuration file
)

func arrived(t *testing.T, raw mqmd.Message, mode jms.BodyMode) *jms.Message {
	t.Helper()
	m, err := jms.FromMQ(raw, jms.Link{Bus: "hq", QueueManager: "QM1", Body: mode, Now: now})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestBodySettingReadsWhatMQHeld(t *testing.T) {
	asBytes, asText := Options{Body: jms.Some(jms.BodyBytes)}, Options{Body: jms.Some(jms.BodyText)}
	table := compile(t, withQueue("raw", Queue{Options: asBytes}), withAlias("untouched", "work", asBytes), withQueue("text", Queue{Options: asText}))
	const ebcdic, labelled, text = "\xC1\xC2\x00\x15\x2C", "application/octet-stream;ccsid=37", "text/plain;charset=utf-8"
	for name, tc := range map[string]struct {
		format                mqmd.Format
		ccsid                 mqmd.CCSID
		data                  string
		source                jms.BodyMode
		to, body, contentType string
	}{
		"queue":                  {"MQSTR", 37, ebcdic, jms.BodyAuto, "raw", ebcdic, labelled},
		"alias":                  {"MQSTR", 37, ebcdic, jms.BodyAuto, "untouched", ebcdic, labelled},
		"read as text":           {"", 37, ebcdic, jms.BodyText, "raw", ebcdic, "application/octet-stream"},
		"text with no format":    {"", 37, "\xC1\xC2", jms.BodyAuto, "text", "AB", text},
		"text that was not read": {"MQSTR", 1200, "\x00A", jms.BodyBytes, "text", "A", text},
		"UTF-8 with no format":   {"", 819, "Zoë", jms.BodyAuto, "text", "Zoë", text},
	} {
		t.Run(name, func(t *testing.T) {
			raw := mqmd.Message{Descriptor: mqmd.NewDescriptor(), Data: []byte(tc.data)}
			raw.Format, raw.CCSID = tc.format, tc.ccsid
			in := arrived(t, raw, tc.source)
			m := resolve(t, table, Send{To: address(tc.to), Message: in, Now: now, Forwarded: true}).Message
			if string(m.Body) != tc.body || m.ContentType != tc.contentType {
				t.Errorf("got %q as %s, want %q as %s", m.Body, m.ContentType, tc.body, tc.contentType)
			}
			if in.Origin.Body != tc.source {
				t.Error("the sender's message was changed")
			}
			if back := put(t, resolve(t, table, send("Q@hq", m))); string(back.Data) != tc.data {
				t.Errorf("it goes back to MQ as %q", back.Data)
			}
		})
	}
}

func TestWhatMQWouldRefuseIsRefusedAtTheSend(t *testing.T) {
	explain := func(table *Table, headers string) error {
		m := message(t, strings.Fields(headers)...)
		m.Body = nil
		_, err := table.Explain(send("Q@hq", m))
		return err
	}
	for headers, want := range map[string]string{
		"JMSXGroupID=g JMSXGroupSeq=1798197918":            "JMSXGroupSeq",
		"mq-msg-seq-number=1000000000":                     "MsgSeqNumber",
		"mq-msg-flags=4 JMS_IBM_MQMD_Offset=1000000000":    "Offset",
		"mq-msg-flags=2":                                   "segment",
		"mq-msg-flags=32":                                  "MsgFlags",
		"mq-msg-flags=2 feedback=coa":                      "OriginalLength",
		"mq-report=0x10000000":                             "Report",
		"JMS_IBM_MsgType=0":                                "MsgType",
		"JMS_IBM_Feedback=1000000000":                      "Feedback",
		"JMSXGroupID=g JMSXGroupSeq=999999999":             "",
		"mq-msg-flags=4 mq-offset=999999999":               "",
		"mq-msg-flags=2 feedback=coa mq-original-length=9": "",
	} {
		t.Run(headers, func(t *testing.T) {
			err := explain(compile(t), headers)
			if want != "" {
				wantError(t, err, ErrRefused, want)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
	wantError(t, explain(compile(t, withMQMD("msg_seq_number={len(text) + 1000000000}")), ""), ErrRefused, "MsgSeqNumber")
	wantError(t, explain(compile(t, withMaps(Map{Name: "m", Properties: fields("JMSXGroupSeq=1798197918")})), ""), ErrRefused, "JMSXGroupSeq")
}

func TestReplyFollowsTargetClient(t *testing.T) {
	for options, want := range map[string]mqmd.Format{
		"?targetClient=1": "MQSTR", "?expiry=5&amp;targetClient=1&amp;priority=1": "MQSTR", "?targetClient=0": "MQHRF2", "": "MQHRF2",
	} {
		folder := "<jms><Rto>queue:///R" + options + "</Rto></jms>"
		folder += strings.Repeat(" ", -len(folder)&3)
		word := func(n int) string { return string([]byte{0, 0, byte(n >> 8), byte(n)}) }
		raw := mqmd.Message{Descriptor: mqmd.NewDescriptor()}
		raw.Format, raw.CCSID, raw.MsgType, raw.ReplyToQ, raw.MsgID = "MQHRF2", 1208, mqmd.MsgTypeRequest, "R", mqmd.ID{7}
		raw.Data = []byte("RFH " + word(2) + word(40+len(folder)) + word(273) + word(1208) + "MQSTR   " + word(0) + word(1208) + word(len(folder)) + folder)

		to := ReplyAddress(arrived(t, raw, jms.BodyAuto))
		reply := put(t, resolve(t, compile(t), Send{To: to, Message: message(t), Now: now}))
		if reply.Format != want || reply.CorrelID != raw.MsgID {
			t.Errorf("%q: the reply has Format %q and CorrelId %s", options, reply.Format, reply.CorrelID)
		}
	}
}

func TestIBMsSpellings(t *testing.T) {
	for written, want := range map[string]string{
		"persistence=Persistent As Defined":           "persistence=2",
		"persistence=Queue defined":                   "persistence=2",
		"persistence=MQPER_PERSISTENCE_AS_Q_DEF":      "persistence=2",
		"persistence=MQPER_NOT_PERSISTENT":            "persistence=0",
		"persistence=Persistent":                      "persistence=1",
		"priority=QUEUE_DEFINED":                      "priority=-1",
		"priority=MQPRI_PRIORITY_AS_Q_DEF":            "priority=-1",
		"expiry=MQEI_UNLIMITED":                       "expiry=-1",
		"msg_type=MQMT_REPLY":                         "msg-type=2",
		"feedback=MQFB_COD":                           "feedback=260",
		"report.coa=MQRO_COA_WITH_DATA":               "report=768",
		"report.cod=No Report":                        "report=0",
		"report.options=Pass Correlation ID":          "report=64",
		"report=MQRO_COD, Pass Message ID":            "report=2176",
		"report=MQRO_PASS_CORREL_ID, Discard Message": "report=134217792",
	} {
		t.Run(written, func(t *testing.T) {
			plan := resolve(t, compile(t, withTransport(written, "reply_to_queue=R")), send("Q@hq", message(t)))
			field, _, _ := strings.Cut(want, "=")
			if got := field + "=" + inDescriptor(field)(plan, put(t, plan)); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
	for _, written := range []string{"priority=Priority -1", "priority=Persistent As Defined", "persistence=Application defined", "expiry=Expiry 1-0s"} {
		if _, err := Compile(settings(withTransport(written))); err == nil {
			t.Errorf("%s was accepted", written)
		}
	}
}
