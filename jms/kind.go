package jms

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// BodyKind is the JMS type of a body.
type BodyKind uint8

// The body kinds. The zero value leaves it to the content: valid UTF-8 with a text
// ContentType, or with none, makes a text body, and anything else bytes.
const (
	KindAuto BodyKind = iota
	KindText
	KindBytes
	KindMap
	KindStream
	KindObject
	KindNone
)

var kindNames = [...]string{"auto", "text", "bytes", "map", "stream", "object", "none"}

// String returns the kind's name in lower case.
func (k BodyKind) String() string {
	if int(k) >= len(kindNames) {
		return "invalid"
	}
	return kindNames[k]
}

// ParseBodyKind reads the name of a kind.
func ParseBodyKind(s string) (BodyKind, error) {
	if i := slices.Index(kindNames[:], s); i >= 0 {
		return BodyKind(i), nil
	}
	return KindAuto, fmt.Errorf("%q is not one of %s", s, strings.Join(kindNames[:], ", "))
}

// ContentType returns the content type of a body of this kind about which nothing more is known.
func (k BodyKind) ContentType() string {
	switch k {
	case KindText:
		return "text/plain;charset=utf-8"
	case KindBytes:
		return "application/octet-stream"
	case KindMap, KindStream:
		return "application/json"
	case KindObject:
		return "application/x-java-serialized-object"
	}
	return ""
}

// plain reports whether a descriptor's Format is enough to tell this kind.
func (k BodyKind) plain() bool { return k == KindText || k == KindBytes }

func (k BodyKind) structured() bool { return k == KindMap || k == KindStream }

// textual reports whether a body of this kind is characters, which code pages apply to.
func (k BodyKind) textual() bool { return k == KindText || k.structured() }

// BodyKind returns the kind of m's body. It is never [KindAuto]. Text that is not UTF-8 is bytes,
// labelled by ContentType, until [Message.AppendMQ] has to convert it.
func (m *Message) BodyKind() BodyKind {
	switch {
	case m.Kind != KindAuto:
		return m.Kind
	case (m.ContentType == "" || isTextType(m.ContentType) && otherCharset(m.ContentType) == "") && utf8.Valid(m.Body):
		return KindText
	}
	return KindBytes
}
