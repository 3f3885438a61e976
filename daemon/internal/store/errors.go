package store

import (
	"math"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/reprise-data/reprise/daemon/internal/mapping"
)

// A Rejection is input that could not become a version.
type Rejection struct {
	Origin  string    `json:"origin"`
	Line    int64     `json:"line"`
	Field   string    `json:"field"` // the rule that failed; empty if the input is not a record
	Message string    `json:"message"`
	Raw     []byte    `json:"raw"`
	At      time.Time `json:"at"`
	// Deleted says that the connector sent it as a deletion.
	Deleted bool `json:"deleted"`
}

// key sorts by place, and is the same when the same input is read again.
func (r *Rejection) key(source string) key {
	origin := r.Origin[:min(len(r.Origin), 256)]
	return append(append(rejectedKey(source), origin...), 0).number(uint64(r.Line)).number(xxh3.Hash(r.Raw) ^ xxh3.HashString(r.Origin))
}

// Reject keeps input with the reason why it was not taken.
func (a *Appender) Reject(r *Rejection) error {
	r.At = time.UnixMicro(a.now).UTC()
	return a.setJSON(r.key(a.source), r)
}

// Unreject forgets a rejection, so that its input can be offered again.
func (a *Appender) Unreject(r *Rejection) error { return a.delete(r.key(a.source)) }

// A Mark is a place in a list, from which a later visit can go on. Nil is the start.
type Mark []byte

// Rejections visits what a source has rejected, by place.
func (s *Snapshot) Rejections(source string, from Mark, visit func(*Rejection, Mark) error) error {
	return scanFrom(s.txn, rejectedKey(source), from, visit)
}

func scanFrom[T any](t *txn, prefix key, from Mark, visit func(*T, Mark) error) error {
	return scanJSON(t, prefix, append(prefix, from...), func(k []byte, v *T) error {
		return visit(v, append(Mark(nil), k[len(prefix):]...))
	})
}

// CountRejections counts what a source has rejected.
func (s *Snapshot) CountRejections(source string) (int64, error) {
	return s.count(rejectedKey(source), math.MaxInt64)
}

// DiscardRejections deletes what a source has rejected, and counts it.
func (s *Store) DiscardRejections(source string) (int64, error) {
	return s.deleteAll(rejectedKey(source))
}

// A Subject is what an error is listed for: a record, or one version of it.
type Subject struct {
	Source string `json:"source"`
	ID     string `json:"id"`
	Only   Seq    `json:"only"` // 0 for the record as a whole
}

func (s Subject) key(owner string) key { return errorsKey(owner, s.Source).text(s.ID).number(s.Only) }

// An Error says why a version could not be mapped. Errors belong to an owner: the ID
// of a table, or of a side of a link.
type Error struct {
	Subject `json:"subject"`
	Seq     Seq       `json:"seq"`
	Version int64     `json:"version"`
	Origin  string    `json:"origin"`
	Line    int64     `json:"line"`
	Model   string    `json:"model"`
	Field   string    `json:"field"`
	Message string    `json:"message"`
	At      time.Time `json:"at"`
}

// NewError returns the entry for a version's error.
func NewError(subject Subject, v *Version, err error) Error {
	const most = 600 // bytes of each text, so that an error stays small whatever it quotes
	cut := func(text string) string { return strings.ToValidUTF8(text[:min(len(text), most)], "") }
	cause := mapping.Cause(err)
	subject.ID = strings.Clone(subject.ID)
	return Error{subject, v.Seq, v.Number, cut(v.Origin), v.Line, cause.Model, cut(cause.Field), cut(cause.Err.Error()), time.Now().UTC()}
}

// ErrorChanges are errors to list, and subjects whose errors are over.
type ErrorChanges struct {
	Listed  []Error   `json:"listed"`
	Cleared []Subject `json:"cleared"`
}

// Add adds later changes.
func (c *ErrorChanges) Add(later ErrorChanges) {
	c.Listed, c.Cleared = append(c.Listed, later.Listed...), append(c.Cleared, later.Cleared...)
}

// Bytes estimates what the changes take of memory.
func (c *ErrorChanges) Bytes() (n int) {
	const overhead = 400
	for _, e := range c.Listed {
		n += overhead + 3*len(e.ID) + 2*(len(e.Message)+len(e.Field)+len(e.Origin))
	}
	for _, s := range c.Cleared {
		n += overhead + len(s.ID)
	}
	return n
}

func (c *ErrorChanges) apply(t *txn, owner string) error {
	for _, s := range c.Cleared {
		if err := t.delete(s.key(owner)); err != nil {
			return err
		}
	}
	for _, e := range c.Listed {
		if err := t.setJSON(e.key(owner), e); err != nil {
			return err
		}
	}
	return nil
}

// Errors visits an owner's errors for a source.
func (s *Snapshot) Errors(owner, source string, from Mark, visit func(*Error, Mark) error) error {
	return scanFrom(s.txn, errorsKey(owner, source), from, visit)
}

// Errored returns the positions of the versions for which an owner lists errors.
func (s *Snapshot) Errored(owner, source string) (*Seqs, error) {
	seqs := Range(0, 0)
	return seqs, scanJSON(s.txn, errorsKey(owner, source), nil, func(_ []byte, e *Error) error {
		seqs.Add(e.Seq)
		return nil
	})
}

// CountErrors counts an owner's errors for a source, but no more than most.
func (s *Snapshot) CountErrors(owner, source string, most int64) (int64, error) {
	return s.count(errorsKey(owner, source), most)
}

// HasError reports whether an owner lists an error for a subject.
func (s *Snapshot) HasError(owner string, subject Subject) (bool, error) {
	data, err := s.get(subject.key(owner))
	return data != nil, err
}
