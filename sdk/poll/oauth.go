package poll

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/reprise-data/reprise/sdk"
)

// OAuth gets access tokens: by the refresh token if there is one, and else by
// the client's credentials. The settings that it blames are client_secret and
// refresh_token.
type OAuth struct {
	TokenURL               *url.URL
	ClientID, ClientSecret string
	RefreshToken           string
	Scopes                 []string
	// Params go with a request for the client credentials grant.
	Params url.Values
	// InBody is set if the client's credentials are known to go in the body.
	// Otherwise basic authentication is tried first.
	InBody bool
	// Header carries the access token. By default it goes as a bearer token.
	Header string

	token   token
	refused string // the last access token that the API turned down
}

type token struct {
	AccessToken  string `json:"access_token,omitzero"`
	RefreshToken string `json:"refresh_token,omitzero"`
	RenewAt      int64  `json:"renew_at,omitzero"` // Unix time; 0 for never
}

func (o *OAuth) usable() bool {
	t := o.token
	return t.AccessToken != "" && t.AccessToken != o.refused && (t.RenewAt == 0 || time.Now().Unix() < t.RenewAt)
}

func (c *Client) authorize(ctx context.Context, header http.Header) error {
	o := c.OAuth
	if !o.usable() {
		renew := c.grant
		if o.RefreshToken != "" {
			renew = c.refresh
		}
		if err := renew(ctx); err != nil {
			return err
		}
	}
	if o.Header != "" {
		header.Set(o.Header, o.token.AccessToken)
	} else {
		header.Set("Authorization", "Bearer "+o.token.AccessToken)
	}
	return nil
}

func (o *OAuth) style() oauth2.AuthStyle {
	if o.InBody {
		return oauth2.AuthStyleInParams
	}
	return oauth2.AuthStyleAutoDetect
}

func (c *Client) grant(ctx context.Context) (err error) {
	o := c.OAuth
	config := clientcredentials.Config{
		ClientID: o.ClientID, ClientSecret: o.ClientSecret, TokenURL: o.TokenURL.String(),
		Scopes: o.Scopes, EndpointParams: o.Params, AuthStyle: o.style(),
	}
	o.token, err = c.exchange(ctx, config.Token)
	return err
}

// refresh uses the latest token that descends from the one in the settings. Its
// name is made from that one, so a new token in the settings takes over at once,
// and a rollback finds the old one's heir.
func (c *Client) refresh(ctx context.Context) error {
	o := c.OAuth
	name := "oauth-" + Fingerprint(o.ClientID, o.RefreshToken)
	o.token = token{RefreshToken: o.RefreshToken}
	if saved, ok := sdk.LoadSecret(ctx, name); !ok {
		// A token that works once must not be spent if its heir cannot be kept.
		if err := save(ctx, name, o.token); err != nil {
			return err
		}
	} else if json.Unmarshal([]byte(saved), &o.token) != nil {
		return sdk.Blame("refresh_token", "the token that was saved in its place is unreadable; set a new one")
	}
	c.Secrets = append(c.Secrets, o.token.AccessToken, o.token.RefreshToken)
	if o.usable() {
		return nil
	}
	config := oauth2.Config{
		ClientID: o.ClientID, ClientSecret: o.ClientSecret,
		Endpoint: oauth2.Endpoint{TokenURL: o.TokenURL.String(), AuthStyle: o.style()},
	}
	// Giving up on the answer would lose the only token that still works.
	fresh, err := c.exchange(context.WithoutCancel(ctx), func(ctx context.Context) (*oauth2.Token, error) {
		return config.TokenSource(ctx, &oauth2.Token{RefreshToken: o.token.RefreshToken}).Token()
	})
	if err == nil {
		err = save(ctx, name, fresh)
	}
	if err == nil {
		o.token = fresh
	}
	return err
}

func save(ctx context.Context, name string, t token) error {
	text, err := json.Marshal(t)
	if err == nil {
		err = sdk.SaveSecret(ctx, name, string(text))
	}
	if err != nil {
		return fmt.Errorf("saving the refresh token: %w", err)
	}
	return nil
}

func (c *Client) exchange(ctx context.Context, ask func(context.Context) (*oauth2.Token, error)) (token, error) {
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, oauth2.HTTPClient, transport), c.Timeout)
	defer cancel()
	given, err := ask(ctx)
	if err != nil {
		return token{}, c.noToken(err)
	}
	c.OAuth.refused = ""
	c.Secrets = append(c.Secrets, given.AccessToken, given.RefreshToken)
	t := token{AccessToken: given.AccessToken, RefreshToken: given.RefreshToken}
	if !given.Expiry.IsZero() {
		t.RenewAt = given.Expiry.Add(-min(time.Minute, time.Until(given.Expiry)/2)).Unix()
	}
	return t, nil
}

func (c *Client) noToken(err error) error {
	host := c.OAuth.TokenURL.Host
	refused, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return c.unreachable(host, err)
	}
	response := refused.Response
	c.Pause(askedWait(response.Header, time.Now()))
	if err := c.refusal(host, response.StatusCode, response.Header, nil); sdk.IsRetryable(err) {
		return fmt.Errorf("asking for a token: %w", err)
	}
	// The rest of the body could hold a token that is not yet known to be a secret.
	said := cmp.Or(c.Quote([]byte(refused.ErrorCode+" "+refused.ErrorDescription)), "status "+fmt.Sprint(response.StatusCode))
	if c.OAuth.RefreshToken != "" && refused.ErrorCode != "invalid_client" {
		return sdk.Blame("refresh_token", "%s refused it (%s); if it has expired, or something else has used it, set a new one", host, said)
	}
	return sdk.Blame("client_secret", "%s gave no token (%s); check the client's ID and secret", host, said)
}
