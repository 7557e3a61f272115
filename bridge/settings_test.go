package bridge_test

import (
	"fmt"
	"testing"

	"github.com/mqgateway/mqgateway/bridge"
	"github.com/mqgateway/mqgateway/transportmap"
)

func TestASyncQueueOnTheBusAloneGivesOnceOnly(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.bus.SyncQueue, r.link.SyncQueue = "SYNC", ""
	r.start().sendAll("OUT@mq", "once")
	r.drain()
	equal(r, "the guarantee", r.status().Guarantee, bridge.OnceOnly)
	equal(r, "there are markers", len(r.browse("SYNC")) > 0, true)
	r.same("OUT", r.onMQ("OUT"), []string{"once"})
}

func TestALinkMustAgreeWithItsBus(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.bus.QueueManager, r.bus.SyncQueue = "QM1", "SYNC"
	for want, l := range map[string]bridge.Link{
		"<nil>": {QueueManager: "QM1", SyncQueue: "SYNC"},
		"its queue manager is QM2, and that of its bus is QM1": {QueueManager: "QM2"},
		"its sync queue is OTHER, and that of its bus is SYNC": {SyncQueue: "OTHER"},
		"its driver is stomp, and that of its bus is":          {Driver: transportmap.DriverSTOMP},
	} {
		l.Name, l.Addresses, l.Channel = "mq", []string{"127.0.0.1:1"}, channel
		r.contains("the error", fmt.Sprint(l.Validate(r.table())), want)
	}
}
