package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/mqgateway/mqgateway/internal/engine"
	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/transportmap"
)

const (
	// claimLife is how long a request that still waits here keeps its keys. Its put renews them.
	claimLife = 24 * time.Hour
	// answeredLife is how long a route serves further answers once all that it awaited has come.
	// Keeping each for the whole retention would fill the memory of a busy gateway.
	answeredLife = time.Minute
	// crowdedLife takes its place while the routes of a destination use more than a quarter of what they may.
	crowdedLife = time.Second
)

// A Route says where the answers that come back over a link under one id belong.
//
// A request has a main route, under the id that its Report options ask answers to carry. Its other
// id gets a spare one, since many responders pay those options no heed. So does the digest of a
// correlation id that is too long for a CorrelId.
type Route struct {
	transportmap.Returns
	Actions   jms.Address  // for PAN and NAN
	Body      jms.BodyMode // of the request's destination
	Ambiguous bool         // a spare route that several requesters have, and that so serves none

	spare      bool
	twin       mqmd.ID // the request's other id
	awaited    [answerKinds]int32
	until      time.Time
	durability engine.Durability

	// Stored among the extensions.
	destination string    // of the request, on its bus
	third       mqmd.ID   // the last of the request's ids, if it has three
	expiring    *expiring // on the main route of a message that MQ is to send back
	extensions  extensions
}

// AnswerKind is what an answer settles of its request. Its numbers are stored.
type AnswerKind uint8

const (
	answerReply AnswerKind = iota
	answerCOA
	answerCOD
	answerAction
	answerFailure // an exception or expiration report, after which nothing more comes
	answerKinds
)

// An Answer is a reply or report that a route has served.
type Answer struct {
	ID   mqmd.ID
	Kind AnswerKind
}

// Sort returns where an answer with this feedback goes, which is nowhere if nobody asked for it.
func (r *Route) Sort(f mqmd.Feedback) (jms.Address, AnswerKind) {
	to, kind := r.Reports[mqmd.Exception], answerFailure
	switch f {
	case mqmd.FeedbackNone:
		return r.Reply, answerReply
	case mqmd.FeedbackCOA:
		to, kind = r.Reports[mqmd.COA], answerCOA
	case mqmd.FeedbackCOD:
		to, kind = r.Reports[mqmd.COD], answerCOD
	case mqmd.FeedbackPAN, mqmd.FeedbackNAN:
		to, kind = r.Actions, answerAction
	case mqmd.FeedbackExpiration:
		to = r.Reports[mqmd.Expiration]
	}
	return plain(cmp.Or(to, r.Actions, r.Reply)), kind
}

// plain drops the token that is only for making replies.
func plain(a jms.Address) jms.Address {
	a.Route = ""
	return a
}

// Route returns the route for answers that carry an id, or nil if there is none.
func (d *Dispatcher) Route(bus string, id mqmd.ID) (*Route, error) {
	data, _, err := d.engine.Get(routeKey(bus, id))
	return decodeRoute(data), err
}

// HasRoutes reports whether any request to a bus is remembered. It looks at every stored value, so it
// is not for each message.
func (d *Dispatcher) HasRoutes(bus string) (bool, error) {
	var id mqmd.ID
	key := routeKey(bus, id)
	routes, err := d.engine.Values(key[:len(key)-len(id)])
	return len(routes) > 0, err
}

// Answered notes that an answer has been delivered.
func (tx *Tx) Answered(bus string, a Answer) {
	tx.Do(func(etx *engine.Tx) error {
		routes{tx.d, etx, bus}.answered(a)
		return nil
	})
}

// RenewRoutes makes the routes of requests that are about to leave last for retention from now. It
// returns the refusal of each whose claim has lapsed and gone to someone else.
func (d *Dispatcher) RenewRoutes(ctx context.Context, held []*Held, retention time.Duration) (map[*Held]error, error) {
	tx, refusals := d.Begin(), map[*Held]error{}
	for _, h := range held {
		if !h.Returns.Routed {
			continue
		}
		c := newClaim(&h.Message, d.settings(AddressOf(h.queue)))
		life := c.leave(&h.Message, d.engine.Now(), retention)
		tx.Do(func(etx *engine.Tx) error {
			if err := c.check(d, etx); err != nil {
				refusals[h] = err
			} else {
				c.make(d, etx, life, true)
			}
			return nil
		})
	}
	if len(tx.steps) == 0 {
		return nil, nil
	}
	_, err := tx.Submit(ctx)
	return refusals, err
}

// RouteRequest asks for the route of a request that is put to MQ without being stored.
type RouteRequest struct {
	Request   *Sealed
	Retention time.Duration
}

// ClaimRoute stores the route of a request, and returns once it is as safe as the request.
func (d *Dispatcher) ClaimRoute(ctx context.Context, r RouteRequest) error {
	c := newClaim(r.Request.stored(), r.Request.plan.Destination)
	life := c.leave(r.Request.stored(), d.engine.Now(), r.Retention)
	commit, err := d.engine.Update(ctx, func(etx *engine.Tx) error {
		err := cmp.Or(c.check(d, etx), c.admit(etx))
		if err == nil {
			c.make(d, etx, life, false)
		}
		return err
	})
	if err != nil {
		return err
	}
	return commit.Wait(ctx)
}

// A claim is what one request wants of the routes. A nil claim wants nothing.
type claim struct {
	bus   string
	id    mqmd.ID
	route Route
}

func newClaim(m *Message, dest transportmap.Destination) *claim {
	if !m.Returns.Routed {
		return nil
	}
	c := &claim{bus: dest.Address.Bus, id: m.MsgID(), route: Route{
		Returns: m.Returns, Actions: cmp.Or(m.ReportTo, m.Returns.Reply), Body: dest.Body,
		twin: m.CorrelID(), durability: durability(m.Reliability, dest.Address),
		expiring: newExpiring(m.Message, dest.Address), destination: QueueOf(dest.Address).Name,
	}}
	r, options := &c.route, m.ReportOptions()
	if m.MQ.IncludeRFH2.Or(true) {
		r.third = digestOf(m.CorrelationID, r.twin)
	}
	if options&mqmd.ReportPassCorrelID != 0 && (!r.twin.IsZero() || options&mqmd.ReportPassMsgID == 0) {
		c.id, r.twin = r.twin, c.id
	}
	if r.twin == c.id {
		r.twin = mqmd.ID{}
	}
	// Nothing but MQ's own report is awaited, and that always carries the main id.
	if r.expiring != nil && r.addresses() == [6]jms.Address{} {
		r.twin, r.third = mqmd.ID{}, mqmd.ID{}
	}
	// The bus may keep the answers to a nonpersistent request while the gateway restarts.
	if r.durability == engine.Volatile && !r.Actions.IsTemporary() {
		r.durability = engine.Logged
	}
	for kind, asked := range [...]bool{
		answerReply:  !r.Reply.IsZero(),
		answerCOA:    !r.Reports[mqmd.COA].IsZero(),
		answerCOD:    !r.Reports[mqmd.COD].IsZero(),
		answerAction: options&(mqmd.ReportPAN|mqmd.ReportNAN) != 0,
	} {
		if asked {
			r.awaited[kind] = 1
		}
	}
	// Only a reply or a COD shows that the request can no longer fail.
	reportsFailure := r.expiring != nil || !cmp.Or(r.Reports[mqmd.Exception], r.Reports[mqmd.Expiration]).IsZero()
	if reportsFailure && r.awaited[answerReply]+r.awaited[answerCOD] == 0 {
		r.awaited[answerFailure] = 1
	}
	return c
}

// leave prepares the claim of m for its put, and returns how long its routes are to last. If MQ is
// to send m back, retention counts from when it expires.
func (c *claim) leave(m *Message, now time.Time, retention time.Duration) time.Duration {
	if c == nil || c.route.expiring == nil {
		return retention
	}
	c.route.expiring.remember(m, now)
	return max(retention, m.Expiration.Add(retention).Sub(now))
}

// check refuses a request whose answers could not be told from those of another.
func (c *claim) check(d *Dispatcher, etx *engine.Tx) error {
	if c == nil {
		return nil
	}
	if c.id.IsZero() {
		return refused("the request's answers would carry no id to know them by: " +
			"give it a correlation id if it asks for that to be passed, and a message id if not")
	}
	if r := (routes{d, etx, c.bus}).outstanding(c.id); r != nil && !r.serves(&c.route) {
		return refused("answers to the request would carry %s, which another requester's outstanding request has", c.id)
	}
	return nil
}

// admit refuses a request whose routes would take those of its destination past their share.
func (c *claim) admit(etx *engine.Tx) error {
	if c == nil {
		return nil
	}
	const typicalSize = 200
	routes := 1
	for _, id := range [...]mqmd.ID{c.route.twin, c.route.third} {
		if !id.IsZero() {
			routes++
		}
	}
	if err := etx.Admit(c.route.owner(c.bus), routes, typicalSize+len(c.route.CorrelationID), c.route.durability); err != nil {
		return fmt.Errorf("%w; each is kept until its request is answered, or for reply_retention", err)
	}
	return nil
}

// make stores a claim that has passed its check. A renewal does not count the request again.
func (c *claim) make(d *Dispatcher, etx *engine.Tx, life time.Duration, renewal bool) {
	if c == nil {
		return
	}
	rs := routes{d, etx, c.bus}
	main, spare := c.route, c.route
	spare.spare, spare.twin, spare.expiring = true, c.id, nil
	if old := rs.get(c.id); old != nil && old.awaits() {
		main.expiring = main.expiring.after(old.expiring)
	}
	rs.merge(c.id, main, life, renewal)
	if !main.twin.IsZero() {
		rs.merge(main.twin, spare, life, renewal)
	}
	if !main.third.IsZero() {
		spare.third = main.twin
		rs.merge(main.third, spare, life, renewal)
	}
}

// withdraw frees the keys of a request that will never leave.
func (c *claim) withdraw(d *Dispatcher, etx *engine.Tx) {
	if c == nil {
		return
	}
	rs := routes{d, etx, c.bus}
	if r := rs.get(c.id); r != nil && r.serves(&c.route) {
		rs.answered(Answer{c.id, answerFailure})
	}
}

// serves reports whether r would take the answers of other's request where they belong.
func (r *Route) serves(other *Route) bool {
	return !r.Ambiguous && r.CorrelationID == other.CorrelationID && r.addresses() == other.addresses()
}

func (r *Route) addresses() [6]jms.Address {
	all := [...]jms.Address{r.Reply, r.Actions, r.Reports[0], r.Reports[1], r.Reports[2], r.Reports[3]}
	for i := range all {
		all[i] = plain(all[i])
	}
	return all
}

func (r *Route) awaits() bool { return r.awaited != [answerKinds]int32{} }

// routes is the routes of one bus, within a transaction.
type routes struct {
	d   *Dispatcher
	etx *engine.Tx
	bus string
}

func routeKey(bus string, id mqmd.ID) engine.Key {
	return engine.Key("route/" + bus + "\x00" + string(id[:]))
}

func (rs routes) get(id mqmd.ID) *Route {
	data, _ := rs.etx.Get(routeKey(rs.bus, id))
	return decodeRoute(data)
}

func (rs routes) set(id mqmd.ID, r *Route) {
	var c codec
	c.route(r)
	rs.etx.Set(routeKey(rs.bus, id), engine.Value{Data: c.buf, Durability: r.durability, Expires: r.until})
}

// outstanding returns a route that awaits an answer for somebody who is still there.
func (rs routes) outstanding(id mqmd.ID) *Route {
	r := rs.get(id)
	if r == nil || !r.awaits() {
		return nil
	}
	for _, a := range r.addresses() {
		if a.IsTemporary() && !r.Ambiguous {
			if _, err := rs.d.temporaries.life(a); err != nil {
				continue
			}
		}
		if !a.IsZero() {
			return r
		}
	}
	return nil
}

func (rs routes) merge(id mqmd.ID, r Route, life time.Duration, renewal bool) {
	if old := rs.outstanding(id); old != nil {
		if r.Ambiguous = !old.serves(&r); r.Ambiguous && !old.spare {
			return // a spare route never displaces a main one
		}
		r.spare, r.durability = r.spare && old.spare, max(r.durability, old.durability)
		for kind, n := range old.awaited {
			if renewal {
				r.awaited[kind] = max(r.awaited[kind], n)
			} else {
				r.awaited[kind] += n
			}
		}
	}
	r.until = rs.d.engine.Now().Add(life)
	rs.set(id, &r)
}

func (rs routes) answered(a Answer) {
	r := rs.get(a.ID)
	if r == nil {
		return
	}
	rs.count(a.ID, r, a.Kind)
	for _, id := range [...]mqmd.ID{r.twin, r.third} {
		if other := rs.get(id); other != nil && (other.Ambiguous || other.serves(r)) {
			rs.count(id, other, a.Kind)
		}
	}
}

func (rs routes) count(id mqmd.ID, r *Route, answer AnswerKind) {
	for kind, n := range r.awaited {
		if n > 0 && (AnswerKind(kind) == answer || answer == answerFailure) {
			r.awaited[kind]--
		}
	}
	if !r.awaits() {
		life := answeredLife
		if rs.etx.Crowded(r.owner(rs.bus)) {
			life = crowdedLife
		}
		if soon := rs.d.engine.Now().Add(life); soon.Before(r.until) {
			r.until = soon
		}
	}
	rs.set(id, r)
}
