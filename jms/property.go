package jms

import "github.com/mqgateway/mqgateway/rfh2"

// MaxProperties is the most properties that are read from or written to an MQRFH2.
const MaxProperties = 10_000

// Property is an application property.
type Property struct {
	Name  string
	Value rfh2.Value
}

// Properties is a list of properties in their sender's order.
type Properties []Property

// Get returns the value of the named property. Names are case-sensitive.
func (ps Properties) Get(name string) (rfh2.Value, bool) {
	for i := range ps {
		if ps[i].Name == name {
			return ps[i].Value, true
		}
	}
	return rfh2.Value{}, false
}

// Set adds or replaces the named property.
func (ps *Properties) Set(name string, v rfh2.Value) {
	for i, p := range *ps {
		if p.Name == name {
			(*ps)[i].Value = v
			return
		}
	}
	*ps = append(*ps, Property{name, v})
}
