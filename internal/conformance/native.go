//go:build ibmmq

package conformance

import "github.com/mqgateway/mqgateway/internal/driver/mqi"

func init() { nativeDial = mqi.Dial }
