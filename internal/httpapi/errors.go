package httpapi

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/mqgateway/mqgateway/broker"
	"github.com/mqgateway/mqgateway/internal/auth"
)

// A code is the stable name of a kind of error.
type code string

const (
	invalid            code = "invalid"
	unauthenticated    code = "unauthenticated"
	forbidden          code = "forbidden"
	crossOrigin        code = "cross_origin"
	notFound           code = "not_found"
	unknownDestination code = "unknown_destination"
	methodNotAllowed   code = "method_not_allowed"
	tooSlow            code = "too_slow"
	leaseEnded         code = "lease_ended"
	tooLarge           code = "too_large"
	unsupported        code = "unsupported_encoding"
	refused            code = "refused"
	outcomeUnknown     code = "outcome_unknown"
	internal           code = "internal"
	full               code = "full"
	unavailable        code = "unavailable"
	noReply            code = "no_reply"
)

var statuses = map[code]int{
	invalid:            http.StatusBadRequest,
	unauthenticated:    http.StatusUnauthorized,
	forbidden:          http.StatusForbidden,
	crossOrigin:        http.StatusForbidden,
	notFound:           http.StatusNotFound,
	unknownDestination: http.StatusNotFound,
	methodNotAllowed:   http.StatusMethodNotAllowed,
	tooSlow:            http.StatusRequestTimeout,
	leaseEnded:         http.StatusGone,
	tooLarge:           http.StatusRequestEntityTooLarge,
	unsupported:        http.StatusUnsupportedMediaType,
	refused:            http.StatusUnprocessableEntity,
	outcomeUnknown:     http.StatusInternalServerError, // not 503, which clients repeat by themselves
	internal:           http.StatusInternalServerError,
	full:               http.StatusServiceUnavailable,
	unavailable:        http.StatusServiceUnavailable,
	noReply:            http.StatusGatewayTimeout,
}

var (
	errStopping = unavailable.errorf("the gateway is stopping")
	errHungUp   = unavailable.errorf("the client has closed the connection")
)

type codedError struct {
	code code
	error
}

func (e *codedError) Unwrap() error { return e.error }

func (c code) errorf(format string, args ...any) error {
	return &codedError{c, fmt.Errorf(format, args...)}
}

func codeOf(err error) code {
	if errors.Is(err, broker.ErrOutcomeUnknown) { // first: its cause must not pass for a refusal
		return outcomeUnknown
	}
	if coded, ok := errors.AsType[*codedError](err); ok {
		return coded.code
	}
	switch {
	case errors.Is(err, auth.ErrUnauthenticated):
		return unauthenticated
	case errors.Is(err, auth.ErrForbidden):
		return forbidden
	case errors.Is(err, broker.ErrUnknownDestination):
		return unknownDestination
	case errors.Is(err, broker.ErrRefused):
		return refused
	case errors.Is(err, broker.ErrFull):
		return full
	case errors.Is(err, broker.ErrSettled):
		return leaseEnded
	case errors.Is(err, broker.ErrUnavailable), errors.Is(err, broker.ErrClosed), errors.Is(err, auth.ErrBusy):
		return unavailable
	}
	return internal
}

type failure struct {
	Error problem `json:"error"`
}

type problem struct {
	Code    code   `json:"code"`
	Message string `json:"message"`
}

// fail answers with an error.
func (s *Server) fail(w http.ResponseWriter, r *http.Request, err error) {
	c := codeOf(err)
	switch statuses[c] {
	case http.StatusUnauthorized:
		challenge := `Basic realm="MQ Gateway", charset="UTF-8"`
		if r.Header.Get("X-Requested-With") != "" { // a page with its own form, over which a browser would lay its prompt
			challenge = `Bearer realm="MQ Gateway"`
		}
		w.Header().Set("WWW-Authenticate", challenge)
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	case http.StatusInternalServerError:
		s.log.Error().Err(err).Str("route", r.Pattern).Msg("an HTTP request failed")
	}
	_ = s.write(w, answer{status: statuses[c], body: failure{problem{c, err.Error()}}}) // nobody is left to tell
}
