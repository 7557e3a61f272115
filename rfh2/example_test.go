package rfh2_test

import (
	"fmt"
	"log"

	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/rfh2"
)

// Write a header before a body, and read both back.
func Example() {
	usr, err := rfh2.NewFolder("usr",
		rfh2.Element{Name: "customer", Value: rfh2.String("Smith & Sons")},
		rfh2.Element{Name: "qty", Value: rfh2.Int32(7)},
	)
	if err != nil {
		log.Fatal(err)
	}
	first := mqmd.Content{Format: mqmd.FormatRFH2, Encoding: mqmd.EncodingBigEndian, CCSID: mqmd.CCSIDUTF8}
	header := rfh2.Header{
		Next:    mqmd.Content{Format: mqmd.FormatString, Encoding: mqmd.EncodingBigEndian, CCSID: mqmd.CCSIDUTF8},
		Folders: []rfh2.Folder{usr},
	}
	data, err := header.Append(nil, first.Encoding, first.CCSID)
	if err != nil {
		log.Fatal(err)
	}
	data = append(data, "hello"...)

	chain, err := mqmd.Walk(first, data)
	if err != nil {
		log.Fatal(err)
	}
	read, err := rfh2.Parse(chain.Headers[0])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(read.Folders[0])
	elements, err := read.Folders[0].Elements()
	if err != nil {
		log.Fatal(err)
	}
	for name, value := range rfh2.Leaves(elements) {
		fmt.Printf("%s (%s) = %s\n", name, value.Type(), value)
	}
	fmt.Println(string(chain.Body))
	// Output:
	// <usr><customer>Smith &amp; Sons</customer><qty dt='i4'>7</qty></usr>
	// customer (string) = Smith & Sons
	// qty (i4) = 7
	// hello
}

func ExampleHeader_Writer() {
	header := rfh2.Header{Next: mqmd.Content{Format: mqmd.FormatString, Encoding: mqmd.EncodingBigEndian, CCSID: mqmd.CCSIDUTF8}}
	w := header.Writer(make([]byte, 0, 256), mqmd.EncodingBigEndian, mqmd.CCSIDUTF8)
	w.Begin("jms")
	w.Text("Dst", "queue:///", "ORDERS")
	w.Number("Dlv", 2)
	data, err := w.Finish()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d bytes: %q\n", len(data), data[40:])
	// Output: 92 bytes: "<jms><Dst>queue:///ORDERS</Dst><Dlv>2</Dlv></jms>   "
}

func ExampleParseMap() {
	entries, err := rfh2.ParseMap(`<map><elt name="vip" dt='boolean'>1</elt></map>`)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(entries[0].Name, entries[0].Value)
	// Output: vip true
}
