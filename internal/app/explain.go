package app

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/mqgateway/mqgateway/internal/config"
	"github.com/mqgateway/mqgateway/internal/headers"
	"github.com/mqgateway/mqgateway/internal/msgfile"
	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/transportmap"
)

// ExplainOptions are the flags of `gateway explain`.
type ExplainOptions struct {
	Config  string
	To      string
	Headers []string // name=value
	Body    []byte
	JSON    bool
}

// Explain writes what a send would become, and why. Its error is the one that the sender would get.
func Explain(w io.Writer, o ExplainOptions) error {
	c, err := config.Load(o.Config)
	if err != nil {
		return err
	}
	send, err := o.send()
	if err != nil {
		return err
	}
	e, err := c.Table.Explain(send)
	if err != nil {
		return err
	}
	report, err := newExplanation(e)
	if err != nil {
		return err
	}
	if !o.JSON {
		return report.print(w)
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}

func (o ExplainOptions) send() (transportmap.Send, error) {
	s := transportmap.Send{Now: time.Now()}
	var list []headers.Header
	for _, h := range o.Headers {
		switch name, value, ok := strings.Cut(h, "="); {
		case !ok:
			return s, fmt.Errorf("header %q is not name=value", h)
		case name == headers.Producer:
			s.Producer = cmp.Or(s.Producer, value)
		default:
			list = append(list, headers.Header{Name: name, Value: value})
		}
	}
	var err error
	if s.To, err = jms.ParseAddress(o.To); err != nil {
		return s, err
	}
	if s.Message, err = headers.Parse(list, o.Body, headers.Options{}); err != nil {
		return s, err
	}
	s.Message.ID, s.Message.Timestamp = jms.NewID(), s.Now
	return s, nil
}

// explanation is what `gateway explain --json` prints.
type explanation struct {
	Destination string                  `json:"destination"`
	Names       []string                `json:"names"`
	Maps        []transportmap.MapTrial `json:"maps"`
	Values      []transportmap.Decision `json:"values"`
	Returns     []explainedReturn       `json:"returns"`
	Dropped     []string                `json:"dropped"`
	Put         *msgfile.Description    `json:"put,omitempty"`
}

// explainedReturn says where one kind of answer goes.
type explainedReturn struct {
	Kind   string `json:"kind"` // reply, or the name of a report
	To     string `json:"to"`
	Routed bool   `json:"routed"` // it comes back by the link
}

func newExplanation(e transportmap.Explanation) (*explanation, error) {
	x := &explanation{
		Destination: e.Address.String(), Names: e.Names, Values: e.Decisions,
		// An empty list is [] in JSON, never null.
		Maps: append([]transportmap.MapTrial{}, e.Maps...), Dropped: append([]string{}, e.Dropped...), Returns: []explainedReturn{},
	}
	addReturn := func(kind string, to jms.Address) {
		if to.Route = ""; !to.IsZero() {
			x.Returns = append(x.Returns, explainedReturn{kind, to.String(), e.Returns.Routed})
		}
	}
	addReturn("reply", e.Returns.Reply)
	for kind, to := range e.Returns.Reports {
		addReturn(mqmd.ReportKind(kind).String(), to)
	}
	if e.Put == nil {
		return x, nil
	}
	put, err := msgfile.Describe(msgfile.Message{Kind: msgfile.KindMQMD, Descriptor: &e.Put.Descriptor, Content: e.Put.Content(), Data: e.Put.Data})
	if err != nil {
		return nil, fmt.Errorf("the message that would be put is damaged: %w", err)
	}
	x.Put = &put
	return x, nil
}

func (x *explanation) print(w io.Writer) error {
	var out bytes.Buffer
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	row := func(cells ...string) { fmt.Fprintln(table, strings.TrimRight(strings.Join(cells, "\t"), "\t")) }
	heading := func(title string, rows int) {
		if rows > 0 {
			row("\n" + title)
		}
	}
	row("To " + strings.Join(x.Names, " -> "))
	heading("Maps", len(x.Maps))
	for _, m := range x.Maps {
		outcome := "applies"
		if !m.Applied {
			outcome = "skipped, as this is false: " + legible(m.When)
		}
		row("  "+m.Name, fileAndLine(m.Position), outcome)
	}
	heading("Values", len(x.Values))
	for _, d := range x.Values {
		row("  "+legible(d.Field), legible(d.Value), origin(d.Choice))
		for _, lost := range d.Overrode {
			if lost.Expression != "" {
				row("    overrides", "(not run)", origin(lost))
			} else if lost.Layer != transportmap.LayerBuiltIn || lost.Value != d.Value {
				row("    overrides", legible(lost.Value), origin(lost))
			}
		}
	}
	heading("Answers", len(x.Returns))
	for _, r := range x.Returns {
		if r.Routed {
			r.To += ", by way of the link"
		}
		row("  "+r.Kind, "to "+r.To)
	}
	heading("Dropped", len(x.Dropped))
	for _, what := range x.Dropped {
		row("  " + legible(what))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if x.Put != nil {
		out.WriteString("\n")
		if err := x.Put.Print(&out); err != nil {
			return err
		}
	}
	_, err := out.WriteTo(w)
	return err
}

// origin says who made a choice, and where.
func origin(c transportmap.Choice) string {
	text := cmp.Or(c.Owner, string(c.Layer))
	if c.Layer == transportmap.LayerTransport {
		text = "transport: " + text
	}
	if at := fileAndLine(c.Position); at != "" {
		text += ", " + at
	}
	if c.Expression != "" {
		text += ": " + legible(c.Expression)
	}
	return text
}

func fileAndLine(p transportmap.Position) string {
	if p.File == "" {
		return ""
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// legible quotes text that would otherwise be invisible, or break its row.
func legible(text string) string {
	if text == "" || strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
