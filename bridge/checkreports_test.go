package bridge_test

import (
	"testing"

	"github.com/mqgateway/mqgateway/mqsim"
	"github.com/mqgateway/mqgateway/transportmap"
)

func TestCheckOnlyWarnsOfReportsThatAnotherQueueManagerMakes(t *testing.T) {
	t.Parallel()
	for to, want := range map[string]string{
		"REMOTE": "warning: ", "X@QM2": "warning: ", "CLUSTERED": "warning: ", "FAR.ALIAS": "warning: ",
		"OUT": "error: ", "NEAR.ALIAS": "error: ", "MISSING": "error: ", "*": "error: ",
	} {
		t.Run(to, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.bus.ReturnQueue, r.sim.ClusterQueues = "RETURN", map[string][]string{"CLUSTERED": {"QM2"}}
			r.maps = []transportmap.Map{{Destination: to + "@mq", MQMD: literals("report.coa", "plain")}}
			r.define(mqsim.Queue{Name: "RETURN", Deny: mqsim.AuthorityPassIdentity})
			r.define(mqsim.Queue{Name: "QM2", Kind: mqsim.Transmission})
			r.define(mqsim.Queue{Name: "REMOTE", Kind: mqsim.Remote, Target: "X", TargetQueueManager: "QM2"})
			r.define(mqsim.Queue{Name: "FAR.ALIAS", Kind: mqsim.Alias, Target: "REMOTE"})
			r.define(mqsim.Queue{Name: "NEAR.ALIAS", Kind: mqsim.Alias, Target: "OUT"})
			r.contains("the finding", r.finding("reports to RETURN"), want, "PASSID")
		})
	}
}
