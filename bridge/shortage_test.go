package bridge_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mqgateway/mqgateway/broker"
	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/mqsim"
	"github.com/mqgateway/mqgateway/transportmap"
)

func emptyRequest() *jms.Message { return &jms.Message{ReplyTo: address("replies")} }

func TestUnansweredRequestsLeaveRoomForTheirAnswersAndForOthers(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.memory, r.bus.ReturnQueue = 256<<10, "RETURN"
	r.start()
	sent := 0
	for before := -1; sent > before; {
		before = sent
		r.until("all have left", func() bool { return r.status().Waiting == 0 })
		_, err := r.broker.Send(r.ctx, address("OUT@mq"), emptyRequest())
		for ; err == nil; sent++ {
			_, err = r.broker.Send(r.ctx, address("OUT@mq"), emptyRequest())
		}
		if !errors.Is(err, broker.ErrFull) {
			t.Fatal(err)
		}
	}
	r.restart()
	r.send("in", text("another queue's"))
	r.send("OTHER@mq", emptyRequest())

	for range sent {
		reply := mqsim.Text(strings.Repeat("x", 2000))
		reply.CorrelID = r.get("OUT").MsgID
		r.put("RETURN", reply)
	}
	for range sent {
		r.receive("replies")
	}
	r.clock.advance(2 * time.Second)
	r.send("OUT@mq", emptyRequest())
	r.same("set aside", r.here(exceptions), nil)
}

func TestAMessageThatIsTooLargeForItsQueueHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	for cause, limit := range map[string]func(*rig){
		"max_bytes": func(r *rig) {
			r.queues["in"] = transportmap.Queue{Options: transportmap.Options{MaxBytes: jms.Some[int64](10_000)}}
		},
		"memory limit": func(r *rig) { r.memory = 16 << 10 },
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			limit(r)
			large := mqsim.Text(strings.Repeat("x", 20_000))
			large.Persistence = mqmd.NotPersistent
			r.put("IN", large)
			r.start().putAll("IN", "behind it")
			equal(r, "the next", string(r.receive("in").Body), "behind it")
			aside := r.receive(exceptions)
			r.contains("the reason", aside.ExceptionReason, "too large", cause)
			equal(r, "its size", len(aside.Body), len(large.Data))
		})
	}
}

// blockOn leaves a message waiting for each of so many queues that MQ does not have, and returns when
// each has been tried. Every call then takes 2 ms. The result counts the tries.
func (r *rig) blockOn(queues int) *atomic.Int64 {
	r.Helper()
	for i := range queues {
		r.send(fmt.Sprintf("UNKNOWN.%d@mq", i), text("waits"))
	}
	var mu sync.Mutex
	var tries atomic.Int64
	tried := map[string]bool{}
	r.open().qm.Intercept(func(_ context.Context, c mqsim.Call) mqsim.Fault {
		mu.Lock()
		defer mu.Unlock()
		if strings.HasPrefix(c.Object, "UNKNOWN.") {
			tried[c.Object] = true
			tries.Add(1)
		}
		return mqsim.Fault{}
	})
	r.start().until("each has been tried", func() bool {
		mu.Lock()
		defer mu.Unlock()
		return len(tried) == queues
	})
	r.qm.Inject(mqsim.When{}, mqsim.Fault{Delay: 2 * time.Millisecond})
	return &tries
}

func TestASoundQueueWaitsForFewBlockedOnes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	tries := r.blockOn(300)
	var atPut atomic.Int64
	r.qm.Intercept(func(_ context.Context, c mqsim.Call) mqsim.Fault {
		if c.Verb == mqsim.VerbPut && c.Object == "OUT" {
			atPut.Store(tries.Load())
		}
		return mqsim.Fault{}
	})
	r.sendAll("OUT@mq", "once this has left, so has the last of the first tries")
	r.get("OUT")
	for range 5 {
		r.sendAll("OUT@mq", "sound")
		atSend := tries.Load()
		r.get("OUT")
		if waited := atPut.Load() - atSend; waited > 8 { // those of the batch under way, and of its own
			t.Errorf("it waited for %d tries of blocked queues", waited)
		}
	}
	r.define(mqsim.Queue{Name: "UNKNOWN.299"})
	r.get("UNKNOWN.299")
}

func TestASoundQueueWaitsForFewFirstTries(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		rig       func(*testing.T) *rig
		batchSize int
	}{
		"batches of 1":  {replyRig, 1},
		"batches of 50": {replyRig, 50},
		"rest":          {newRESTRig, 50},
	} {
		t.Run(name, func(t *testing.T) {
			r := c.rig(t)
			r.link.BatchSize = c.batchSize
			r.start().sendAll("OUT@mq", "shows it sound")
			r.get("OUT")
			r.qm.Inject(mqsim.When{Verb: mqsim.VerbOpen}, mqsim.Fault{Delay: time.Millisecond})
			tries, atPut := r.sendToUnknownQueues(300)
			check := func(when string) {
				for range 3 {
					r.sendAll("OUT@mq", "sound")
					atSend := tries.Load()
					r.get("OUT")
					if waited := atPut.Load() - atSend; waited > 16 { // four untried and four blocked, in two batches
						t.Errorf("%s it waited for %d tries of other queues", when, waited)
					}
				}
			}
			check("at first")
			r.reconnectSender(tries)
			check("after a reconnect")
			r.define(mqsim.Queue{Name: "UNKNOWN.99"}) // the last in turn
			r.get("UNKNOWN.99")
		})
	}
}

// sendToUnknownQueues gives a running link a message for each of so many queues that MQ does not have, all
// at once. It returns when the first is tried, with counts of such tries: so far, and at the last put to OUT.
func (r *rig) sendToUnknownQueues(queues int) (tries, atPut *atomic.Int64) {
	r.Helper()
	tries, atPut = new(atomic.Int64), new(atomic.Int64)
	r.qm.Intercept(func(_ context.Context, c mqsim.Call) mqsim.Fault {
		if strings.HasPrefix(c.Object, "UNKNOWN.") {
			tries.Add(1)
		}
		if c.Verb == mqsim.VerbPut && c.Object == "OUT" {
			atPut.Store(tries.Load())
		}
		return mqsim.Fault{}
	})
	tx := r.broker.Begin()
	for i := range queues {
		r.must(tx.Send(address(fmt.Sprintf("UNKNOWN.%d@mq", i)), text("waits")))
	}
	r.must(tx.Commit(r.ctx))
	r.until("the first is tried", func() bool { return tries.Load() > 0 })
	return tries, atPut
}

// reconnectSender breaks the sender's connection, and returns when the next has made a try.
func (r *rig) reconnectSender(tries *atomic.Int64) {
	r.Helper()
	var atBreak atomic.Int64
	defer r.qm.Intercept(func(_ context.Context, c mqsim.Call) mqsim.Fault {
		if strings.HasPrefix(c.Object, "UNKNOWN.") && atBreak.CompareAndSwap(0, tries.Load()) {
			return mqsim.Fault{Reason: mqmd.ReasonConnectionBroken}
		}
		return mqsim.Fault{}
	})()
	r.until("it tries again", func() bool { return atBreak.Load() > 0 && tries.Load() > atBreak.Load() })
}

func TestManyNewDestinationsShareABatch(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.link.SyncQueue, r.link.BatchSize = "", 50
	queues := numbered("NEW.", 100)
	for _, name := range queues {
		r.define(mqsim.Queue{Name: name})
		r.sendAll(name+"@mq", "sound")
	}
	var commits atomic.Int64
	r.qm.Intercept(func(_ context.Context, c mqsim.Call) mqsim.Fault {
		if c.Verb == mqsim.VerbCommit {
			commits.Add(1)
		}
		return mqsim.Fault{}
	})
	r.start()
	for _, name := range queues {
		r.get(name)
	}
	equal(r, "commits", commits.Load(), 2)
}

// BenchmarkASoundQueueBesideBlockedOnes measures the time from a send to its arrival on MQ, at 2 ms a call.
func BenchmarkASoundQueueBesideBlockedOnes(b *testing.B) {
	untried := func(r *rig) *atomic.Int64 {
		r.start().sendAll("OUT@mq", "shows it sound")
		r.get("OUT")
		r.qm.Inject(mqsim.When{}, mqsim.Fault{Delay: 2 * time.Millisecond})
		tries, _ := r.sendToUnknownQueues(3000)
		return tries
	}
	for _, c := range []struct {
		name    string
		prepare func(*rig)
	}{
		{"0 blocked", func(r *rig) { r.blockOn(0) }},
		{"3000 blocked", func(r *rig) { r.blockOn(3000) }},
		{"3000 untried", func(r *rig) { untried(r) }},
		{"3000 after a reconnect", func(r *rig) { r.reconnectSender(untried(r)) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			r := newRig(b)
			c.prepare(r)
			var slowest time.Duration
			for b.Loop() {
				began := time.Now()
				r.sendAll("OUT@mq", "sound")
				r.get("OUT")
				slowest = max(slowest, time.Since(began))
			}
			b.ReportMetric(slowest.Seconds()*1000, "ms-slowest")
		})
	}
}
