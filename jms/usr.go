package jms

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/rfh2"
)

// fewProperties is the most that are searched one by one.
const fewProperties = 32

// readProperties flattens the usr folder. Of two leaves with one name, the first wins.
func readProperties(usr []rfh2.Element) (Properties, error) {
	n := countLeaves(usr)
	if n == 0 {
		return nil, nil
	}
	if n > MaxProperties {
		return nil, errTooManyProperties
	}
	var seen map[string]bool
	if n > fewProperties {
		seen = make(map[string]bool, n)
	}
	properties := make(Properties, 0, n)
	for path, value := range rfh2.Leaves(usr) {
		if len(path) > rfh2.MaxNameLength && utf8.RuneCountInString(path) > rfh2.MaxNameLength {
			return nil, fmt.Errorf("the name of property %.40q is %w of %d characters", path, mqmd.ErrLimit, rfh2.MaxNameLength)
		}
		name := unescapeName(path)
		repeated := seen[name]
		if seen == nil {
			_, repeated = properties.Get(name)
		} else {
			seen[name] = true
		}
		if !repeated {
			properties = append(properties, Property{name, value})
		}
	}
	return properties, nil
}

// writeProperties writes the usr folder, if it has anything to hold. A property that came in the
// folder was keeps its spelling and its place among the groups.
func writeProperties(w *rfh2.Writer, properties Properties, was []rfh2.Element) {
	if !slices.ContainsFunc(properties, inUsr) {
		return
	}
	w.Begin(folderUsr)
	var unwritten map[string]rfh2.Value
	if len(was) > 0 {
		unwritten = make(map[string]rfh2.Value, len(properties))
		for _, p := range slices.Backward(properties) {
			unwritten[p.Name] = p.Value
		}
		for _, e := range refill(was, "", unwritten) {
			w.Element(e)
		}
	}
	for i := range properties {
		p := &properties[i]
		if _, due := unwritten[p.Name]; inUsr(*p) && (due || unwritten == nil) {
			w.Element(rfh2.Element{Name: escapeName(p.Name), Value: p.Value})
		}
	}
}

// refill returns elements with the values that it takes out of values, and without the leaves that have none.
func refill(elements []rfh2.Element, prefix string, values map[string]rfh2.Value) []rfh2.Element {
	var out []rfh2.Element
	for _, e := range elements {
		if !rfh2.ValidName(e.Name) {
			continue
		}
		var keep bool
		if len(e.Children) > 0 {
			e.Children = refill(e.Children, prefix+e.Name+".", values)
			keep = len(e.Children) > 0
		} else {
			name := unescapeName(prefix + e.Name)
			e.Value, keep = values[name]
			delete(values, name)
		}
		if keep {
			out = append(out, e)
		}
	}
	return out
}

func inUsr(p Property) bool { return !isGroupProperty(p.Name) }

// escapeName returns a name that JMS applications and selectors can use: a Java identifier that
// MQ does not hide. Each character in the way becomes _xHHHH_, as in ISO/IEC 9075-14.
func escapeName(name string) string {
	if isAlphanumeric(name) && name[0] > '9' && !isHidden(name) {
		return name
	}
	var b []byte
	for i, r := range name {
		if r == utf8.RuneError && !utf8.ValidString(name) {
			return name // no escape could be undone; the writer refuses it
		}
		switch {
		case needsEscape(name, i, r):
			if b == nil {
				b = append(make([]byte, 0, len(name)+32), name[:i]...)
			}
			b = fmt.Appendf(b, "_x%04X_", r)
		case b != nil:
			b = utf8.AppendRune(b, r)
		}
	}
	if b == nil {
		return name
	}
	return string(b)
}

func isAlphanumeric(name string) bool {
	for i := range len(name) {
		if c := name[i]; (c|0x20)-'a' > 'z'-'a' && c-'0' > 9 {
			return false
		}
	}
	return name != ""
}

func needsEscape(name string, i int, r rune) bool {
	switch {
	case r == '_':
		return startsEscape(name[i:])
	case i == 0:
		return !isLetter(r) || isHidden(name)
	}
	return !isLetter(r) && (r < '0' || r > '9')
}

// isLetter leaves out what is beyond U+FFFF, which MQ does not support in folders.
func isLetter(r rune) bool { return r <= 0xFFFF && unicode.IsLetter(r) }

// selectorKeywords is indexed by length.
var selectorKeywords = [...][]string{
	2: {"OR", "IN", "IS"}, 3: {"NOT", "AND"}, 4: {"NULL", "TRUE", "LIKE"}, 5: {"FALSE"}, 6: {"ESCAPE"}, 7: {"BETWEEN"},
}

// isHidden reports whether MQ would keep a property of this name from applications.
func isHidden(name string) bool {
	if len(name) < len(selectorKeywords) {
		for _, keyword := range selectorKeywords[len(name)] {
			if name[0]&^0x20 == keyword[0] && strings.EqualFold(name, keyword) {
				return true
			}
		}
	}
	return strings.HasPrefix(name, "JMS")
}

// startsEscape reports whether s starts with _x and four hex digits.
func startsEscape(s string) bool {
	return len(s) >= 6 && s[:2] == "_x" && strings.Trim(s[2:6], "0123456789ABCDEF") == ""
}

// unescapeName undoes escapeName. A name that escapeName could not have made is its sender's own,
// and stays as it is.
func unescapeName(escaped string) string {
	if !strings.Contains(escaped, "_x") {
		return escaped
	}
	var b []byte
	for rest := escaped; rest != ""; {
		if !startsEscape(rest) {
			b, rest = append(b, rest[0]), rest[1:]
			continue
		}
		digits, after, _ := strings.Cut(rest[2:], "_")
		r, err := strconv.ParseInt(digits, 16, 32)
		if err != nil {
			return escaped
		}
		b, rest = utf8.AppendRune(b, rune(r)), after
	}
	if name := string(b); escapeName(name) == escaped {
		return name
	}
	return escaped
}
