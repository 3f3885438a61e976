package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dgraph-io/badger/v4"

	"github.com/reprise-data/reprise/daemon/internal/value"
)

func open(t *testing.T, dir string) *Store {
	t.Helper()
	s, err := Open(dir, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// add stores one block.
func add(s *Store, offers ...Offer) error {
	return s.Append("s", func(a *Appender) error {
		var packer value.Packer
		for _, o := range offers {
			if v, err := a.Offer(o); err != nil {
				return err
			} else if v != nil {
				_, _ = packer.Add(fmt.Appendf(nil, `{"hash": %d}`, o.Hash))
			}
		}
		return a.Seal(packer.AppendPacked(nil))
	})
}

func TestTheLargestAppendFitsATransaction(t *testing.T) {
	s := open(t, t.TempDir())
	defer s.Close()
	for round := range uint64(2) {
		offers := make([]Offer, SureToFit)
		for i := range offers {
			offers[i] = Offer{ID: fmt.Sprintf("%01024d", i), Hash: round, Rank: fmt.Sprintf("s%01024d", round)}
		}
		if err := add(s, offers...); err != nil {
			t.Fatal(err)
		}
	}
	// The largest values that Badger keeps with their keys.
	if err := s.Append("s", func(a *Appender) (err error) {
		for line := int64(0); !a.Full(); line++ {
			err = errors.Join(err, a.Reject(&Rejection{Origin: strings.Repeat("o", 256), Line: line, Raw: make([]byte, 2800)}))
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
}

func TestACommitListsMoreErrorsThanATransactionHolds(t *testing.T) {
	s := open(t, t.TempDir())
	defer s.Close()
	for table, idBytes := range map[string]int{"long": 1024, "many": 1} {
		intent := &Intent{Table: Table{ID: table}}
		for i := range 30_000 / min(idBytes, 10) {
			intent.Errors.Listed = append(intent.Errors.Listed, Error{Subject: Subject{Source: "s", ID: fmt.Sprintf("%0*d", idBytes, i)}})
		}
		err := s.Apply(intent)
		snapshot := s.Snapshot()
		listed, errCount := snapshot.CountErrors(table, "s", -1)
		if snapshot.Close(); errors.Join(err, errCount) != nil || listed != int64(len(intent.Errors.Listed)) {
			t.Errorf("%s: %d are listed: %v, %v", table, listed, err, errCount)
		}
	}
}

func TestAFailedAppendLeavesNothing(t *testing.T) {
	s := open(t, t.TempDir())
	defer s.Close()
	err := s.Append("s", func(a *Appender) error {
		_, err := a.Offer(Offer{ID: "1"})
		return errors.Join(err, a.SetCheckpoint("file", []byte("past 1")))
	})
	snapshot := s.Snapshot()
	defer snapshot.Close()
	head, _ := snapshot.Head("s", "1")
	checkpoint, _ := snapshot.Checkpoint("s", "file")
	if err == nil || head.Versions != 0 || checkpoint != nil {
		t.Fatalf("versions without their block gave %v, %+v, %q", err, head, checkpoint)
	}
}

func TestDamageIsAnErrorAndNeverAnEmptyRecord(t *testing.T) {
	for name, damage := range map[string]func(*badger.Txn, key) error{
		"emptied": func(txn *badger.Txn, k key) error { return txn.Set(k, nil) },
		"changed": func(txn *badger.Txn, k key) error { return txn.Set(k, []byte("something else")) },
		"missing": func(txn *badger.Txn, k key) error { return txn.Delete(k) },
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t, t.TempDir())
			defer s.Close()
			err := errors.Join(add(s, Offer{ID: "1"}), add(s, Offer{ID: "2", Hash: 2}),
				s.current.db.Update(func(txn *badger.Txn) error { return damage(txn, blocksKey("s").number(1)) }))
			if err != nil {
				t.Fatal(err)
			}
			snapshot := s.Snapshot()
			defer snapshot.Close()
			reader := snapshot.Reader()
			if _, err := reader.Version("s", 1); !errors.Is(err, value.ErrDamaged) {
				t.Errorf("the damaged version gave %v", err)
			}
			if v, err := reader.Version("s", 2); err != nil || v.Record.String() != `{"hash":2}` {
				t.Errorf("its neighbour gave %v, %v", v.Record, err)
			}
		})
	}
}

func TestScanVisitsWhatIsSelectedInOrder(t *testing.T) {
	s := open(t, t.TempDir())
	defer s.Close()
	for block := range 40 {
		offers := make([]Offer, 1+block*block%300)
		for i := range offers {
			offers[i] = Offer{ID: fmt.Sprint(i), Hash: uint64(block)}
		}
		if err := add(s, offers...); err != nil {
			t.Fatal(err)
		}
	}
	snapshot := s.Snapshot()
	defer snapshot.Close()
	source, _ := snapshot.Source("s")
	seqs := Range(1000, source.Head)
	seqs.AddMany([]Seq{1, 2, 40, 700})
	var got []Seq
	err := Scan(t.Context(), snapshot, "s", seqs, func(r *Reader) Work[[]Seq] {
		return Work[[]Seq]{Work: func(_ context.Context, versions []Version) (seen []Seq, _ error) {
			for _, v := range versions {
				if head, err := r.Head("s", v.ID); err != nil || v.Superseded != (head.Latest != v.Seq) {
					return nil, fmt.Errorf("%+v has the head %+v, %w", v, head, err)
				}
				seen = append(seen, v.Seq)
			}
			return seen, nil
		}}
	}, func(seen []Seq) error {
		got = append(got, seen...)
		return nil
	})
	if err != nil || !slices.Equal(got, seqs.ToArray()) {
		t.Fatalf("%d of %d versions: %v", len(got), seqs.GetCardinality(), err)
	}
}

func TestOpenRepairsTheEmptyLogThatAKillLeaves(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	if _, err := Open(dir, Options{}); !errors.Is(err, ErrBusy) {
		t.Errorf("a second Open gave %v", err)
	}
	id := s.ID
	if err := errors.Join(s.Close(), os.WriteFile(filepath.Join(dir, "db.1", "00009.mem"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	s = open(t, dir)
	if err := s.Close(); err != nil || s.ID != id {
		t.Errorf("the store is %s, and was %s: %v", s.ID, id, err)
	}
}
