package poll

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/reprise-data/reprise/sdk"
)

// ErrOtherHost is the error for a link or redirect that leaves the API's host.
var ErrOtherHost = errors.New("a link or redirect leads to another host")

// Address reads a setting that holds a web address. Its error does not quote it.
func Address(setting, text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, sdk.Blame(setting, `must be an address such as "https://api.example.com/orders"`)
	case u.User != nil:
		return nil, sdk.Blame(setting, "must not hold a user name or password; they have settings of their own")
	}
	return u, nil
}

// Resolve returns the address that a link means, on the page at base.
func Resolve(base *url.URL, link string) (*url.URL, error) {
	u, err := base.Parse(link)
	if err != nil {
		return nil, fmt.Errorf("%s gave a link that is not an address", base.Host)
	}
	return u, nil
}

// Escape makes text fit into any one part of a path or query.
func Escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// WithParam returns u with a query parameter set. The others stay as written.
func WithParam(u *url.URL, name, value string) *url.URL {
	u = withoutParam(u, name)
	if u.RawQuery != "" {
		u.RawQuery += "&"
	}
	u.RawQuery += Escape(name) + "=" + Escape(value)
	return u
}

func withoutParam(u *url.URL, name string) *url.URL {
	changed := *u
	changed.RawQuery = strings.Join(slices.DeleteFunc(strings.Split(u.RawQuery, "&"), func(pair string) bool {
		key, _, _ := strings.Cut(pair, "=")
		key, _ = url.QueryUnescape(key)
		return key == name
	}), "&")
	return &changed
}

// Bare returns u without the client's credentials, which APIs echo in links.
func (c *Client) Bare(u *url.URL) *url.URL {
	bare := *u
	bare.User, bare.Fragment = nil, ""
	bare.RawQuery = strings.ReplaceAll(bare.RawQuery, " ", "%20")
	u = &bare
	for name := range c.Query {
		u = withoutParam(u, name)
	}
	return u
}

// admit says where a request may go, and whether with credentials.
func (c *Client) admit(request Request) (target *url.URL, home bool, err error) {
	u := c.Bare(request.URL)
	if strings.EqualFold(u.Hostname(), c.Home.Hostname()) {
		switch usualPorts := u.Port() == "" && c.Home.Port() == ""; {
		case u.Scheme == c.Home.Scheme && port(u) == port(c.Home), usualPorts && u.Scheme == "https":
			return u, true, nil
		case u.Scheme == "http" && (usualPorts || u.Port() == port(c.Home)):
			// An API behind a proxy that ends TLS often writes its links so.
			u.Scheme = c.Home.Scheme
			return u, true, nil
		}
	}
	listed := slices.ContainsFunc(c.Others, func(host string) bool { return strings.EqualFold(host, u.Host) })
	if !listed || request.Body != nil || u.Scheme != "https" && u.Scheme != c.Home.Scheme {
		return nil, false, fmt.Errorf("%w: from %s to %s://%s; nothing was sent there", ErrOtherHost, c.Home.Host, u.Scheme, u.Host)
	}
	return u, false, nil
}

func port(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}

// Exposed reports whether what is sent to u crosses a network unencrypted.
func Exposed(u *url.URL) bool {
	return u.Scheme == "http" && u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback()
}
