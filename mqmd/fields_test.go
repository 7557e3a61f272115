package mqmd_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/mqgateway/mqgateway/mqmd"
)

func TestReportLevels(t *testing.T) {
	for kind, bits := range map[mqmd.ReportKind][4]mqmd.Report{
		mqmd.COA:        {0, 0x100, 0x300, 0x700},
		mqmd.COD:        {0, 0x800, 0x1800, 0x3800},
		mqmd.Exception:  {0, 0x1000000, 0x3000000, 0x7000000},
		mqmd.Expiration: {0, 0x200000, 0x600000, 0xE00000},
	} {
		for level := mqmd.NoReport; level <= mqmd.WithFullData; level++ {
			others := ^bits[mqmd.WithFullData]
			checkEqual(t, mqmd.Report(math.MaxUint32).With(kind, level), others|bits[level])
			checkEqual(t, (others | bits[level]).Level(kind), level)
		}
	}
}

func TestReplyIDs(t *testing.T) {
	msg, correl := mqmd.ID{1}, mqmd.ID{2}
	for report, want := range map[mqmd.Report][2]mqmd.ID{
		0:                       {{}, msg},
		mqmd.ReportPassMsgID:    {msg, msg},
		mqmd.ReportPassCorrelID: {{}, correl},
		mqmd.ReportPassMsgID | mqmd.ReportPassCorrelID: {msg, correl},
	} {
		d := mqmd.Descriptor{Report: report, MsgID: msg, CorrelID: correl}
		msgID, correlID := d.ReplyIDs()
		checkEqual(t, [2]mqmd.ID{msgID, correlID}, want)
	}
}

func TestExpiry(t *testing.T) {
	for life, want := range map[time.Duration]mqmd.Expiry{
		-time.Hour: 1, 0: 1, 99 * time.Millisecond: 1, 30 * time.Second: 300, math.MaxInt64: 999_999_999,
	} {
		checkEqual(t, mqmd.ExpiryAfter(life), want)
	}
	checkEqual(t, fmt.Sprint(mqmd.Expiry(15).Duration()), "1.5s true")
	checkEqual(t, fmt.Sprint(mqmd.ExpiryUnlimited.Duration()), "0s false")
}

func TestParseID(t *testing.T) {
	for text, want := range map[string]mqmd.ID{"": {}, "ab": {'a', 'b'}, "ID:0aFF": {0x0A, 0xFF}, "id:0a": {'i', 'd', ':', '0', 'a'}} {
		got, err := mqmd.ParseID(text)
		checkOK(t, err)
		checkEqual(t, got, want)
		checkEqual(t, got.IsZero(), text == "")
		got, err = mqmd.ParseID(want.String())
		checkOK(t, err)
		checkEqual(t, got, want)
	}
	for text, want := range map[string]string{
		"ID:0": "pairs of hex digits", "ID:zz": "pairs of hex digits",
		"ID:" + strings.Repeat("00", 25): "25 bytes", strings.Repeat("é", 13): "26 bytes",
	} {
		_, err := mqmd.ParseID(text)
		checkErrorHas(t, err, want)
	}
}

func TestPutTime(t *testing.T) {
	putDate, putTime := mqmd.FormatPutTime(time.Date(2026, 1, 1, 0, 30, 5, 79_999_999, time.FixedZone("", 3600)))
	checkEqual(t, putDate+" "+putTime, "20251231 23300507")

	for fields, want := range map[[2]string]string{
		{"20251231", "23300507"}: "2025-12-31T23:30:05.07Z",
		{"20251231", "233005"}:   "2025-12-31T23:30:05Z",
		{"20161231", "23596050"}: "2017-01-01T00:00:00.5Z",
		{"20161231", "23596200"}: "",
		{"20250230", "00000000"}: "",
		{"20251231", "2330-507"}: "",
		{"", ""}:                 "",
	} {
		got, ok := mqmd.ParsePutTime(fields[0], fields[1])
		if ok != (want != "") || ok && got.Format(time.RFC3339Nano) != want {
			t.Errorf("%q: got %v, %v; want %q", fields, got, ok, want)
		}
	}
}

func TestValidateName(t *testing.T) {
	checkOK(t, mqmd.ValidateName("SAP/req_1.%"))
	checkOK(t, mqmd.ValidateName(strings.Repeat("Q", 48)))
	for name, want := range map[string]string{"": "empty", "A B": "' '", "A-B": "'-'", strings.Repeat("Q", 49): "49 characters"} {
		checkErrorHas(t, mqmd.ValidateName(name), want)
	}
}

func TestStrings(t *testing.T) {
	got := fmt.Sprint(mqmd.ReasonQFull, mqmd.Reason(9), mqmd.COD, mqmd.WithData, mqmd.MsgTypeReply, mqmd.MsgType(65536), mqmd.Persistent, mqmd.FeedbackPAN)
	checkEqual(t, got, "2053 MQRC_Q_FULL 9 cod with-data reply 65536 persistent pan")
}
