package engine

import (
	"context"
	"fmt"
	"time"
)

// txLimit keeps a record's offsets within 32 bits, with room to spare.
const txLimit = 1 << 30

// Tx gathers changes that take effect together or not at all. It is valid only inside the function
// that it is passed to, which runs under the engine's lock and so must be quick.
type Tx struct {
	e   *Engine
	now instant

	puts     []put
	settled  []settlement
	holds    map[number]bool
	changes  map[Key]*value // nil deletes
	growth   map[QueueID]growth
	resolved []resolution
	dropped  []QueueID

	memory, disk int64
	sync         bool
}

type put struct {
	queue QueueID
	Message
}

// settlement is the end of a hold.
type settlement struct {
	number number
	remove bool
	Release
}

type growth struct {
	depth int
	bytes int64
}

// Release says how a message goes back on its queue, where it keeps its place.
type Release struct {
	Failed bool // counts in [Stored.Failures]
	Delay  time.Duration
}

// Update runs change and, if it returns nil, commits what it did. Transactions take effect in the
// order of their calls. ctx bounds the wait for room in the record that is filling.
func (e *Engine) Update(ctx context.Context, change func(*Tx) error) (Commit, error) {
	return e.run(ctx, change, (*Tx).commit)
}

func (e *Engine) run(ctx context.Context, change func(*Tx) error, end func(*Tx) Commit) (Commit, error) {
	if err := e.lockWithRoom(ctx); err != nil {
		return Commit{}, err
	}
	defer e.mu.Unlock()
	tx := &e.tx
	defer tx.reset()
	tx.e, tx.now = e, e.advance()
	if err := change(tx); err != nil {
		return Commit{}, err
	}
	return end(tx), nil
}

func (tx *Tx) reset() {
	clear(tx.puts)
	*tx = Tx{puts: tx.puts[:0], settled: tx.settled[:0], holds: emptied(tx.holds), growth: emptied(tx.growth)}
}

// emptied returns m cleared, unless it has grown so large that clearing it every time would be slow.
func emptied[K comparable, V any](m map[K]V) map[K]V {
	if len(m) > 8 {
		return nil
	}
	clear(m)
	return m
}

func assign[K comparable, V any](m *map[K]V, k K, v V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[k] = v
}

// Now returns the time of the transaction.
func (tx *Tx) Now() time.Time { return tx.now.time() }

// Put adds a message to a queue. After [ErrFull] the transaction can go on without it.
func (tx *Tx) Put(id QueueID, m Message, l Limits) error {
	size := int64(len(m.Payload))
	g := tx.growth[id]
	g.depth, g.bytes = g.depth+1, g.bytes+size
	total := g
	if q := tx.e.state.queues[id]; q != nil {
		total.depth, total.bytes = g.depth+q.depth, g.bytes+q.bytes
	}
	memory, disk := entryCost+size, int64(0)
	if m.Durability != Volatile {
		// Its payload leaves memory with the next record, and batchLimit bounds that.
		memory, disk = entryCost, putCost(id, entry{})+size
	}
	switch {
	case l.Depth > 0 && total.depth > l.Depth:
		return fmt.Errorf("%w: queue %s is at its max_depth of %d", ErrFull, id, l.Depth)
	case l.Bytes > 0 && total.bytes > l.Bytes:
		return fmt.Errorf("%w: queue %s would pass its max_bytes of %d", ErrFull, id, l.Bytes)
	case tx.disk+disk > txLimit:
		return fmt.Errorf("%w: a transaction holds at most %d bytes", ErrFull, txLimit)
	case !l.Reserve:
		if err := tx.fits(memory, disk); err != nil {
			return err
		}
	}
	m.Priority = min(m.Priority, priorities-1)
	tx.puts = append(tx.puts, put{id, m})
	assign(&tx.growth, id, g)
	tx.memory, tx.disk = tx.memory+memory, tx.disk+disk
	tx.sync = tx.sync || m.Durability == Synced
	return nil
}

func (tx *Tx) fits(memory, disk int64) error {
	e := tx.e
	if e.state.memory()+tx.memory+memory > e.config.Memory {
		return fmt.Errorf("%w: the memory limit of %d bytes is reached", ErrFull, e.config.Memory)
	}
	if disk == 0 {
		return nil
	}
	unsynced := e.filling.size
	if e.syncing != nil {
		unsynced += e.syncing.size
	}
	if unsynced+tx.disk+disk > e.log.Room() {
		e.compact.raise()
		return fmt.Errorf("%w: the disk, or the limit set on it, has no room", ErrFull)
	}
	return nil
}

// Remove deletes a held message.
func (tx *Tx) Remove(h Hold) error { return tx.settle(h, settlement{remove: true}) }

// Release puts a held message back.
func (tx *Tx) Release(h Hold, r Release) error { return tx.settle(h, settlement{Release: r}) }

func (tx *Tx) settle(h Hold, s settlement) error {
	en, ok := tx.e.state.entries.lookup(h.number)
	if !ok || h.ticket == 0 || en.ticket != h.ticket || tx.holds[h.number] {
		return ErrNotHeld
	}
	s.number = h.number
	tx.end(s, en)
	return nil
}

func (tx *Tx) end(s settlement, en entry) {
	tx.settled = append(tx.settled, s)
	assign(&tx.holds, s.number, true)
	tx.sync = tx.sync || s.remove && en.durability != Volatile
}

// Drop deletes the messages of a queue, held and hidden ones too. They must all be volatile, and
// the name is not to be used again.
func (tx *Tx) Drop(id QueueID) { tx.dropped = append(tx.dropped, id) }

// Get returns the data of a value. If it still waits for its sync, so does this transaction.
func (tx *Tx) Get(k Key) ([]byte, bool) {
	if v, changed := tx.changes[k]; changed {
		if v == nil {
			return nil, false
		}
		return v.data, true
	}
	v, ok := tx.e.state.values[k]
	tx.sync = tx.sync || v.durability == Synced && v.seq == 0
	return v.data, ok
}

// Set stores a value. It counts against the memory limit but is never refused: the puts that
// values come with are.
func (tx *Tx) Set(k Key, v Value) {
	assign(&tx.changes, k, &value{data: v.Data, durability: v.Durability, expires: instantOf(v.Expires)})
	tx.sync = tx.sync || v.Durability == Synced
}

// Delete removes a value, if it is there.
func (tx *Tx) Delete(k Key) {
	assign(&tx.changes, k, nil)
	tx.sync = tx.sync || tx.e.state.values[k].durability == Synced
}
