package engine

import "fmt"

// A Class says how much of the memory and the disk a put may have.
type Class uint8

// The classes.
const (
	// FromSender may take most of what others leave, but never all: see [FairRoom].
	FromSender Class = iota
	// FromLink may take less, since its message is safe where it is, and whoever answers it needs room too.
	FromLink
	// Freeing is for a put without which something else cannot leave, such as the answer that ends a
	// route. Any put that follows a removal in its transaction is one.
	Freeing
	// Replacing is for a copy of a message that the transaction goes on to remove. It needs no memory of
	// its own, and may use the disk's reserve.
	Replacing
	// Forced is for what there is nobody to refuse.
	Forced
)

// A party leaves others one part in so many of what it could have.
const (
	senderLeaves = 16
	linkLeaves   = 4
	// linksLeave is the part of the whole that all links together leave.
	linksLeave = 32
)

// FairRoom returns how much more a party may take, when it holds so much and so much is free. However
// large its backlog, it leaves a sixteenth of the two together, so the others can go on.
func FairRoom(held, free int64) int64 { return free - (held+free)/senderLeaves }

// A demand is a party's wish for more. Its group is the bus that a queue waits for, or the share of an owner.
type demand struct {
	Use
	class        Class
	party, group Use  // what they held before the transaction
	alone        bool // it is for the only message of its queue, which may have all that is free
}

// shortOf returns the resource that has no room for d, beside what the transaction has taken already.
func (tx *Tx) shortOf(d demand) (r resource, short bool) {
	used, growth := tx.e.state.accounts.total(), tx.taken.plus(d.Use).minus(tx.freed)
	fits := func(growth, party, group, used, free int64) bool {
		if d.class == FromLink {
			free -= (used + free) / linksLeave
		}
		switch room := FairRoom(group, free); {
		case d.alone:
		case d.class == FromLink:
			free = room - (party+room)/linkLeaves
		default:
			free = FairRoom(party, room)
		}
		return growth <= max(0, free)
	}
	if !fits(growth.Memory, d.party.Memory, d.group.Memory, used.Memory, tx.e.config.Memory-used.Memory) {
		return memory, true
	}
	if d.Disk > 0 && !fits(growth.Disk, d.party.Disk, d.group.Disk, used.Disk, tx.e.diskFree()) {
		return disk, true
	}
	return 0, false
}

// admitPut refuses a message for which its queue, q if that holds any, may not have the room.
func (tx *Tx) admitPut(id QueueID, q *queue, u Use, class Class) error {
	s := tx.e.state
	if class == Forced {
		return nil
	}
	if class < Freeing && tx.freed != (Use{}) {
		class = Freeing
	}
	if most := tx.e.config.Memory - tx.e.config.Memory/senderLeaves; u.Memory > most && class != Replacing {
		return fmt.Errorf("%w: a nonpersistent message is kept in memory, and the memory limit allows one of %d bytes", ErrTooLarge, most-entryCost)
	}
	d := demand{Use: u, class: class, group: s.accounts.groups[id.Group].held(), alone: q == nil && len(tx.puts) == 0}
	if q != nil {
		d.party = q.account.Use
	}
	if r, short := tx.shortOf(d); short && class != Replacing {
		// An answer may be larger than its request. One at a time may overdraw, or none might ever go.
		if _, overdrawn := s.entries.lookup(s.overdraft); class != Freeing || q != nil || overdrawn {
			return tx.refuse(Messages, r, u, "queue "+id.String(), d.party)
		}
		tx.overdraws = true
	}
	if u.Disk > 0 && !tx.fitsLog(u.Disk, class >= Freeing) {
		return tx.refuse(Messages, disk, u, "queue "+id.String(), d.party)
	}
	return nil
}

// Admit refuses with [ErrFull] if an owner may not have so many more values, each of this size with its
// key. [Tx.Set] itself refuses nothing.
func (tx *Tx) Admit(o Owner, values, size int, durability Durability) error {
	u := Use{Memory: int64(values * (valueCost + size))}
	if durability != Volatile {
		u.Disk = u.Memory
	}
	d := tx.demandOf(o, u)
	r, short := tx.shortOf(d)
	if !short && u.Disk > 0 && !tx.fitsLog(u.Disk, tx.freed != Use{}) {
		r, short = disk, true
	}
	if short {
		return tx.refuse(o.Share, r, u, fmt.Sprintf("the %s of %s", o.Share, o.Name), d.party)
	}
	tx.taken = tx.taken.plus(u)
	return nil
}

// Crowded reports whether an owner holds more than a quarter of what it may. One that holds half
// has no room left once a queue has a backlog.
func (tx *Tx) Crowded(o Owner) bool {
	d := tx.demandOf(o, Use{})
	d.Use = Use{3 * d.party.Memory, 3 * d.party.Disk}
	_, short := tx.shortOf(d)
	return short
}

func (tx *Tx) demandOf(o Owner, u Use) demand {
	as := &tx.e.state.accounts
	d := demand{Use: u, group: as.shares[o.Share].Use}
	if a := as.owners[o]; a != nil {
		d.party = a.Use
	}
	return d
}

// fitsLog reports whether the log can take so many more bytes now, and still be compacted.
func (tx *Tx) fitsLog(bytes int64, mayUseReserve bool) bool {
	e := tx.e
	bytes += tx.taken.Disk
	room := e.logRoom(bytes, mayUseReserve)
	if bytes <= room {
		return true
	}
	tx.lacks = bytes - room
	return false
}

// refuse returns the error for a party that is short of a resource, and notes it for the operator.
func (tx *Tx) refuse(share Share, r resource, wanted Use, party string, held Use) error {
	e := tx.e
	err := fmt.Errorf("%w: the memory limit of %d bytes leaves no more for %s, with %d bytes already", ErrFull, e.config.Memory, party, held.Memory)
	if r == disk {
		if most := e.log.Largest(); wanted.Disk > most {
			return fmt.Errorf("%w: the disk, or the limit set on it, allows a message of about %d bytes", ErrTooLarge, most)
		}
		err = fmt.Errorf("%w: the disk, or the limit set on it, leaves no more for %s, with %d bytes already", ErrFull, party, held.Disk)
	}
	tx.refusal = refusal{share, r, err}
	return err
}
