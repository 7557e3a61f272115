package bridge_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/mqgateway/mqgateway/bridge"
	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/rfh2"
	"github.com/mqgateway/mqgateway/transportmap"
)

// inCluster gives the cluster queue C an instance on each of QM2 and QM3. What is bound for them
// stays on their transmission queues.
func (r *rig) inCluster(binding transportmap.ClusterBinding) *rig {
	r.sim.ClusterQueues = map[string][]string{"C": {"QM2", "QM3"}}
	r.bus.Destinations = map[string]transportmap.Options{"C": {ClusterBinding: jms.Some(binding)}}
	return r
}

// byInstance waits for n messages, and returns the bodies that each instance is sent.
func (r *rig) byInstance(n int) (bodies [2][]string) {
	r.Helper()
	r.until("all are put", func() bool { return len(r.browse("QM2"))+len(r.browse("QM3")) == n })
	for i, host := range []string{"QM2", "QM3"} {
		for _, m := range r.browse(host) {
			chain, err := mqmd.Walk(m.Content(), m.Data)
			r.must(err)
			bodies[i] = append(bodies[i], string(chain.Body))
		}
	}
	return bodies
}

func TestClusterBindingSpreadsMessagesOrKeepsThemTogether(t *testing.T) {
	t.Parallel()
	for binding, want := range map[transportmap.ClusterBinding]string{
		transportmap.BindAsDefined: "[[a b c d] []]", transportmap.BindOnOpen: "[[a b c d] []]",
		transportmap.BindNotFixed: "[[a c] [b d]]", transportmap.BindOnGroup: "[[a c] [b d]]",
	} {
		t.Run(binding.String(), func(t *testing.T) {
			t.Parallel()
			r := newRig(t).inCluster(binding).start()
			r.sendAll("C@mq", "a", "b", "c", "d")
			equal(r, "what the instances get", fmt.Sprint(r.byInstance(4)), want)
		})
	}
}

func TestBindingOnGroupKeepsInterleavedGroupsTogether(t *testing.T) {
	t.Parallel()
	r := newRig(t).inCluster(transportmap.BindOnGroup).start()
	groups := numbered("group", 5)
	for _, group := range slices.Concat(groups, groups) {
		m := text(group)
		m.Properties.Set("JMSXGroupID", rfh2.String(group))
		r.send("C@mq", m)
	}
	got := r.byInstance(2 * len(groups))
	split := slices.ContainsFunc(got[0], func(group string) bool { return slices.Contains(got[1], group) })
	if split || len(got[0]) == 0 || len(got[1]) == 0 {
		t.Errorf("the instances get %q; want each to have some groups, whole", got)
	}
}

func TestAReloadChangesTheBinding(t *testing.T) {
	t.Parallel()
	r := newRig(t).inCluster(transportmap.BindOnOpen).start()
	r.sendAll("C@mq", "a", "b")
	r.byInstance(2)
	r.must(r.broker.Reconfigure(r.inCluster(transportmap.BindNotFixed).table()))
	r.sendAll("C@mq", "c", "d")
	equal(r, "what the instances get", fmt.Sprint(r.byInstance(4)), "[[a b d] [c]]")
}

func TestAQueuePointIsOpenedWithItsBinding(t *testing.T) {
	t.Parallel()
	r := newRig(t).inCluster(transportmap.BindNotFixed)
	r.queues["point"] = transportmap.Queue{MQQueuePoint: "C@mq"}
	r.start().untilState(bridge.StateRunning)
	tx := r.broker.Begin()
	r.must(tx.Send(address("point"), text("a")))
	r.must(tx.Send(address("point"), text("b")))
	r.must(tx.Commit(r.ctx))
	equal(r, "what the instances get", fmt.Sprint(r.byInstance(2)), "[[a] [b]]")
}

func TestAMessageThatSetsContextKeepsAUserForItsCOD(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.link.User, r.link.Password = "gateway", "secret"
	m := text("a")
	m.MQ.ApplIdentityData, m.Reports[mqmd.COD], m.ReportTo = jms.Some("X"), jms.Some(mqmd.Plain), address("ANSWERS@mq")
	r.start().send("OUT@mq", m)
	equal(r, "UserIdentifier", r.get("OUT").UserIdentifier, "gateway")
	m.MQ.UserIdentifier = jms.Some("batch")
	r.send("OUT@mq", m)
	equal(r, "one that is set", r.get("OUT").UserIdentifier, "batch")
}
