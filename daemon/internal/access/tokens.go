package access

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reprise-data/reprise/daemon/internal/engine"
	"github.com/reprise-data/reprise/daemon/internal/store"
)

// The errors of a call that does not say who makes it.
var (
	ErrNoToken  = Unauthenticated("this needs a token: send the header Authorization: Bearer TOKEN")
	errBadToken = Unauthenticated("the token is not known here, or has been revoked; `reprise token create` makes one")
)

// Unauthenticated is the error of a missing or wrong token or signature.
type Unauthenticated string

func (e Unauthenticated) Error() string { return string(e) }

// ErrNameTaken says that a token has the name already.
var ErrNameTaken = errors.New("there is already a token of that name; revoke it first, or choose another")

// Tokens are those of one engine's store. They are safe for concurrent use.
type Tokens struct {
	Engine *engine.Engine

	changing sync.Mutex
	// callers spares each call a read of the store. A token has 130 random bits, so a
	// quick hash is enough, and the time of a look-up by hash gives nothing away.
	callers atomic.Pointer[map[[32]byte]*Caller]
}

// Identify returns the caller who has sent an Authorization header. Load comes first.
func (t *Tokens) Identify(header string) (*Caller, error) {
	scheme, token, _ := strings.Cut(header, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return nil, ErrNoToken
	}
	if c := (*t.callers.Load())[sha256.Sum256([]byte(strings.TrimSpace(token)))]; c != nil {
		return c, nil
	}
	return nil, errBadToken
}

// List returns the tokens in the order of their names. It creates no store.
func (t *Tokens) List() ([]*store.Token, error) {
	if !store.Exists(t.Engine.Data) {
		return nil, nil
	}
	s, err := t.Engine.Store()
	if err != nil {
		return nil, err
	}
	snapshot := s.Snapshot()
	defer snapshot.Close()
	return snapshot.Tokens()
}

// Load reads the tokens that Identify knows.
func (t *Tokens) Load() error {
	tokens, err := t.List()
	if err != nil {
		return err
	}
	callers := map[[32]byte]*Caller{}
	for _, token := range tokens {
		callers[token.Hash] = &Caller{Name: token.Name, Role: RoleNamed(token.Role), Sources: token.Sources}
	}
	t.callers.Store(&callers)
	return nil
}

// change gives do the token of a name, or nil.
func (t *Tokens) change(name string, do func(s *store.Store, found *store.Token) error) error {
	t.changing.Lock()
	defer t.changing.Unlock()
	s, err := t.Engine.Store()
	if err != nil {
		return err
	}
	tokens, err := t.List()
	if err != nil {
		return err
	}
	var found *store.Token
	if i := slices.IndexFunc(tokens, func(token *store.Token) bool { return token.Name == name }); i >= 0 {
		found = tokens[i]
	}
	if err := do(s, found); err != nil {
		return err
	}
	return t.Load()
}

var (
	// A token's name has no colon, so it cannot pass for a local user or a signal.
	tokenName  = regexp.MustCompile(`^\w[\w.@-]*$`)
	sourceName = regexp.MustCompile(`^\w+$`)
)

// IsToken reports whether a text has a token in it.
var IsToken = regexp.MustCompile(`reprise_[A-Z2-7]{26}`).MatchString

// Create makes a token, and returns it with what is kept of it.
func (t *Tokens) Create(name, role string, sources []string, by string) (secret string, token *store.Token, err error) {
	switch r := RoleNamed(strings.ToLower(role)); {
	case len(name) > 64 || !tokenName.MatchString(name):
		err = engine.BadRequest("a token's name is up to 64 letters, digits and . _ - @")
	case r == Nobody:
		err = engine.BadRequest("give the token a role: ingest, viewer, editor or admin")
	case r == Ingest && len(sources) == 0:
		err = engine.BadRequest("an ingest token pushes only to the sources that it names; name at least one")
	case r != Ingest && len(sources) > 0:
		err = engine.BadRequest(fmt.Sprintf("only an ingest token is limited to sources; the %s role covers the whole pipeline", r))
	case slices.ContainsFunc(sources, func(s string) bool { return len(s) > 255 || !sourceName.MatchString(s) }):
		err = engine.BadRequest("a source's name is letters, digits and _")
	default:
		secret = "reprise_" + rand.Text()
		token = &store.Token{Name: name, Hash: sha256.Sum256([]byte(secret)), Role: r.String(), Sources: sources, CreatedAt: time.Now().UTC(), CreatedBy: by}
		err = t.change(name, func(s *store.Store, found *store.Token) error {
			if found != nil {
				return ErrNameTaken
			}
			return s.SaveToken(token)
		})
	}
	return secret, token, err
}

// Revoke deletes a token, and returns what was kept of it.
func (t *Tokens) Revoke(name string) (token *store.Token, err error) {
	err = t.change(name, func(s *store.Store, found *store.Token) error {
		if token = found; found == nil {
			// The name is not repeated: it may be the token itself, given by mistake.
			return engine.NotFound("there is no token of that name; `reprise token list` shows the names")
		}
		return s.DeleteToken(name)
	})
	return token, err
}
