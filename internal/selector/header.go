package selector

import (
	"strconv"

	"github.com/mqgateway/mqgateway/internal/headers"
	"github.com/mqgateway/mqgateway/jms"
)

// quotedName is a name in double quotes: a header as consumers are shown it, or else an identifier.
// Without quotes, names such as type and priority stay properties, as JMS has them.
func quotedName(name string) expr {
	if name == "correlation-id" {
		e := identifier(correlationID) // which has an index
		e.header = true
		return e
	}
	get, ok := headers.Lookup(name)
	if ok {
		return expr{kind: kindString, header: true, eval: func(m *jms.Message) value {
			if s, shown := get(m); shown {
				return text(s)
			}
			return unknown
		}}
	}
	if bare := headers.PropertyName(name); bare != name {
		return expr{eval: func(m *jms.Message) value { return property(m, bare) }}
	}
	return identifier(name)
}

// readAs makes a header, which is text, the number or condition that its place calls for. It is
// unknown where the text is not one. Any other expression stays as it is.
func (e expr) readAs(want kind) expr {
	if !e.header || want != kindNumber && want != kindBool {
		return e
	}
	eval := e.eval
	return expr{kind: want, offset: e.offset, eval: func(m *jms.Message) value {
		switch s := eval(m).text; {
		case want == kindNumber:
			if n, err := strconv.ParseInt(s, 10, 64); err == nil {
				return integer(n)
			}
		case s == "true" || s == "false":
			return boolean(s == "true")
		}
		return unknown
	}}
}
