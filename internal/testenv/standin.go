package testenv

import (
	"os"
	"testing"
)

// StandIn skips the test unless IBM's client library is our stand-in, which talks to the simulator.
// The real one cannot.
func StandIn(t testing.TB) {
	t.Helper()
	if os.Getenv("MQGATEWAY_STANDIN") == "" {
		Missing(t, "the stand-in for IBM's client library: run .ci/mqi")
	}
}

// NeedMQDriver skips the test unless [MQDriver] can reach the simulator.
func NeedMQDriver(t testing.TB) {
	t.Helper()
	if MQDriver == "mqi" {
		StandIn(t)
	}
}

// NotOnMQI skips a test that cannot run on the mqi driver, and says why.
func NotOnMQI(t testing.TB, why string) {
	t.Helper()
	if MQDriver == "mqi" {
		t.Skip("not on mqi: " + why)
	}
}
