package bridge

import (
	"context"
	"errors"
	"fmt"

	"github.com/mqgateway/mqgateway/internal/driver"
	"github.com/mqgateway/mqgateway/transportmap"
)

// Severity says how much a finding matters.
type Severity string

// The severities.
const (
	SeverityOK      Severity = "ok"
	SeverityWarning Severity = "warning"
	SeverityError   Severity = "error"
)

// Finding is the result of trying one thing that a link needs.
type Finding struct {
	Subject  string   `json:"subject"` // such as "sync queue DEV.SYNC"
	Severity Severity `json:"severity"`
	Detail   string   `json:"detail"`
}

// Check connects to each of a link's addresses, and opens each queue that the table names on its
// bus as the link would. It puts and gets nothing, and makes no subscription. An address that does
// not answer is only a warning if another does, since it may be a standby.
func Check(ctx context.Context, table *transportmap.Table, link Link) []Finding {
	s, err := settle(table, link)
	if err != nil {
		return []Finding{{"settings", SeverityError, err.Error()}}
	}
	var findings []Finding
	var unreachable []int
	for _, address := range s.Addresses {
		found := transports[s.Driver].check(ctx, &s, table, address)
		if found[0].Severity == SeverityError {
			unreachable = append(unreachable, len(findings))
		}
		findings = append(findings, found...)
	}
	if len(unreachable) < len(s.Addresses) {
		for _, i := range unreachable {
			findings[i].Severity = SeverityWarning
		}
	}
	return findings
}

func (v verbs) check(ctx context.Context, s *settings, table *transportmap.Table, address string) []Finding {
	subject := "connection to " + address
	session, err := dialSession(ctx, v.dial, s, address)
	if err != nil {
		return []Finding{{subject, SeverityError, err.Error()}}
	}
	defer session.close()
	c, qm := checker{s, session}, session.conn.QueueManager()
	findings := []Finding{{subject, SeverityOK, fmt.Sprintf("queue manager %s, MAXMSGL %d, MAXUMSGS %d", qm.Name, qm.MaxMessageSize, qm.MaxUncommitted)}}
	if s.SyncQueue != "" {
		findings = append(findings, c.try("sync queue", driver.Object{Queue: s.SyncQueue}, driver.Input|driver.Output, c.judgeSyncQueue))
	}
	for _, source := range s.allSources() {
		role := "source"
		if source.From == s.returnQueue {
			role = "return queue"
		}
		if from := sourceAddress(s.Name, source); from.Topic {
			findings = append(findings, Finding{role + " " + source.From, SeverityWarning, "not tried, since subscribing would start to collect publications"})
		} else {
			findings = append(findings, c.try(role, objectOf(from), s.inputAccess(source), c.judgeSource))
		}
	}
	for _, to := range table.Destinations(s.Name) {
		findings = append(findings, c.try("destination", objectOf(to), driver.Output, c.judgeDestination))
	}
	return findings
}

type checker struct {
	*settings
	session *session
}

// try opens an object, and judges its attributes if it may read them.
func (c checker) try(role string, o driver.Object, a driver.Access, judge func(driver.QueueAttributes) (Severity, string)) Finding {
	subject := role + " " + o.String()
	h, err := c.session.open(o, a)
	if err == nil {
		err = c.session.call(h.Close)
	}
	if err != nil {
		return Finding{subject, SeverityError, err.Error()}
	}
	if o.Topic != "" || o.QueueManager != "" {
		return Finding{subject, SeverityOK, "opens"}
	}
	attributes, err := c.inquire(o)
	if err != nil {
		return Finding{subject, SeverityOK, "opens; its limits are unknown: " + err.Error()}
	}
	severity, detail := judge(attributes)
	if detail == "" && attributes.Type != driver.LocalQueue {
		detail = "opens; it stands for another queue"
	} else if detail == "" {
		detail = fmt.Sprintf("depth %d of %d, MAXMSGL %d", attributes.Depth, attributes.MaxDepth, attributes.MaxMessageSize)
	}
	return Finding{subject, severity, detail}
}

func (c checker) inquire(o driver.Object) (attributes driver.QueueAttributes, err error) {
	h, err := c.session.open(o, driver.Inquire)
	if err != nil {
		return attributes, err
	}
	err = c.session.call(func(ctx context.Context) (err error) {
		attributes, err = h.Inquire(ctx)
		return err
	})
	return attributes, errors.Join(err, c.session.call(h.Close))
}

func (c checker) judgeSyncQueue(q driver.QueueAttributes) (Severity, string) {
	const leastUncommitted = 3 // a message, and the get and put of the marker
	switch markers := c.flowCount(); {
	case q.PutInhibited || q.GetInhibited:
		return SeverityError, "its puts or gets are inhibited"
	case q.Type == driver.LocalQueue && q.MaxDepth < markers:
		return SeverityError, fmt.Sprintf("its MAXDEPTH is %d, and the link keeps %d markers there", q.MaxDepth, markers)
	case c.session.conn.QueueManager().MaxUncommitted < leastUncommitted:
		return SeverityError, fmt.Sprintf("once-only delivery needs a MAXUMSGS of at least %d", leastUncommitted)
	}
	return SeverityOK, ""
}

func (c checker) judgeSource(q driver.QueueAttributes) (Severity, string) {
	switch largest := min(q.MaxMessageSize, c.session.conn.QueueManager().MaxMessageSize); {
	case q.GetInhibited:
		return SeverityWarning, "its gets are inhibited"
	case largest > c.MaxMessageSize:
		return SeverityWarning, fmt.Sprintf("it takes messages of %d bytes, and one above the link's max_message_size of %d would block it", largest, c.MaxMessageSize)
	}
	return SeverityOK, ""
}

func (checker) judgeDestination(q driver.QueueAttributes) (Severity, string) {
	switch {
	case q.PutInhibited:
		return SeverityWarning, "its puts are inhibited"
	case q.Type == driver.LocalQueue && q.Depth >= q.MaxDepth:
		return SeverityWarning, fmt.Sprintf("it is full, at its MAXDEPTH of %d", q.MaxDepth)
	}
	return SeverityOK, ""
}
