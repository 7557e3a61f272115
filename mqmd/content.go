package mqmd

import "encoding/binary"

// Content describes a stretch of message data. A descriptor gives the first, and each header the next.
type Content struct {
	Format   Format
	Encoding Encoding
	CCSID    CCSID
}

// Content returns what d says of the start of the message data.
func (d *Descriptor) Content() Content { return Content{d.Format, d.Encoding, d.CCSID} }

// SetContent makes d describe message data that starts with c.
func (d *Descriptor) SetContent(c Content) {
	d.Format, d.Encoding, d.CCSID = c.Format, c.Encoding, c.CCSID
}

// inherit fills in what c leaves to the content before it.
func (c Content) inherit(before Content) Content {
	if c.CCSID.unstated() {
		c.CCSID = before.CCSID
	}
	if c.Encoding.unstated() {
		c.Encoding = before.Encoding
	}
	return c
}

func (c CCSID) unstated() bool { return c == CCSIDQueueManager || c == CCSIDInherit }

// The low four bits of an Encoding give the order of integers (MQENC_INTEGER_*).
const (
	integerMask     Encoding = 0xF
	integerReversed Encoding = 2
)

func (e Encoding) unstated() bool { return e&integerMask == 0 }

// LittleEndian reports whether integers and UTF-16 text have their low byte first.
func (e Encoding) LittleEndian() bool { return e&integerMask == integerReversed }

// ByteOrder reads and appends integers.
type ByteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

// ByteOrder returns the order of integers. Where e leaves it undefined, it is big-endian.
func (e Encoding) ByteOrder() ByteOrder {
	if e.LittleEndian() {
		return binary.LittleEndian
	}
	return binary.BigEndian
}
