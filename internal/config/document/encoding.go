package document

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	utf16 "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const byteOrderMark = "\uFEFF"

// A mark starts a line where files were joined, too.
var lineEnds = strings.NewReplacer("\r\n"+byteOrderMark, "\n", "\n"+byteOrderMark, "\n", "\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// Decode returns a file's content as UTF-8, with LF line ends and no byte-order mark.
// With an error it returns the text before the fault.
func Decode(content []byte) (string, error) {
	enc := wideEncoding(content)
	if enc != nil {
		var err error
		if content, err = enc.NewDecoder().Bytes(content); err != nil {
			return "", err
		}
	}
	text := lineEnds.Replace(strings.TrimLeft(string(content), byteOrderMark))
	text = strings.TrimSuffix(text, "\x1a") // the end-of-file mark of DOS tools
	for i, r := range text {
		switch {
		case r == utf8.RuneError && enc != nil:
			return text[:i], errors.New("the file's UTF-16 or UTF-32 is damaged or cut short; save it as UTF-8")
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], string(r)):
			return text[:i], fmt.Errorf("byte 0x%02X is not UTF-8, and could be from any code page; save the file as UTF-8", text[i])
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			return text[:i], fmt.Errorf("control character %U cannot be part of the file", r)
		}
	}
	return text, nil
}

// wideEncoding recognises UTF-16 and UTF-32 by a byte-order mark, or by the zeros around a first
// character that is ASCII, as section 5.2 of the YAML specification does.
func wideEncoding(b []byte) encoding.Encoding {
	switch {
	case len(b) < 2:
		return nil
	case bytes.HasPrefix(b, []byte{0, 0}):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case b[0] == 0 || b[0] == 0xFE && b[1] == 0xFF:
		return utf16.UTF16(utf16.BigEndian, utf16.IgnoreBOM)
	case b[1] != 0 && (b[0] != 0xFF || b[1] != 0xFE):
		return nil
	case bytes.HasPrefix(b[2:], []byte{0, 0}):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	}
	return utf16.UTF16(utf16.LittleEndian, utf16.IgnoreBOM)
}
