package mqmd

import "strconv"

var (
	reportKindNames  = map[ReportKind]string{COA: "coa", COD: "cod", Exception: "exception", Expiration: "expiration"}
	reportLevelNames = map[ReportLevel]string{NoReport: "none", Plain: "plain", WithData: "with-data", WithFullData: "with-full-data"}
	persistenceNames = map[Persistence]string{NotPersistent: "non-persistent", Persistent: "persistent", PersistenceAsDefined: "as-defined"}
	msgTypeNames     = map[MsgType]string{
		MsgTypeRequest: "request", MsgTypeReply: "reply", MsgTypeReport: "report", MsgTypeDatagram: "datagram",
	}
	feedbackNames = map[Feedback]string{
		FeedbackNone: "none", FeedbackExpiration: "expiration", FeedbackCOA: "coa", FeedbackCOD: "cod",
		FeedbackPAN: "pan", FeedbackNAN: "nan",
	}
)

func nameOrNumber[T ~int32 | ~uint8](names map[T]string, v T) string {
	if name, ok := names[v]; ok {
		return name
	}
	return strconv.Itoa(int(v))
}

// String returns "coa", "cod", "exception" or "expiration".
func (k ReportKind) String() string { return nameOrNumber(reportKindNames, k) }

// String returns "none", "plain", "with-data" or "with-full-data".
func (l ReportLevel) String() string { return nameOrNumber(reportLevelNames, l) }

// String returns "request", "reply", "report", "datagram" or the number.
func (t MsgType) String() string { return nameOrNumber(msgTypeNames, t) }

// String returns "non-persistent", "persistent", "as-defined" or the number.
func (p Persistence) String() string { return nameOrNumber(persistenceNames, p) }

// String returns "none", "coa", "cod", "expiration", "pan", "nan" or the number.
func (f Feedback) String() string { return nameOrNumber(feedbackNames, f) }
