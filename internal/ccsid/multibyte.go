package ccsid

import (
	"bytes"
	"errors"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"
)

// multiByte is a CJK set from x/text. Their transformers keep no state, so one pair serves everyone.
type multiByte struct {
	decoder, encoder transform.Transformer
	replacement      []byte // U+FFFD in this set, if it has it
}

var replacement = []byte(string(utf8.RuneError))

func newMultiByte(e encoding.Encoding) *multiByte {
	m := &multiByte{decoder: e.NewDecoder(), encoder: e.NewEncoder()}
	m.replacement, _ = m.encode(nil, replacement, false)
	return m
}

func (m *multiByte) decode(src []byte, _ bool) ([]byte, int) {
	text, fault := appendTransformed(nil, src, m.decoder)
	if fault != noFault {
		return nil, fault
	}
	// x/text writes U+FFFD for what it cannot read. Decoding again, into room that ends just
	// before each one, shows where in src it came from.
	for rest, at := text, 0; ; {
		n := bytes.Index(rest, replacement)
		if n < 0 {
			return text, noFault
		}
		_, read, _ := m.decoder.Transform(rest[:n], src[at:], true)
		at += read
		if m.replacement == nil || !bytes.HasPrefix(src[at:], m.replacement) {
			return nil, at
		}
		rest, at = rest[n+len(replacement):], at+len(m.replacement)
	}
}

func (m *multiByte) encode(dst, src []byte, _ bool) ([]byte, int) {
	if fault := firstInvalid(src); fault != noFault {
		return nil, fault
	}
	return appendTransformed(dst, src, m.encoder)
}

func appendTransformed(dst, src []byte, t transform.Transformer) ([]byte, int) {
	for at := 0; ; {
		written, read, err := t.Transform(dst[len(dst):cap(dst)], src[at:], true)
		dst, at = dst[:len(dst)+written], at+read
		switch {
		case err == nil:
			return dst, noFault
		case !errors.Is(err, transform.ErrShortDst):
			return nil, at
		}
		dst = slices.Grow(dst, (len(src)-at)*3/2+utf8.UTFMax)
	}
}
