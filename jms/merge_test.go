package jms_test

import (
	"strings"
	"testing"
	"time"

	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/rfh2"
)

func TestOnlyWhatChangedIsRewritten(t *testing.T) {
	const (
		mcdText = `<mcd><Msd>jms_text</Msd></mcd>`
		jmsText = `<jms><Dst>queue:///Q</Dst><Rto>queue:///R?targetClient=1</Rto><Exp>6</Exp><Cid>c</Cid><Dlv>2</Dlv><Uci dt='bin.hex'>0A</Uci></jms>`
		usrText = `<usr><a-b dt="i4">1</a-b><g><c>2</c><d/></g></usr>`
		odd     = `<odd  x="1"><![CDATA[<]]></odd>`
		body    = "\xc8\x15"
	)
	in := got("MQHRF2", 1208, header("MQSTR", 500, mcdText, jmsText, usrText, odd)+body, func(d *mqmd.Descriptor) {
		d.ReplyToQ, d.ReplyToQMgr, d.Expiry = "R", "QM1", 100
	})
	withJMS := func(without, with string) string {
		text := strings.Replace(strings.Replace(jmsText, without, "", 1), "</jms>", with+"</jms>", 1)
		return header("MQSTR", 500, text, mcdText, usrText, odd) + body
	}
	for name, tc := range map[string]struct {
		change func(m *jms.Message)
		want   string
	}{
		"what the gateway sets": {func(m *jms.Message) {
			m.ID, m.Timestamp, m.Destination, m.Source = jms.NewID(), now, jms.Address{Name: "OTHER", Bus: "b"}, "Q"
			m.Expiration, m.Reliability = m.Expiration.Add(-time.Second), jms.ReliablePersistent
		}, string(in.Data)},
		"choices that agree": {func(m *jms.Message) {
			m.MQ = jms.MQFields{IncludeRFH2: jms.Some(true), CCSID: jms.Some[mqmd.CCSID](500), ReplyToQ: jms.Some("R"), ReplyToQMgr: jms.Some("")}
		}, string(in.Data)},
		"pass-through": {func(m *jms.Message) { m.MQ.Body, m.MQ.CCSID = jms.Some(jms.BodyBytes), jms.Some[mqmd.CCSID](819) }, string(in.Data)},
		"properties": {func(m *jms.Message) {
			m.Properties = jms.Properties{text("e.f", "new"), m.Properties[0], text("g.c", "3")}
		}, header("MQSTR", 500, "<usr><a-b dt='i4'>1</a-b><g><c>3</c></g><e_x002E_f>new</e_x002E_f></usr>", mcdText, jmsText, odd) + body},
		"no properties": {func(m *jms.Message) { m.Properties = nil }, header("MQSTR", 500, mcdText, jmsText, odd) + body},
		"type": {
			func(m *jms.Message) { m.Type = "t" },
			header("MQSTR", 500, "<mcd><Msd>jms_text</Msd><Type>t</Type></mcd>", jmsText, usrText, odd) + body,
		},
		"correlation id": {func(m *jms.Message) { m.CorrelationID = "ID:01" }, withJMS("<Cid>c</Cid>", "")},
		"priority":       {func(m *jms.Message) { m.Priority = jms.Some[mqmd.Priority](9) }, withJMS("", "<Pri>9</Pri>")},
		"persistence":    {func(m *jms.Message) { m.Reliability = jms.ExpressNonpersistent }, withJMS("<Dlv>2</Dlv>", "<Dlv>1</Dlv>")},
		"time to live":   {func(m *jms.Message) { m.TimeToLive = jms.Some(10 * time.Second) }, withJMS("<Exp>6</Exp>", "<Exp>1700000010000</Exp>")},
		"return queue": {
			func(m *jms.Message) { m.MQ.ReplyToQ = jms.Some("RETURN") },
			withJMS("<Rto>queue:///R?targetClient=1</Rto>", "<Rto>queue:///RETURN</Rto>"),
		},
		"body":      {func(m *jms.Message) { m.Body = []byte("E") }, header("MQSTR", 500, mcdText, jmsText, usrText, odd) + "\xc5"},
		"code page": {func(m *jms.Message) { m.MQ.CCSID = jms.Some[mqmd.CCSID](819) }, header("MQSTR", 819, mcdText, jmsText, usrText, odd) + "H\n"},
		"kind":      {func(m *jms.Message) { m.Kind = jms.KindBytes }, header("", 1208, mcd("jms_bytes"), jmsText, usrText, odd) + "H\n"},
	} {
		t.Run(name, func(t *testing.T) {
			m := decode(t, in)
			tc.change(m)
			wantData(t, encode(t, m), "MQHRF2", 1208, tc.want)
		})
	}
	m := decode(t, in)
	m.MQ.IncludeRFH2 = noRFH2
	wantData(t, encode(t, m), "MQSTR", 500, body)
}

func TestARemovedPropertyLeavesEveryHeader(t *testing.T) {
	m := decode(t, got("MQHRF2", 1208, header("MQHRF2", 1208, "<usr><a>1</a></usr>")+header("", 1208, "<usr><a>2</a><b>3</b></usr>", "<psc></psc>")))
	m.Properties = m.Properties[1:]
	wantData(t, encode(t, m), "MQHRF2", 1208, header("MQHRF2", 1208, "<usr><b>3</b></usr>")+header("", 1208, "<psc></psc>"))
}

func TestAnRFH2IsAddedOnlyWhenNeeded(t *testing.T) {
	in := got("MQDEAD", 1208, deadLetter("MQCICS")+cics("MQSTR")+"a")
	m := decode(t, in)
	m.CorrelationID, m.Priority = "short", jms.Some[mqmd.Priority](4)
	wantRelayed(t, m, in)

	m.Properties.Set("n", rfh2.Int32(1))
	added := header("MQCICS", 1208, mcd("jms_text"), "<jms><Cid>short</Cid><Dlv>2</Dlv></jms>", "<usr><n dt='i4'>1</n></usr>")
	wantData(t, encode(t, m), "MQDEAD", 1208, deadLetter("MQHRF2")+added+cics("MQSTR")+"a")

	m.MQ.CCSID = jms.Some[mqmd.CCSID](500)
	if _, _, err := m.AppendMQ(nil, now); err == nil || !strings.Contains(err.Error(), "MQCIH") {
		t.Errorf("a body in another code page than its MQCIH: %v", err)
	}
}

func TestRelayedBytesKeepTheirLabel(t *testing.T) {
	in := got("MQSTR", 4242, "\x0e\x42")
	m := decode(t, in)
	m.MQ.CCSID = jms.Some[mqmd.CCSID](1208)
	wantRelayed(t, m, in)

	m = decode(t, got("", 500, "\xc8"))
	m.MQ.Body, m.MQ.CCSID = jms.Some(jms.BodyText), jms.Some[mqmd.CCSID](1208)
	wantData(t, encode(t, m), "MQSTR", 1208, "H")
}
