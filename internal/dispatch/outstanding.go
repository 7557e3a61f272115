package dispatch

import (
	"github.com/mqgateway/mqgateway/mqmd"
)

// HasRoutes reports whether any request to a bus is remembered. It looks at every stored value, so it
// is not for each message.
func (d *Dispatcher) HasRoutes(bus string) (bool, error) {
	var id mqmd.ID
	key := routeKey(bus, id)
	routes, err := d.engine.Values(key[:len(key)-len(id)])
	return len(routes) > 0, err
}
