package jms_test

import (
	"fmt"
	"log"
	"time"

	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/rfh2"
)

// A message goes to MQ's form and back.
func Example() {
	order := &jms.Message{CorrelationID: "order-17", ReplyTo: jms.Address{Name: "REPLIES", Bus: "hq"}, Body: []byte("2 crates")}
	order.Properties.Set("qty", rfh2.Int32(2))
	descriptor, data, err := order.AppendMQ(nil, time.Now())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(descriptor.Format, descriptor.MsgType, descriptor.ReplyToQ)

	m, err := jms.FromMQ(mqmd.Message{Descriptor: descriptor, Data: data}, jms.Link{Bus: "hq"})
	if err != nil {
		log.Fatal(err)
	}
	qty, _ := m.Property("qty")
	fmt.Println(m.CorrelationID, m.ReplyTo, qty.Type(), qty, string(m.Body))
	// Output:
	// MQHRF2 request REPLIES
	// order-17 REPLIES@hq i4 2 2 crates
}

// A mainframe program gets EBCDIC text and no header.
func ExampleMessage_AppendMQ() {
	m := &jms.Message{Body: []byte("HELLO"), MQ: jms.MQFields{IncludeRFH2: jms.Some(false), CCSID: jms.Some[mqmd.CCSID](500)}}
	descriptor, data, err := m.AppendMQ(nil, time.Now())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %d % X\n", descriptor.Format, descriptor.CCSID, data)
	// Output: MQSTR 500 C8 C5 D3 D3 D6
}

func ExampleMessage_SetJSON() {
	m := &jms.Message{MQ: jms.MQFields{IncludeRFH2: jms.Some(false)}}
	if err := m.SetJSON(jms.KindMap, []byte(`{"id":7,"vip":true}`), jms.Types{"id": rfh2.TypeInt64}); err != nil {
		log.Fatal(err)
	}
	_, data, err := m.AppendMQ(nil, time.Now())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(data))
	// Output: <map><elt name="id" dt='i8'>7</elt><elt name="vip" dt='boolean'>1</elt></map>
}
