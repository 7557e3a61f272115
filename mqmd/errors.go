package mqmd

import (
	"errors"
	"fmt"
)

// The limits on what is read. Past them the error is [ErrLimit].
const (
	// MaxMessageSize is the most data, headers included, that MQ lets a message hold.
	MaxMessageSize = 100 << 20
	// MaxHeaders is the longest chain of headers that [Walk] follows.
	MaxHeaders = 64
)

var (
	// ErrTruncated means that the data ends before a field or header does.
	ErrTruncated = errors.New("truncated")
	// ErrLimit means that the data is beyond a stated limit.
	ErrLimit = errors.New("over the limit")
)

// DecodeError says which field could not be read, and where it is.
type DecodeError struct {
	Field  string // by IBM's name: "MQDLH.Version"
	Offset int    // from the start of the message data; for a descriptor, from its own start
	Err    error
}

func (e *DecodeError) Error() string {
	return fmt.Sprintf("%s at offset %d: %v", e.Field, e.Offset, e.Err)
}

func (e *DecodeError) Unwrap() error { return e.Err }
