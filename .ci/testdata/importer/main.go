// A user's program, in a module of its own. It passes an RFH2 folder through a broker and a simulator.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/mqgateway/mqgateway/broker"
	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqsim"
	"github.com/mqgateway/mqgateway/rfh2"
	"github.com/mqgateway/mqgateway/transportmap"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	ctx, orders := context.Background(), jms.Address{Name: "orders"}
	folder := must(rfh2.NewFolder("usr", rfh2.Element{Name: "region", Value: rfh2.String("EU")}))

	table := must(transportmap.Compile(transportmap.Settings{Queues: map[string]transportmap.Queue{"orders": {}}}))
	b := must(broker.Open(ctx, broker.Config{DataDir: "data", Table: table}))
	defer b.Close()
	must(b.Send(ctx, orders, &jms.Message{Body: fmt.Append(nil, folder)}))
	consumer := must(b.Consume(orders))
	defer consumer.Close()
	delivery := must(consumer.Receive(ctx))

	qm := must(mqsim.Start(mqsim.Config{Queues: []mqsim.Queue{{Name: "ORDERS"}}}))
	defer qm.Close()
	must(qm.Put("ORDERS", mqsim.Text(string(delivery.Body))))
	fmt.Printf("%s\n", must(qm.Get(ctx, "ORDERS")).Data)
}
