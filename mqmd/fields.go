package mqmd

import "time"

// AccountingToken is the identity context field of that name. MQ never converts it.
type AccountingToken [32]byte

// MsgType says whether a message is a request, a reply, a report or a datagram.
type MsgType int32

// The message types that MQ defines (MQMT_*).
const (
	MsgTypeRequest  MsgType = 1
	MsgTypeReply    MsgType = 2
	MsgTypeReport   MsgType = 4
	MsgTypeDatagram MsgType = 8
)

// Expiry is the life that a message has left, in tenths of a second.
type Expiry int32

const (
	// ExpiryUnlimited is the Expiry of a message that never expires (MQEI_UNLIMITED).
	ExpiryUnlimited Expiry = -1

	maxExpiry  Expiry = 999_999_999
	expiryUnit        = 100 * time.Millisecond
)

// ExpiryAfter returns the Expiry for a life of d. It is never 0, which MQ refuses.
func ExpiryAfter(d time.Duration) Expiry {
	return Expiry(min(max(d/expiryUnit, 1), time.Duration(maxExpiry)))
}

// Duration returns the life left, and false if it is unlimited.
func (e Expiry) Duration() (time.Duration, bool) {
	if e < 0 {
		return 0, false
	}
	return time.Duration(e) * expiryUnit, true
}

// Encoding says how the numbers in message data are written.
type Encoding int32

// The common encodings.
const (
	EncodingBigEndian    Encoding = 273
	EncodingLittleEndian Encoding = 546
	EncodingZOS          Encoding = 785
)

// CCSID is IBM's number for a character set.
type CCSID int32

// The CCSIDs that have a meaning of their own.
const (
	CCSIDQueueManager CCSID = 0  // MQCCSI_Q_MGR
	CCSIDInherit      CCSID = -2 // MQCCSI_INHERIT
	CCSIDUTF8         CCSID = 1208
)

// Format names what follows a descriptor or header, without its padding.
type Format string

// The formats that MQ defines (MQFMT_*).
const (
	FormatNone       Format = ""
	FormatString     Format = "MQSTR"
	FormatRFH2       Format = "MQHRF2"
	FormatDeadLetter Format = "MQDEAD"
	FormatTransmit   Format = "MQXMIT"
	FormatExtension  Format = "MQHMDE"
	FormatRFH        Format = "MQHRF"
	FormatCICS       Format = "MQCICS"
	FormatIMS        Format = "MQIMS"
)

// Priority runs from 0, the lowest, to 9.
type Priority int32

// PriorityAsDefined takes the queue's default priority (MQPRI_PRIORITY_AS_Q_DEF).
const PriorityAsDefined Priority = -1

// Persistence says whether a message survives a restart of its queue manager.
type Persistence int32

// The persistence values (MQPER_*).
const (
	NotPersistent        Persistence = 0
	Persistent           Persistence = 1
	PersistenceAsDefined Persistence = 2
)

// ApplType is the kind of application that put a message (MQAT_*).
type ApplType int32

// MsgFlags places a message in a group or a segmented message.
type MsgFlags int32

// The message flags (MQMF_*).
const (
	FlagSegmentationAllowed MsgFlags = 0x01
	FlagSegment             MsgFlags = 0x02
	FlagLastSegment         MsgFlags = 0x04
	FlagInGroup             MsgFlags = 0x08
	FlagLastInGroup         MsgFlags = 0x10
)
