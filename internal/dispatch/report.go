package dispatch

import (
	"github.com/mqgateway/mqgateway/internal/engine"
	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/transportmap"
)

// report returns the step that sends one kind of report about m, or nil if it was not asked for.
//
// A report never fails the event that it reports. One that cannot go where it should goes to an
// exception destination, however full.
func (d *Dispatcher) report(m *Message, kind mqmd.ReportKind, feedback mqmd.Feedback) step {
	to := m.Returns.Reports[kind]
	if to.IsZero() {
		return nil
	}
	to.Route = "" // that is for making replies
	r := m.Report(kind, feedback)
	r.Timestamp = d.engine.Now()
	r = d.stamped(r)

	p, err := plan(d.Table(), transportmap.Send{To: to, Message: r, Now: r.Timestamp, Forwarded: true})
	var pc *parcel
	if err == nil {
		pc = pack(p)
	}
	return func(etx *engine.Tx) error {
		if pc != nil {
			if err = d.put(etx, pc, withReserve); err == nil {
				return nil
			}
		}
		aside := d.keep(r, d.exceptionDestination(to), to, "undeliverable report: "+err.Error())
		return d.put(etx, aside, regardless)
	}
}
