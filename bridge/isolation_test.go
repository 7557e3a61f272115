package bridge_test

import (
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/rs/zerolog"

	"github.com/mqgateway/mqgateway/bridge"
	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/mqsim"
	"github.com/mqgateway/mqgateway/transportmap"
)

func TestQueueThatSpoilsEveryBatchHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	for _, reason := range []mqmd.Reason{mqmd.ReasonResourceProblem, mqmd.ReasonStorageNotAvailable, mqmd.ReasonBackedOut} {
		t.Run(reason.String(), func(t *testing.T) {
			eachGuarantee(t, func(r *rig) {
				stuck, flowing := numbered("s", 3), numbered("f", 3)
				r.sendAll("OUT@mq", stuck...)
				r.sendAll("OTHER@mq", flowing...)
				remove := r.qm.Inject(mqsim.When{Verb: mqsim.VerbPut, Object: "OUT"}, mqsim.Fault{Reason: reason})
				equal(r, "the destination", r.start().untilStuck(reason.String()).Destination, "OUT@mq")
				r.until("the other flows", func() bool { return slices.Equal(r.onMQ("OTHER"), flowing) })
				remove()
				r.drain()
				r.same("OUT", r.onMQ("OUT"), stuck)
				r.same("OTHER", r.onMQ("OTHER"), flowing)
			})
		})
	}
}

// startTwo runs the rig's link and one more, for the bus "east". That reads FROM into "east.in".
func (r *rig) startTwo(east *mqsim.QueueManager) {
	r.Helper()
	r.queues["east.in"] = transportmap.Queue{}
	table, err := transportmap.Compile(transportmap.Settings{Queues: r.queues, Buses: map[string]transportmap.Bus{
		"mq":   r.bus,
		"east": {Driver: r.bus.Driver, Inbound: []transportmap.InboundRule{rule("FROM", "east.in")}},
	}})
	r.must(err)
	b, err := bridge.New(r.open().broker, nil, zerolog.New(&r.log))
	r.must(err)
	r.must(b.Reconfigure(table, []bridge.Link{r.link, {Name: "east", Addresses: []string{east.Addr()}, Channel: channel, SyncQueue: "SYNC"}}))
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = b.Run(ctx) }) // it fails only if the broker is closed
	r.bridge, r.stop = b, func() { cancel(); running.Wait() }
}

func TestHungLinkHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	r := newRig(t).open()
	east := r.startSim(mqsim.Config{Name: "QM2", Queues: []mqsim.Queue{{Name: "OUT"}, {Name: "FROM"}, {Name: "SYNC"}}})
	hung := make(chan struct{}, 1)
	east.Intercept(func(_ context.Context, c mqsim.Call) mqsim.Fault {
		if c.Verb != mqsim.VerbPut || c.Object != "OUT" {
			return mqsim.Fault{}
		}
		select {
		case hung <- struct{}{}:
			return mqsim.Fault{Hang: true}
		default:
			return mqsim.Fault{}
		}
	})
	r.startTwo(east)
	r.sendAll("OUT@east", "for the east")
	r.until("a put hangs", func() bool { return len(hung) > 0 })

	r.sendAll("OUT@mq", "for the west")
	r.putAll("IN", "from the west")
	equal(r, "what was sent", r.body(r.get("OUT")), "for the west")
	equal(r, "what came", string(r.receive("in").Body), "from the west")
	equal(r, "waiting for the east", r.bridge.Status()[0].Waiting, 1)

	east.CutConnections()
	m, err := east.Get(r.ctx, "OUT")
	r.must(err)
	equal(r, "what the east got", r.body(m), "for the east")
	r.same("OUT in the west", r.onMQ("OUT"), nil)
}

func TestTwoLinksShareASyncQueue(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.link.BatchSize = 3
	r.bus.Inbound = []transportmap.InboundRule{rule("IN", "FROM@mq")}
	r.define(mqsim.Queue{Name: "FROM"})
	for _, nth := range []int{6, 9, 13, 18, 22} {
		r.qm.Inject(mqsim.When{Verb: mqsim.VerbCommit, Nth: nth}, mqsim.Fault{LoseAnswer: true})
	}
	bodies := numbered("m", 40)
	r.putAll("IN", bodies...)
	r.startTwo(r.qm)
	r.sendAll("OTHER@east", bodies...)
	r.until("all have crossed", func() bool {
		all := r.bridge.Status()
		return all[0].Waiting+all[1].Waiting == 0 && len(r.here("east.in")) >= len(bodies)
	})
	r.same("over both links", r.here("east.in"), bodies)
	r.same("over the second", r.onMQ("OTHER"), bodies)
}
