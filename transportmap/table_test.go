package transportmap_test

import (
	"slices"
	"testing"
	"time"

	"github.com/mqgateway/mqgateway/jms"
	. "github.com/mqgateway/mqgateway/transportmap" //nolint:revive // settings read like a configuration file
)

func TestLookup(t *testing.T) {
	table := compile(t,
		withQueue("pay", Queue{Transactional: true, Options: Options{MaxDepth: jms.Some(10), MaxFailedDeliveries: jms.Some(0), ExceptionDestination: "failed"}}),
		withAlias("failed", "admin", Options{}),
		withAlias("inner", "pay", Options{MaxDepth: jms.Some(0), RedeliveryDelay: jms.Some(time.Second)}),
		withAlias("outer", "inner", Options{RedeliveryDelay: jms.Some[time.Duration](0)}),
		withDefaults(Options{MaxBytes: jms.Some[int64](99)}),
		withDestination("Q", Options{Body: jms.Some(jms.BodyText)}),
		withQueue("legacy", Queue{MQQueuePoint: "Q@hq"}),
	)
	builtIn := func(a string, change func(*Destination)) Destination {
		d := Destination{Address: address(a), MaxFailedDeliveries: 5, RedeliveryDelay: 500 * time.Millisecond, ExceptionDestination: address(ExceptionQueue)}
		change(&d)
		return d
	}
	listed := func(d *Destination) { d.MaxBytes, d.Body = 99, jms.BodyText }
	for name, want := range map[string]Destination{
		"work":          builtIn("work", func(*Destination) {}),
		"SYSTEM.TEMP.x": builtIn("SYSTEM.TEMP.x", func(*Destination) {}),
		"outer":         {Address: address("pay"), Transactional: true, ExceptionDestination: address("admin")},
		"Q@hq":          builtIn("Q@hq", listed),
		"Q@QM1@hq~AAAA": builtIn("Q@hq", listed),
		"Q@QM2@hq":      builtIn("Q@QM2@hq", func(d *Destination) { d.MaxBytes = 99 }),
		"legacy":        builtIn("Q@hq", func(d *Destination) { listed(d); d.QueuePoint = true }),
	} {
		if got, err := table.Lookup(address(name)); err != nil || got != want {
			t.Errorf("%s:\n got %+v, %v\nwant %+v", name, got, err, want)
		}
	}
	for name, text := range map[string]string{"wrk": `did you mean "work"`, "Q@hg": `did you mean "hq"`, "A B@hq": "cannot hold ' '"} {
		_, err := table.Lookup(address(name))
		wantError(t, err, ErrUnknownDestination, text)
	}
	if want := []string{ExceptionQueue, JournalQueue, "admin", "pay", "replies", "work"}; !slices.Equal(table.Queues(), want) {
		t.Errorf("queues are %v, want %v", table.Queues(), want)
	}
}

func TestInbound(t *testing.T) {
	table := compile(t,
		withDestination("B", Options{Context: map[string]string{"site": "leeds"}}),
		withAlias("jobs", "work", Options{}),
		withInbound(
			rule("B", `properties.site == context.site && destination == "B@hq"`, "OUT@hq"),
			rule("A", `properties.kind == "refund"`, "admin"), rule("A", "", "jobs"),
			rule("C", "body.total > 1", "work"),
		))
	if info, _ := table.Bus("hq"); !slices.Equal(info.Sources, []Source{{From: "B"}, {From: "A"}, {From: "C"}}) {
		t.Errorf("sources are %v", info.Sources)
	}
	for _, tc := range [][3]string{{"A", "kind=refund", "admin"}, {"A", "kind=sale", "jobs"}, {"B", "site=leeds", "OUT@hq"}} {
		if got, err := table.Inbound("hq", Source{From: tc[0]}, message(t, tc[1])); err != nil || got != address(tc[2]) {
			t.Errorf("%v went to %v, %v", tc, got, err)
		}
	}
	_, err := table.Inbound("hq", Source{From: "B"}, message(t))
	wantError(t, err, ErrRefused, "no inbound rule")
	_, err = table.Inbound("hq", Source{From: "C"}, message(t))
	wantError(t, err, ErrRefused, "inbound rule 4 of bus hq", "not JSON or XML")
}
