package conformance_test

import (
	"testing"

	"github.com/mqgateway/mqgateway/internal/conformance"
	"github.com/mqgateway/mqgateway/internal/driver"
	"github.com/mqgateway/mqgateway/internal/driver/sim"
	"github.com/mqgateway/mqgateway/mqsim"
)

func TestSimulator(t *testing.T) {
	qm, err := mqsim.Start(mqsim.Config{DeadLetterQueue: "DLQ", MaxUncommitted: 100})
	if err != nil {
		t.Fatal(err)
	}
	defer qm.Close()
	conformance.QueueManager(t, conformance.Target{
		Dial:            sim.Dial,
		Endpoint:        driver.Endpoint{Address: qm.Addr(), QueueManager: qm.Name()},
		Define:          qm.Define,
		DeadLetterQueue: "DLQ",
		Restart:         func() error { qm.Restart(); return nil },
	})
}
