package mqsim

import (
	"errors"

	"github.com/mqgateway/mqgateway/mqmd"
)

// The simulator writes structures as a queue manager on x86 Linux does.
const (
	nativeEncoding = mqmd.EncodingLittleEndian
	nativeCCSID    = mqmd.CCSIDUTF8
)

type header interface {
	Append(dst []byte, enc mqmd.Encoding, cs mqmd.CCSID) ([]byte, error)
}

// prepend returns m with h in front of its data.
func prepend(h header, format mqmd.Format, m mqmd.Message) (mqmd.Message, error) {
	data, err := h.Append(nil, nativeEncoding, nativeCCSID)
	m.Data = append(data, m.Data...)
	m.SetContent(mqmd.Content{Format: format, Encoding: nativeEncoding, CCSID: nativeCCSID})
	return m, err
}

// leading returns m's first header if it is sound and of the given format.
func leading(m *mqmd.Message, format mqmd.Format) (mqmd.Header, bool) {
	if m.Format == format {
		if chain, _ := mqmd.Walk(m.Content(), m.Data); len(chain.Headers) > 0 {
			return chain.Headers[0], true
		}
	}
	return mqmd.Header{}, false
}

// toVersion1 moves the version 2 fields, if they say anything, into an MQMDE.
func toVersion1(m mqmd.Message) (mqmd.Message, error) {
	m.Version = 1
	if m.GroupID.IsZero() && m.MsgSeqNumber == 1 && m.Offset == 0 && m.MsgFlags == 0 && m.OriginalLength == -1 {
		return m, nil
	}
	return prepend(&mqmd.Extension{
		Next:           m.Content(),
		GroupID:        m.GroupID,
		MsgSeqNumber:   m.MsgSeqNumber,
		Offset:         m.Offset,
		MsgFlags:       m.MsgFlags,
		OriginalLength: m.OriginalLength,
	}, mqmd.FormatExtension, m)
}

// toVersion2 is the reverse of toVersion1.
func toVersion2(m mqmd.Message) mqmd.Message {
	if m.Version != 1 {
		return m
	}
	m.Version = 2
	m.GroupID, m.MsgSeqNumber, m.Offset, m.MsgFlags, m.OriginalLength = mqmd.ID{}, 1, 0, 0, -1
	if h, ok := leading(&m, mqmd.FormatExtension); ok {
		if e, err := mqmd.ParseExtension(h); err == nil {
			m.GroupID, m.MsgSeqNumber, m.Offset, m.MsgFlags, m.OriginalLength = e.GroupID, e.MsgSeqNumber, e.Offset, e.MsgFlags, e.OriginalLength
			m.SetContent(h.Next)
			m.Data = m.Data[len(h.Raw):]
		}
	}
	return m
}

// wrap returns m as it lies on a transmission queue, but for its MsgId.
func wrap(m mqmd.Message, name, queueManager string) (mqmd.Message, error) {
	inner, err := toVersion1(m)
	if err != nil {
		return m, err
	}
	outer := mqmd.Message{Descriptor: m.Descriptor, Data: inner.Data}
	outer.CorrelID = m.MsgID
	outer.Report &^= reportsIfTransmitted
	outer.GroupID, outer.MsgSeqNumber, outer.Offset, outer.MsgFlags, outer.OriginalLength = mqmd.ID{}, 1, 0, 0, -1
	h := mqmd.TransmitHeader{RemoteQName: name, RemoteQMgrName: queueManager, Descriptor: inner.Descriptor}
	return prepend(&h, mqmd.FormatTransmit, outer)
}

// unwrap is the reverse of wrap.
func unwrap(outer mqmd.Message) (mqmd.TransmitHeader, mqmd.Message, error) {
	h, ok := leading(&outer, mqmd.FormatTransmit)
	if !ok {
		return mqmd.TransmitHeader{}, outer, errors.New("no MQXQH")
	}
	t, err := mqmd.ParseTransmitHeader(h)
	m := toVersion2(mqmd.Message{Descriptor: t.Descriptor, Data: outer.Data[len(h.Raw):]})
	m.Expiry = outer.Expiry
	return t, m, err
}
