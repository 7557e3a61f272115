package mqmd

import "strings"

// The sizes of the fixed structures.
const (
	DescriptorSizeV1 = 324
	DescriptorSizeV2 = 364

	deadLetterSize = 172
	transmitSize   = 428
	extensionSize  = 72
	prefixSize     = 32
)

// The widths of character fields.
const (
	formatLength       = 8
	nameLength         = 48
	userLength         = 12
	identityDataLength = 32
	applNameLength     = 28
	dateLength         = 8
	timeLength         = 8
	originDataLength   = 4
)

// Most headers start with the same prefix: StrucId, Version, StrucLength, Encoding,
// CodedCharSetId, Format and Flags.
const (
	versionOffset       = 4
	lengthOffset        = 8
	prefixContentOffset = 12
)

// A structure holds what is needed to recognise a header and step over it.
type structure struct {
	name                   string
	id                     string // StrucId; empty if it is not known
	minVersion, maxVersion int32
	size                   int  // the least, unless fixed
	fixed                  bool // it has no StrucLength
	contentOffset          int  // of Encoding, CodedCharSetId and Format, which are always together
	formatOnly             bool // its Encoding and CodedCharSetId are reserved
}

func prefixed(name, id string, version int32, size int) *structure {
	return &structure{name: name, id: id, minVersion: version, maxVersion: version, size: size, contentOffset: prefixContentOffset}
}

var (
	mqmd  = &structure{name: "MQMD", id: "MD", minVersion: 1, maxVersion: 2}
	mqdlh = &structure{name: "MQDLH", id: "DLH", minVersion: 1, maxVersion: 1, size: deadLetterSize, fixed: true, contentOffset: 108}
	mqxqh = &structure{name: "MQXQH", id: "XQH", minVersion: 1, maxVersion: 1, size: transmitSize, fixed: true, contentOffset: 128}
	mqcih = &structure{name: "MQCIH", id: "CIH", minVersion: 1, maxVersion: 2, size: 164, contentOffset: prefixContentOffset, formatOnly: true}
	mqiih = &structure{name: "MQIIH", id: "IIH", minVersion: 1, maxVersion: 1, size: 84, contentOffset: prefixContentOffset, formatOnly: true}
	mqmde = prefixed("MQMDE", "MDE", 2, extensionSize)

	// unlisted is any other header whose format starts with MQH.
	unlisted = prefixed("header", "", 0, prefixSize)
)

var structures = map[Format]*structure{
	FormatDeadLetter: mqdlh,
	FormatTransmit:   mqxqh,
	FormatExtension:  mqmde,
	FormatCICS:       mqcih,
	FormatIMS:        mqiih,
	FormatRFH2:       prefixed("MQRFH2", "RFH", 2, 36),
	FormatRFH:        prefixed("MQRFH", "RFH", 1, prefixSize),
	"MQHWIH":         prefixed("MQWIH", "WIH", 1, 120), //nolint:misspell // IBM's StrucId
	"MQHDIST":        prefixed("MQDH", "DH", 1, 48),
	"MQHREF":         prefixed("MQRMH", "RMH", 1, 108),
	"MQHEPCF":        prefixed("MQEPH", "EPH", 1, 68),
}

// structureOf returns the header that f names, or nil if f names a body.
func structureOf(f Format) *structure {
	if s, ok := structures[f]; ok {
		return s
	}
	if strings.HasPrefix(string(f), "MQH") {
		return unlisted
	}
	return nil
}

// IsHeader reports whether f names a header, not a body.
func (f Format) IsHeader() bool { return structureOf(f) != nil }
