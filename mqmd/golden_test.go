package mqmd_test

import (
	"bytes"
	"encoding/hex"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mqgateway/mqgateway/mqmd"
)

// The bytes in this file follow IBM's documented layouts. None came from this package's writer.

func unhex(s string) string {
	b, err := hex.DecodeString(strings.ReplaceAll(s, " ", ""))
	if err != nil {
		panic(err)
	}
	return string(b)
}

func ascii(s string, width int) string { return s + strings.Repeat(" ", width-len(s)) }

func ebcdic(digits string, width int) string {
	return unhex(digits) + strings.Repeat("\x40", width-len(unhex(digits)))
}

func zeros(s string, width int) string { return s + strings.Repeat("\x00", width-len(s)) }

func sampleDescriptor() mqmd.Descriptor {
	return mqmd.Descriptor{
		Version: 2, Report: 0x01000140, MsgType: mqmd.MsgTypeRequest, Expiry: 300, Feedback: mqmd.FeedbackCOA,
		Encoding: mqmd.EncodingZOS, CCSID: 273, Format: mqmd.FormatString, Priority: 7, Persistence: mqmd.Persistent,
		MsgID: mqmd.ID{'m', 0xFF}, CorrelID: mqmd.ID{'c'}, BackoutCount: 3, ReplyToQ: "Q.1", ReplyToQMgr: "QM",
		UserIdentifier: "a@b", AccountingToken: mqmd.AccountingToken{4}, ApplIdentityData: "id",
		PutApplType: 28, PutApplName: "app", PutDate: "20260105", PutTime: "09300012", ApplOriginData: "o",
		GroupID: mqmd.ID{'g'}, MsgSeqNumber: 5, Offset: 6, MsgFlags: mqmd.FlagInGroup, OriginalLength: -1,
	}
}

func sampleDescriptorV1() mqmd.Descriptor { return asVersion1(sampleDescriptor()) }

func asVersion1(d mqmd.Descriptor) mqmd.Descriptor {
	d.Version, d.GroupID, d.MsgSeqNumber, d.Offset, d.MsgFlags, d.OriginalLength = 1, mqmd.ID{}, 1, 0, 0, -1
	return d
}

var (
	// Version 2, ASCII, little-endian.
	goldenMD = "MD  " + unhex("02000000 40010001 01000000 2C010000 03010000 11030000 11010000") + "MQSTR   " +
		unhex("07000000 01000000") + zeros("m\xFF", 24) + zeros("c", 24) + unhex("03000000") +
		ascii("Q.1", 48) + ascii("QM", 48) + ascii("a@b", 12) + zeros("\x04", 32) + ascii("id", 32) +
		unhex("1C000000") + ascii("app", 28) + "20260105" + "09300012" + "o   " +
		zeros("g", 24) + unhex("05000000 06000000 08000000 FFFFFFFF")

	// Version 1, big-endian, in CCSID 273, where @ is B5.
	goldenMDV1 = unhex("D4C44040 00000001 01000140 00000001 0000012C 00000103 00000311 00000111 D4D8E2E3D9404040") +
		unhex("00000007 00000001") + zeros("m\xFF", 24) + zeros("c", 24) + unhex("00000003") +
		ebcdic("D84BF1", 48) + ebcdic("D8D4", 48) + ebcdic("81B582", 12) + zeros("\x04", 32) + ebcdic("8984", 32) +
		unhex("0000001C") + ebcdic("819797", 28) + unhex("F2F0F2F6F0F1F0F5 F0F9F3F0F0F0F1F2 96404040")

	// Big-endian, in CCSID 273.
	goldenXQH = unhex("E7D8C840 00000001") + ebcdic("D9D8", 48) + ebcdic("D9D4", 48) + goldenMDV1

	// ASCII, little-endian, before an MQMDE that is big-endian and in CCSID 500.
	goldenDLH = "DLH " + unhex("01000000 05080000") + ascii("PAY", 48) + ascii("QM1", 48) +
		unhex("11010000 F4010000") + "MQHMDE  " + unhex("07000000") + ascii("amqrmppa", 28) + "20260105" + "09300012"

	// Before text that inherits its CCSID.
	goldenMDE = unhex("D4C4C540 00000002 00000048 00000111 FFFFFFFE D4D8E2E3D9404040 00000000") +
		zeros("g", 24) + unhex("00000002 00000064 00000006 00000009")

	startOfDLH = mqmd.Content{Format: mqmd.FormatDeadLetter, Encoding: 546, CCSID: 819}
	startOfMDE = mqmd.Content{Format: mqmd.FormatExtension, Encoding: 273, CCSID: 500}
	startOfXQH = mqmd.Content{Format: mqmd.FormatTransmit, Encoding: 785, CCSID: 273}
)

type appender interface {
	Append(dst []byte, enc mqmd.Encoding, cs mqmd.CCSID) ([]byte, error)
}

func checkAppend(t *testing.T, a appender, c mqmd.Content, want string) {
	t.Helper()
	got, err := a.Append([]byte("before"), c.Encoding, c.CCSID)
	if err != nil || !bytes.Equal(got, []byte("before"+want)) {
		t.Errorf("Append: %v\n got % X\nwant % X", err, got, "before"+want)
	}
}

func checkEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

func checkOK(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestGoldenDescriptors(t *testing.T) {
	for _, tc := range []struct {
		d      mqmd.Descriptor
		in     mqmd.Content
		golden string
		size   int
	}{
		{sampleDescriptor(), mqmd.Content{Encoding: 546, CCSID: 819}, goldenMD, 364},
		{sampleDescriptorV1(), mqmd.Content{Encoding: 785, CCSID: 273}, goldenMDV1, 324},
	} {
		checkAppend(t, &tc.d, tc.in, tc.golden)
		got, n, err := mqmd.ParseDescriptor([]byte(tc.golden + "data"))
		checkOK(t, err)
		checkEqual(t, got, tc.d)
		checkEqual(t, n, tc.size)
	}
}

func checkGoldenHeader[T any, P interface {
	*T
	appender
}](t *testing.T, parse func(mqmd.Header) (T, error), in mqmd.Content, golden string, want T) {
	t.Helper()
	checkAppend(t, P(&want), in, golden)
	got, err := parse(mqmd.Header{Content: in, Raw: []byte(golden)})
	checkOK(t, err)
	checkEqual(t, got, want)
	for n := range len(golden) {
		_, err := parse(mqmd.Header{Content: in, Raw: []byte(golden[:n])})
		checkTruncated(t, err, n)
	}
}

func TestGoldenDeadLetterHeader(t *testing.T) {
	checkGoldenHeader(t, mqmd.ParseDeadLetterHeader, startOfDLH, goldenDLH, mqmd.DeadLetterHeader{
		Reason: mqmd.ReasonQFull, DestQName: "PAY", DestQMgrName: "QM1", Next: startOfMDE,
		PutApplType: 7, PutApplName: "amqrmppa", PutDate: "20260105", PutTime: "09300012",
	})
}

func TestGoldenTransmitHeader(t *testing.T) {
	want := mqmd.TransmitHeader{RemoteQName: "RQ", RemoteQMgrName: "RM", Descriptor: sampleDescriptorV1()}
	checkGoldenHeader(t, mqmd.ParseTransmitHeader, startOfXQH, goldenXQH, want)

	want.Descriptor = sampleDescriptor() // version 2 is still written as version 1
	checkAppend(t, &want, startOfXQH, goldenXQH)
}

func TestGoldenExtension(t *testing.T) {
	checkGoldenHeader(t, mqmd.ParseExtension, startOfMDE, goldenMDE, mqmd.Extension{
		Next:    mqmd.Content{Format: mqmd.FormatString, Encoding: 273, CCSID: mqmd.CCSIDInherit},
		GroupID: mqmd.ID{'g'}, MsgSeqNumber: 2, Offset: 100, MsgFlags: mqmd.FlagSegment | mqmd.FlagLastSegment, OriginalLength: 9,
	})
}
