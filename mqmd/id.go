package mqmd

import (
	"encoding/hex"
	"fmt"
	"strings"
)

// ID is a MsgId, CorrelId or GroupId. MQ never converts it. All zeros means none.
type ID [24]byte

const idPrefix = "ID:"

// ParseID reads "ID:" and up to 48 hex digits, or any other text of up to 24 bytes.
// Both are padded with zeros.
func ParseID(s string) (ID, error) {
	var id ID
	raw := []byte(s)
	if digits, ok := strings.CutPrefix(s, idPrefix); ok {
		var err error
		if raw, err = hex.DecodeString(digits); err != nil {
			return id, fmt.Errorf("id %q: after %s come pairs of hex digits", s, idPrefix)
		}
	}
	if len(raw) > len(id) {
		return id, fmt.Errorf("id %q has %d bytes; MQ holds %d", s, len(raw), len(id))
	}
	copy(id[:], raw)
	return id, nil
}

// IsZero reports whether id is all zeros.
func (id ID) IsZero() bool { return id == ID{} }

// String returns "ID:" and 48 lower-case hex digits.
func (id ID) String() string {
	var text [len(idPrefix) + 2*len(id)]byte
	hex.Encode(text[copy(text[:], idPrefix):], id[:])
	return string(text[:])
}
