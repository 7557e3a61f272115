package engine

import (
	"bytes"
	"context"
	"errors"
	"math"
	"time"

	"github.com/mqgateway/mqgateway/internal/store"
)

// compactionPause follows a failure, so that one which lasts does not spin.
const compactionPause = time.Second

// runCompactor keeps the log short. It copies what is live in the oldest record to the newest,
// which raises the floor, and purges below the floor.
func (e *Engine) runCompactor(ctx context.Context) {
	failing := false
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.compact:
		}
		err := e.compactLog(ctx)
		if err != nil && !failing && e.Err() == nil {
			e.config.Log.Error().Err(err).Msg("cannot compact the log; trying on")
		}
		if failing = err != nil; failing {
			select {
			case <-ctx.Done():
			case <-time.After(compactionPause):
				e.compact.raise()
			}
		}
	}
}

// compactLog makes at most one pass over the records that are there when it starts.
func (e *Engine) compactLog(ctx context.Context) error {
	var end store.Seq
	for {
		e.mu.Lock()
		s, log, down := e.state, e.log, e.down
		copying, purging, oldest := e.wantsCompaction(), e.wantsPurge(), s.ledger.floor()
		if end == 0 && copying {
			end = s.ledger.records[len(s.ledger.records)-1].seq
		}
		e.mu.Unlock()

		var err error
		switch {
		case down != nil:
			return nil
		case purging:
			err = e.purge(ctx, s, log)
		case copying && oldest <= end:
			err = e.copyForward(ctx, s, log, oldest)
		default:
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// cramped reports whether the disk is so short that freeing a little is worth much copying.
func (e *Engine) cramped() bool { return e.log.Room() < e.config.Slack }

func (e *Engine) wantsCompaction() bool {
	l := &e.state.ledger
	waste := l.waste()
	return waste > l.live+e.config.Slack || waste > max(l.live/8, e.config.Slack/256, e.log.Room()) && e.cramped()
}

func (e *Engine) wantsPurge() bool {
	l := &e.state.ledger
	l.floor()
	// The least is above what a purge's own record adds, or purging would never end.
	const least = 4 * recordOverhead
	return l.dead > max(e.config.Slack/8, least) || l.dead > max(e.log.Room()/8, least)
}

// copyForward adds to the filling record all that is live in an old one.
func (e *Engine) copyForward(ctx context.Context, s *state, log store.Log, seq store.Seq) error {
	record, err := log.Read(ctx, seq, 0, -1)
	if errors.Is(err, store.ErrPurged) {
		return nil
	} else if err != nil {
		return err
	}
	if err := e.lockWithRoom(ctx); err != nil {
		return err
	}
	defer e.mu.Unlock()
	if e.state != s {
		return nil
	}
	// Only what is live at this moment is copied, so a copy never follows its own removal.
	return parseRecord(seq, record, func(o *op) {
		if en, ok := s.entries.lookup(o.number); o.code == opPut && ok && en.seq == seq {
			s.ledger.release(seq, putCost(o.queue, en))
			en.seq = 0
			s.entries.set(o.number, en)
			e.logPut(o.queue, o.number, en, bytes.Clone(o.data))
		} else if v, ok := s.values[o.key]; o.code == opSet && ok && v.seq == seq {
			e.set(o.key, v)
		}
	})
}

// purge states the floor in a record of its own, and frees what is below it.
func (e *Engine) purge(ctx context.Context, s *state, log store.Log) error {
	if err := e.lockWithRoom(ctx); err != nil {
		return err
	}
	freed := s.ledger.dead
	e.flush()
	stated := Commit{e.filling}
	e.mu.Unlock()

	if err := stated.Wait(ctx); err != nil {
		return err
	}
	// The log itself stops at the floor of its last synced record.
	if err := log.Purge(ctx, math.MaxUint64); err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	s.ledger.dead -= freed
	return nil
}
