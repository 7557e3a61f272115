package app

import (
	"errors"
	"fmt"
	"testing"

	"github.com/mqgateway/mqgateway/broker"
)

func TestARefusedReloadSaysSoOnce(t *testing.T) {
	cause := errors.New("queue old must be empty")
	for _, err := range []error{cause, fmt.Errorf("%w: %w", broker.ErrRefused, cause)} {
		got := new(gateway).refuse(err)
		if !errors.Is(got, broker.ErrRefused) || got.Error() != "refused: queue old must be empty" {
			t.Errorf("got %q", got)
		}
	}
}
