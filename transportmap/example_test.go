package transportmap_test

import (
	"fmt"
	"log"
	"time"

	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/transportmap"
)

func ExampleTable_Resolve() {
	table, err := transportmap.Compile(transportmap.Settings{
		Buses: map[string]transportmap.Bus{"hq": {
			Driver:    transportmap.DriverSim,
			Transport: transportmap.Fields{"expiry": transportmap.Literal("30s")},
		}},
		Aliases: map[string]transportmap.Alias{"orders": {Target: "DEV.QUEUE.1@hq"}},
		Maps: []transportmap.Map{{
			Name: "large", Destination: "DEV.QUEUE.*@hq", When: "body.total > 1000",
			MQMD: transportmap.Fields{"priority": transportmap.Literal("9")},
			JMS:  transportmap.Fields{"correlation_id": transportmap.Expr("body.id")},
		}},
	})
	if err != nil {
		log.Fatal(err)
	}
	now := time.Now()
	plan, err := table.Resolve(transportmap.Send{
		To:      jms.Address{Name: "orders"},
		Message: &jms.Message{Body: []byte(`{"id": "A-17", "total": 2500}`)},
		Now:     now,
	})
	if err != nil {
		log.Fatal(err)
	}
	m := plan.Message
	fmt.Println(plan.Address, m.Priority.Or(0), m.CorrelationID, m.Expiration.Sub(now), m.Reliability)
	// Output: DEV.QUEUE.1@hq 9 A-17 30s assured-persistent
}

func ExampleTable_Explain() {
	table, err := transportmap.Compile(transportmap.Settings{
		Queues: map[string]transportmap.Queue{"work": {}},
		Aliases: map[string]transportmap.Alias{"batch": {
			Target:  "work",
			Options: transportmap.Options{DefaultPriority: jms.Some[mqmd.Priority](0)},
		}},
	})
	if err != nil {
		log.Fatal(err)
	}
	e, err := table.Explain(transportmap.Send{To: jms.Address{Name: "batch"}, Message: &jms.Message{}, Now: time.Now()})
	if err != nil {
		log.Fatal(err)
	}
	d := e.Decisions[0]
	fmt.Println(d.Field, d.Value, "from", d.Owner, "over the", d.Overrode[0].Layer, d.Overrode[0].Value)
	// Output: priority 0 from alias batch over the built-in 4
}

func ExampleCompile() {
	_, err := transportmap.Compile(transportmap.Settings{
		Queues:  map[string]transportmap.Queue{"payments": {}},
		Aliases: map[string]transportmap.Alias{"pay": {Target: "payment"}},
		Maps:    []transportmap.Map{{Name: "short", MQMD: transportmap.Fields{"expiry": transportmap.Literal("300")}}},
	})
	fmt.Println(err)
	// Output:
	// aliases.pay.target: unknown destination "payment": no queue or alias has that name; did you mean "payments"?
	// transport_maps.0.mqmd.expiry: expiry: "300" is not unlimited or a duration above zero with a unit, such as 30s
}
