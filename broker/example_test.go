package broker_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/mqgateway/mqgateway/broker"
	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/transportmap"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func Example() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "broker"))
	defer os.RemoveAll(dir)
	table := must(transportmap.Compile(transportmap.Settings{Queues: map[string]transportmap.Queue{"orders": {}}}))
	b := must(broker.Open(ctx, broker.Config{DataDir: dir, Table: table}))
	defer b.Close()

	orders := jms.Address{Name: "orders"}
	must(b.Send(ctx, orders, &jms.Message{Body: []byte("two lamps")}))

	c := must(b.Consume(orders))
	defer c.Close()
	d := must(c.Receive(ctx))
	fmt.Printf("%s, %s, acknowledged: %t\n", d.Body, d.Reliability, d.Ack(ctx) == nil)
	// Output: two lamps, assured-persistent, acknowledged: true
}

// A responder acknowledges the request and sends the reply in one transaction, so that a crash can
// neither lose the request nor answer it twice.
func ExampleBroker_Request() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "broker"))
	defer os.RemoveAll(dir)
	table := must(transportmap.Compile(transportmap.Settings{Queues: map[string]transportmap.Queue{"prices": {}}}))
	b := must(broker.Open(ctx, broker.Config{DataDir: dir, Table: table}))
	defer b.Close()
	prices := jms.Address{Name: "prices"}

	answered := make(chan error)
	go func() {
		c := must(b.Consume(prices))
		defer c.Close()
		request := must(c.Receive(ctx))
		tx := b.Begin()
		tx.Ack(request)
		reply := &jms.Message{CorrelationID: request.ID.String(), Body: fmt.Appendf(nil, "a %s costs 30", request.Body)}
		if err := tx.Send(request.ReplyTo, reply); err != nil {
			log.Fatal(err)
		}
		answered <- tx.Commit(ctx)
	}()

	reply := must(b.Request(ctx, prices, &jms.Message{Body: []byte("lamp")}))
	fmt.Println(string(reply.Body), <-answered)
	// Output: a lamp costs 30 <nil>
}
