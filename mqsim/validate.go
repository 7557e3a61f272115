package mqsim

import "github.com/mqgateway/mqgateway/mqmd"

// The masks that say what a queue manager does with report options that it does not know
// (MQRO_*_UNSUP_*), and the options that it knows.
const (
	reportsRejected      mqmd.Report = 0x101C0000
	reportsIfTransmitted mqmd.Report = 0x0003FF00
	reportsAsked         mqmd.Report = 0x07E03F00 | mqmd.ReportPAN | mqmd.ReportNAN
	reportsKnown                     = reportsAsked | mqmd.ReportActivity | mqmd.ReportPassCorrelID |
		mqmd.ReportPassMsgID | mqmd.ReportPassDiscardAndExpiry | mqmd.ReportDiscard

	flagsRejected mqmd.MsgFlags = 0xFFF &^ (mqmd.FlagSegmentationAllowed | segmentFlags | groupFlags)
	segmentFlags                = mqmd.FlagSegment | mqmd.FlagLastSegment
	groupFlags                  = mqmd.FlagInGroup | mqmd.FlagLastInGroup
)

// checkDescriptor returns the reason for which MQPUT refuses m's descriptor.
func checkDescriptor(m *mqmd.Message, remote bool) mqmd.Reason {
	unknown := m.Report &^ reportsKnown
	switch {
	case unknown&reportsRejected != 0, unknown&reportsIfTransmitted != 0 && !remote:
		return mqmd.ReasonReportOptionsError
	case m.MsgType < 1 || m.MsgType > maxCount:
		return mqmd.ReasonMsgTypeError
	case m.Expiry != mqmd.ExpiryUnlimited && (m.Expiry < 1 || m.Expiry > maxCount):
		return mqmd.ReasonExpiryError
	case m.Feedback < 0 || m.Feedback > maxCount:
		return mqmd.ReasonFeedbackError
	case m.Priority < mqmd.PriorityAsDefined:
		return mqmd.ReasonPriorityError
	case m.Persistence < mqmd.NotPersistent || m.Persistence > mqmd.PersistenceAsDefined:
		return mqmd.ReasonPersistenceError
	case m.ReplyToQ == "" && (m.MsgType == mqmd.MsgTypeRequest || m.Report&reportsAsked != 0):
		return mqmd.ReasonMissingReplyToQ
	case m.MsgFlags&flagsRejected != 0:
		return mqmd.ReasonMsgFlagsError
	case m.MsgFlags&groupFlags != 0 && (m.MsgSeqNumber < 1 || m.MsgSeqNumber > maxCount):
		return mqmd.ReasonMsgSeqNumberError
	case m.MsgFlags&segmentFlags != 0:
		return checkSegment(m)
	}
	return success
}

func checkSegment(m *mqmd.Message) mqmd.Reason {
	last := m.MsgFlags&mqmd.FlagLastSegment != 0
	_, body := splitHeaders(m)
	switch {
	case m.Offset < 0 || m.Offset > maxCount:
		return mqmd.ReasonOffsetError
	case m.MsgType == mqmd.MsgTypeReport:
		if int(m.OriginalLength) < len(body) || m.OriginalLength == 0 && !last {
			return mqmd.ReasonOriginalLengthError
		}
	case len(body) == 0 && !last:
		return mqmd.ReasonSegmentLengthZero
	}
	return success
}

// warningFor returns the warning with which a put of d succeeds, if any.
func warningFor(d *mqmd.Descriptor) mqmd.Reason {
	switch {
	case d.Priority > maxPriority:
		return mqmd.ReasonPriorityExceedsMaximum
	case d.Report&^reportsKnown != 0:
		return mqmd.ReasonUnknownReportOption
	}
	return success
}

// splitHeaders cuts m's data behind its last sound header.
func splitHeaders(m *mqmd.Message) (headers, body []byte) {
	chain, _ := mqmd.Walk(m.Content(), m.Data) // what is unsound counts as body
	return m.Data[:len(m.Data)-len(chain.Body)], chain.Body
}
