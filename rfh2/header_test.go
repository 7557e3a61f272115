package rfh2_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/rfh2"
)

var (
	bigUTF8  = mqmd.Content{Format: mqmd.FormatRFH2, Encoding: 273, CCSID: 1208}
	textBody = mqmd.Content{Format: mqmd.FormatString, Encoding: 273, CCSID: 1208}
)

// The golden headers are written from IBM's documented layout.
var golden = map[string]struct {
	content mqmd.Content
	header  rfh2.Header
	folders []string
	bytes   string
}{
	"big-endian": {
		bigUTF8, rfh2.Header{Next: textBody, NameValueCCSID: 1208},
		[]string{"<mcd><Msd>jms_text</Msd></mcd>", "<usr><n dt='i4'>7</n></usr>"},
		"RFH \x00\x00\x00\x02\x00\x00\x00\x68\x00\x00\x01\x11\x00\x00\x04\xb8MQSTR   \x00\x00\x00\x00\x00\x00\x04\xb8" +
			"\x00\x00\x00\x20<mcd><Msd>jms_text</Msd></mcd>  \x00\x00\x00\x1c<usr><n dt='i4'>7</n></usr> ",
	},
	"no folders, inherited CCSID": {
		mqmd.Content{Format: mqmd.FormatRFH2, Encoding: 546, CCSID: 819},
		rfh2.Header{Next: mqmd.Content{Encoding: 273, CCSID: -2}, Flags: 1, NameValueCCSID: 1208}, nil,
		"RFH \x02\x00\x00\x00\x24\x00\x00\x00\x11\x01\x00\x00\xfe\xff\xff\xff        \x01\x00\x00\x00\xb8\x04\x00\x00",
	},
	"EBCDIC with UTF-8 folders": {
		mqmd.Content{Format: mqmd.FormatRFH2, Encoding: 785, CCSID: 500},
		rfh2.Header{Next: mqmd.Content{Format: mqmd.FormatString, Encoding: 785, CCSID: 500}, NameValueCCSID: 1208},
		[]string{"<usr><a>é</a></usr>"},
		"\xd9\xc6\xc8\x40\x00\x00\x00\x02\x00\x00\x00\x3c\x00\x00\x03\x11\x00\x00\x01\xf4\xd4\xd8\xe2\xe3\xd9\x40\x40\x40" +
			"\x00\x00\x00\x00\x00\x00\x04\xb8\x00\x00\x00\x14<usr><a>\xc3\xa9</a></usr>",
	},
	"UTF-16 in the order of the header before": {
		mqmd.Content{Format: mqmd.FormatRFH2, Encoding: 546, CCSID: 1208},
		rfh2.Header{Next: textBody, NameValueCCSID: 1200}, []string{"<é></é>"},
		"RFH \x02\x00\x00\x00\x38\x00\x00\x00\x11\x01\x00\x00\xb8\x04\x00\x00MQSTR   \x00\x00\x00\x00\xb0\x04\x00\x00" +
			"\x10\x00\x00\x00<\x00\xe9\x00>\x00<\x00/\x00\xe9\x00>\x00 \x00",
	},
}

func parse(first mqmd.Content, data []byte) (rfh2.Header, error) {
	chain, err := mqmd.Walk(first, data)
	if err != nil {
		return rfh2.Header{}, err
	}
	if len(chain.Headers) == 0 {
		return rfh2.Header{}, errors.New("no header")
	}
	return rfh2.Parse(chain.Headers[0])
}

func texts(h rfh2.Header) (out []string) {
	for _, f := range h.Folders {
		out = append(out, f.String())
	}
	return out
}

// frame puts a big-endian fixed part before the given pairs, without padding them.
func frame(nameValueCCSID uint32, folders ...string) []byte {
	b := []byte("RFH \x00\x00\x00\x02....\x00\x00\x01\x11\x00\x00\x04\xb8MQSTR   \x00\x00\x00\x00")
	b = binary.BigEndian.AppendUint32(b, nameValueCCSID)
	for _, f := range folders {
		b = append(binary.BigEndian.AppendUint32(b, uint32(len(f))), f...)
	}
	binary.BigEndian.PutUint32(b[8:], uint32(len(b)))
	return b
}

func TestGoldenHeaders(t *testing.T) {
	for name, tc := range golden {
		t.Run(name, func(t *testing.T) {
			got, err := parse(tc.content, []byte(tc.bytes))
			if err != nil {
				t.Fatal(err)
			}
			if got.Next != tc.header.Next || got.Flags != tc.header.Flags || got.NameValueCCSID != tc.header.NameValueCCSID ||
				!cmp.Equal(texts(got), tc.folders) {
				t.Errorf("read %+v", got)
			}
			h := tc.header
			for _, text := range tc.folders {
				f, err := rfh2.ParseFolder(text)
				if err != nil {
					t.Fatal(err)
				}
				h.Folders = append(h.Folders, f)
			}
			buf, err := h.Append([]byte("xyz"), tc.content.Encoding, tc.content.CCSID)
			if err != nil || string(buf) != "xyz"+tc.bytes {
				t.Errorf("wrote %q, %v\n want %q", buf, err, tc.bytes)
			}
			if n := testing.AllocsPerRun(10, func() { buf, _ = h.Append(buf[:0], tc.content.Encoding, tc.content.CCSID) }); n != 0 {
				t.Errorf("%v allocations into a reused buffer", n)
			}
		})
	}
}

func TestFoldersArePaddedWithBlanks(t *testing.T) {
	for value, padded := range map[string]string{
		"1": "<usr><a>1</a></usr> ", "12": "<usr><a>12</a></usr>", "123": "<usr><a>123</a></usr>   ", "1234": "<usr><a>1234</a></usr>  ",
	} {
		w := (&rfh2.Header{Next: textBody}).Writer(nil, 273, 1208)
		w.Begin("usr")
		w.Text("a", value)
		if got, err := w.Finish(); err != nil || !bytes.Equal(got, frame(1208, padded)) {
			t.Errorf("%s: got %q, %v", value, got, err)
		}
	}
}

func TestParseTakesWhatSendersWrite(t *testing.T) {
	h, err := parse(bigUTF8, frame(819, "<a></a>\x00", "", "    ", "<b>\xe9</b>", "<c><![CDATA[<]]></c>"))
	if want := []string{"<a></a>", "<b>é</b>", "<c><![CDATA[<]]></c>"}; err != nil || !cmp.Equal(texts(h), want) {
		t.Fatalf("got %q, %v", texts(h), err)
	}
	if f, ok := h.Folder("b"); !ok || f.Name() != "b" {
		t.Errorf("folder b is %v, %v", f, ok)
	}
}

func TestErrorsNameFieldAndOffset(t *testing.T) {
	withLength := func(n uint32) []byte {
		b := frame(1208, "<a></a> ")
		binary.BigEndian.PutUint32(b[36:], n)
		return b
	}
	for name, tc := range map[string]struct {
		data   []byte
		field  string
		offset int
		is     error
	}{
		"length past the header": {withLength(9), "NameValueLength", 36, mqmd.ErrTruncated},
		"negative length":        {withLength(0xFFFFFFFC), "NameValueLength", 36, mqmd.ErrTruncated},
		"half a length":          {withLength(6), "NameValueLength", 46, mqmd.ErrTruncated},
		"unknown CCSID":          {frame(4242, "<a></a>"), "NameValueCCSID", 32, nil},
		"not UTF-8":              {frame(1208, "<a>\xff</a>"), "NameValueData", 40, nil},
		"not a folder":           {frame(1208, "<a></a>", "junk"), "NameValueData", 51, nil},
		"wrong end tag":          {frame(1208, "<a><b>1</c></a>"), "NameValueData", 47, nil},
		"the same in UTF-16":     {frame(1200, "\x00<\x00a\x00>\x00<\x00/\x00c\x00>"), "NameValueData", 46, nil},
		"too many folders":       {frame(1208, strings.Fields(strings.Repeat("<a/> ", rfh2.MaxFolders+1))...), "NameValueData", 40 + 8*rfh2.MaxFolders, mqmd.ErrLimit},
	} {
		h, err := parse(bigUTF8, tc.data)
		if err == nil {
			_, err = h.Folders[0].Elements()
		}
		var de *mqmd.DecodeError
		if !errors.As(err, &de) || de.Field != "MQRFH2."+tc.field || de.Offset != tc.offset || tc.is != nil && !errors.Is(err, tc.is) {
			t.Errorf("%s: got %v, want %s at %d", name, err, tc.field, tc.offset)
		}
	}
}

func TestAppendRefusesAndLeavesTheBuffer(t *testing.T) {
	for want, tc := range map[string]struct {
		header rfh2.Header
		cs     mqmd.CCSID
	}{
		"CCSID 1200":     {cs: 1200},
		"CCSID 4242":     {cs: 4242},
		"NameValueCCSID": {rfh2.Header{NameValueCCSID: 819}, 1208},
		"Format":         {rfh2.Header{Next: mqmd.Content{Format: "NINECHARS"}}, 1208},
		"zero Folder":    {rfh2.Header{Folders: make([]rfh2.Folder, 1)}, 1208},
	} {
		got, err := tc.header.Append([]byte("xyz"), 273, tc.cs)
		if !strings.Contains(fmt.Sprint(err), want) || string(got) != "xyz" {
			t.Errorf("%s: got %q, %v", want, got, err)
		}
	}
	w := new(rfh2.Header).Writer(nil, 273, 1208)
	w.Number("n", 1)
	if _, err := w.Finish(); err == nil {
		t.Error("an element outside any folder was written")
	}
}

func FuzzParse(f *testing.F) {
	for _, tc := range golden {
		f.Add([]byte(tc.bytes), tc.content.Encoding.LittleEndian(), tc.content.CCSID == 500)
	}
	f.Fuzz(func(t *testing.T, data []byte, little, ebcdic bool) {
		first := bigUTF8
		if little {
			first.Encoding = 546
		}
		if ebcdic {
			first.CCSID = 500
		}
		h, err := parse(first, data)
		if err != nil {
			return
		}
		for _, folder := range h.Folders {
			var de *mqmd.DecodeError
			if _, err := folder.Elements(); err != nil && !errors.As(err, &de) {
				t.Fatalf("%v has no offset", err)
			}
		}
		h.Next, h.NameValueCCSID = textBody, 1208
		written, err := h.Append(nil, first.Encoding, first.CCSID)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := parse(first, written); err != nil || !cmp.Equal(texts(again), texts(h)) {
			t.Fatalf("%q came back as %q, %v", texts(h), texts(again), err)
		}
	})
}

func TestFolderPaddedWithAByteOrderMark(t *testing.T) {
	chain, err := mqmd.Walk(bigUTF8, frame(1200, "\xFE\xFF\x00<\x00a\x00/\x00>\xFE\xFF"))
	if err != nil {
		t.Fatal(err)
	}
	h, err := rfh2.Parse(chain.Headers[0])
	if err != nil || len(h.Folders) != 1 || h.Folders[0].String() != "<a/>" {
		t.Errorf("got %q, %v", h.Folders, err)
	}
}
