package rfh2

import (
	"fmt"
	"unicode/utf8"

	"github.com/mqgateway/mqgateway/mqmd"
)

const (
	mapRoot    = "map"
	streamRoot = "stream"
)

// ParseMap reads the body of a JMS map message, in UTF-8. It takes both of IBM's styles:
// <elt name="a">, and the older <a>. An error is a [*mqmd.DecodeError] with its offset in text.
func ParseMap(text string) ([]Element, error) { return parseBody(mapRoot, text) }

// ParseStream reads the body of a JMS stream message, in UTF-8. The entries have no names.
func ParseStream(text string) ([]Element, error) {
	entries, err := parseBody(streamRoot, text)
	for i := range entries {
		entries[i].Name = ""
	}
	return entries, err
}

func parseBody(root, text string) ([]Element, error) {
	p := parser{text: text, limit: MaxEntries, keyed: true}
	name, entries := p.document()
	if name != root {
		p.fail(0, fmt.Errorf("want <%s>, found <%.40s>", root, name))
	}
	for _, e := range entries {
		if e.Children != nil {
			p.fail(0, fmt.Errorf("entry %.40q holds elements, not a value", e.Name))
		}
	}
	if p.err != nil {
		return nil, &mqmd.DecodeError{Field: root + " body", Offset: p.pos, Err: p.err}
	}
	return entries, nil
}

// AppendMap appends the body of a JMS map message, in UTF-8. Any text can be a name.
func AppendMap(dst []byte, entries []Element) ([]byte, error) {
	return appendBody(dst, mapRoot, entries)
}

// AppendStream appends the body of a JMS stream message, in UTF-8. It ignores the entries' names.
func AppendStream(dst []byte, entries []Element) ([]byte, error) {
	return appendBody(dst, streamRoot, entries)
}

// appendBody keeps to IBM's spelling, quotes included, which some readers match literally.
func appendBody(dst []byte, root string, entries []Element) ([]byte, error) {
	if len(entries) > MaxEntries {
		return dst, fmt.Errorf("%s body: %w", root, tooMany(MaxEntries))
	}
	e := encoder{buf: dst}
	e.write("<", root, ">")
	for i, entry := range entries {
		if len(entry.Children) > 0 {
			return dst, fmt.Errorf("%s body: entry %d is a group", root, i)
		}
		if !utf8.ValidString(entry.Name) || !utf8.ValidString(entry.Value.text) {
			return dst, fmt.Errorf("%s body: entry %d: %w", root, i, errNotUTF8)
		}
		e.write("<elt")
		if root == mapRoot {
			e.write(` name="`)
			e.buf = append(appendEscaped(e.buf, entry.Name, true), '"')
		}
		e.buf = appendValue(e.buf, entry.Value)
		e.write("</elt>")
	}
	e.write("</", root, ">")
	return e.buf, nil
}
