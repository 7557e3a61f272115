package stomp

import (
	"cmp"
	"strings"

	"github.com/go-stomp/stomp/v3/frame"

	"github.com/mqgateway/mqgateway/internal/driver"
	"github.com/mqgateway/mqgateway/mqmd"
)

// phrases holds the words by which brokers' errors are known, since STOMP has no codes. The first
// that is found counts.
var phrases = []struct {
	starts, holds string
	reason        mqmd.Reason
}{
	// Another gateway.
	{starts: "unknown destination", holds: "system.temp.", reason: mqmd.ReasonObjectNameError}, // gone for good
	{starts: "unknown destination", reason: mqmd.ReasonUnknownObjectName},
	{starts: "full", reason: mqmd.ReasonQFull},
	{starts: "refused", holds: "send_allowed", reason: mqmd.ReasonPutInhibited},
	{starts: "refused", reason: mqmd.ReasonMDError},
	{starts: "header ", reason: mqmd.ReasonHeaderError},
	{starts: "property ", reason: mqmd.ReasonHeaderError},
	{starts: "malformed frame", reason: mqmd.ReasonHeaderError},
	{starts: "address ", reason: mqmd.ReasonObjectNameError},
	{starts: "frame too large", reason: mqmd.ReasonMsgTooBigForQMgr},

	// ActiveMQ.
	{starts: "temp-queue://", reason: mqmd.ReasonObjectNameError}, // all that it says of one that has gone
	{starts: "temp-topic://", reason: mqmd.ReasonObjectNameError},
	{holds: "deleted destination", reason: mqmd.ReasonObjectNameError},
	{starts: "the maximum ", holds: " exceeded", reason: mqmd.ReasonMsgTooBigForQMgr},
	{holds: "is not authorized", reason: mqmd.ReasonNotAuthorized},
	{holds: "password is invalid", reason: mqmd.ReasonNotAuthorized},
}

// refusal returns the error that an ERROR frame stands for. Words that are not known never cost a
// message its place: it waits, and the link's status has the words.
func refusal(f *frame.Frame) error {
	const longest = 500
	detail, _, _ := strings.Cut(string(f.Body), "\n")
	text := cmp.Or(f.Header.Get(frame.Message), detail, "an ERROR with no message")
	reason := mqmd.ReasonConnectionBroken
	if f.Header.Get(frame.ReceiptId) != "" { // it is about our frame, not the connection
		reason = mqmd.ReasonPutInhibited
	}
	lower := strings.ToLower(text)
	for _, p := range phrases {
		if strings.HasPrefix(lower, p.starts) && strings.Contains(lower, p.holds) {
			reason = p.reason
			break
		}
	}
	if !strings.Contains(detail, text) && detail != "" {
		text += ": " + detail
	}
	return driver.Faultf(reason, "the broker says: %.*s", longest, text)
}
