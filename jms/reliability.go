package jms

import (
	"fmt"
	"strings"
)

// Reliability says what a message survives. Greater is stronger, and zero is unset.
type Reliability uint8

// The reliabilities, weakest first.
const (
	BestEffortNonpersistent Reliability = iota + 1 // may be shed when resources run short
	ExpressNonpersistent                           // may be lost when a connection drops
	ReliableNonpersistent                          // lost only when the engine stops or fails
	ReliablePersistent                             // may be lost when the engine fails
	AssuredPersistent                              // synced to disk before it is confirmed
)

var reliabilityNames = [...]string{
	"unset", "best-effort-nonpersistent", "express-nonpersistent", "reliable-nonpersistent",
	"reliable-persistent", "assured-persistent",
}

// String returns the name used in configuration and headers.
func (r Reliability) String() string {
	if int(r) >= len(reliabilityNames) {
		return "invalid"
	}
	return reliabilityNames[r]
}

// Persistent reports whether r is one of the two reliabilities that are written to disk.
func (r Reliability) Persistent() bool { return r >= ReliablePersistent }

var withoutSeparators = strings.NewReplacer("-", "", "_", "", " ", "")

// ParseReliability reads the name of a reliability. Letter case, spaces, hyphens and underscores
// do not count.
func ParseReliability(s string) (Reliability, error) {
	folded := withoutSeparators.Replace(s)
	for r := AssuredPersistent; r >= BestEffortNonpersistent; r-- {
		if s == r.String() || strings.EqualFold(folded, withoutSeparators.Replace(r.String())) {
			return r, nil
		}
	}
	return 0, fmt.Errorf("%q is not one of %s", s, strings.Join(reliabilityNames[1:], ", "))
}
