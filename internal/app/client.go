package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/mqgateway/mqgateway/internal/config"
)

// DefaultURL is where a client looks for a gateway unless it is told otherwise.
const DefaultURL = "http://127.0.0.1:8080"

// Client calls a running gateway.
type Client struct {
	URL    string // wins over Config
	Config string // a file whose listen.http names the gateway
}

// callTimeout bounds a call that does not wait for messages.
const callTimeout = time.Minute

func (c Client) base() (string, error) {
	switch {
	case strings.Contains(c.URL, "://"):
		return strings.TrimSuffix(c.URL, "/"), nil
	case c.URL != "":
		return "http://" + c.URL, nil
	case c.Config == "":
		return DefaultURL, nil
	}
	loaded, err := config.Load(c.Config)
	if err != nil {
		return "", err
	}
	host, port, err := net.SplitHostPort(loaded.Listen.HTTP)
	if err != nil || port == "0" {
		return "", fmt.Errorf("%s gives no fixed listen.http, so name the gateway with --url", c.Config)
	}
	if net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return "http://" + net.JoinHostPort(host, port), nil
}

// call makes a request with no body, and reads the answer into result unless that is nil.
func (c Client) call(ctx context.Context, method, path string, result any) error {
	base, err := c.base()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, base+path, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return fmt.Errorf("no gateway answers at %s (name another with --url): %w", base, errors.Unwrap(err))
	}
	defer response.Body.Close()
	body := json.NewDecoder(io.LimitReader(response.Body, 256<<20))
	if response.StatusCode >= http.StatusBadRequest {
		var failure struct{ Error struct{ Message string } }
		if body.Decode(&failure) != nil || failure.Error.Message == "" {
			return fmt.Errorf("%s answered %s, and may not be a gateway", base, response.Status)
		}
		return errors.New(failure.Error.Message)
	}
	if result == nil {
		return nil
	}
	return body.Decode(result)
}

// PauseLink stops a link.
func (c Client) PauseLink(ctx context.Context, link string) error { return c.steer(ctx, link, "pause") }

// ResumeLink starts a paused link again.
func (c Client) ResumeLink(ctx context.Context, link string) error {
	return c.steer(ctx, link, "resume")
}

// ResolveLink gives a link an operator's word on its batch in doubt.
func (c Client) ResolveLink(ctx context.Context, link string, committed bool) error {
	if committed {
		return c.steer(ctx, link, "resolve?outcome=committed")
	}
	return c.steer(ctx, link, "resolve?outcome=backed-out")
}

func (c Client) steer(ctx context.Context, link, action string) error {
	return c.call(ctx, http.MethodPost, "/v1/links/"+url.PathEscape(link)+"/"+action, nil)
}
