package mqmd_test

import (
	"fmt"
	"log"
	"time"

	"github.com/mqgateway/mqgateway/mqmd"
)

// Write a request's descriptor as z/OS holds it, and read it back.
func Example() {
	d := mqmd.NewDescriptor()
	d.MsgType, d.ReplyToQ = mqmd.MsgTypeRequest, "PAY.REPLY"
	d.Expiry = mqmd.ExpiryAfter(30 * time.Second)
	d.Report = d.Report.With(mqmd.COD, mqmd.WithData)

	b, err := d.Append(nil, mqmd.EncodingZOS, 500)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d bytes, starting % X\n", len(b), b[:8])

	got, _, err := mqmd.ParseDescriptor(b)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(got.MsgType, got.ReplyToQ, got.Expiry, got.Report.Level(mqmd.COD))
	// Output:
	// 364 bytes, starting D4 C4 40 40 00 00 00 02
	// request PAY.REPLY 300 with-data
}

// Put a dead-letter header on a message, then find it and the body again.
func ExampleWalk() {
	dlh := mqmd.DeadLetterHeader{
		Reason:    mqmd.ReasonQFull,
		DestQName: "PAY.REQUEST",
		Next:      mqmd.Content{Format: mqmd.FormatString, Encoding: mqmd.EncodingBigEndian, CCSID: mqmd.CCSIDUTF8},
	}
	m := mqmd.Message{Descriptor: mqmd.NewDescriptor()}
	m.SetContent(mqmd.Content{Format: mqmd.FormatDeadLetter, Encoding: mqmd.EncodingLittleEndian, CCSID: 819})
	header, err := dlh.Append(nil, m.Encoding, m.CCSID)
	if err != nil {
		log.Fatal(err)
	}
	m.Data = append(header, "pay 10"...)

	chain, err := mqmd.Walk(m.Content(), m.Data)
	if err != nil {
		log.Fatal(err)
	}
	found, err := mqmd.ParseDeadLetterHeader(chain.Headers[0])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(found.DestQName, found.Reason)
	fmt.Printf("%s: %s\n", chain.BodyContent.Format, chain.Body)
	// Output:
	// PAY.REQUEST 2053 MQRC_Q_FULL
	// MQSTR: pay 10
}

func ExampleDescriptor_ReplyIDs() {
	request := mqmd.NewDescriptor()
	request.MsgID, _ = mqmd.ParseID("ID:414d51")

	reply := mqmd.NewDescriptor()
	reply.MsgID, reply.CorrelID = request.ReplyIDs()
	fmt.Println(reply.MsgID.IsZero(), reply.CorrelID)
	// Output: true ID:414d51000000000000000000000000000000000000000000
}
