package mqmd

import "fmt"

// DeadLetterHeader is an MQDLH, which says why a message was not delivered, and where it was going.
type DeadLetterHeader struct {
	Reason       Reason // or a Feedback
	DestQName    string
	DestQMgrName string
	Next         Content // as written: its CCSID may be CCSIDInherit

	// Who put the message on the dead-letter queue, and when.
	PutApplType ApplType
	PutApplName string
	PutDate     string
	PutTime     string
}

// ParseDeadLetterHeader reads a header whose Format is [FormatDeadLetter].
func ParseDeadLetterHeader(h Header) (DeadLetterHeader, error) {
	r := h.reader(mqdlh)
	r.identity(mqdlh)
	d := DeadLetterHeader{
		Reason:       Reason(r.int("Reason")),
		DestQName:    r.text("DestQName", nameLength),
		DestQMgrName: r.text("DestQMgrName", nameLength),
		Next:         r.content(),
		PutApplType:  ApplType(r.int("PutApplType")),
		PutApplName:  r.text("PutApplName", applNameLength),
		PutDate:      r.text("PutDate", dateLength),
		PutTime:      r.text("PutTime", timeLength),
	}
	return d, r.err
}

// Append appends the header to dst, written in enc and cs.
func (d *DeadLetterHeader) Append(dst []byte, enc Encoding, cs CCSID) ([]byte, error) {
	w := newWriter(dst, mqdlh.name, enc, cs)
	w.identity(mqdlh, 1)
	w.int(int32(d.Reason))
	w.text("DestQName", d.DestQName, nameLength)
	w.text("DestQMgrName", d.DestQMgrName, nameLength)
	w.content(d.Next)
	w.int(int32(d.PutApplType))
	w.text("PutApplName", d.PutApplName, applNameLength)
	w.text("PutDate", d.PutDate, dateLength)
	w.text("PutTime", d.PutTime, timeLength)
	return w.finish()
}

// TransmitHeader is an MQXQH, which addresses a message on a transmission queue.
type TransmitHeader struct {
	RemoteQName    string
	RemoteQMgrName string
	// Descriptor is the application's own, and describes what follows. It is always written as
	// version 1: the version 2 fields travel in an [Extension] after the header.
	Descriptor Descriptor
}

var embeddedMD = &structure{name: "the MQMD in an MQXQH", id: mqmd.id, minVersion: 1, maxVersion: 1}

// ParseTransmitHeader reads a header whose Format is [FormatTransmit].
func ParseTransmitHeader(h Header) (TransmitHeader, error) {
	r := h.reader(mqxqh)
	r.identity(mqxqh)
	t := TransmitHeader{
		RemoteQName:    r.text("RemoteQName", nameLength),
		RemoteQMgrName: r.text("RemoteQMgrName", nameLength),
	}
	r.name = "MQXQH.MsgDesc"
	t.Descriptor = r.descriptor(embeddedMD)
	return t, r.err
}

// Append appends the header to dst, written in enc and cs.
func (t *TransmitHeader) Append(dst []byte, enc Encoding, cs CCSID) ([]byte, error) {
	w := newWriter(dst, mqxqh.name, enc, cs)
	w.identity(mqxqh, 1)
	w.text("RemoteQName", t.RemoteQName, nameLength)
	w.text("RemoteQMgrName", t.RemoteQMgrName, nameLength)
	w.name = "MQXQH.MsgDesc"
	w.descriptor(&t.Descriptor, 1)
	return w.finish()
}

// Extension is an MQMDE, which carries the version 2 fields beside a version 1 descriptor.
type Extension struct {
	Next           Content // as written: its CCSID may be CCSIDInherit
	Flags          int32
	GroupID        ID
	MsgSeqNumber   int32
	Offset         int32
	MsgFlags       MsgFlags
	OriginalLength int32
}

// ParseExtension reads a header whose Format is [FormatExtension].
func ParseExtension(h Header) (Extension, error) {
	r := h.reader(mqmde)
	r.identity(mqmde)
	if n := r.int("StrucLength"); n != extensionSize {
		r.fail("StrucLength", lengthOffset, fmt.Errorf("%d is not %d", n, extensionSize))
	}
	e := Extension{Next: r.content(), Flags: r.int("Flags")}
	r.bytes("GroupId", e.GroupID[:])
	e.MsgSeqNumber = r.int("MsgSeqNumber")
	e.Offset = r.int("Offset")
	e.MsgFlags = MsgFlags(r.int("MsgFlags"))
	e.OriginalLength = r.int("OriginalLength")
	return e, r.err
}

// Append appends the header to dst, written in enc and cs.
func (e *Extension) Append(dst []byte, enc Encoding, cs CCSID) ([]byte, error) {
	w := newWriter(dst, mqmde.name, enc, cs)
	w.identity(mqmde, 2)
	w.int(extensionSize)
	w.content(e.Next)
	w.int(e.Flags)
	w.bytes(e.GroupID[:])
	w.int(e.MsgSeqNumber)
	w.int(e.Offset)
	w.int(int32(e.MsgFlags))
	w.int(e.OriginalLength)
	return w.finish()
}
