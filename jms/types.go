package jms

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/mqgateway/mqgateway/rfh2"
)

// Types gives values their types, by name, where a protocol carries only their text.
// It is written qty=i4,vip=boolean, with % escapes for the characters in a name that would confuse that.
type Types map[string]rfh2.Type

// ParseTypes reads the written form of [Types].
func ParseTypes(s string) (Types, error) {
	if strings.TrimSpace(s) == "" {
		return nil, nil
	}
	types := Types{}
	for item := range strings.SplitSeq(s, ",") {
		escaped, spelled, ok := strings.Cut(item, "=")
		name, err := url.PathUnescape(strings.TrimSpace(escaped))
		if !ok || err != nil {
			return nil, fmt.Errorf("%q is not name=type", item)
		}
		t := rfh2.Type(strings.ToLower(strings.TrimSpace(spelled)))
		if !t.Valid() {
			return nil, fmt.Errorf("%s: %q is not string, boolean, i1, i2, i4, i8, r4, r8, bin.hex, char or null", name, spelled)
		}
		types[name] = t
	}
	return types, nil
}

// String returns the written form of t, in order of name.
func (t Types) String() string {
	items := make([]string, 0, len(t))
	for _, name := range slices.Sorted(maps.Keys(t)) {
		items = append(items, strings.ReplaceAll(url.PathEscape(name), "=", "%3D")+"="+string(t[name]))
	}
	return strings.Join(items, ",")
}
