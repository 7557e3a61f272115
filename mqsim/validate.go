package mqsim

import (
	"errors"
	"slices"

	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/rfh2"
)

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
		return reasonMsgSeqNumberError
	case m.MsgFlags&segmentFlags != 0:
		return checkSegment(m)
	}
	return success
}

func checkSegment(m *mqmd.Message) mqmd.Reason {
	last := m.MsgFlags&mqmd.FlagLastSegment != 0
	switch {
	case m.Offset < 0 || m.Offset > maxCount:
		return reasonOffsetError
	case m.MsgType == mqmd.MsgTypeReport:
		if _, body := splitHeaders(m); int(m.OriginalLength) < len(body) || m.OriginalLength == 0 && !last {
			return mqmd.ReasonOriginalLengthError
		}
	case len(m.Data) == 0 && !last:
		return reasonSegmentLengthZero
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

// checkHeaders returns the reason for which MQPUT refuses the headers in m's data.
func checkHeaders(m *mqmd.Message) mqmd.Reason {
	if !m.Format.IsHeader() || m.MsgFlags&segmentFlags != 0 && m.Offset > 0 {
		return success
	}
	chain, err := mqmd.Walk(m.Content(), m.Data)
	switch {
	case err != nil && chain.BodyContent.Format == mqmd.FormatRFH2:
		return mqmd.ReasonRFHError
	case err != nil:
		return mqmd.ReasonHeaderError
	}
	for _, h := range chain.Headers {
		if h.Format == mqmd.FormatRFH2 {
			if reason := checkRFH2(h); reason != success {
				return reason
			}
		}
	}
	return success
}

// propertyFolders are those that a queue manager parses. It carries others as they are.
var propertyFolders = []string{"mcd", "jms", "usr", "mq_usr", "mqext", "mqps"}

func checkRFH2(h mqmd.Header) mqmd.Reason {
	parsed, err := rfh2.Parse(h)
	if err != nil {
		return mqmd.ReasonRFHError
	}
	for _, f := range parsed.Folders {
		if slices.Contains(propertyFolders, f.Name()) {
			if _, err := f.Elements(); err != nil && !errors.Is(err, mqmd.ErrLimit) {
				return mqmd.ReasonRFHFormatError
			}
		}
	}
	return success
}

// splitHeaders cuts m's data behind its last sound header.
func splitHeaders(m *mqmd.Message) (headers, body []byte) {
	chain, _ := mqmd.Walk(m.Content(), m.Data) // what is unsound counts as body
	return m.Data[:len(m.Data)-len(chain.Body)], chain.Body
}
