package broker

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/mqgateway/mqgateway/jms"
)

// QueueStatus describes a local queue, or what waits here for a foreign destination.
type QueueStatus struct {
	Address           jms.Address
	Depth             int   // messages, unacknowledged ones included
	Bytes             int64 // as they are stored
	Consumers         int   // a gathering one counts once for each point
	Shed              int64 // best-effort messages dropped for want of room, since its engine started
	DroppedProperties int64 // properties left out because RFH2 is off, since its engine started
	Unconfigured      bool  // it holds messages, but the settings no longer have it
	Points            []PointStatus

	// OldestAge is how long its oldest message has been on it, across restarts too. Zero if it is empty.
	OldestAge time.Duration
	// Since its engine started: the messages put on it, those that a consumer acknowledged or a
	// link passed on, and those that expired.
	Sent, Received, Expired int64
}

// PointStatus describes the part of a queue that one engine holds.
type PointStatus struct {
	Engine    int
	Depth     int
	Consumers int
	Orphaned  bool // it is a point of a partitioned queue, with messages and no consumer
}

// Queues describes every local queue, and every foreign destination with something to tell, by name.
// It leaves out what is on an engine that is down.
func (b *Broker) Queues() []QueueStatus {
	var list []QueueStatus
	index := map[jms.Address]int{}
	for _, e := range b.core().Status(context.Background()) {
		for _, p := range e.Queues {
			if _, seen := index[p.Address]; !seen {
				index[p.Address] = len(list)
				list = append(list, QueueStatus{Address: p.Address})
			}
			q := &list[index[p.Address]]
			q.Depth, q.Bytes, q.Consumers = q.Depth+p.Depth, q.Bytes+p.Bytes, q.Consumers+p.Consumers
			q.Shed, q.DroppedProperties = q.Shed+p.Shed, q.DroppedProperties+p.DroppedProperties
			q.Sent, q.Received, q.Expired = q.Sent+p.Sent, q.Received+p.Received, q.Expired+p.Expired
			q.OldestAge = max(q.OldestAge, p.OldestAge)
			q.Unconfigured = q.Unconfigured || p.Unconfigured
			dest, _ := b.core().Table().Lookup(p.Address)
			orphaned := dest.Partitioned && p.Depth > p.Passing && p.Consumers == 0
			q.Points = append(q.Points, PointStatus{int(e.ID), p.Depth, p.Consumers, orphaned})
		}
	}
	slices.SortFunc(list, func(a, b QueueStatus) int { return strings.Compare(a.Address.String(), b.Address.String()) })
	return list
}
