package transportmap_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/transportmap"
)

func bound(b transportmap.ClusterBinding) transportmap.Options {
	return transportmap.Options{ClusterBinding: jms.Some(b)}
}

func TestAClusterBindingHoldsForItsQueueUnderEveryName(t *testing.T) {
	table, err := transportmap.Compile(transportmap.Settings{
		Queues: map[string]transportmap.Queue{"local": {}, "point": {MQQueuePoint: "POINT@mq", Options: bound(transportmap.BindAsDefined)}},
		Aliases: map[string]transportmap.Alias{
			"inherits": {Target: "LISTED@mq"}, "sets": {Target: "UNLISTED@QM1@mq", Options: bound(transportmap.BindOnGroup)}, "sibling": {Target: "UNLISTED@mq"},
		},
		Buses: map[string]transportmap.Bus{"mq": {
			Driver: transportmap.DriverMQI, QueueManager: "QM1", DestinationDefaults: bound(transportmap.BindOnOpen),
			Destinations: map[string]transportmap.Options{"LISTED": bound(transportmap.BindNotFixed)},
		}},
	})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"LISTED@mq": "not-fixed by destination LISTED@mq", "inherits": "not-fixed by destination LISTED@mq",
		"sets": "on-group by alias sets", "sibling": "on-group by alias sets", "UNLISTED@mq": "on-group by alias sets",
		"point": "as-defined by queue point", "POINT@mq": "as-defined by queue point",
		"ANY@mq": "on-open by bus mq", "topic:news@mq": "", "local": "",
	} {
		to, _ := jms.ParseAddress(name)
		effective, err := table.Effective(to)
		if err != nil {
			t.Fatal(err)
		}
		explained, err := table.Explain(transportmap.Send{To: to, Message: &jms.Message{ID: jms.NewID()}})
		if err != nil {
			t.Fatal(err)
		}
		for _, decisions := range [][]transportmap.Decision{effective.Decisions, explained.Decisions} {
			got := ""
			if i := slices.IndexFunc(decisions, func(d transportmap.Decision) bool { return d.Field == "cluster_binding" }); i >= 0 {
				got = decisions[i].Value + " by " + decisions[i].Owner
			}
			if value, _, _ := strings.Cut(want, " "); got != want || explained.ClusterBinding.String() != cmp.Or(value, "as-defined") {
				t.Errorf("%s has %q, and shows %q; want %q", name, explained.ClusterBinding, got, want)
			}
		}
	}
}

func TestAClusterBindingThatCannotBeHonouredIsRefused(t *testing.T) {
	on := func(driver transportmap.Driver, name string, b transportmap.ClusterBinding) map[string]transportmap.Bus {
		return map[string]transportmap.Bus{"mq": {Driver: driver, Destinations: map[string]transportmap.Options{name: bound(b)}}}
	}
	for want, settings := range map[string]transportmap.Settings{
		"the gateway holds q itself": {Queues: map[string]transportmap.Queue{"q": {Options: bound(transportmap.BindOnOpen)}}},
		"bus mq has rest":            {Buses: on(transportmap.DriverREST, "Q", transportmap.BindOnOpen)},
		"bus mq has stomp":           {Buses: on(transportmap.DriverSTOMP, "Q", transportmap.BindOnOpen)},
		"bus mq has nats":            {Buses: map[string]transportmap.Bus{"mq": {Driver: transportmap.DriverNATS, DestinationDefaults: bound(transportmap.BindOnOpen)}}},
		"is a topic":                 {Buses: on(transportmap.DriverSim, "topic:news", transportmap.BindOnOpen)},
		"no such value":              {Buses: on(transportmap.DriverSim, "Q", 9)},
		"Q@mq can have only one": {
			Buses: on(transportmap.DriverSim, "Q", transportmap.BindOnOpen), Aliases: map[string]transportmap.Alias{"a": {Target: "Q@mq", Options: bound(transportmap.BindNotFixed)}},
		},
	} {
		if _, err := transportmap.Compile(settings); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
