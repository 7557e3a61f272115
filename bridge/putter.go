package bridge

import (
	"cmp"
	"errors"
	"time"

	"github.com/mqgateway/mqgateway/internal/driver"
	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
)

// A putter puts messages in the unit of work of one session.
type putter struct {
	link    *link
	session *session
	outputs *outputs
	buffer  []byte
}

func newPutter(l *link, s *session) *putter {
	return &putter{link: l, session: s, outputs: newOutputs(s, l.MaxOpenQueues)}
}

// put puts one message, or says what to do about it.
func (p *putter) put(to jms.Address, message *jms.Message, now time.Time) (reaction, error) {
	d, data, err := message.AppendMQ(p.buffer[:0], now)
	if err != nil {
		return setAside, err
	}
	if cap(data) <= batchBytes {
		p.buffer = data
	}
	m, t := mqmd.Message{Descriptor: d, Data: data}, target{objectOf(to), contextOf(message)}
	if t.need.fields == driver.AllContext && !t.need.optional {
		date, clock := mqmd.FormatPutTime(now)
		m.PutDate, m.PutTime = cmp.Or(m.PutDate, date), cmp.Or(m.PutTime, clock)
	}
	answer := d.MsgType == mqmd.MsgTypeReply || d.MsgType == mqmd.MsgTypeReport

	if err = p.putTo(t, m); reactionTo(err) == reopen {
		p.outputs.drop(t, err)
		err = p.putTo(t, m)
	}
	if refusal := err; answer && driver.ReasonOf(err) == mqmd.ReasonPersistentNotAllowed {
		m.Persistence = mqmd.NotPersistent
		if err = p.putTo(t, m); err == nil {
			p.link.noteDowngrade(message.ID, refusal)
		}
	}
	r := reactionTo(err)
	if _, denied := errors.AsType[contextError](err); denied || r == waitUnlessAnswer && answer {
		r = setAside
	}
	return r, err
}

func (p *putter) putTo(t target, m mqmd.Message) error {
	o, err := p.outputs.get(t)
	if err != nil {
		return err
	}
	return p.session.put(o.handle, m, driver.PutOptions{Context: o.context})
}

func (l *link) noteDowngrade(id mqmd.ID, why error) {
	l.downgraded.Add(1)
	l.alarms.Info().Stringer("id", id).AnErr("reason", why).Msg("put an answer as non-persistent")
}
