package bridge_test

import (
	"strings"
	"testing"
	"time"

	"github.com/mqgateway/mqgateway/transportmap"
)

func TestRESTTellsThatLineBreaksMayBeStripped(t *testing.T) {
	r := newRESTRig(t).start()
	for i, tc := range []struct {
		body      string
		explained bool
		warnings  int
	}{{"one line", false, 0}, {"two\nlines", true, 1}, {"two\rlines", true, 1}} {
		e, err := r.table().Explain(transportmap.Send{To: address("OUT@mq"), Message: text(tc.body), Now: time.Now()})
		r.must(err)
		equal(r, "whether explain tells", strings.Contains(strings.Join(e.Dropped, "\n"), "line breaks"), tc.explained)

		r.sendAll("OUT@mq", tc.body)
		r.until("it is sent", func() bool { return r.status().Sent == int64(i+1) })
		equal(r, "the number of warnings", strings.Count(r.log.String(), "line breaks"), tc.warnings)
	}
}
