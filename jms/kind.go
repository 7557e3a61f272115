package jms

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// BodyKind is the JMS type of a body.
type BodyKind uint8

// The body kinds. The zero value leaves it to the content: a text ContentType or, with none,
// valid UTF-8 makes a text body, and anything else bytes.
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

// BodyKind returns the kind of m's body. It is never [KindAuto].
func (m *Message) BodyKind() BodyKind {
	switch {
	case m.Kind != KindAuto:
		return m.Kind
	case m.ContentType == "" && utf8.Valid(m.Body), isTextType(m.ContentType):
		return KindText
	}
	return KindBytes
}

// isTextType reports whether a content type is for characters.
func isTextType(contentType string) bool {
	if contentType == "" {
		return false
	}
	media, parameters, _ := strings.Cut(strings.ToLower(contentType), ";")
	family, subtype, _ := strings.Cut(strings.TrimSpace(media), "/")
	switch subtype[strings.LastIndexByte(subtype, '+')+1:] {
	case "json", "xml", "yaml", "x-yaml", "x-ndjson", "javascript", "x-www-form-urlencoded", "edifact", "edi-x12":
		return true
	case "octet-stream":
		return false
	}
	return family == "text" || strings.Contains(parameters, "charset=")
}
