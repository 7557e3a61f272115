package stomp

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/mqgateway/mqgateway/broker"
)

const (
	// smallBody is what any connection may hold, so that large frames never hold up small ones.
	smallBody = 64 << 10
	// budgetRetry is how often a frame that waits looks for room.
	budgetRetry = 50 * time.Millisecond
)

// A budget bounds the bodies of the frames that all sessions are reading or acting on. Bodies count
// as they arrive, so frames in part could use it up and wait for each other: one at a time may
// therefore overdraw it.
type budget struct {
	limit     int
	patience  time.Duration
	room      *semaphore.Weighted
	overdraft chan struct{}
}

func newBudget(l Limits) *budget {
	return &budget{l.Buffered, l.BufferWait, semaphore.NewWeighted(int64(l.Buffered)), make(chan struct{}, 1)}
}

// A share is what one session's current frame holds of the budget.
type share struct {
	*budget
	held      int64
	overdrawn bool
}

// grow waits until the body may have this size.
func (s *share) grow(ctx context.Context, size int) error {
	more := int64(size-smallBody) - s.held
	if more <= 0 || s.overdrawn {
		return nil
	}
	for began := time.Now(); !s.room.TryAcquire(more); {
		if time.Since(began) > s.patience {
			return fmt.Errorf("%w: other clients' frames have held the limit of %d bytes for %v", broker.ErrFull, s.limit, s.patience)
		}
		select {
		case s.overdraft <- struct{}{}:
			s.overdrawn = true
			return nil
		case <-time.After(budgetRetry):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	s.held += more
	return nil
}

func (s *share) release() {
	if s.held > 0 {
		s.room.Release(s.held)
	}
	if s.overdrawn {
		<-s.overdraft
	}
	s.held, s.overdrawn = 0, false
}
