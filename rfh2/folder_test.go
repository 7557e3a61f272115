package rfh2_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/rfh2"
)

var emptyIsNil = cmpopts.EquateEmpty()

func elements(text string) ([]rfh2.Element, error) {
	f, err := rfh2.ParseFolder(text)
	if err != nil {
		return nil, err
	}
	return f.Elements()
}

func TestValuesAreSpelledAsIBMDoes(t *testing.T) {
	for want, v := range map[string]rfh2.Value{
		"<v></v>":                             {},
		"<v> &lt;a&gt; &amp;amp; '\r\n</v>":   rfh2.String(" <a> &amp; '\r\n"),
		"<v dt='boolean'>1</v>":               rfh2.Bool(true),
		"<v dt='boolean'>0</v>":               rfh2.Bool(false),
		"<v dt='i1'>-128</v>":                 rfh2.Int8(math.MinInt8),
		"<v dt='i2'>32767</v>":                rfh2.Int16(math.MaxInt16),
		"<v dt='i4'>42</v>":                   rfh2.Int32(42),
		"<v dt='i8'>-9223372036854775808</v>": rfh2.Int64(math.MinInt64),
		"<v dt='r4'>123.789</v>":              rfh2.Float32(123.789),
		"<v dt='r8'>-Infinity</v>":            rfh2.Float64(math.Inf(-1)),
		"<v dt='bin.hex'>00FF</v>":            rfh2.Bytes([]byte{0, 255}),
		"<v xsi:nil='true'></v>":              rfh2.Null(),
	} {
		want = "<usr>" + want + "</usr>"
		if f, err := rfh2.NewFolder("usr", rfh2.Element{Name: "v", Value: v}); err != nil || f.String() != want {
			t.Errorf("wrote %q, %v; want %q", f, err, want)
		}
		if got, err := elements(want); err != nil || got[0].Value != v {
			t.Errorf("%q read as %v, %v", want, got, err)
		}
	}
}

func TestOtherSpellingsAreRead(t *testing.T) {
	for text, want := range map[string]string{
		`<v/>`:                                        "v string ",
		`<v xmlns:xsi="dummy" xsi:nil="true" />`:      "v null ",
		`<v xsi:nil='true' >green</v >`:               "v null ",
		`<v xsi:nil='false'> xsi:nil</v>`:             "v string  xsi:nil",
		`<v dt = "INT"> 5 </v>`:                       "v i8 5",
		`<v dt='boolean'>true</v>`:                    "v boolean true",
		`<v dt='r8'>1.0E10</v>`:                       "v r8 1.0E10",
		`<v dt='r8'>0x1p-2</v>`:                       "v r8 0.25",
		`<v>&#65;&#x42;&quot;&apos;</v>`:              `v string AB"'`,
		`<v>a=1&b=2;&#xD800;&</v>`:                    "v string a=1&b=2;&#xD800;&",
		"\n <g>\n  <h><v name='x'>1</v></h>\n </g>\n": "g.h.v string 1",
	} {
		es, err := elements("<f content='properties'>" + text + "</f>")
		var got string
		for name, v := range rfh2.Leaves(es) {
			got += fmt.Sprint(name, " ", v.Type(), " ", v)
		}
		if got != want {
			t.Errorf("%s: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestMalformedFoldersAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                             "truncated",
		"<f><v>1":                      "truncated",
		"<f><v dt='i4":                 "closing quote",
		"<f><v dt=i4>1</v></f>":        "quoted value",
		"<f>text</f>":                  `want "<"`,
		"<f></f><g></g>":               "nothing after",
		"<f><v>a<w/></v></f>":          "both text and elements",
		"<f><v dt='i1'>128</v></f>":    `element v: "128" is not a value of type i1`,
		"<f><v dt='bin.hex'>A</v></f>": "type bin.hex",
		"<f><v dt='decimal'>1</v></f>": `unknown type "decimal"`,
		"<f><v dt='null'>text</v></f>": `unknown type "null"`,
		"<f><v dt='boolean'>2</v></f>": "type boolean",
		"<f><v dt='r4'>1e999</v></f>":  "type r4",
		"<f><v dt='char'>ab</v></f>":   "type char",
	} {
		if _, err := elements(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestNamesAndValuesCannotChangeTheStructure(t *testing.T) {
	for _, name := range []string{"", "a></a><b", "a b", "a dt='i4'", "1a", "xsi:nil", "a/", "\xff"} {
		if f, err := rfh2.NewFolder("usr", rfh2.Element{Name: name}); err == nil {
			t.Errorf("element %q gave %s", name, f)
		}
		if f, err := rfh2.NewFolder(name); err == nil {
			t.Errorf("folder %q gave %s", name, f)
		}
	}
	for _, value := range []string{"a\x00b", "\xff"} {
		if f, err := rfh2.NewFolder("usr", rfh2.Element{Name: "a", Value: rfh2.String(value)}); err == nil {
			t.Errorf("value %q gave %s", value, f)
		}
	}
}

func TestLimits(t *testing.T) {
	nest := func(groups int) (e rfh2.Element, text string) {
		e = rfh2.Element{Name: "a"}
		for range groups {
			e = rfh2.Element{Name: "a", Children: []rfh2.Element{e}}
		}
		return e, strings.Repeat("<a>", groups+1) + strings.Repeat("</a>", groups+1)
	}
	for over, want := range []error{nil, mqmd.ErrLimit} {
		deep, deepText := nest(rfh2.MaxDepth + over)
		long := strings.Repeat("é", rfh2.MaxNameLength+over)
		many := make([]rfh2.Element, rfh2.MaxElements+over)
		for i := range many {
			many[i].Name = "a"
		}
		for text, es := range map[string][]rfh2.Element{
			deepText: {deep}, "<" + long + "/>": {{Name: long}}, strings.Repeat("<a/>", len(many)): many,
		} {
			_, read := rfh2.ParseFolder("<f>" + text + "</f>")
			if _, written := rfh2.NewFolder("f", es...); !errors.Is(read, want) || !errors.Is(written, want) {
				t.Errorf("%.12s, %d over: read %v, wrote %v", text, over, read, written)
			}
		}
	}
}

func TestGroupNamesAreNotRepeatedWithoutBound(t *testing.T) {
	for _, tc := range []struct {
		nameLength, leaves int
		want               error
	}{
		{rfh2.MaxNameLength, 60, nil},
		{200, 10_000, nil},
		{300, 10_000, mqmd.ErrLimit},
		{rfh2.MaxNameLength, 80, mqmd.ErrLimit},
	} {
		group := rfh2.Element{Name: strings.Repeat("g", tc.nameLength), Children: slices.Repeat([]rfh2.Element{{Name: "a"}}, tc.leaves)}
		_, read := rfh2.ParseFolder(fmt.Sprintf("<f><%s>%s</%[1]s></f>", group.Name, strings.Repeat("<a></a>", tc.leaves)))
		_, made := rfh2.NewFolder("f", group)
		w := new(rfh2.Header).Writer(nil, mqmd.EncodingBigEndian, mqmd.CCSIDUTF8)
		w.Begin("f")
		w.Element(group)
		if _, written := w.Finish(); !errors.Is(read, tc.want) || !errors.Is(made, tc.want) || !errors.Is(written, tc.want) {
			t.Errorf("%+v: read %v, made %v, wrote %v", tc, read, made, written)
		}
	}
}

func randomText(r *rand.Rand) string {
	pieces := []string{"<", ">", "&", "&amp;", "'", `"`, "</usr>", " ", "\r\n", "\x01", "é", "日", "😀", "a", "]]>", "\ufeff"}
	var s string
	for range r.IntN(6) {
		s += pieces[r.IntN(len(pieces))]
	}
	return s
}

func randomElements(r *rand.Rand, depth int) []rfh2.Element {
	es := make([]rfh2.Element, 1+r.IntN(5))
	for i := range es {
		es[i].Name = []string{"a", "_b", "c-1.d", "é日"}[r.IntN(4)]
		if depth > 0 && r.IntN(4) == 0 {
			es[i].Children = randomElements(r, depth-1)
			continue
		}
		n := r.Uint64()
		es[i].Value = []rfh2.Value{
			rfh2.String(randomText(r)), rfh2.Bool(n%2 == 0), rfh2.Int8(int8(n)), rfh2.Int16(int16(n)), rfh2.Int32(int32(n)),
			rfh2.Int64(int64(n)), rfh2.Float32(math.Float32frombits(uint32(n))), rfh2.Float64(math.Float64frombits(n)),
			rfh2.Bytes([]byte(randomText(r))), rfh2.Null(),
		}[r.IntN(10)]
	}
	return es
}

func TestRandomFoldersRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		first := mqmd.Content{Format: mqmd.FormatRFH2, Encoding: []mqmd.Encoding{273, 546, 785}[r.IntN(3)], CCSID: []mqmd.CCSID{1208, 819, 500}[r.IntN(3)]}
		h := rfh2.Header{Next: textBody, NameValueCCSID: []mqmd.CCSID{1208, 1200, 13488, 17584}[r.IntN(4)]}
		want := randomElements(r, 3)
		w := h.Writer(nil, first.Encoding, first.CCSID)
		w.Begin("usr")
		for _, e := range want {
			w.Element(e)
		}
		data, err := w.Finish()
		if err != nil || len(data)%4 != 0 {
			t.Fatalf("wrote %d bytes, %v", len(data), err)
		}
		if h, err = parse(first, data); err != nil {
			t.Fatal(err)
		}
		if got, err := h.Folders[0].Elements(); err != nil || !cmp.Equal(got, want) {
			t.Fatalf("%s: %v %s", h.Folders[0], err, cmp.Diff(want, got))
		}
	}
}

func TestMapAndStreamBodies(t *testing.T) {
	entries := []rfh2.Element{{Name: `a "<b>"`, Value: rfh2.Int32(1)}, {Name: "", Value: rfh2.String("text")}}
	const mapText = `<map><elt name="a &quot;&lt;b&gt;&quot;" dt='i4'>1</elt><elt name="">text</elt></map>`
	if got, err := rfh2.AppendMap(nil, entries); err != nil || string(got) != mapText {
		t.Errorf("wrote %s, %v", got, err)
	}
	if got, err := rfh2.ParseMap(mapText); err != nil || !cmp.Equal(got, entries) {
		t.Errorf("read %v, %v", got, err)
	}
	if got, err := rfh2.AppendStream(nil, entries); err != nil || string(got) != `<stream><elt dt='i4'>1</elt><elt>text</elt></stream>` {
		t.Errorf("wrote %s, %v", got, err)
	}
	if got, err := rfh2.ParseMap(`<map><a dt='char'> </a></map>`); err != nil || got[0].Name != "a" || got[0].Value.String() != " " {
		t.Errorf("the older style read as %v, %v", got, err)
	}
	for _, text := range []string{"<stream></stream>", "<map><a><b/></a></map>", "<map>"} {
		if got, err := rfh2.ParseMap(text); err == nil {
			t.Errorf("%s read as %v", text, got)
		}
	}
}

func FuzzParseFolder(f *testing.F) {
	f.Add("<usr><a dt='i4'>1</a><g><b xsi:nil='true'/><c>&lt;&#x41;</c></g></usr>")
	f.Add(`<f content="properties" ><x dt='r8'>1.0E10</x><y dt='bin.hex'>0a</y></f>  `)
	f.Fuzz(func(t *testing.T, text string) {
		read, err := elements(text)
		if err != nil || strings.Contains(strings.ToLower(text), "char") {
			return
		}
		folder, err := rfh2.NewFolder("f", read...)
		if err != nil { // reading is the more lenient
			return
		}
		if again, err := folder.Elements(); err != nil || !cmp.Equal(again, read, emptyIsNil) {
			t.Fatalf("%q came back from %q as %v, %v", text, folder, again, err)
		}
	})
}

func FuzzParseBody(f *testing.F) {
	f.Add(`<map><elt name="a" dt='boolean'>1</elt><b xsi:nil='true'></b></map>`)
	f.Add(`<stream><elt dt='char'>&amp;</elt><elt>text</elt></stream>`)
	f.Fuzz(func(t *testing.T, text string) {
		parse, write := rfh2.ParseMap, rfh2.AppendMap
		if strings.HasPrefix(text, "<s") {
			parse, write = rfh2.ParseStream, rfh2.AppendStream
		}
		read, err := parse(text)
		if err != nil || strings.ToValidUTF8(text, "") != text {
			return
		}
		written, err := write(nil, read)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := parse(string(written)); err != nil || !cmp.Equal(again, read, emptyIsNil) {
			t.Fatalf("%q came back from %q as %v, %v", text, written, again, err)
		}
	})
}
