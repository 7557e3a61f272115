package jms

import (
	"slices"

	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/rfh2"
)

// A slot is one header of the chain that is being written.
type slot struct {
	mqmd.Header              // with no Raw if it is new
	rewrite     *rfh2.Header // set if it is an MQRFH2 whose folders change
	fields      fieldSet     // to write into it
}

// appendMerged appends the Origin's data, changed as little as the message allows.
func (p *put) appendMerged(dst []byte) ([]byte, error) {
	slots, touched := p.planHeaders()
	if !touched && p.body.verbatim && p.body.Content == p.parts.BodyContent {
		return append(dst, p.m.Origin.Data...), nil
	}
	contentAt := func(i int) mqmd.Content {
		if i == len(slots) {
			return p.body.Content
		}
		return slots[i].Content
	}
	p.d.SetContent(contentAt(0))
	for i, s := range slots {
		var err error
		if s.rewrite == nil {
			dst, err = s.AppendWithNext(dst, contentAt(i+1))
		} else {
			s.rewrite.Next = contentAt(i + 1)
			dst, err = p.appendRFH2(dst, s.Content, *s.rewrite, s.fields, p.parts)
		}
		if err != nil {
			return nil, err
		}
	}
	return p.body.append(dst)
}

// planHeaders returns the headers to write, and whether any is added, dropped or rewritten.
func (p *put) planHeaders() (slots []slot, touched bool) {
	changed, seen := p.changedFields(), 0
	for _, h := range p.parts.Headers {
		if p.drops(h) {
			touched = true
			continue
		}
		s := slot{Header: h}
		if isRFH2(h) {
			s.planRewrite(p.parts.rfh2[seen], changed, seen == 0)
			touched = touched || s.rewrite != nil
			seen++
		}
		slots = append(slots, s)
	}
	if len(p.parts.rfh2) > 0 || !p.m.MQ.IncludeRFH2.Or(p.needsRFH2()) {
		return slots, touched
	}
	at, next := slices.IndexFunc(slots, followsRFH2), p.body.Content
	if at < 0 {
		at = len(slots)
	} else {
		next = slots[at].Content
	}
	return slices.Insert(slots, at, slot{mqmd.Header{Content: rfh2Before(next)}, &rfh2.Header{}, allFields}), true
}

// planRewrite takes the folders that changed out of h. They all go into the first MQRFH2, so that
// no later one can bring back what was removed.
func (s *slot) planRewrite(h rfh2.Header, changed fieldSet, first bool) {
	stale := func(f rfh2.Folder) bool { return changed.has(folderFields[f.Name()]) }
	if changed == 0 || !first && !slices.ContainsFunc(h.Folders, stale) {
		return
	}
	if first {
		s.fields = changed
	}
	s.Content = rfh2Before(s.Content)
	s.rewrite = &rfh2.Header{Flags: h.Flags, Folders: slices.DeleteFunc(h.Folders, stale)}
}

func (p *put) drops(h mqmd.Header) bool {
	switch h.Format {
	case mqmd.FormatRFH2:
		return !p.m.MQ.IncludeRFH2.Or(true)
	case mqmd.FormatDeadLetter: // the message is being replayed
		return p.m.ExceptionReason == "" && p.m.OriginalDestination.IsZero()
	case mqmd.FormatExtension: // it would override the descriptor
		return p.groupChanged()
	}
	return false
}

// followsRFH2 reports whether a header belongs after an MQRFH2. MQ looks for the others first.
func followsRFH2(s slot) bool {
	switch s.Format {
	case mqmd.FormatTransmit, mqmd.FormatDeadLetter, mqmd.FormatExtension, mqmd.FormatRFH:
		return false
	}
	return true
}

// needsRFH2 reports whether the message says anything that a descriptor cannot.
func (p *put) needsRFH2() bool {
	m := p.m
	return slices.ContainsFunc(m.Properties, inUsr) || m.Type != "" || p.replyTo().Topic || !p.body.kind.plain() ||
		isText(m.CorrelationID) && len(m.CorrelationID) > len(mqmd.ID{})
}

// changedFields returns the fields on which the Origin's folders are now wrong, or silent where
// the descriptor cannot speak for them.
func (p *put) changedFields() (changed fieldSet) {
	m, was, origin := p.m, p.was, p.m.Origin
	mark := func(field fieldSet, cond bool) {
		if cond {
			changed |= field
		}
	}
	hasJMS := p.parts.jms != nil
	mark(fieldType, m.Type != was.Type || p.body.kind != was.Kind && (p.parts.mcd != nil || !p.body.kind.plain()))
	mark(fieldProperties, !slices.Equal(m.Properties, was.Properties))
	mark(fieldReplyTo, p.replyToChanged())
	mark(fieldCorrelationID, m.CorrelationID != was.CorrelationID && (hasJMS || isText(m.CorrelationID)))
	mark(fieldGroup, p.groupChanged())
	mark(fieldExpiration, hasJMS && (m.TimeToLive.IsSet() || m.Expiration.IsZero() != was.Expiration.IsZero()))
	mark(fieldPriority, hasJMS && p.d.Priority != origin.Priority && origin.Priority != mqmd.PriorityAsDefined)
	mark(fieldPersistence, hasJMS && p.d.Persistence != origin.Persistence && origin.Persistence != mqmd.PersistenceAsDefined)
	return changed
}

func (p *put) replyToChanged() bool {
	before, now := parseURI(leaf(p.parts.jms, leafReplyTo)), p.replyTo()
	if before.IsZero() {
		return now.Topic
	}
	sameSlot := p.d.ReplyToQ == p.m.Origin.ReplyToQ && p.d.ReplyToQMgr == p.m.Origin.ReplyToQMgr
	return !sameQueue(now, before) && (!sameSlot || !p.isOriginsReplyTo(p.m.ReplyTo))
}
