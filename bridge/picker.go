package bridge

import (
	"cmp"
	"context"
	"time"

	"github.com/mqgateway/mqgateway/internal/driver"
	"github.com/mqgateway/mqgateway/mqmd"
)

// A picker chooses the messages of a batch from an open queue.
type picker interface {
	// await reports whether a batch is worth beginning. It takes nothing, and may wait if patient.
	await(ctx context.Context, limit int, patient bool) (bool, error)
	// next gets a whole logical message under syncpoint, or returns nil if the batch has no more.
	next(ctx context.Context) (*mqmd.Message, error)
	// rewind follows a batch that was backed out.
	rewind()
}

// A headPicker takes every message, in the queue's order.
type headPicker struct {
	session *session
	handle  driver.Handle
	// browses makes it wait with a browse. A get would have to wait with the marker in hand, and
	// keep a unit of work open on an idle link.
	browses bool
	busy    bool          // the last get found a message
	wait    time.Duration // for the next get
}

func (p *headPicker) await(ctx context.Context, _ int, patient bool) (bool, error) {
	if p.wait = 0; !patient {
		return true, nil
	}
	if !p.browses {
		p.wait = idleWait
	}
	if !p.browses || p.busy {
		return true, nil
	}
	m, err := p.session.get(ctx, p.handle, driver.GetOptions{Browse: driver.BrowseFirst, Complete: true, Wait: idleWait})
	return m != nil, err
}

func (p *headPicker) next(ctx context.Context) (*mqmd.Message, error) {
	m, err := p.session.get(ctx, p.handle, driver.GetOptions{Complete: true, Wait: p.wait})
	p.busy, p.wait = m != nil, 0
	return m, err
}

func (*headPicker) rewind() {}

// A sharedPicker browses a return queue that others use too, and takes only the answers that the
// gateway has a route for. Asking for each awaited CorrelId in turn would cost a call per
// outstanding request, again and again.
type sharedPicker struct {
	link    *link
	session *session
	handle  driver.Handle

	found    []driver.GetOptions
	started  time.Time     // when this pass began; zero if the next browse starts one
	passTime time.Duration // that it took to reach the end; zero until it has
}

// mostBrowsed bounds the browses between two batches.
const mostBrowsed = 1000

func (p *sharedPicker) await(ctx context.Context, limit int, patient bool) (bool, error) {
	for range mostBrowsed {
		if len(p.found) >= limit || ctx.Err() != nil {
			break
		}
		opts := driver.GetOptions{Browse: driver.BrowseNext, Complete: true}
		// A message can appear behind the cursor, by its priority or a late commit. Starting
		// again finds it, and is given at most a tenth of the time.
		if p.started.IsZero() || p.passTime > 0 && time.Since(p.started) > max(idleWait, 10*p.passTime) && len(p.found) == 0 {
			opts.Browse, p.started, p.passTime = driver.BrowseFirst, time.Now(), 0
		}
		if patient && p.passTime > 0 && len(p.found) == 0 {
			opts.Wait = idleWait
		}
		m, err := p.session.get(ctx, p.handle, opts)
		if err != nil {
			return false, err
		} else if m == nil {
			p.passTime = cmp.Or(p.passTime, time.Since(p.started)+1)
			break
		}
		if route, err := p.link.core.Route(p.link.Name, answerID(m)); err != nil {
			return false, err
		} else if route != nil {
			p.found = append(p.found, driver.GetOptions{MsgID: m.MsgID, CorrelID: m.CorrelID, Complete: true})
		}
	}
	return len(p.found) > 0, nil
}

func (p *sharedPicker) next(ctx context.Context) (m *mqmd.Message, err error) {
	for m == nil && err == nil && len(p.found) > 0 {
		m, err = p.session.get(ctx, p.handle, p.found[0])
		p.found = p.found[1:]
	}
	return m, err
}

func (p *sharedPicker) rewind() { p.found, p.started = nil, time.Time{} }
