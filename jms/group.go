package jms

import (
	"fmt"
	"strconv"

	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/rfh2"
)

// The properties that place a message in a group.
const (
	propertyGroupID   = "JMSXGroupID"
	propertyGroupSeq  = "JMSXGroupSeq"
	propertyGroupLast = "JMS_IBM_Last_Msg_In_Group"

	groupFlags   = mqmd.FlagInGroup | mqmd.FlagLastInGroup
	segmentFlags = mqmd.FlagSegment | mqmd.FlagLastSegment
)

func isGroupProperty(name string) bool {
	return name == propertyGroupID || name == propertyGroupSeq || name == propertyGroupLast
}

// group is a message's place in a group. The zero value is none.
type group struct {
	id   string
	seq  int32
	last bool
}

func (p *parts) group() group {
	id, seq, flags := p.origin.GroupID, p.origin.MsgSeqNumber, p.origin.MsgFlags
	if e := p.extension; e != nil {
		id, seq, flags = e.GroupID, e.MsgSeqNumber, e.MsgFlags
	}
	var g group
	if flags&groupFlags != 0 {
		g = group{id.String(), max(seq, 0), flags&mqmd.FlagLastInGroup != 0}
	}
	if text := leaf(p.jms, leafGroupID); text != "" {
		g.id = text
	}
	if n, ok := parseGroupSeq(leaf(p.jms, leafGroupSeq)); ok {
		g.seq = n
	}
	return g
}

func parseGroupSeq(s string) (int32, bool) {
	if s == "" {
		return 0, false
	}
	n, err := strconv.ParseInt(s, 10, 32)
	return int32(n), err == nil && n > 0
}

func (g group) properties() Properties {
	var ps Properties
	if g.id != "" {
		ps.Set(propertyGroupID, rfh2.String(g.id))
	}
	if g.seq != 0 {
		ps.Set(propertyGroupSeq, rfh2.Int32(g.seq))
	}
	if g.last {
		ps.Set(propertyGroupLast, rfh2.Bool(true))
	}
	return ps
}

// groupOf takes the properties in any type, since STOMP and HTTP senders have only strings.
func groupOf(ps Properties) (group, error) {
	var g group
	if v, ok := ps.Get(propertyGroupID); ok {
		g.id = v.String()
	}
	if v, ok := ps.Get(propertyGroupSeq); ok && v.String() != "0" { // ActiveMQ's "none"
		if g.seq, ok = parseGroupSeq(v.String()); !ok {
			return g, fmt.Errorf("property %s: %q is not a whole number from 1", propertyGroupSeq, v)
		}
	}
	if v, ok := ps.Get(propertyGroupLast); ok {
		var err error
		if g.last, err = strconv.ParseBool(v.String()); err != nil {
			return g, fmt.Errorf("property %s: %q is not true or false", propertyGroupLast, v)
		}
	}
	return g, nil
}

func (g group) describe(d *mqmd.Descriptor) {
	d.GroupID, d.MsgSeqNumber = idOf(g.id), max(g.seq, 1)
	d.MsgFlags &^= groupFlags
	if g != (group{}) {
		d.MsgFlags |= mqmd.FlagInGroup
	}
	if g.last {
		d.MsgFlags |= mqmd.FlagLastInGroup
	}
}
