// Package polltest helps to test a source that polls, in the test's own process.
package polltest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/sdktest"
)

// Settings is a config block.
type Settings = map[string]any

// With returns settings with some replaced. Nil leaves one out.
func With(settings, changes Settings) Settings {
	merged := Settings{}
	maps.Copy(merged, settings)
	maps.Copy(merged, changes)
	return merged
}

// Daemon runs a source again and again, each time newly made, and keeps only
// what the real daemon would: committed records, the checkpoint and secrets.
type Daemon struct {
	Role     *sdk.Role[sdk.Source]
	Settings Settings
	Snapshot bool

	Checkpoint []byte
	Secrets    map[string]string
	// The rest tell of the last read or check.
	Records, Rejected, Places, Warnings []string
	Commits                             int
	Missed                              bool // by one of the warnings
}

// New makes the source.
func (d *Daemon) New() (sdk.Source, error) {
	settings, err := json.Marshal(d.Settings)
	if err != nil {
		return nil, err
	}
	return d.Role.New(settings)
}

func (d *Daemon) start(t testing.TB) (context.Context, sdk.Source) {
	t.Helper()
	source, err := d.New()
	if err != nil {
		t.Fatal(err)
	}
	if d.Secrets == nil {
		d.Secrets = map[string]string{}
	}
	d.Records, d.Rejected, d.Places, d.Warnings, d.Commits = nil, nil, nil, nil, 0
	ctx := sdk.WithWarnings(t.Context(), func(w sdk.Warning) { d.Warnings, d.Missed = append(d.Warnings, w.Text), d.Missed || w.Missed })
	if d.Missed = false; d.Snapshot {
		ctx = sdk.WithSnapshot(ctx)
	}
	return sdk.WithSecrets(ctx, d.Secrets), source
}

// Check runs the source's check.
func (d *Daemon) Check(t testing.TB) error {
	t.Helper()
	ctx, source := d.start(t)
	return source.Check(ctx)
}

// Read reads from the last checkpoint.
func (d *Daemon) Read(t testing.TB) error {
	t.Helper()
	ctx, source := d.start(t)
	return source.Read(ctx, d.Checkpoint, &sdktest.Collector{Stored: d.store})
}

// Want reads, and fails the test unless the records have these values of a
// field: in order, and with spaces between.
func (d *Daemon) Want(t testing.TB, field, want string) {
	t.Helper()
	if err := d.Read(t); err != nil {
		t.Fatal(err)
	}
	if got := d.Values(t, field); got != want {
		t.Fatalf("the records have the %s %q, want %q", field, got, want)
	}
}

// Values returns a field of each record of the last read, with spaces between.
func (d *Daemon) Values(t testing.TB, field string) string {
	t.Helper()
	var values []string
	for _, record := range d.Records {
		var fields map[string]json.RawMessage
		if err := json.Unmarshal([]byte(record), &fields); err != nil {
			t.Fatalf("the record %s: %v", record, err)
		}
		values = append(values, strings.Trim(string(fields[field]), `"`))
	}
	return strings.Join(values, " ")
}

// WantError fails the test unless err holds each of the texts.
func WantError(t testing.TB, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Fatalf("the error is %v, want one with %q", err, text)
		}
	}
}

func (d *Daemon) store(batch []sdktest.Item, checkpoint []byte) {
	for _, item := range batch {
		if item.Deleted || item.Reason != "" {
			d.Rejected = append(d.Rejected, cmp.Or(item.Reason, "a deletion"))
			continue
		}
		if len(d.Places) == 0 || d.Places[len(d.Places)-1] != item.Origin {
			d.Places = append(d.Places, item.Origin)
		}
		d.Records = append(d.Records, item.Text)
	}
	d.Checkpoint = checkpoint
	d.Commits++
}

// The credentials that a TokenServer knows at first.
const (
	ClientID     = "the-client"
	ClientSecret = "the client/secret"
	RefreshToken = "refresh-token-0"
)

// TokenServer is an OAuth2 token endpoint whose refresh tokens work once.
type TokenServer struct {
	// InBody is set if it knows no basic authentication.
	InBody bool

	mu              sync.Mutex
	issued          int
	access, refresh string
}

func (s *TokenServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refresh == "" {
		s.refresh = RefreshToken
	}
	w.Header().Set("Content-Type", "application/json")
	id, secret, _ := r.BasicAuth()
	known := !s.InBody && id == ClientID && secret == "the+client%2Fsecret" ||
		r.PostFormValue("client_id") == ClientID && r.PostFormValue("client_secret") == ClientSecret
	grant := r.PostFormValue("grant_type")
	switch {
	case !known:
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"error":"invalid_client","error_description":%q}`, "not "+r.PostFormValue("client_secret"))
	case grant == "client_credentials":
		s.issue()
		fmt.Fprintf(w, `{"access_token":%q,"expires_in":86399}`, s.access)
	case grant == "refresh_token" && r.PostFormValue("refresh_token") == s.refresh:
		s.issue()
		s.refresh = fmt.Sprint("refresh-token-", s.issued)
		fmt.Fprintf(w, `{"access_token":%q,"expires_in":3600,"refresh_token":%q}`, s.access, s.refresh)
	default:
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error":"invalid_grant","error_description":%q}`, "not "+r.PostFormValue("refresh_token"))
	}
}

func (s *TokenServer) issue() {
	s.issued++
	s.access = fmt.Sprint("access-token-", s.issued)
}

// Accepts reports whether an access token is the current one.
func (s *TokenServer) Accepts(token string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return token != "" && token == s.access
}

// Issued is the number of access tokens so far.
func (s *TokenServer) Issued() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.issued
}

// Expire ends the current access token.
func (s *TokenServer) Expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.access = ""
}

// Authorize ends all tokens and gives out a refresh token, as a new consent does.
func (s *TokenServer) Authorize(refreshToken string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.access, s.refresh = "", refreshToken
}
