package rfh2

import "strings"

// A class is a set of kinds of byte. Testing for one is a single look-up, which lets plain ASCII pass
// quickly through the encoder and the parser.
type class uint8

const (
	inName      class = 1 << iota // may follow a name's first character
	inPlainText                   // needs no check and no escape
	inLaxName                     // ends no name that is read
)

var classes = func() (of [256]class) {
	for i := range of {
		c := rune(i)
		if c > ' ' && !strings.ContainsRune(`<>/='"&!?`, c) {
			of[i] |= inLaxName
		}
		if c > 0 && c < 0x80 && !strings.ContainsRune("<>&", c) {
			of[i] |= inPlainText
		}
		if c < 0x80 && continuesName(c) {
			of[i] |= inName
		}
	}
	return of
}()

// span returns the length of the start of s that is all of the class.
func (c class) span(s string) int {
	for i := range len(s) {
		if classes[s[i]]&c == 0 {
			return i
		}
	}
	return len(s)
}

func (c class) covers(s string) bool { return c.span(s) == len(s) }
