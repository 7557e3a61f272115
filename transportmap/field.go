package transportmap

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/mqgateway/mqgateway/internal/headers"
	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
)

// A field is one thing about a message that the layers compete to set. Several keys can set the
// same field: mqmd.expiry, jms.time_to_live and a producer's ttl, for one.
type field struct {
	name  string
	index int                                         // in fields
	get   func(m *jms.Message) (text string, ok bool) // ok if m sets the field
	copy  func(dst, src *jms.Message)
}

// maxFields sizes the array in which a send notes who set each field.
const maxFields = 48

var (
	priorityField = &field{name: "priority", get: getPriority, copy: func(dst, src *jms.Message) {
		// as-defined is for MQ to fill in; the message still needs a priority while it waits here.
		if dst.MQ.Priority = src.MQ.Priority; src.Priority.IsSet() {
			dst.Priority = src.Priority
		}
	}}
	expiryField = &field{name: "expiry", get: getExpiry, copy: func(dst, src *jms.Message) {
		dst.TimeToLive, dst.Expiration = src.TimeToLive, src.Expiration
	}}
	correlationField = &field{name: "correlation_id", get: getCorrelation, copy: func(dst, src *jms.Message) {
		dst.CorrelationID, dst.MQ.CorrelID = src.CorrelationID, src.MQ.CorrelID
	}}

	persistenceField = optionalField("persistence", func(m *jms.Message) *jms.Optional[mqmd.Persistence] { return &m.MQ.Persistence })
	msgTypeField     = optionalField("msg_type", func(m *jms.Message) *jms.Optional[mqmd.MsgType] { return &m.MQ.MsgType })
	rfh2Field        = optionalField("include_rfh2", func(m *jms.Message) *jms.Optional[bool] { return &m.MQ.IncludeRFH2 })
	deadLetterField  = optionalField("dead_letter", func(m *jms.Message) *jms.Optional[bool] { return &m.DeadLetter })
	bodyField        = &field{name: "body", get: getBodyMode, copy: func(dst, src *jms.Message) { dst.MQ.Body = src.MQ.Body }}

	reliabilityField = plainField("reliability", func(m *jms.Message) *jms.Reliability { return &m.Reliability })
	typeField        = plainField("type", func(m *jms.Message) *string { return &m.Type })
	replyToField     = plainField("reply_to", func(m *jms.Message) *jms.Address { return &m.ReplyTo })
	reportToField    = plainField("report_to", func(m *jms.Message) *jms.Address { return &m.ReportTo })
	feedbackField    = plainField("feedback", func(m *jms.Message) *mqmd.Feedback { return &m.Feedback })
	reachField       = plainField("time_to_reach_queue", func(m *jms.Message) *time.Duration { return &m.TimeToReachQueue })
	journalField     = plainField("journal", func(m *jms.Message) *bool { return &m.Journal })
	contentTypeField = plainField("content_type", func(m *jms.Message) *string { return &m.ContentType })

	reportFields       = [4]*field{reportField(mqmd.COA), reportField(mqmd.COD), reportField(mqmd.Exception), reportField(mqmd.Expiration)}
	reportOptionsField = descriptorField("report.options", "report")
	messageIDField     = descriptorField("message_id", "msg-id")
	replyQueueField    = descriptorField("reply_to_queue", "reply-to-q")
	replyManagerField  = descriptorField("reply_to_queue_manager", "reply-to-q-mgr")
	ccsidField         = descriptorField("ccsid", "ccsid")
)

// fields lists every field, in the order that a layer applies them and an explanation shows them.
var fields = numbered(
	priorityField, persistenceField, reliabilityField, expiryField, reachField,
	messageIDField, correlationField, typeField, msgTypeField, feedbackField,
	replyToField, reportToField, replyQueueField, replyManagerField,
	reportFields[0], reportFields[1], reportFields[2], reportFields[3], reportOptionsField,
	rfh2Field, bodyField, contentTypeField, ccsidField, journalField, deadLetterField,
)

// numbered adds the descriptor's remaining fields to list, and gives each field its index.
func numbered(list ...*field) []*field {
	for _, k := range plainDescriptorKeys {
		list = append(list, descriptorField(k.name, k.name))
	}
	for i, f := range list {
		f.index = i
	}
	return list
}

func plainField[T comparable](name string, place func(*jms.Message) *T) *field {
	return &field{
		name: name,
		get: func(m *jms.Message) (string, bool) {
			var unset T
			if *place(m) == unset {
				return "", false
			}
			return fmt.Sprint(*place(m)), true
		},
		copy: func(dst, src *jms.Message) { *place(dst) = *place(src) },
	}
}

func optionalField[T any](name string, place func(*jms.Message) *jms.Optional[T]) *field {
	return &field{
		name: name,
		get: func(m *jms.Message) (string, bool) {
			if v, ok := place(m).Get(); ok {
				return fmt.Sprint(v), true
			}
			return "", false
		},
		copy: func(dst, src *jms.Message) { *place(dst) = *place(src) },
	}
}

func reportField(kind mqmd.ReportKind) *field {
	return optionalField("report."+kind.String(), func(m *jms.Message) *jms.Optional[mqmd.ReportLevel] { return &m.Reports[kind] })
}

// descriptorField returns a field that is one of [jms.MQFields] and no more.
func descriptorField(name, mqName string) *field {
	f, _ := headers.LookupMQField(mqName)
	return &field{
		name: name,
		get:  func(m *jms.Message) (string, bool) { return f.Get(&m.MQ) },
		copy: func(dst, src *jms.Message) { f.Copy(&dst.MQ, &src.MQ) },
	}
}

func (f *field) isSet(m *jms.Message) bool {
	_, ok := f.get(m)
	return ok
}

// reportKind returns the kind of report that f asks for, if it asks for one.
func (f *field) reportKind() (mqmd.ReportKind, bool) {
	kind := f.index - reportFields[0].index
	return mqmd.ReportKind(kind), 0 <= kind && kind < len(reportFields)
}

func getPriority(m *jms.Message) (string, bool) {
	p, ok := m.MQ.Priority.Get()
	if !ok {
		p, ok = m.Priority.Get()
	}
	if p == mqmd.PriorityAsDefined {
		return "as-defined", ok
	}
	return strconv.Itoa(int(p)), ok
}

func getExpiry(m *jms.Message) (string, bool) {
	switch ttl, ok := m.TimeToLive.Get(); {
	case !m.Expiration.IsZero():
		return m.Expiration.UTC().Format(time.RFC3339Nano), true
	case ttl == 0:
		return "unlimited", ok
	default:
		return ttl.String(), true
	}
}

func getCorrelation(m *jms.Message) (string, bool) {
	if id, ok := m.MQ.CorrelID.Get(); ok {
		return id.String(), true
	}
	return m.CorrelationID, m.CorrelationID != ""
}

var bodyModes = strings.Fields("auto text bytes") // by jms.BodyMode

func getBodyMode(m *jms.Message) (string, bool) {
	mode, ok := m.MQ.Body.Get()
	return bodyModes[min(mode, jms.BodyBytes)], ok
}
