package transportmap

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/rfh2"
)

// Layer is a source of values.
type Layer string

// The layers, highest first.
const (
	LayerMap         Layer = "map"
	LayerSender      Layer = "sender"
	LayerRequest     Layer = "request" // what a request from MQ asks of its reply
	LayerProducer    Layer = "producer"
	LayerTransport   Layer = "transport"
	LayerDestination Layer = "destination"
	LayerBuiltIn     Layer = "built-in"
)

// Explanation is a [Plan], with the reasons for it.
type Explanation struct {
	Plan
	Names     []string      // the name sent to, then those that it resolves to
	Maps      []MapTrial    // the maps for those names, up to the one that applied
	Decisions []Decision    // the message's fields, its properties as properties.NAME, then the destination's limits
	Dropped   []string      // what was asked for and will not arrive, each with the cause
	Put       *mqmd.Message // what MQ is given; nil unless the destination is on MQ
}

// MapTrial is a transport map that was tried on a message.
type MapTrial struct {
	Name     string   `json:"name"`
	When     string   `json:"when,omitempty"`
	Applied  bool     `json:"applied"` // false if When was
	Position Position `json:"position,omitzero"`
}

// Decision is the value that won a field, and those that it beat, highest first.
type Decision struct {
	Field string `json:"field"`
	Choice
	Overrode []Choice `json:"overrode,omitempty"`
}

// Choice is one layer's value for a field.
type Choice struct {
	Value      string   `json:"value"`                // empty for an expression that lost, since it is never run
	Expression string   `json:"expression,omitempty"` // that gives Value
	Layer      Layer    `json:"layer"`
	Owner      string   `json:"owner,omitempty"` // such as "alias orders" or "map urgent"
	Position   Position `json:"position,omitzero"`
}

// Explain is [Table.Resolve], noting where each value came from. For an MQ destination it also
// makes the put.
func (t *Table) Explain(s Send) (Explanation, error) {
	tr := &trace{decisions: map[string]*Decision{}}
	plan, err := t.resolve(s, tr)
	if err != nil {
		return Explanation{}, err
	}
	tr.Plan = plan
	tr.finish()
	if tr.site.bus.isMQ() {
		if err := tr.put(s); err != nil {
			return Explanation{}, fmt.Errorf("%w: %w", ErrRefused, err)
		}
	}
	return tr.Explanation, nil
}

func (p place) choice(value string) Choice {
	return Choice{Value: value, Layer: p.layer, Owner: p.owner, Position: p.position}
}

func (c Choice) from(f *formula) Choice {
	if f != nil {
		c.Expression = f.source
	}
	return c
}

// A trace watches a resolution, and changes nothing in it. A nil trace does nothing.
type trace struct {
	Explanation
	site      site
	decisions map[string]*Decision // one with no Layer has only losers so far
}

const propertyPrefix = "properties."

func (t *trace) decision(name string) *Decision {
	if t.decisions[name] == nil {
		t.decisions[name] = &Decision{Field: name}
	}
	return t.decisions[name]
}

// decided notes the winner of a field, over any that there was.
func (t *trace) decided(name string, c Choice) {
	if t == nil {
		return
	}
	d := t.decision(name)
	if d.Layer != "" {
		d.Overrode = slices.Insert(d.Overrode, 0, d.Choice)
	}
	d.Choice = c
}

func (t *trace) overridden(name string, c Choice) {
	d := t.decision(name)
	d.Overrode = append(d.Overrode, c)
}

func (t *trace) begin(s site) {
	if t != nil {
		t.site, t.Names = s, slices.Clone(s.allNames())
	}
}

func (t *trace) tried(m *transportMap, applied bool) {
	if t != nil {
		t.Maps = append(t.Maps, MapTrial{m.name, Choice{}.from(m.when).Expression, applied, m.position})
	}
}

func (t *trace) won(a *assignment, value *jms.Message) {
	if t != nil {
		t.decided(a.field.name, a.choice(a.field.text(value)).from(a.formula))
	}
}

func (t *trace) lost(a *assignment) {
	if t == nil {
		return
	}
	var text string
	if a.literal != nil {
		text = a.field.text(a.literal)
	}
	t.overridden(a.field.name, a.choice(text).from(a.formula))
}

func (t *trace) wonProperty(p *property, value rfh2.Value) {
	if t != nil {
		t.decided(propertyPrefix+p.name, p.choice(value.String()).from(p.formula))
	}
}

func (t *trace) lostProperty(p *property) {
	if t != nil {
		t.overridden(propertyPrefix+p.name, p.choice(p.literal.String()).from(p.formula))
	}
}

// sender notes the sender's values, once maps have had their turn.
func (t *trace) sender(r *resolution) {
	if t == nil {
		return
	}
	note := func(name, value string, kept bool) {
		if c := (Choice{Value: value, Layer: LayerSender}); kept && t.decision(name).Layer == "" {
			t.decided(name, c)
		} else {
			t.overridden(name, c)
		}
	}
	for _, f := range fields {
		if f.isSet(r.Message) {
			note(f.name, f.text(r.Message), f.isSet(r.m))
		}
	}
	for _, p := range r.Message.Properties {
		note(propertyPrefix+p.Name, p.Value.String(), true)
	}
}

// replyToQ notes the queue that routing chose, if it is not the one that the layers did.
func (t *trace) replyToQ(r *resolution, routed bool) {
	if t == nil {
		return
	}
	cause := Choice{Layer: LayerSender}
	if routed {
		cause = Choice{Layer: LayerTransport, Owner: "return_queue of bus " + r.site.bus.name, Position: r.site.bus.returnQueueAt}
	} else if d := t.decision(replyToField.name); d.Layer != "" {
		cause = d.Choice
	} else if d := t.decision(reportToField.name); d.Layer != "" {
		cause = d.Choice
	}
	for _, f := range []*field{replyQueueField, replyManagerField} {
		if cause.Value = f.text(r.m); cause.Value != t.decision(f.name).Value {
			t.decided(f.name, cause)
		}
	}
}

func (t *trace) drop(format string, args ...any) {
	if t != nil {
		t.Dropped = append(t.Dropped, fmt.Sprintf(format, args...))
	}
}

// finish puts the decisions in order.
func (t *trace) finish() {
	if t.site.bus.isMQ() {
		t.implyMQDefaults()
	}
	var names []string
	for _, f := range fields {
		names = append(names, f.name)
	}
	for _, p := range t.Message.Properties {
		names = append(names, propertyPrefix+p.Name)
	}
	for _, name := range names {
		if d := t.decision(name); d.Layer != "" {
			t.Decisions = append(t.Decisions, *d)
		}
	}
	t.Decisions = append(t.Decisions, t.site.maxReliability.decision(), t.site.mayOverride.decision(), t.site.sendAllowed.decision())
	if t.site.replyVia.level != nil {
		t.Decisions = append(t.Decisions, t.site.replyVia.decision())
	}
}

// implyMQDefaults notes what decides a put when no layer does so outright.
func (t *trace) implyMQDefaults() {
	if t.decision(persistenceField.name).Layer == "" {
		c := t.decision(reliabilityField.name).Choice
		if c.Value = mqmd.NotPersistent.String(); t.Message.Reliability.Persistent() {
			c.Value = mqmd.Persistent.String()
		}
		t.decided(persistenceField.name, c)
	}
	if t.decision(expiryField.name).Layer == "" {
		t.decided(expiryField.name, builtInPlace.choice("unlimited"))
	}
	if t.decision(rfh2Field.name).Layer == "" && t.Message.Origin == nil {
		t.decided(rfh2Field.name, builtInPlace.choice("true"))
	}
}

func (m merged[T]) decision() Decision {
	return Decision{m.name, m.choices[0], slices.Clone(m.choices[1:])}
}

func (t *trace) put(Send) error {
	t.dropWithoutRFH2()
	return nil
}

// dropWithoutRFH2 notes what only an RFH2 could have carried.
func (t *trace) dropWithoutRFH2() {
	m := t.Message
	if m.MQ.IncludeRFH2.Or(true) {
		return
	}
	const cause = "only an RFH2 carries it, and include_rfh2 is false"
	for _, p := range m.Properties {
		t.drop("property %s: %s", p.Name, cause)
	}
	if m.Type != "" {
		t.drop("type: %s", cause)
	}
	if size := len(mqmd.ID{}); len(m.CorrelationID) > size && !strings.HasPrefix(m.CorrelationID, "ID:") {
		t.drop("the correlation id beyond its first %d bytes: %s", size, cause)
	}
}
