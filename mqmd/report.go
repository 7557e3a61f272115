package mqmd

// Report holds the report options of a descriptor.
type Report uint32

// The single-bit report options (MQRO_*). Their opposites are MQ's defaults and have no bit.
const (
	ReportPAN                  Report = 0x1
	ReportNAN                  Report = 0x2
	ReportActivity             Report = 0x4
	ReportPassCorrelID         Report = 0x40
	ReportPassMsgID            Report = 0x80
	ReportPassDiscardAndExpiry Report = 0x4000
	ReportDiscard              Report = 0x08000000
)

// ReportKind is one of the four reports that can carry data.
type ReportKind uint8

// The report kinds. They count from 0, so that they can index an array.
const (
	COA ReportKind = iota
	COD
	Exception
	Expiration
)

// ReportLevel says whether a report is wanted, and with how much of the message.
type ReportLevel uint8

// The report levels.
const (
	NoReport ReportLevel = iota
	Plain
	WithData // the headers and the first 100 bytes of the body
	WithFullData
)

// Each kind owns three bits, of which a level sets the lowest one, two or three.
var reportShift = [...]uint{COA: 8, COD: 11, Exception: 24, Expiration: 21}

func (k ReportKind) bits(level ReportLevel) Report { return (1<<level - 1) << reportShift[k] }

// Level returns the level at which r asks for reports of a kind.
func (r Report) Level(kind ReportKind) ReportLevel {
	for level := WithFullData; level > NoReport; level-- {
		if bits := kind.bits(level); r&bits == bits {
			return level
		}
	}
	return NoReport
}

// With returns r asking for reports of a kind at the given level.
func (r Report) With(kind ReportKind, level ReportLevel) Report {
	return r&^kind.bits(WithFullData) | kind.bits(level)
}

// ReplyIDs returns the ids that d's Report options ask its replies and reports to carry.
// A zero msgID asks for a new one.
func (d *Descriptor) ReplyIDs() (msgID, correlID ID) {
	if d.Report&ReportPassMsgID != 0 {
		msgID = d.MsgID
	}
	if d.Report&ReportPassCorrelID != 0 {
		return msgID, d.CorrelID
	}
	return msgID, d.MsgID
}

// Feedback says what a report is about: one of the constants below, or a [Reason].
type Feedback int32

// The feedback codes (MQFB_*).
const (
	FeedbackNone       Feedback = 0
	FeedbackExpiration Feedback = 258
	FeedbackCOA        Feedback = 259
	FeedbackCOD        Feedback = 260
	FeedbackPAN        Feedback = 275
	FeedbackNAN        Feedback = 276
)
