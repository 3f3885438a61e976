package http

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/reprise-data/reprise/sdk/poll"
	"github.com/reprise-data/reprise/sdk/poll/polltest"
)

const key = "s3cret/k+y"

// credentials are the ways to send the key, and how the API sees each.
var credentials = map[string]settings{
	"X-Api-Key:[s3cret/k+y]":                     {"api_key": key + "\n"},
	"X-Shop:[s3cret/k+y]":                        {"api_key": key, "api_key_header": "x-shop"},
	"k=s3cret%2Fk%2By":                           {"api_key": key, "api_key_param": "k"},
	"Authorization:[Basic YW5uOnMzY3JldC9rK3k=]": {"username": "ann", "password": key},
	"Authorization:[Bearer s3cret/k+y]":          {"token": key},
	"Authorization:[Token s3cret/k+y]":           {"headers": settings{"authorization": "Token " + key}},
}

func shown(r *http.Request) string { return fmt.Sprint(r.RequestURI, r.Header) }

func leaks(text string) bool {
	return strings.Contains(text, "s3cret") || strings.Contains(text, "YW5uOnMz")
}

func TestCredentialsAreSentAndNeverShown(t *testing.T) {
	for want, s := range credentials {
		d := daemon(serve(t, func(w http.ResponseWriter, r *http.Request) {
			if strings.Count(shown(r), want) != 1 {
				t.Errorf("%s should hold %s once", shown(r), want)
			}
			if r.URL.Path == "/" {
				w.Header().Set("Link", "</b?"+r.URL.RawQuery+">; rel=next")
				fmt.Fprint(w, one)
			} else {
				http.Error(w, "not you: "+shown(r), http.StatusForbidden)
			}
		}), s)
		err := d.Read(t)
		polltest.WantError(t, err, "403", "[secret]", "check the credentials")
		if said := fmt.Sprint(err, d.Places, string(d.Checkpoint)); leaks(said) || len(d.Places) != 1 {
			t.Errorf("%s: %s", want, said)
		}
	}
}

func TestAKeyInTheAddressIsNeverShown(t *testing.T) {
	for _, handler := range []http.HandlerFunc{
		func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.RawQuery, http.StatusBadRequest) },
	} {
		if err := daemon(serve(t, handler)+"/s3cret-path?apikey=s3cret", nil).Read(t); err == nil || leaks(err.Error()) {
			t.Error(err)
		}
	}
}

func TestCredentialsStayWithTheirHost(t *testing.T) {
	var seen []string
	other := serve(t, func(w http.ResponseWriter, r *http.Request) {
		seen = append(seen, shown(r))
		fmt.Fprint(w, two)
	})
	home := serve(t, func(w http.ResponseWriter, r *http.Request) {
		there := other + "/?" + r.URL.RawQuery
		switch r.URL.Path {
		case "/link/":
			w.Header().Set("Link", "<"+there+">; rel=next")
			fmt.Fprint(w, one)
		case "/child/":
			fmt.Fprintf(w, `[{"url":%q}]`, there)
		default:
			http.Redirect(w, r, there, http.StatusTemporaryRedirect)
		}
	})
	for name, s := range credentials {
		for path, more := range map[string]settings{"/link": nil, "/redirect": nil, "/child": {"child_url": "{url}"}} {
			seen = nil
			d := daemon(home+path, polltest.With(s, more))
			if err := d.Read(t); !errors.Is(err, poll.ErrOtherHost) || len(seen) > 0 || leaks(err.Error()) {
				t.Fatal(name, path, err, seen)
			}
			d.Settings["other_hosts"] = strings.TrimPrefix(other, "http://")
			if err := d.Read(t); err != nil || len(seen) != 1 || leaks(seen[0]) {
				t.Fatal(name, path, err, seen)
			}
		}
	}
	seen = nil
	d := daemon(home, settings{"body": `{"key":"s3cret"}`, "other_hosts": strings.TrimPrefix(other, "http://")})
	if err := d.Read(t); !errors.Is(err, poll.ErrOtherHost) || len(seen) > 0 {
		t.Fatal(err, seen)
	}
}

// guarded starts an API that takes the current access token.
func guarded(t *testing.T, tokens *polltest.TokenServer, api http.HandlerFunc, more settings) *polltest.Daemon {
	return daemon(serve(t, func(w http.ResponseWriter, r *http.Request) {
		if !tokens.Accepts(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")) {
			http.Error(w, shown(r), http.StatusUnauthorized)
			return
		}
		api(w, r)
	}), polltest.With(settings{"token_url": serve(t, tokens.ServeHTTP), "client_id": polltest.ClientID, "client_secret": polltest.ClientSecret}, more))
}

func TestClientCredentials(t *testing.T) {
	for _, inBody := range []bool{false, true} {
		tokens := &polltest.TokenServer{InBody: inBody}
		api := newTable(5)
		api.before = func(offset int) bool {
			if offset == 2 {
				tokens.Expire()
			}
			return false
		}
		d := guarded(t, tokens, api.ServeHTTP, settings{"scopes": []string{"a", "b"}, "token_params": settings{"audience": "c"}})
		d.Settings["token_url"] = serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.PostFormValue("scope") != "a b" || r.PostFormValue("audience") != "c" {
				t.Error(r.PostForm)
			}
			tokens.ServeHTTP(w, r)
		})
		if d.Want(t, "id", "1 2 3 4 5"); tokens.Issued() != 2 {
			t.Errorf("%d tokens", tokens.Issued())
		}
		d.Settings["client_secret"] = key
		polltest.WantError(t, d.Check(t), `"client_secret"`, "invalid_client not [secret]")
	}
}

func TestARotatedTokenIsSavedBeforeItIsUsed(t *testing.T) {
	tokens := &polltest.TokenServer{}
	var d *polltest.Daemon
	d = guarded(t, tokens, func(w http.ResponseWriter, _ *http.Request) {
		if heir := fmt.Sprint("refresh-token-", tokens.Issued()); !strings.Contains(fmt.Sprint(d.Secrets), heir) {
			t.Errorf("%s is not among %v", heir, d.Secrets)
		}
		fmt.Fprint(w, two)
	}, settings{"refresh_token": polltest.RefreshToken})

	source, err := d.New()
	if err != nil {
		t.Fatal(err)
	}
	if polltest.WantError(t, source.Check(t.Context()), "saving the refresh token"); tokens.Issued() > 0 {
		t.Fatal("the token was spent, though its heir could not be saved")
	}

	d.Want(t, "id", "3")
	if d.Want(t, "id", "3"); tokens.Issued() != 1 {
		t.Error("the saved access token was not used")
	}
	tokens.Expire()
	d.Checkpoint = nil
	d.Want(t, "id", "3")

	tokens.Authorize("a-new-consent")
	polltest.WantError(t, d.Read(t), `"refresh_token"`, "invalid_grant not [secret]", "set a new one")
	d.Settings["refresh_token"] = "a-new-consent"
	d.Want(t, "id", "3")

	d.Settings["refresh_token"] = "a-typing-slip"
	polltest.WantError(t, d.Read(t), "invalid_grant")
	tokens.Expire()
	d.Settings["refresh_token"] = "a-new-consent"
	d.Want(t, "id", "3")
}

func TestBadSettings(t *testing.T) {
	for _, c := range []struct {
		blamed string
		settings
	}{
		{"url", settings{"url": "api.example.com"}},
		{"url", settings{"url": "https://ann:s3cret@api.example.com"}},
		{"url", settings{"url": "https://api.example.com?since={cursor}"}},
		{"body", settings{"body": "a=s3cret"}},
		{"next", settings{"paging": "cursor"}},
		{"first_page", settings{"paging": "page"}},
		{"paging", settings{"next": "next"}},
		{"paging", settings{"page_param": "p"}},
		{"cursor", settings{"cursor": "at"}},
		{"cursor", settings{"params": settings{"a": "{cursor}"}}},
		{"start", settings{"cursor": "at", "body": `{"a":"{cursor}"}`}},
		{"start", polltest.With(incremental, settings{"start": "May"})},
		{"child_url", settings{"child_url": "/lines"}},
		{"api_key", settings{"api_key_param": "k"}},
		{"token", settings{"token": "s3cret", "username": "ann"}},
		{"headers", settings{"headers": settings{"A": "s3cret\r\nB: c"}}},
		{"token_url", settings{"client_id": "a", "client_secret": "s3cret"}},
		{"other_hosts", settings{"other_hosts": "https://example.com"}},
	} {
		_, err := daemon("https://api.example.com", c.settings).New()
		if polltest.WantError(t, err, fmt.Sprintf("setting %q", c.blamed)); leaks(err.Error()) {
			t.Error(err)
		}
	}
}
