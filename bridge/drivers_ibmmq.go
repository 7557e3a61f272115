//go:build ibmmq

package bridge

import (
	"github.com/mqgateway/mqgateway/internal/driver/mqi"
	"github.com/mqgateway/mqgateway/transportmap"
)

func init() { transports[transportmap.DriverMQI] = native{verbs{dial: mqi.Dial}} }

// native is the transport through IBM's client.
type native struct{ verbs }

func (native) validate(s *settings) error {
	for _, address := range s.Addresses {
		if err := mqi.Validate(s.endpoint(address)); err != nil {
			return err
		}
	}
	return nil
}
