// Package mqmd reads and writes IBM MQ's message descriptor and fixed headers, in pure Go.
//
// A [Message] is a [Descriptor] and data. The data is a chain of headers and then a body: the
// descriptor gives the format, byte order and character set of the first (its [Content]), and each
// header gives those of the next. [Walk] follows the chain. It steps over any header, and
// [ParseDeadLetterHeader], [ParseTransmitHeader] and [ParseExtension] read the ones they name.
// Package rfh2 reads the MQRFH2.
//
// Everything is read and written in ASCII or EBCDIC and in either byte order. Writing appends to the
// caller's buffer, and never cuts a field or substitutes a character. Reading checks each length
// before it uses it, and a [DecodeError] names the field and offset at fault.
package mqmd
