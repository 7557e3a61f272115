package mqmd_test

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mqgateway/mqgateway/mqmd"
)

func checkTruncated(t *testing.T, err error, length int) {
	t.Helper()
	if e, ok := errors.AsType[*mqmd.DecodeError](err); !ok || !errors.Is(err, mqmd.ErrTruncated) || e.Offset > length {
		t.Fatalf("cut to %d bytes: got %v; want it called truncated, within the data", length, err)
	}
}

func checkErrorHas(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v; want one with %q", err, want)
	}
}

func patch(golden string, offset int, with string) []byte {
	b := []byte(golden)
	copy(b[offset:], with)
	return b
}

func TestParseDescriptorRefuses(t *testing.T) {
	for n := range len(goldenMD) {
		_, _, err := mqmd.ParseDescriptor([]byte(goldenMD[:n]))
		checkTruncated(t, err, n)
	}
	_, _, err := mqmd.ParseDescriptor(patch(goldenMD, 0, "MDE"))
	checkErrorHas(t, err, "MQMD.StrucId at offset 0")
	_, _, err = mqmd.ParseDescriptor(patch(goldenMD, 4, "\x03"))
	checkErrorHas(t, err, "MQMD.Version at offset 4: 3")
}

func TestCharacterFieldsEndAtNUL(t *testing.T) {
	d, _, err := mqmd.ParseDescriptor(patch(goldenMD, 100, " Q \x00junk"))
	checkOK(t, err)
	checkEqual(t, d.ReplyToQ, " Q")
}

func TestFieldThatIsNotTextKeepsItsBytes(t *testing.T) {
	raw := patch(goldenMD, 276, "caf\xE9")
	d, _, err := mqmd.ParseDescriptor(raw)
	checkOK(t, err)
	checkAppend(t, &d, mqmd.Content{Encoding: 546, CCSID: mqmd.CCSIDUTF8}, string(raw))
}

func TestAppendRefuses(t *testing.T) {
	for want, tc := range map[string]struct {
		cs     mqmd.CCSID
		change func(*mqmd.Descriptor)
	}{
		"MQMD.Version: 0":                    {819, func(d *mqmd.Descriptor) { d.Version = 0 }},
		"takes 49 bytes; the field holds 48": {500, func(d *mqmd.Descriptor) { d.ReplyToQ = strings.Repeat("Q", 49) }},
		`MQMD.ApplOriginData: "ééé" takes 6`: {1208, func(d *mqmd.Descriptor) { d.ApplOriginData = "ééé" }},
		"MQMD.PutApplName: character U+20AC": {500, func(d *mqmd.Descriptor) { d.PutApplName = "€" }},
		"MQMD.Format: holds a NUL":           {819, func(d *mqmd.Descriptor) { d.Format = "A\x00B" }},
		"CCSID 9999, which is unknown":       {9999, func(*mqmd.Descriptor) {}},
		"headers are never UTF-16":           {1200, func(*mqmd.Descriptor) {}},
	} {
		d := sampleDescriptor()
		tc.change(&d)
		got, err := d.Append([]byte("before"), mqmd.EncodingBigEndian, tc.cs)
		checkErrorHas(t, err, want)
		checkEqual(t, string(got), "before")
	}
}

// random makes values that every set in its content can hold.
type random struct{ *rand.Rand }

func (r random) number() int32 { return int32(r.Uint32()) }

func (r random) text(width int) string {
	const alphabet = "ABCXYZabcxyz019./_% @[]!"
	b := make([]byte, []int{0, width, r.IntN(width)}[r.IntN(3)])
	for i := range b {
		b[i] = alphabet[r.IntN(len(alphabet))]
	}
	return strings.TrimRight(string(b), " ")
}

func (r random) id() (id mqmd.ID) {
	for i := range id {
		id[i] = byte(r.Uint32())
	}
	return id
}

func (r random) content(f mqmd.Format) mqmd.Content {
	return mqmd.Content{
		Format:   f,
		Encoding: []mqmd.Encoding{273, 546, 785, 1041, 0x112}[r.IntN(5)],
		CCSID:    []mqmd.CCSID{1208, 819, 437, 943, 37, 273, 500, 1047, 1148}[r.IntN(9)],
	}
}

func (r random) descriptor(c mqmd.Content) mqmd.Descriptor {
	d := mqmd.Descriptor{
		Version: 2, Report: mqmd.Report(r.Uint32()), MsgType: mqmd.MsgType(r.number()), Expiry: mqmd.Expiry(r.number()),
		Feedback: mqmd.Feedback(r.number()), Priority: mqmd.Priority(r.number()), Persistence: mqmd.Persistence(r.number()),
		MsgID: r.id(), CorrelID: r.id(), BackoutCount: r.number(), ReplyToQ: r.text(48), ReplyToQMgr: r.text(48),
		UserIdentifier: r.text(12), AccountingToken: mqmd.AccountingToken{0: 1, 31: byte(r.Uint32())}, ApplIdentityData: r.text(32),
		PutApplType: mqmd.ApplType(r.number()), PutApplName: r.text(28), PutDate: r.text(8), PutTime: r.text(8), ApplOriginData: r.text(4),
		GroupID: r.id(), MsgSeqNumber: r.number(), Offset: r.number(), MsgFlags: mqmd.MsgFlags(r.number()), OriginalLength: r.number(),
	}
	d.SetContent(c)
	return d
}

func TestDescriptorRoundTrips(t *testing.T) {
	r := random{rand.New(rand.NewPCG(1, 1))}
	for i := range 2000 {
		want := r.descriptor(r.content(mqmd.Format(r.text(8))))
		if i%2 == 0 {
			want = asVersion1(want)
		}
		b, err := want.Append(nil, r.content("").Encoding, want.CCSID)
		checkOK(t, err)
		if got, n, err := mqmd.ParseDescriptor(b); err != nil || n != len(b) || got != want {
			t.Fatalf("case %d: read %d of %d bytes, %v\n got %+v\nwant %+v", i, n, len(b), err, got, want)
		}
	}
}

func FuzzParseDescriptor(f *testing.F) {
	for _, seed := range []string{goldenMD, goldenMDV1, goldenMD[:330], "MD  ", ""} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		d, n, err := mqmd.ParseDescriptor(b)
		if err != nil {
			return
		}
		again, err := d.Append(nil, mqmd.EncodingBigEndian, mqmd.CCSIDUTF8)
		if err != nil && b[0] != 'M' {
			return // EBCDIC text can outgrow its field in UTF-8
		}
		checkOK(t, err)
		if got, m, err := mqmd.ParseDescriptor(again); err != nil || m != n || got != d {
			t.Fatalf("read %d bytes and then %d, %v\nfirst %+v\n then %+v", n, m, err, d, got)
		}
	})
}

func TestAppendDoesNotAllocate(t *testing.T) {
	d, buf := sampleDescriptor(), make([]byte, 0, 1024)
	for _, cs := range []mqmd.CCSID{1208, 819, 500} {
		if n := testing.AllocsPerRun(20, func() { _, _ = d.Append(buf, mqmd.EncodingBigEndian, cs) }); n != 0 {
			t.Errorf("CCSID %d: %v allocations", cs, n)
		}
	}
}

func BenchmarkAppend(b *testing.B) {
	for name, cs := range map[string]mqmd.CCSID{"UTF-8": 1208, "EBCDIC": 500} {
		b.Run(name, func(b *testing.B) {
			d, buf := sampleDescriptor(), make([]byte, 0, 1024)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := d.Append(buf, mqmd.EncodingBigEndian, cs); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkParseDescriptor(b *testing.B) {
	raw := []byte(goldenMD)
	b.ReportAllocs()
	for b.Loop() {
		if _, _, err := mqmd.ParseDescriptor(raw); err != nil {
			b.Fatal(err)
		}
	}
}
