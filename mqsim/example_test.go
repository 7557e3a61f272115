package mqsim_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/mqsim"
)

func Example() {
	qm, err := mqsim.Start(mqsim.Config{Queues: []mqsim.Queue{{Name: "ORDERS", MaxDepth: 1}, {Name: "REPORTS"}}})
	if err != nil {
		log.Fatal(err)
	}
	defer qm.Close()
	// A link with "driver: sim" connects to qm.Addr().

	order := mqsim.Text("one kettle")
	order.Report, order.ReplyToQ = order.Report.With(mqmd.COA, mqmd.WithData), "REPORTS"
	for range 2 {
		_, err := qm.Put("ORDERS", order)
		fmt.Println(err)
	}
	report, err := qm.Get(context.Background(), "REPORTS")
	fmt.Println(report.Feedback, string(report.Data), err)
	// Output:
	// <nil>
	// ORDERS: 2053 MQRC_Q_FULL
	// coa one kettle <nil>
}
