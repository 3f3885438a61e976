package poll

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/poll/polltest"
)

// answering returns a client of an API that gives these answers in turn, and
// then succeeds; and the times at which it was asked.
func answering(t *testing.T, answers ...http.HandlerFunc) (*Client, *[]time.Time) {
	asked := new([]time.Time)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if *asked = append(*asked, time.Now()); len(*asked) <= len(answers) {
			answers[len(*asked)-1](w, r)
		} else {
			fmt.Fprint(w, "{}")
		}
	}))
	t.Cleanup(server.Close)
	home, _ := url.Parse(server.URL)
	return &Client{Home: home, Limits: Limits{Timeout: time.Minute, Retries: 3, RetryWait: time.Millisecond, MaxWait: time.Minute, MaxResponseMB: 1}}, asked
}

func status(code int, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(code)
		fmt.Fprint(w, "{}")
	}
}

func (c *Client) get(ctx context.Context) error {
	_, err := c.Do(ctx, Request{URL: c.Home})
	return err
}

func TestRetries(t *testing.T) {
	cutShort := status(200, "Content-Length", "100")
	c, asked := answering(t, status(503), cutShort, status(302, "Location", "/moved"), status(429))
	if err := c.get(t.Context()); err != nil || len(*asked) != 5 {
		t.Error(err, len(*asked))
	}
	c, asked = answering(t, status(500), status(502), status(408), status(504))
	if err := c.get(t.Context()); !sdk.IsRetryable(err) || Status(err) != 504 || len(*asked) != 4 {
		t.Error(err, len(*asked))
	}
	for _, code := range []int{400, 401, 403, 404} {
		c, asked = answering(t, status(code))
		if err := c.get(t.Context()); sdk.IsRetryable(err) || Status(err) != code || len(*asked) != 1 {
			t.Error(err, len(*asked))
		}
	}
}

func TestTheNextRequestWaits(t *testing.T) {
	const wait = 200 * time.Millisecond
	for name, answer := range map[string]http.HandlerFunc{
		"Retry-After":     status(429, "Retry-After", "0.2"),
		"a limit used up": status(200, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "0.2"),
		"403 as a limit":  status(403, "RateLimit-Remaining", "0", "RateLimit-Reset", "0.2"),
		"its own limit":   status(200),
	} {
		c, asked := answering(t, answer)
		if name == "its own limit" {
			c.Gap = wait
		}
		began := time.Now()
		if err := errors.Join(c.get(t.Context()), c.get(t.Context())); err != nil || (*asked)[1].Sub(began) < wait {
			t.Errorf("%s: %v, %v", name, err, *asked)
		}
	}
}

func TestALongWaitEndsTheRun(t *testing.T) {
	const date = "Tue, 10 Mar 2026 12:00:00 GMT"
	for _, answer := range []http.HandlerFunc{
		status(429, "Retry-After", "3600"),
		status(503, "Date", date, "Retry-After", "Tue, 10 Mar 2026 13:00:00 GMT"),
		status(403, "Date", date, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", "1773147600"),
	} {
		c, asked := answering(t, answer)
		err := c.get(t.Context())
		if long, ok := errors.AsType[*WaitError](err); !ok || long.Wait.Round(time.Minute) != time.Hour || sdk.IsRetryable(err) || Stale(err) || len(*asked) != 1 {
			t.Error(err, len(*asked))
		}
	}
}

func TestAWaitCanBeCancelled(t *testing.T) {
	c, _ := answering(t, status(429, "Retry-After", "50"))
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(50*time.Millisecond, cancel)
	if err := c.get(ctx); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestRepliesAreBounded(t *testing.T) {
	c, _ := answering(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		z := gzip.NewWriter(w)
		defer z.Close()
		fmt.Fprint(z, strings.Repeat(" ", 2<<20), "{}")
	})
	polltest.WantError(t, c.get(t.Context()), "max_response_mb", "over 1 MiB")

	c, _ = answering(t, func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	c.Timeout, c.Retries = 50*time.Millisecond, 0
	polltest.WantError(t, c.get(t.Context()), "did not answer within 50ms")

	var circle []http.HandlerFunc
	for range 20 {
		circle = append(circle, status(302, "Location", "/"))
	}
	c, _ = answering(t, circle...)
	polltest.WantError(t, c.get(t.Context()), "redirects more than")
}

// No request is sent.
func TestTheHostRule(t *testing.T) {
	for _, c := range []struct{ home, link, want string }{
		{"https://a.example", "https://A.example:443/x", "home https://A.example:443/x"},
		{"https://a.example", "http://a.example/x", "home https://a.example/x"},
		{"https://a.example:8443", "http://a.example:8443/x", "home https://a.example:8443/x"},
		{"http://a.example", "https://a.example/x", "home https://a.example/x"},
		{"https://a.example", "https://a.example:8443/x", "refused"},
		{"https://a.example", "https://sub.a.example/x", "refused"},
		{"https://a.example", "https://a.example@c.example/x", "refused"},
		{"https://a.example", "ftp://a.example/x", "refused"},
		{"https://a.example", "https://u:p@b.example/x?key=1&y=2", "other https://b.example/x?y=2"},
		{"https://a.example", "http://b.example/x", "refused"},
	} {
		client := Client{Others: []string{"b.example"}, Query: map[string]string{"key": "1"}}
		client.Home, _ = url.Parse(c.home)
		link, _ := url.Parse(c.link)
		got := "refused"
		if target, home, err := client.admit(Request{URL: link}); home {
			got = "home " + target.String()
		} else if err == nil {
			got = "other " + target.String()
		}
		if got != c.want {
			t.Errorf("%s from %s: %s, want %s", c.link, c.home, got, c.want)
		}
	}
}

func TestATokenIsRenewedBeforeItExpires(t *testing.T) {
	issued := 0
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if issued++; issued == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprintf(w, `{"access_token":"token-%d","expires_in":1}`, issued)
	}))
	defer tokens.Close()
	var sent []string
	note := func(w http.ResponseWriter, r *http.Request) {
		sent = append(sent, r.Header.Get("Authorization"))
		status(200, "Retry-After", "0.6")(w, r)
	}
	c, _ := answering(t, note, note)
	c.OAuth = &OAuth{InBody: true}
	c.OAuth.TokenURL, _ = url.Parse(tokens.URL)
	if err := errors.Join(c.get(t.Context()), c.get(t.Context())); err != nil || fmt.Sprint(sent) != "[Bearer token-2 Bearer token-3]" {
		t.Error(err, sent)
	}
}

func TestASecretIsHiddenBeforeTheQuoteIsCut(t *testing.T) {
	c := Client{Secrets: []string{"", "abc", "abc/def ghi"}}
	got := c.Quote([]byte("abc\\/def ghi\n\x1b abc%2Fdef+ghi " + strings.Repeat("x", 272) + "abc/def ghi"))
	if strings.Contains(got, "ab") || strings.Contains(got, "def") || !strings.HasPrefix(got, "[secret] [secret] x") {
		t.Error(got)
	}
}
