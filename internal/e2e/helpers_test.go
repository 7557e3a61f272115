package e2e

import (
	"cmp"
	"fmt"
	"os"
	"testing"

	"github.com/mqgateway/mqgateway/internal/testenv"
	"github.com/mqgateway/mqgateway/mqsim"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func simulator(t *testing.T) *mqsim.QueueManager {
	qm, err := mqsim.Start(mqsim.Config{Queues: []mqsim.Queue{{Name: "OUT"}, {Name: "IN"}, {Name: "SYNC"}, {Name: "RETURN"}}})
	check(t, err)
	t.Cleanup(qm.Close)
	return qm
}

// linked returns a configuration in which the alias out leads to the simulator's OUT, and its IN is
// brought to the queue in. MQGATEWAY_DRIVER chooses another driver that can reach the simulator.
func linked(qm *mqsim.QueueManager, linkKeys string) string {
	return fmt.Sprintf(`
queues: {in: {}, replies: {}}
foreign_buses:
  mq:
    link: {driver: %s, address: %q, queue_manager: QM1, channel: DEV.APP.SVRCONN, return_queue: RETURN, %s}
    inbound: [{from: IN, to: in}]
aliases:
  out:
    target: OUT@mq
`, cmp.Or(os.Getenv("MQGATEWAY_DRIVER"), "sim"), qm.Addr(), linkKeys)
}

func depth(t *testing.T, qm *mqsim.QueueManager, queue string) int {
	n, err := qm.Depth(queue)
	check(t, err)
	return n
}

func awaitDepth(t *testing.T, qm *mqsim.QueueManager, queue string, want int) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprint(queue, " has depth ", want), func() bool {
		committed, err := qm.Browse(queue) // the depth counts uncommitted messages too
		return err == nil && len(committed) == want
	})
}
