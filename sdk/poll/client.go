// Package poll is what sources that poll a web API share: a [Client] that
// retries, keeps to rate limits and sends credentials to one host only; [OAuth]
// tokens that survive a kill; a [Trail] that notices when paging goes in
// circles; a [Cursor] that overlaps; and [JSON] that keeps every digit.
package poll

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/reprise-data/reprise/sdk"
)

// Limits are settings, for a source to embed in its own.
type Limits struct {
	Timeout       time.Duration `setting:"timeout" default:"60s" doc:"How long one request may take."`
	Retries       int           `setting:"retries" default:"4" doc:"How often a request is repeated after a fault that may pass."`
	RetryWait     time.Duration `setting:"retry_wait" default:"500ms" doc:"The wait before the first repeat. Each later one doubles it."`
	MaxWait       time.Duration `setting:"max_wait" default:"5m" doc:"The longest wait that the API may ask for. A longer one ends the run."`
	MaxResponseMB int           `setting:"max_response_mb" default:"64" doc:"The size of the largest reply, in MiB, once decompressed."`
}

// Validate blames each limit that is out of range.
func (l Limits) Validate() error {
	var problems []error
	if l.Timeout == 0 {
		problems = append(problems, sdk.Blame("timeout", "must be more than zero"))
	}
	if l.Retries < 0 {
		problems = append(problems, sdk.Blame("retries", "must not be negative"))
	}
	if l.MaxResponseMB < 1 || l.MaxResponseMB > 2047 {
		problems = append(problems, sdk.Blame("max_response_mb", "must be from 1 to 2047"))
	}
	return errors.Join(problems...)
}

// Client sends one request at a time to an API. Its errors name no more of an
// address than the host, because people put keys in paths and queries.
type Client struct {
	Limits
	// Home is the API. Header, Query and tokens go to its host and port alone.
	Home   *url.URL
	Header http.Header
	Query  map[string]string
	OAuth  *OAuth
	// Others are the hosts to which a link or redirect may lead besides.
	Others []string
	// Gap is the least time from one request to the next.
	Gap time.Duration
	// Secrets are taken out of whatever an error quotes.
	Secrets []string

	notBefore time.Time
}

// Request must be safe to send twice.
type Request struct {
	URL  *url.URL
	Body []byte // JSON to POST; nil for a GET
	// Inspect, if set, finds faults that a successful status hides. If its error
	// is an sdk.Retryable, the request is repeated.
	Inspect func(*Reply) error
}

// Reply is an answer with a successful status.
type Reply struct {
	URL    *url.URL // after redirects
	Header http.Header
	Body   JSON // absent if the status is 204
	// Time is no later than when the API began on the request, by its own clock.
	Time time.Time
}

// StatusError is an answer with any other status.
type StatusError struct {
	Host   string
	Status int
	Said   string
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("%s answered %d %s", e.Host, e.Status, http.StatusText(e.Status))
	if e.Said != "" {
		text += ": " + e.Said
	}
	if e.Status == http.StatusUnauthorized || e.Status == http.StatusForbidden {
		text += "; check the credentials and their rights"
	}
	return text
}

// Status returns the HTTP status that caused err, or 0.
func Status(err error) int {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.Status
	}
	return 0
}

// transport follows no redirect of itself: net/http would carry most headers to
// any host, and all of them to another port.
var transport = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Do sends a request until it succeeds, fails for good or runs out of retries.
func (c *Client) Do(ctx context.Context, request Request) (*Reply, error) {
	waits := backoff.ExponentialBackOff{
		InitialInterval: c.RetryWait, Multiplier: 2, RandomizationFactor: 0.2, MaxInterval: min(time.Minute, c.MaxWait/2),
	}
	for retries, renewed := 0, false; ; {
		reply, err := c.follow(ctx, request)
		if err == nil && request.Inspect != nil {
			err = request.Inspect(reply)
		}
		switch {
		case err == nil:
			return reply, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case Status(err) == http.StatusUnauthorized && c.OAuth != nil && !renewed:
			c.OAuth.refused, renewed = c.OAuth.token.AccessToken, true
		case !sdk.IsRetryable(err) || retries == c.Retries:
			return nil, err
		default:
			retries++
			c.Pause(waits.NextBackOff())
		}
	}
}

// follow makes one attempt, through any redirects.
func (c *Client) follow(ctx context.Context, request Request) (*Reply, error) {
	const maxRedirects = 10
	for range maxRedirects {
		if err := c.wait(ctx); err != nil {
			return nil, err
		}
		outgoing, err := c.prepare(ctx, request)
		if err != nil {
			return nil, err
		}
		answer, err := c.send(outgoing)
		if err != nil {
			return nil, err
		}
		location := answer.header.Get("Location")
		if answer.status/100 != 3 || location == "" {
			return c.reply(request.URL, answer)
		}
		if request.URL, err = Resolve(request.URL, location); err != nil {
			return nil, err
		}
		if answer.status == http.StatusSeeOther {
			request.Body = nil
		}
	}
	return nil, fmt.Errorf("%s redirects more than %d times; check the address", c.Home.Host, maxRedirects)
}

// prepare applies the host rule.
func (c *Client) prepare(ctx context.Context, request Request) (*http.Request, error) {
	target, home, err := c.admit(request)
	if err != nil {
		return nil, err
	}
	header := http.Header{"Accept": {"application/json"}, "User-Agent": {"reprise"}}
	method := http.MethodGet
	if request.Body != nil {
		method = http.MethodPost
		header.Set("Content-Type", "application/json")
	}
	if home {
		maps.Copy(header, c.Header)
		for name, value := range c.Query {
			target = WithParam(target, name, value)
		}
		if c.OAuth != nil {
			if err := c.authorize(ctx, header); err != nil {
				return nil, err
			}
		}
	}
	outgoing, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(request.Body))
	if err != nil {
		return nil, c.unreachable(target.Host, err)
	}
	outgoing.Header = header
	return outgoing, nil
}

type answer struct {
	status int
	header http.Header
	body   []byte
	time   time.Time
}

func (c *Client) send(request *http.Request) (*answer, error) {
	ctx, cancel := context.WithTimeout(request.Context(), c.Timeout)
	defer cancel()
	sent := time.Now()
	c.Pause(c.Gap)
	response, err := transport.Do(request.WithContext(ctx))
	if err != nil {
		return nil, c.unreachable(request.URL.Host, err)
	}
	defer response.Body.Close()
	a := &answer{status: response.StatusCode, header: response.Header, time: sent}
	now := time.Now()
	if date, err := http.ParseTime(a.header.Get("Date")); err == nil {
		a.time, now = date.Add(-now.Sub(sent)), date
	}
	c.Pause(askedWait(a.header, now))

	limit := int64(c.MaxResponseMB) << 20
	if response.ContentLength <= limit {
		body := bytes.NewBuffer(make([]byte, 0, response.ContentLength+2*bytes.MinRead))
		if _, err := body.ReadFrom(io.LimitReader(response.Body, limit+1)); err != nil {
			return nil, c.unreachable(request.URL.Host, err)
		}
		if a.body = body.Bytes(); int64(len(a.body)) <= limit {
			return a, nil
		}
	}
	return nil, sdk.Blame("max_response_mb", "a reply from %s is over %d MiB; ask for smaller pages, or raise this", request.URL.Host, c.MaxResponseMB)
}

func (c *Client) reply(from *url.URL, a *answer) (*Reply, error) {
	if a.status/100 != 2 {
		return nil, c.refusal(from.Host, a.status, a.header, a.body)
	}
	reply := &Reply{URL: from, Header: a.header, Time: a.time}
	if a.status == http.StatusNoContent {
		return reply, nil
	}
	var err error
	if reply.Body, err = Parse(bytes.TrimPrefix(a.body, []byte("\ufeff"))); err != nil {
		return nil, fmt.Errorf("the reply from %s is not JSON (%s); check the address. It begins: %s",
			from.Host, c.Quote([]byte(err.Error())), cmp.Or(c.Quote(a.body), "(nothing)"))
	}
	return reply, nil
}

func (c *Client) refusal(host string, status int, header http.Header, body []byte) error {
	err := &StatusError{Host: host, Status: status, Said: c.Quote(body)}
	switch {
	case status == http.StatusRequestTimeout, status == http.StatusTooManyRequests,
		status >= http.StatusInternalServerError && status != http.StatusNotImplemented,
		status == http.StatusForbidden && limited(header):
		return sdk.Retryable(err)
	}
	return err
}

func (c *Client) unreachable(host string, err error) error {
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		err = withAddress.Err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return sdk.Retryable(fmt.Errorf("%s did not answer within %v; if it is that slow, raise timeout", host, c.Timeout))
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	err = fmt.Errorf("the request to %s failed: %s", host, c.Quote([]byte(err.Error())))
	if untrusted {
		return fmt.Errorf("%w; SSL_CERT_FILE can name a private authority's certificate", err)
	}
	return sdk.Retryable(err)
}
