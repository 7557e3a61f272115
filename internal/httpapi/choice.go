package httpapi

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mqgateway/mqgateway/broker"
	"github.com/mqgateway/mqgateway/mqmd"
)

// choice takes the parameters that choose messages: id, selector and outbound.
func (q *query) choice() []broker.ConsumeOption {
	selector, _ := q.text("selector")
	if text, given := q.text("id"); given {
		id, err := mqmd.ParseID(text)
		if err != nil || !strings.EqualFold(text, id.String()) {
			q.err = cmp.Or(q.err, invalid.errorf("parameter id: %.60q is not ID: and 48 hex digits", text))
		}
		if strings.TrimSpace(selector) == "" {
			selector = "TRUE"
		}
		selector = fmt.Sprintf("(%s) AND JMSMessageID = '%s'", selector, id)
	}
	choice := []broker.ConsumeOption{broker.WithSelector(selector)}
	if q.flag("outbound") {
		choice = append(choice, broker.WithOutbound())
	}
	return choice
}

// flag takes a parameter that is true if it is given with no value.
func (q *query) flag(name string) bool { return q.flagOr(name, false) }

func (q *query) flagOr(name string, fallback bool) bool {
	text, given := q.text(name)
	if text != "" && text != "true" && text != "false" {
		q.err = cmp.Or(q.err, invalid.errorf("parameter %s: %.60q is not true or false", name, text))
	}
	return (given || fallback) && text != "false"
}
