package store

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dgraph-io/badger/v4"

	"github.com/reprise-data/reprise/daemon/internal/value"
)

// A Stage is how far the forgetting of some records has got. Each can be done again.
type Stage string

// The stages, in order.
const (
	// Deleting blocks the IDs, and delivers a deletion of each record.
	Deleting Stage = "deleting"
	// Erasing takes the records out of the store, and their rows out of history tables.
	Erasing Stage = "erasing"
	// Rewriting leaves the bytes behind. The job no longer holds the IDs.
	Rewriting Stage = "rewriting"
)

// A Forgetting is the job of forgetting records. There is one at a time, and it survives a crash.
type Forgetting struct {
	Source string   `json:"source"`
	IDs    []string `json:"ids"`
	Stage  Stage    `json:"stage"`
}

// Set returns the job's IDs as a set.
func (f *Forgetting) Set() map[string]bool {
	set := make(map[string]bool, len(f.IDs))
	for _, id := range f.IDs {
		set[id] = true
	}
	return set
}

func forgettingKey() key { return newKey('F') }

// Forgetting returns the job that is under way, or nil.
func (s *Snapshot) Forgetting() (*Forgetting, error) {
	return getNew[Forgetting](s.txn, forgettingKey())
}

// SaveForgetting saves the job, or with nil ends it.
func (s *Store) SaveForgetting(job *Forgetting) error {
	return s.update(func(t *txn) error {
		if job == nil {
			return t.delete(forgettingKey())
		}
		return t.setJSON(forgettingKey(), job)
	})
}

// forgottenKey is keyed, so that the list of those who asked to be forgotten is not a list of IDs.
func (s *Store) forgottenKey(source, id string) key {
	hash := hmac.New(sha256.New, s.secret)
	hash.Write([]byte("forgotten\x00" + id))
	return hash.Sum(newKey('f', source))
}

// Forgotten reports whether a source has been told to forget an ID.
func (s *Store) Forgotten(snapshot *Snapshot, source, id string) (bool, error) {
	blocked, err := snapshot.get(s.forgottenKey(source, id))
	return blocked != nil, err
}

// Forgotten reports whether an ID may not return.
func (a *Appender) Forgotten(id string) (bool, error) {
	if a.state.Forgotten == 0 {
		return false, nil
	}
	blocked, err := a.get(a.store.forgottenKey(a.source, id))
	return blocked != nil, err
}

// Block gives each record an empty deletion as its last version, and keeps its ID from
// returning. Delivering that takes the record out of merge tables, and out of joins.
func (s *Store) Block(source string, ids []string) error {
	for ids := range slices.Chunk(ids, SureToFit) {
		err := s.change(source, func(a *Appender) error {
			var packer value.Packer
			for _, id := range ids {
				if err := a.block(id, &packer); err != nil {
					return err
				}
			}
			return errors.Join(a.Seal(packer.AppendPacked(nil)), a.setJSON(sourceKey(source), a.state))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *Appender) block(id string, packer *value.Packer) error {
	head, err := a.Head(a.source, id)
	if blocked, failure := a.Forgotten(id); blocked || err != nil || failure != nil {
		return errors.Join(err, failure)
	}
	if head.Versions > 0 && !head.Deleted {
		if _, err = a.Offer(Offer{ID: id, Hash: ^head.hash, Deleted: true, Absent: true}); err != nil {
			return err
		}
		_, _ = packer.Add([]byte("{}")) // it is an object
	}
	a.state.Forgotten++
	return a.set(a.store.forgottenKey(a.source, id), nil)
}

// EraseRecords erases every version of some records, and then their entries in the index.
func (s *Store) EraseRecords(ctx context.Context, source string, ids []string) error {
	snapshot, seqs := s.Snapshot(), Range(0, 0)
	defer snapshot.Close()
	reader := snapshot.Reader()
	defer reader.Close()
	for _, id := range ids {
		head, err := snapshot.Head(source, id)
		if err == nil {
			err = reader.History(source, head.Newest, func(v Version) error {
				seqs.Add(v.Seq)
				return nil
			})
		}
		if err == nil && head.Versions > 1 {
			_, err = s.deleteAll(newKey('h', source).text(id))
		}
		if err != nil {
			return err
		}
	}
	if !seqs.IsEmpty() {
		if err := errors.Join(s.SetExpired(source, seqs.Maximum()), s.Erase(ctx, source, seqs)); err != nil {
			return err
		}
	}
	for ids := range slices.Chunk(ids, SureToFit) {
		if err := s.change(source, func(a *Appender) error { return a.dropHeads(ids) }); err != nil {
			return err
		}
	}
	return nil
}

func (a *Appender) dropHeads(ids []string) error {
	for _, id := range ids {
		head, err := a.Head(a.source, id)
		if err == nil && head.Versions > 0 { // Block has made it a deletion
			a.state.Records, a.state.Deleted = a.state.Records-1, a.state.Deleted-1
			err = a.delete(headKey(a.source, id))
		}
		if err != nil {
			return err
		}
	}
	return a.setJSON(sourceKey(a.source), a.state)
}

// EraseTraces deletes all else that may name or quote some records: their errors, in
// tables old and new, the rejected input that is theirs, and their IDs in replays and runs.
func (s *Store) EraseTraces(source string, ids map[string]bool, theirs func(*Rejection) bool) error {
	_, errErrors := s.deleteWhere(newKey('e'), func(item *badger.Item) (bool, error) {
		e, err := readJSON[Error](item)
		return err == nil && e.Source == source && ids[e.ID], err
	})
	_, errRejections := s.deleteWhere(rejectedKey(source), func(item *badger.Item) (bool, error) {
		r, err := readJSON[Rejection](item)
		return err == nil && theirs(r), err
	})
	quotes := func(text string) bool {
		for id := range ids {
			if strings.Contains(text, strconv.Quote(id)) {
				return true
			}
		}
		return false
	}
	return errors.Join(errErrors, errRejections,
		amend(s, newKey('n'), func(intent *Intent) {
			errs := &intent.Errors
			errs.Listed = slices.DeleteFunc(errs.Listed, func(e Error) bool { return e.Source == source && ids[e.ID] })
			errs.Cleared = slices.DeleteFunc(errs.Cleared, func(s Subject) bool { return s.Source == source && ids[s.ID] })
		}),
		amend(s, replaysKey(), func(r *Replay) {
			for i, id := range r.Selection.IDs {
				if r.Selection.Source == source && ids[id] {
					r.Selection.IDs[i] = "" // it names no record, whereas no IDs would be all
				}
			}
		}),
		amend(s, runsKey(source), func(r *Run) { r.Notes = slices.DeleteFunc(r.Notes, quotes) }))
}

// amend changes the values under a prefix. Nothing else is written while it does.
func amend[T any](s *Store, prefix key, change func(*T)) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	snapshot := s.Snapshot()
	defer snapshot.Close()
	return snapshot.scan(prefix, nil, func(item *badger.Item) error {
		before, err := readJSON[T](item)
		after, _ := readJSON[T](item)
		if err != nil {
			return err
		}
		if change(after); reflect.DeepEqual(before, after) {
			return nil
		}
		return s.current.update(func(t *txn) error { return t.setJSON(item.KeyCopy(nil), after) })
	})
}

// Bindings visits every table that has been written, also by outputs that are gone.
func (s *Snapshot) Bindings(visit func(TableName, *Table)) error {
	return scanJSON(s.txn, newKey('o'), nil, func(k []byte, b *Binding) error {
		destination, rest, _ := bytes.Cut(k[1:], []byte{0})
		name := value.Cursor{Rest: rest}
		table, err := s.Table(b.ID)
		if table != nil {
			visit(TableName{string(destination), string(name.Bytes())}, table)
		}
		return err
	})
}
