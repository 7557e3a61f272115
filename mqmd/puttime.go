package mqmd

import (
	"strconv"
	"time"
)

const hundredth = 10 * time.Millisecond

// FormatPutTime returns t as a PutDate and a PutTime: in UTC, cut to hundredths of a second.
func FormatPutTime(t time.Time) (putDate, putTime string) {
	t = t.UTC()
	hundredths := byte(time.Duration(t.Nanosecond()) / hundredth)
	b := t.AppendFormat(make([]byte, 0, 32), "20060102150405")
	both := string(append(b, '0'+hundredths/10, '0'+hundredths%10))
	return both[:len(both)-timeLength], both[len(both)-timeLength:]
}

// ParsePutTime returns the time that a PutDate and a PutTime give. It reports false if they give
// none: they are blank on a message without context, and unchecked where its sender sets them.
// Leap seconds (60 and 61) run into the next minute, and the hundredths may be missing.
func ParsePutTime(putDate, putTime string) (time.Time, bool) {
	if len(putTime) == timeLength-2 {
		putTime += "00"
	}
	if len(putDate) != dateLength || len(putTime) != timeLength {
		return time.Time{}, false
	}
	minute, err := time.Parse("200601021504", putDate+putTime[:4])
	if err != nil {
		return time.Time{}, false
	}
	hundredths, err := strconv.ParseUint(putTime[4:], 10, 16)
	if err != nil || hundredths >= 6200 {
		return time.Time{}, false
	}
	return minute.Add(time.Duration(hundredths) * hundredth), true
}
