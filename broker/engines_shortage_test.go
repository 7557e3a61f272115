package broker_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mqgateway/mqgateway/broker"
	"github.com/mqgateway/mqgateway/transportmap"
)

// Engines share the disk, so what waits on one for another can hold the room that it needs there.
func TestMessagesPassToAnotherEngineOnAFullDisk(t *testing.T) {
	const n = 4
	padding, dir := strings.Repeat(" ", 2<<20), t.TempDir()
	b := &bus{t: t}
	open := func(engine int, disk int64) {
		b.settings = transportmap.Settings{Engines: 2, Queues: map[string]transportmap.Queue{"orders": {Engine: engine}}}
		var err error
		b.Broker, err = broker.Open(t.Context(), broker.Config{DataDir: dir, Table: b.table(), Limits: broker.Limits{Disk: disk}})
		b.check(err)
	}
	open(1, 0)
	defer func() { _ = b.Close() }()
	for i := range n {
		b.send(orders, text(fmt.Sprint(i, padding)))
	}
	b.check(b.Close())

	open(2, 8<<20)
	for i := range n {
		if got := strings.TrimSpace(string(b.take(orders).Body)); got != fmt.Sprint(i) {
			t.Fatalf("message %d is %s", i, got)
		}
	}
}

func TestMessagesPassToAnotherEngineInBatchesThatFit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const n = 500
		b := newBus(t, transportmap.Queue{Engine: 1}, twoEngines)
		for i := range n {
			b.send(orders, text(fmt.Sprint(i)))
		}
		b.settings.Queues["orders"] = transportmap.Queue{Engine: 2}
		b.memory = 16 << 10 // about a hundred messages
		b.restart()

		began, c := time.Now(), b.consume(orders)
		for i := range n {
			d := b.receive(c)
			b.check(d.Ack(b.ctx()))
			if string(d.Body) != fmt.Sprint(i) {
				t.Fatalf("message %d is %s", i, d.Body)
			}
		}
		if took := time.Since(began); took > 30*time.Second {
			t.Errorf("%d messages took %v", n, took)
		}
	})
}
