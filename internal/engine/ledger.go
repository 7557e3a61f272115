package engine

import (
	"cmp"
	"slices"

	"github.com/mqgateway/mqgateway/internal/store"
)

// A ledger knows which records still hold something live.
type ledger struct {
	records []recordUse // from the floor on
	bytes   int64       // of those records
	live    int64       // what their live messages and values would take if copied
	dead    int64       // below the floor, and not yet purged
}

type recordUse struct {
	seq   store.Seq
	bytes int64
	live  int
}

// recordOverhead is about what the store adds to a record.
const recordOverhead = 96

func (l *ledger) add(seq store.Seq, size int64) {
	l.records = append(l.records, recordUse{seq: seq, bytes: size + recordOverhead})
	l.bytes += size + recordOverhead
}

// retain notes something live in the record last added.
func (l *ledger) retain(cost int64) {
	l.records[len(l.records)-1].live++
	l.live += cost
}

// release undoes retain. It does nothing for record 0.
func (l *ledger) release(seq store.Seq, cost int64) {
	i, ok := slices.BinarySearchFunc(l.records, seq, func(r recordUse, seq store.Seq) int { return cmp.Compare(r.seq, seq) })
	if ok {
		l.records[i].live--
		l.live -= cost
	}
}

// floor returns the oldest record that is needed, or 0 if none is.
func (l *ledger) floor() store.Seq {
	for len(l.records) > 0 {
		oldest := l.records[0]
		if oldest.live > 0 {
			return oldest.seq
		}
		l.records = l.records[1:]
		l.bytes -= oldest.bytes
		l.dead += oldest.bytes
	}
	return 0
}

// waste returns the bytes that copying everything live would free.
func (l *ledger) waste() int64 {
	l.floor()
	return l.bytes - l.live
}
