package bridge_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/mqgateway/mqgateway/bridge"
	"github.com/mqgateway/mqgateway/broker"
	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/mqsim"
	"github.com/mqgateway/mqgateway/transportmap"
)

// pointRig has the queue points out and other, on the MQ queues of those names.
func pointRig(t *testing.T) *rig {
	t.Parallel()
	r := newRig(t)
	r.bus.ReturnQueue = "RETURN"
	r.queues["other"] = transportmap.Queue{MQQueuePoint: "OTHER@mq"}
	r.queues["out"] = transportmap.Queue{MQQueuePoint: "OUT@mq", Options: transportmap.Options{
		MaxFailedDeliveries: jms.Some(3), RedeliveryDelay: jms.Some(time.Duration(0)),
	}}
	r.start().untilState(bridge.StateRunning)
	return r
}

func (r *rig) consumer(from string, opts ...broker.ConsumeOption) *broker.Consumer {
	r.Helper()
	c, err := r.broker.Consume(address(from), opts...)
	r.must(err)
	r.Cleanup(c.Close)
	return c
}

func (r *rig) next(c *broker.Consumer) *broker.Delivery {
	r.Helper()
	d, err := c.Receive(r.ctx)
	r.must(err)
	return d
}

func (r *rig) fails(err, want error, parts ...string) {
	r.Helper()
	if !errors.Is(err, want) {
		r.Fatalf("got %v, want %v", err, want)
	}
	r.contains("the error", err.Error(), parts...)
}

func TestQueuePointActsOnMQItself(t *testing.T) {
	r := pointRig(t)
	r.sendAll("out", "a", "b", "c")
	r.same("on MQ", r.onMQ("OUT"), []string{"a", "b", "c"})
	r.same("browsed", r.here("out"), []string{"a", "b", "c"})

	c := r.consumer("out")
	first := r.next(c)
	ended, cancel := context.WithCancel(r.ctx)
	cancel()
	_, err := c.Receive(ended)
	r.fails(err, context.Canceled)
	r.must(first.Ack(r.ctx))
	r.fails(first.Ack(r.ctx), broker.ErrSettled)
	r.next(c)
	c.Close()
	r.same("after a consumer has gone", r.onMQ("OUT"), []string{"b", "c"})
	equal(r, "delivery count", r.next(r.consumer("out")).DeliveryCount, 2)

	r.shut() // with a message outstanding
	r.untilDisconnected()
	r.same("after a stop", r.onMQ("OUT"), []string{"b", "c"})
}

func TestQueuePointTransactions(t *testing.T) {
	r := pointRig(t)
	r.putAll("OUT", "cause")
	c := r.consumer("out")
	commit := func(d *broker.Delivery, to ...string) error {
		tx := r.broker.Begin()
		tx.Ack(d)
		for _, queue := range to {
			r.must(tx.Send(address(queue), text("effect")))
		}
		return tx.Commit(r.ctx)
	}
	d := r.next(c)
	r.fails(commit(d, "replies"), broker.ErrRefused, "cannot be atomic")
	r.define(mqsim.Queue{Name: "OTHER", MaxDepth: 1})
	r.fails(commit(d, "other", "other"), broker.ErrFull, "MQRC_Q_FULL")
	r.same("after a refusal", r.onMQ("OTHER"), nil)
	r.must(commit(r.next(c), "other"))
	r.same("taken", r.onMQ("OUT"), nil)
	r.same("put", r.onMQ("OTHER"), []string{"effect"})
}

func TestQueuePointSendsSayWhatHappened(t *testing.T) {
	r := pointRig(t)
	send := func(m *jms.Message) error { _, err := r.broker.Send(r.ctx, address("out"), m); return err }
	r.must(send(text("a")))
	r.qm.CutConnections()
	r.must(send(text("b")))
	remove := r.qm.Intercept(func(_ context.Context, c mqsim.Call) mqsim.Fault {
		return mqsim.Fault{LoseAnswer: c.Verb == mqsim.VerbCommit && c.Uncommitted == 1}
	})
	r.fails(send(text("c")), broker.ErrOutcomeUnknown)
	remove()
	r.fails(send(&jms.Message{DedupeID: "1"}), broker.ErrRefused, "dedupe-id")
	r.must(r.bridge.Pause("mq"))
	r.fails(send(text("d")), broker.ErrUnavailable, "paused")
	r.must(r.bridge.Resume("mq"))
	r.same("on MQ", r.onMQ("OUT"), []string{"a", "b", "c"})
	r.qm.Stop()
	r.fails(send(text("e")), broker.ErrUnavailable, "MQRC_Q_MGR_NOT_AVAILABLE")
}

func TestQueuePointConsumerOutlastsItsConnection(t *testing.T) {
	r := pointRig(t)
	r.sendAll("out", "m")
	c := r.consumer("out")
	d := r.next(c)
	r.qm.Stop()
	if err := d.Ack(r.ctx); err == nil {
		t.Error("an acknowledgement was confirmed with no queue manager")
	}
	r.qm.Restart()
	r.must(r.next(c).Ack(r.ctx))
	r.same("on MQ", r.onMQ("OUT"), nil)
}

func TestQueuePointPoisonIsSetAside(t *testing.T) {
	r := pointRig(t)
	broken := mqsim.Text("RFH ")
	broken.Format = mqmd.FormatRFH2
	r.put("OUT", broken)
	poison := mqsim.Text("poison")
	poison.Report, poison.ReplyToQ = poison.Report.With(mqmd.Exception, mqmd.Plain), "ANSWERS"
	id := r.put("OUT", poison)
	r.putAll("OUT", "good")
	c := r.consumer("out")
	for range 3 {
		r.must(r.next(c).Nack(r.ctx))
	}
	equal(r, "next", string(r.next(c).Body), "good")
	r.contains("first reason", r.receive(exceptions).ExceptionReason, "cannot be decoded")
	r.contains("second reason", r.receive(exceptions).ExceptionReason, "failed 3 times")
	equal(r, "the report's CorrelId", r.get("ANSWERS").CorrelID, id)
}

func TestQueuePointPoisonStaysOnMQWhileItsExceptionDestinationIsFull(t *testing.T) {
	r := pointRig(t)
	out := r.queues["out"]
	out.ExceptionDestination = "failed"
	r.queues["out"], r.queues["failed"] = out, transportmap.Queue{Options: transportmap.Options{MaxDepth: jms.Some(1)}}
	r.must(r.bridge.Reconfigure(r.table(), []bridge.Link{r.link}))
	r.sendAll("failed", "in the way")
	r.putAll("OUT", "poison", "good")
	c := r.consumer("out")
	for range 3 {
		r.must(r.next(c).Nack(r.ctx))
	}
	start, next := time.Now(), make(chan *broker.Delivery, 1)
	go func() {
		d, _ := c.Receive(r.ctx)
		next <- d
	}()
	r.until("it has tried several times", func() bool { return strings.Count(r.log.String(), "so it stays on its queue") >= 6 })
	// Five pauses, growing by half from 20 ms, less a fifth.
	equal(r, "it pauses between tries", time.Since(start) > 200*time.Millisecond, true)
	r.until("both are on MQ", func() bool { return len(r.browse("OUT")) == 2 })

	r.receive("failed")
	equal(r, "what is set aside", string(r.receive("failed").Body), "poison")
	d := <-next
	equal(r, "the next comes", d != nil && string(d.Body) == "good", true)
}

func TestQueuePointSelector(t *testing.T) {
	r := pointRig(t)
	c := r.consumer("out", broker.WithSelector("JMSType = 'wanted'"))
	for _, kind := range []string{"other", "wanted"} {
		r.send("out", &jms.Message{Type: kind, Body: []byte(kind)})
	}
	r.must(r.next(c).Ack(r.ctx))
	r.same("left", r.onMQ("OUT"), []string{"other"})
	equal(r, "its BackoutCount", r.browse("OUT")[0].BackoutCount, 0)
}

func TestQueuePointRequestGetsItsReply(t *testing.T) {
	r := pointRig(t)
	r.send("out", &jms.Message{ReplyTo: address("replies"), CorrelationID: "mine"})
	request, reply := r.get("OUT"), mqsim.Text("answer")
	reply.MsgType, reply.CorrelID = mqmd.MsgTypeReply, request.MsgID
	r.put(request.ReplyToQ, reply)
	equal(r, "correlation id", r.receive("replies").CorrelationID, "mine")
}
