package bridge_test

import (
	"testing"

	"github.com/mqgateway/mqgateway/broker"
)

func TestQueuePointSetsAsideAtItsConsumersWord(t *testing.T) {
	r := pointRig(t)
	r.putAll("OUT", "bad", "good")
	c := r.consumer("out")
	r.must(r.next(c).SetAside(r.ctx))
	r.same("set aside", r.here("SYSTEM.EXCEPTION"), []string{"bad"})
	equal(r, "reason", r.receive("SYSTEM.EXCEPTION").ExceptionReason, "rejected by its consumer")
	r.must(r.next(c).Ack(r.ctx))
	r.same("on MQ", r.onMQ("OUT"), nil)
}

func TestQueuePointSelectsByTheHeadersThatItDelivers(t *testing.T) {
	r := pointRig(t)
	r.putAll("OUT", "a")
	first := r.next(r.consumer("out", broker.WithSelector(`"source" = 'OUT' AND JMSDestination = 'OUT@mq' AND "delivery-count" = 1`)))
	r.must(first.Nack(r.ctx))
}
