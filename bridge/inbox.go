package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/mqgateway/mqgateway/internal/dispatch"
	"github.com/mqgateway/mqgateway/internal/engine"
	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/transportmap"
)

// An inbox finds the place for each message that comes from one source: by the inbound rules or,
// on the return queue, by the request that it answers.
type inbox struct {
	*flow
	address jms.Address // of the source
}

func newInbox(f *flow) inbox { return inbox{f, sourceAddress(f.link.Name, f.source)} }

func sourceAddress(bus string, s transportmap.Source) jms.Address {
	return dispatch.AddressOf(engine.QueueID{Group: bus, Name: s.From})
}

// returns reports whether the source is the return queue.
func (in inbox) returns() bool { return in.source.From == in.link.returnQueue }

// An arrival is a message from the bus, and where it belongs.
type arrival struct {
	message *jms.Message
	to      jms.Address
	refusal dispatch.Cause   // if set, it goes to the exception destination of the source
	answer  *dispatch.Answer // if it answers a request
}

// A decoder returns a message with its body read in some way. With an error it returns the
// message undecoded, as bytes.
type decoder func(jms.BodyMode) (*jms.Message, error)

// sort decides what becomes of a message. answers is the id of the request, if it is an answer.
func (in inbox) sort(answers mqmd.ID, decode decoder) (a arrival, err error) {
	table := in.link.core.Table()
	source, _ := table.Lookup(in.address) // it has a bus, or the link would have been stopped
	var route *dispatch.Route
	if in.returns() {
		if route, err = in.link.core.Route(in.link.Name, answers); err != nil {
			return a, err
		} else if route != nil {
			source.Body = route.Body
		}
	}
	a.message, err = decode(source.Body)
	a.message.Source = cmp.Or(a.message.Source, in.source.From)
	switch {
	case err != nil:
		a.refusal = dispatch.Cause{Reason: mqmd.ReasonFormatError, Text: "cannot be decoded: " + err.Error()}
	case in.returns():
		a.follow(route, answers)
	default:
		if a.to, err = table.Inbound(in.link.Name, in.source, a.message); err != nil {
			a.refusal = dispatch.Cause{Reason: mqmd.ReasonUnknownObjectName, Text: err.Error()}
		}
	}
	return a, nil
}

// follow sends an answer along the route of its request.
func (a *arrival) follow(route *dispatch.Route, id mqmd.ID) {
	unmatched := func(why string) {
		a.refusal = dispatch.Cause{Reason: mqmd.ReasonUnknownObjectName, Text: fmt.Sprintf("late or unmatched answer to %s: %s", id, why)}
	}
	if route == nil {
		unmatched("no request with that id is outstanding")
		return
	}
	switch to, kind := route.Sort(a.message.Feedback); {
	case route.Ambiguous:
		unmatched("several requesters have used that id")
	case to.IsZero():
		unmatched("the request did not ask for it")
	default:
		a.to, a.answer = to, &dispatch.Answer{ID: id, Kind: kind}
		if route.CorrelationID != "" {
			a.message.CorrelationID = route.CorrelationID
		}
	}
}

// A delivery is a transaction that stores arrivals.
type delivery struct {
	tx      *dispatch.Tx
	answers []dispatch.Answer
	fitted  int // how many found room, once it has run
}

func (in inbox) deliver(arrivals []arrival) *delivery {
	d := &delivery{tx: in.link.core.Begin()}
	for _, a := range arrivals {
		if a.refusal.Text != "" {
			d.tx.Reject(in.address, a.message, a.refusal)
		} else {
			d.tx.Forward(a.to, a.message)
		}
		if a.answer != nil {
			d.answers = append(d.answers, *a.answer)
		}
		d.tx.Do(func(*engine.Tx) error {
			d.fitted++
			return nil
		})
	}
	return d
}

var errTrial = errors.New("only a trial")

// fits returns nil if there is room for an arrival now, and stores nothing.
func (in inbox) fits(ctx context.Context, a arrival) error {
	d := in.deliver([]arrival{a})
	d.tx.Do(func(*engine.Tx) error { return errTrial })
	if _, err := d.tx.Submit(ctx); !errors.Is(err, errTrial) {
		return messageError{a.message.ID, err}
	}
	return nil
}
