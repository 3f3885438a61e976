package http

import (
	"cmp"
	"encoding/base64"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/poll"
)

// Settings is a source's config block.
type Settings struct {
	URL     string            `setting:"url,required" doc:"The address of the first page."`
	Params  map[string]string `setting:"params" doc:"Query parameters. A value may hold {cursor}."`
	Headers map[string]string `setting:"headers,secret" doc:"Headers for every request to the API's host."`
	Body    string            `setting:"body" doc:"JSON to POST instead of a GET. It may hold {cursor} and \"{page}\"."`

	Records         string   `setting:"records" doc:"The path of the records in a reply, such as \"data.orders\"; \".\" if the reply is one record."`
	RecordsOptional bool     `setting:"records_optional" doc:"Whether the API leaves that path out when there are no records."`
	Errors          []string `setting:"errors" default:"errors,error" doc:"Paths at which a successful reply reports a failure."`

	Paging    string `setting:"paging" oneof:"link,url,cursor,offset,page,none" doc:"How to get the next page. By default a Link header is followed."`
	Next      string `setting:"next" doc:"The path of the next page's address or token in a reply."`
	PageParam string `setting:"page_param" doc:"The query parameter for the token, offset or page number. By default it is named as the paging is."`
	FirstPage string `setting:"first_page" oneof:"0,1" doc:"The number of the first page, if pages are asked for by number."`
	More      string `setting:"more" doc:"The path of a flag that is false on the last page."`
	Total     string `setting:"total" doc:"The path of the number of records on all pages."`

	Cursor       string        `setting:"cursor" doc:"The path in a record of the time when it last changed."`
	CursorFormat string        `setting:"cursor_format" oneof:"time,date,unix,unix_ms,integer" doc:"How {cursor} is written. By default it is a time, as the records write it."`
	Start        string        `setting:"start" doc:"The value of {cursor} in the first read."`
	Overlap      time.Duration `setting:"overlap" default:"10m" doc:"How far behind the cursor a read begins."`
	OverlapCount int           `setting:"overlap_count" default:"100" doc:"The same for an integer cursor."`

	ChildURL     string `setting:"child_url" doc:"An address to read for each record, with its fields in braces: \"/orders/{id}/lines\"."`
	ChildField   string `setting:"child_field" default:"children" doc:"The field that is added to each record for the reply."`
	ChildRecords string `setting:"child_records" doc:"The path of the data in a child's reply."`
	ChildPaging  string `setting:"child_paging" oneof:"link,url,cursor,offset,page,none" doc:"How a child list is paged. By default as the records are."`

	APIKey       string            `setting:"api_key,secret" doc:"An API key."`
	APIKeyHeader string            `setting:"api_key_header" doc:"The header for the key. The default is X-API-Key."`
	APIKeyParam  string            `setting:"api_key_param" doc:"The query parameter for the key, instead of a header."`
	Username     string            `setting:"username" doc:"The user, for basic authentication."`
	Password     string            `setting:"password,secret" doc:"The password, for basic authentication."`
	Token        string            `setting:"token,secret" doc:"A bearer token."`
	TokenURL     string            `setting:"token_url" doc:"The OAuth2 token endpoint."`
	ClientID     string            `setting:"client_id" doc:"The OAuth2 client's ID."`
	ClientSecret string            `setting:"client_secret,secret" doc:"The OAuth2 client's secret."`
	RefreshToken string            `setting:"refresh_token,secret" doc:"An OAuth2 refresh token. Without one, the client credentials grant is used."`
	Scopes       []string          `setting:"scopes" doc:"The scopes to ask for with client credentials."`
	TokenParams  map[string]string `setting:"token_params" doc:"More parameters for client credentials, such as audience."`

	OtherHosts        []string `setting:"other_hosts" doc:"Hosts to which links and redirects may lead. They get no credentials or headers."`
	RequestsPerMinute int      `setting:"requests_per_minute" doc:"The most requests to send in a minute. By default there is no limit."`
	poll.Limits
}

// problems gathers what is wrong with the settings.
type problems []error

func (p *problems) blameIf(wrong bool, setting, reason string) {
	if wrong {
		*p = append(*p, &sdk.SettingError{Setting: setting, Reason: reason})
	}
}

// New checks the settings and contacts nothing.
func New(s Settings) (sdk.Source, error) {
	home, err := poll.Address("url", s.URL)
	p := problems{err, s.Validate()}
	s.checkRequest(&p)
	s.checkPaging(&p)
	s.checkCursor(&p)
	src := &source{Settings: s, client: s.newClient(&p)}
	if src.client.Home = home; home != nil {
		src.client.Secrets = append(src.client.Secrets, s.keysInQuery(home)...)
		s.checkChild(&p, home)
	}
	if err := errors.Join(p...); err != nil {
		return nil, err
	}
	return src, nil
}

func (s *Settings) checkRequest(p *problems) {
	if s.Body != "" {
		_, err := poll.Parse([]byte(strings.ReplaceAll(s.Body, cursorMark, "0")))
		p.blameIf(err != nil, "body", "must be JSON")
	}
	p.blameIf(strings.Contains(s.URL, cursorMark), "url", "must not hold {cursor}; move that parameter to params")
	p.blameIf(strings.Contains(strings.ReplaceAll(s.Body, pageMark, ""), "{page}"), "body", `must hold {page} as a whole string, in quotes`)
	p.blameIf(s.RequestsPerMinute < 0, "requests_per_minute", "must not be negative")
	p.blameIf(slices.ContainsFunc(s.OtherHosts, func(host string) bool { return strings.ContainsAny(host, "/*") }),
		"other_hosts", `must list hosts such as "files.example.com" or "example.com:8443"`)
}

func (s *Settings) checkPaging(p *problems) {
	byNext := func(paging string) bool { return paging == "url" || paging == "cursor" }
	needsNext := byNext(s.Paging) || byNext(s.ChildPaging)
	p.blameIf(needsNext && s.Next == "", "next", `is required with this paging: the path of the next page's address or token, such as "meta.next"`)
	p.blameIf((s.Paging == "page" || s.ChildPaging == "page") && s.FirstPage == "", "first_page", "is required with this paging: 0 or 1, as the API counts")
	p.blameIf(!needsNext && s.Next != "", "paging", `must be "url" or "cursor", to say what next holds`)
	p.blameIf(!sendsPosition(s.Paging) && (strings.Contains(s.Body, pageMark) || s.PageParam != "" && !sendsPosition(s.ChildPaging)),
		"paging", `must be "cursor", "offset" or "page", to say what is sent for a page`)
}

func (s *Settings) checkCursor(p *problems) {
	inBody := strings.Contains(s.Body, cursorMark)
	used := inBody || slices.ContainsFunc(slices.Collect(maps.Values(s.Params)), func(v string) bool { return strings.Contains(v, cursorMark) })
	p.blameIf(s.Cursor != "" && !used, "cursor", `is never sent; put {cursor} into params or body, as in params = { updated_since = "{cursor}" }`)
	p.blameIf(s.Cursor == "" && (used || s.Start != ""), "cursor", `is required with {cursor} or start: a path in each record, such as "updated_at"`)
	p.blameIf(inBody && s.Start == "", "start", "is required when body holds {cursor}")
	p.blameIf(s.OverlapCount < 0, "overlap_count", "must not be negative")
	if s.Start != "" {
		_, err := s.readCursor(s.Start)
		p.blameIf(err != nil, "start", `must be a time such as "2026-01-01T00:00:00Z", or a number that cursor_format explains`)
	}
}

func (s *Settings) checkChild(p *problems, home *url.URL) {
	if s.ChildURL == "" {
		p.blameIf(s.ChildRecords != "" || s.ChildPaging != "", "child_url", "is required with child_records or child_paging")
		return
	}
	p.blameIf(!placeholder.MatchString(s.ChildURL), "child_url", `must hold a field of the record in braces, as "/orders/{id}/lines" does`)
	_, err := poll.Resolve(home, placeholder.ReplaceAllString(s.ChildURL, "1"))
	p.blameIf(err != nil, "child_url", "must be an address or a path")
	p.blameIf(s.ChildField == "", "child_field", "must not be empty")
}

func (s *Settings) newClient(p *problems) *poll.Client {
	// A secret that was read from a file ends with a newline.
	for _, secret := range []*string{&s.APIKey, &s.Token, &s.ClientSecret, &s.RefreshToken} {
		*secret = strings.TrimSpace(*secret)
	}
	c := &poll.Client{
		Limits: s.Limits, Others: s.OtherHosts, Header: http.Header{},
		Secrets: []string{s.APIKey, s.Password, s.Token, s.ClientSecret, s.RefreshToken},
	}
	if s.RequestsPerMinute > 0 {
		c.Gap = time.Minute / time.Duration(s.RequestsPerMinute)
	}
	set := func(setting, name, value string) {
		p.blameIf(!httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value), setting, "has a character that a header cannot hold")
		p.blameIf(c.Header.Get(name) != "", setting, "would replace the "+name+" header, which another setting gives; keep one")
		c.Header.Set(name, value)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		value := strings.TrimSpace(s.Headers[name])
		set("headers", name, value)
		if secretName.MatchString(name) {
			_, afterScheme, _ := strings.Cut(value, " ")
			c.Secrets = append(c.Secrets, value, afterScheme)
		}
	}
	// net/http decompresses only what it has asked for itself.
	c.Header.Del("Accept-Encoding")

	p.blameIf(s.APIKey == "" && s.APIKeyHeader+s.APIKeyParam != "", "api_key", "is required with api_key_header or api_key_param")
	p.blameIf(s.APIKeyHeader != "" && s.APIKeyParam != "", "api_key_param", "cannot be set together with api_key_header")
	if s.APIKeyParam != "" {
		c.Query = map[string]string{s.APIKeyParam: s.APIKey}
	} else if s.APIKey != "" {
		set("api_key", cmp.Or(s.APIKeyHeader, "X-API-Key"), s.APIKey)
	}
	if s.Username+s.Password != "" {
		basic := base64.StdEncoding.EncodeToString([]byte(s.Username + ":" + s.Password))
		set("username", "Authorization", "Basic "+basic)
		if c.Secrets = append(c.Secrets, basic); s.Password == "" {
			c.Secrets = append(c.Secrets, s.Username) // it is a key
		}
	}
	if s.Token != "" {
		token := strings.TrimPrefix(s.Token, "Bearer ")
		set("token", "Authorization", "Bearer "+token)
		c.Secrets = append(c.Secrets, token)
	}
	if s.TokenURL+s.ClientID+s.ClientSecret+s.RefreshToken != "" {
		p.blameIf(c.Header.Get("Authorization") != "", "token_url", "cannot be set together with token, username or an Authorization header")
		c.OAuth = s.newOAuth(p)
		c.Secrets = append(c.Secrets, base64.StdEncoding.EncodeToString([]byte(url.QueryEscape(s.ClientID)+":"+url.QueryEscape(s.ClientSecret))))
	}
	return c
}

func (s *Settings) newOAuth(p *problems) *poll.OAuth {
	endpoint, err := poll.Address("token_url", s.TokenURL)
	*p = append(*p, err)
	p.blameIf(s.ClientID == "", "client_id", "is required for OAuth2")
	p.blameIf(s.ClientSecret+s.RefreshToken == "", "client_secret", "is required for OAuth2, unless there is a refresh_token")
	p.blameIf(s.RefreshToken != "" && len(s.Scopes)+len(s.TokenParams) > 0, "refresh_token", "brings its own scopes; remove scopes and token_params")
	o := &poll.OAuth{
		TokenURL: endpoint, ClientID: s.ClientID, ClientSecret: s.ClientSecret, RefreshToken: s.RefreshToken,
		Scopes: s.Scopes, Params: url.Values{}, InBody: s.ClientSecret == "",
	}
	for name, value := range s.TokenParams {
		o.Params.Set(name, value)
	}
	return o
}

var secretName = regexp.MustCompile(`(?i)key|token|secret|pass|auth|sig|cookie`)

// keysInQuery finds the keys that a user has written into url or params.
func (s *Settings) keysInQuery(home *url.URL) (keys []string) {
	query := home.Query()
	for name, value := range s.Params {
		query.Add(name, value)
	}
	for name, values := range query {
		if secretName.MatchString(name) {
			keys = append(keys, values...)
		}
	}
	return keys
}
