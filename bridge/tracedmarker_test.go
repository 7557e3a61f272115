package bridge_test

import (
	"encoding/binary"
	"testing"

	"github.com/mqgateway/mqgateway/bridge"
	"github.com/mqgateway/mqgateway/mqmd"
)

// traced returns m as a tracing exit leaves it: with a property, and so behind an MQRFH2.
func traced(m mqmd.Message) mqmd.Message {
	const folder = "<usr><traceparent>00-01</traceparent></usr> "
	data := []byte("RFH ")
	for _, n := range []int{2, 40 + len(folder), int(m.Encoding), int(m.CCSID)} {
		data = binary.BigEndian.AppendUint32(data, uint32(n))
	}
	data = append(data, "MQSTR   "...)
	for _, n := range []int{0, 1208, len(folder)} {
		data = binary.BigEndian.AppendUint32(data, uint32(n))
	}
	m.Data = append(append(data, folder...), m.Data...)
	m.SetContent(mqmd.Content{Format: mqmd.FormatRFH2, Encoding: mqmd.EncodingBigEndian, CCSID: 819})
	return m
}

func TestAMarkerBehindAnRFH2IsRead(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	r.untilState(bridge.StateRunning)
	r.sendAll("OUT@mq", "before")
	r.drain()
	r.shut()
	for range r.browse("SYNC") {
		r.put("SYNC", traced(r.get("SYNC")))
	}
	r.start()
	r.sendAll("OUT@mq", "after")
	r.putAll("IN", "inward")
	r.drain()
	r.same("OUT", r.onMQ("OUT"), []string{"before", "after"})
	r.same("in", r.here("in"), []string{"inward"})
}
