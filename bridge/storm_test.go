package bridge_test

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/mqsim"
)

// Here faults fall on the recovery from other faults, with every flow at work.
func TestRequestsAndRepliesThroughAStorm(t *testing.T) {
	r := replyRig(t)
	r.link.BatchSize = 5
	bodies := numbered("m", 120)
	for _, body := range bodies {
		m := request("replies", body, 0)
		m.Body = []byte(body)
		r.send("OUT@mq", m)
	}
	r.putAll("IN", bodies...)

	var mu sync.Mutex
	dice, struck := rand.New(rand.NewPCG(6, 2)), 0
	calm := r.qm.Intercept(func(_ context.Context, c mqsim.Call) (f mqsim.Fault) {
		mu.Lock()
		defer mu.Unlock()
		odds := 40
		if c.Verb == mqsim.VerbCommit {
			odds = 4
		}
		if struck >= 60 || dice.IntN(odds) != 0 {
			return f
		}
		struck++
		return []mqsim.Fault{
			{LoseAnswer: true},
			{LoseAnswer: true, BackoutDelay: 30 * time.Millisecond},
			{Reason: mqmd.ReasonConnectionBroken, BackoutDelay: 30 * time.Millisecond},
			{Reason: mqmd.ReasonBackedOut},
			{After: func() { r.store.FailBefore(errDisk) }},
			{After: func() { r.store.FailAfter(errDisk) }},
		}[dice.IntN(6)]
	})
	r.start()
	for _, want := range bodies {
		got := r.get("OUT")
		equal(r, "the next request", r.body(got), want)
		r.answer(got, want)
	}
	calm()
	r.drain("RETURN")
	r.same("OUT", r.onMQ("OUT"), nil)
	r.same("in", r.here("in"), bodies)
	r.same("replies", r.here("replies"), bodies)
	for _, want := range bodies {
		equal(r, "the correlation id", r.receive("replies").CorrelationID, want)
	}
}
