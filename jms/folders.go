package jms

import (
	"strings"

	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/rfh2"
)

const (
	folderMCD = "mcd"
	folderJMS = "jms"
	folderUsr = "usr"

	leafDomain = "Msd"
	leafSet    = "Set"
	leafType   = "Type"
	leafFormat = "Fmt"

	leafDestination   = "Dst"
	leafReplyTo       = "Rto"
	leafTimestamp     = "Tms"
	leafExpiration    = "Exp"
	leafCorrelationID = "Cid"
	leafPriority      = "Pri"
	leafDeliveryMode  = "Dlv"
	leafGroupID       = "Gid"
	leafGroupSeq      = "Seq"

	defaultPriority mqmd.Priority = 4
	maxPriority     mqmd.Priority = 9

	// JMS counts delivery modes from 1, and MQ persistence from 0.
	deliveryModeOffset = 1
)

// A fieldSet says which of a message's fields are to be written to folders.
type fieldSet uint16

const (
	fieldType fieldSet = 1 << iota // with the kind of body
	fieldProperties
	fieldDestination
	fieldReplyTo
	fieldTimestamp
	fieldExpiration
	fieldCorrelationID
	fieldPriority
	fieldPersistence
	fieldGroup

	allFields fieldSet = 1<<iota - 1
	jmsFields          = allFields &^ (fieldType | fieldProperties)
)

func (s fieldSet) has(fields fieldSet) bool { return s&fields != 0 }

// folderFields and leafFields say which field each folder and each leaf holds.
var (
	folderFields = map[string]fieldSet{folderMCD: fieldType, folderJMS: jmsFields, folderUsr: fieldProperties}
	leafFields   = map[string]fieldSet{
		leafDomain: fieldType, leafSet: fieldType, leafType: fieldType, leafFormat: fieldType, "msgbody": fieldType,
		leafReplyTo: fieldReplyTo, leafExpiration: fieldExpiration, leafCorrelationID: fieldCorrelationID,
		leafPriority: fieldPriority, leafDeliveryMode: fieldPersistence, leafGroupID: fieldGroup, leafGroupSeq: fieldGroup,
	}
)

// writeFolders writes the folders that hold any of the fields. Other leaves are kept from was.
func (p *put) writeFolders(w *rfh2.Writer, fields fieldSet, was *parts) {
	keep := func(elements []rfh2.Element) {
		for _, e := range elements {
			if !fields.has(leafFields[e.Name]) {
				w.Element(e)
			}
		}
	}
	if fields.has(fieldType) {
		w.Begin(folderMCD)
		kind := readKind(was.mcd) // a body mode changes how the body was read, not what it is
		if kind == KindAuto || !p.body.verbatim || p.body.kind != p.was.Kind {
			kind = p.body.kind
		}
		writeType(w, kind, p.m.Type)
		keep(was.mcd)
	}
	if fields.has(jmsFields) {
		w.Begin(folderJMS)
		keep(was.jms)
		p.writeJMS(w, fields)
	}
	if fields.has(fieldProperties) {
		writeProperties(w, p.m.Properties, was.usr)
	}
}

func (p *put) writeJMS(w *rfh2.Writer, fields fieldSet) {
	m, d := p.m, &p.d
	if fields.has(fieldDestination) {
		writeURI(w, leafDestination, m.Destination)
	}
	if fields.has(fieldReplyTo) {
		writeURI(w, leafReplyTo, p.replyTo())
	}
	if fields.has(fieldTimestamp) && !m.Timestamp.IsZero() {
		w.Number(leafTimestamp, m.Timestamp.UnixMilli())
	}
	if fields.has(fieldExpiration) && !p.expiration.IsZero() {
		w.Number(leafExpiration, p.expiration.UnixMilli())
	}
	if fields.has(fieldCorrelationID) && isText(m.CorrelationID) {
		w.Text(leafCorrelationID, m.CorrelationID)
	}
	if fields.has(fieldPriority) && d.Priority >= 0 && d.Priority != defaultPriority {
		w.Number(leafPriority, int64(d.Priority))
	}
	if fields.has(fieldPersistence) && d.Persistence != mqmd.PersistenceAsDefined {
		w.Number(leafDeliveryMode, int64(d.Persistence)+deliveryModeOffset)
	}
	if fields.has(fieldGroup) && p.group.id != "" {
		w.Text(leafGroupID, p.group.id)
	}
	if fields.has(fieldGroup) && p.group.seq != 0 {
		w.Number(leafGroupSeq, int64(p.group.seq))
	}
}

// replyTo returns jms.Rto. Some responders prefer it to ReplyToQ, so the two must agree.
func (p *put) replyTo() Address {
	if p.m.ReplyTo.IsZero() || p.m.ReplyTo.Topic && !p.m.MQ.ReplyToQ.IsSet() {
		return p.m.ReplyTo
	}
	return Address{Name: p.d.ReplyToQ, QueueManager: p.d.ReplyToQMgr}
}

const (
	queueScheme = "queue://"
	topicScheme = "topic://"
	mcdScheme   = "mcd://"

	jmsDomain   = "jms_" // and the name of a body kind
	formatQuery = "?format="
)

// parseURI reads a destination URI, and returns the zero Address for anything else. net/url does
// not fit: a queue's name can hold a % that escapes nothing.
func parseURI(uri string) Address {
	uri, _, _ = strings.Cut(uri, "?")
	if topic, ok := strings.CutPrefix(uri, topicScheme); ok && topic != "" {
		return Address{Name: topic, Topic: true}
	}
	if path, ok := strings.CutPrefix(uri, queueScheme); ok {
		if queueManager, queue, _ := strings.Cut(path, "/"); queue != "" {
			return Address{Name: queue, QueueManager: queueManager}
		}
	}
	return Address{}
}

func writeURI(w *rfh2.Writer, name string, a Address) {
	switch {
	case a.Name == "":
	case a.Topic:
		w.Text(name, topicScheme, a.Name)
	default:
		w.Text(name, queueScheme, a.QueueManager, "/", a.Name)
	}
}

// A messageType is the mcd folder of a message in a domain other than JMS's, such as xmlnsc.
// JMS spells it as a Type: mcd://domain/set/type?format=format.
type messageType struct{ domain, set, name, format string }

func (t messageType) String() string {
	uri := mcdScheme + t.domain
	if t.set != "" || t.name != "" {
		uri += "/" + t.set
	}
	if t.name != "" {
		uri += "/" + t.name
	}
	if t.format != "" {
		uri += formatQuery + t.format
	}
	return uri
}

func parseMessageType(uri string) (t messageType, ok bool) {
	path, ok := strings.CutPrefix(uri, mcdScheme)
	path, t.format, _ = strings.Cut(path, formatQuery)
	t.domain, path, _ = strings.Cut(path, "/")
	t.set, t.name, _ = strings.Cut(path, "/")
	return t, ok && isForeignDomain(t.domain)
}

func isForeignDomain(domain string) bool {
	return domain != "" && !strings.HasPrefix(domain, jmsDomain)
}

func readType(mcd []rfh2.Element) string {
	if domain := leaf(mcd, leafDomain); isForeignDomain(domain) {
		return messageType{domain, leaf(mcd, leafSet), leaf(mcd, leafType), leaf(mcd, leafFormat)}.String()
	}
	return leaf(mcd, leafType)
}

// readKind returns the kind of body that mcd names, or KindAuto.
func readKind(mcd []rfh2.Element) BodyKind {
	if name, ok := strings.CutPrefix(leaf(mcd, leafDomain), jmsDomain); ok {
		kind, _ := ParseBodyKind(name) // KindAuto if it is unknown
		return kind
	}
	return KindAuto
}

func writeType(w *rfh2.Writer, kind BodyKind, jmsType string) {
	t, foreign := parseMessageType(jmsType)
	if foreign && (kind == KindText || kind == KindBytes) {
		w.Text(leafDomain, t.domain)
	} else {
		t = messageType{name: jmsType}
		w.Text(leafDomain, jmsDomain, kind.String())
	}
	for _, l := range [...]struct{ name, value string }{{leafSet, t.set}, {leafType, t.name}, {leafFormat, t.format}} {
		if l.value != "" {
			w.Text(l.name, l.value)
		}
	}
}
