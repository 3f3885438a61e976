package store

import (
	"errors"
	"maps"
	"strings"
	"time"

	"github.com/reprise-data/reprise/sdk/column"
)

// A Table is how far a destination's table has been filled. It is kept under the
// table's own ID, so it outlives its output, and a dropped table starts afresh.
type Table struct {
	ID   string      `json:"id"`
	Mode column.Mode `json:"mode"`
	// Store and Commit name the last commit that is known to be in the table.
	Store  string `json:"store"`
	Commit int64  `json:"commit"`
	// Shared says that the table may hold rows that this store did not write.
	Shared      bool            `json:"shared"`
	Feeds       map[string]Feed `json:"feeds"`  // by source
	Counts      Counts          `json:"counts"` // of all commits
	CommittedAt time.Time       `json:"committed_at"`
}

// A Feed is how far one source has been delivered to a table.
type Feed struct {
	Cursor Seq `json:"cursor"`
	// Fingerprint is that of the mapping which made all the rows; empty if several did.
	Fingerprint string `json:"fingerprint"`
	// Joins has, by join, the position in the linked source up to which changes have been delivered.
	Joins map[string]Seq `json:"joins"`
	// While later changes are being delivered, Refreshing has the positions that they
	// reach, and Refreshed the position in this source that has been reached.
	Refreshing map[string]Seq `json:"refreshing"`
	Refreshed  Seq            `json:"refreshed"`
}

// Counts says what became of some versions in an output.
type Counts struct {
	Published int64 `json:"published"`
	Errored   int64 `json:"errored"`
	Skipped   int64 `json:"skipped"`
	Rows      int64 `json:"rows"`
	// Warned counts, by name, the failures of assertions that only warn.
	Warned map[string]int64 `json:"warned"`
}

// Plus returns the sum of two counts.
func (c Counts) Plus(more Counts) Counts {
	sum := Counts{c.Published + more.Published, c.Errored + more.Errored, c.Skipped + more.Skipped, c.Rows + more.Rows, c.Warned}
	if len(more.Warned) > 0 {
		sum.Warned = maps.Clone(more.Warned)
		for name, n := range c.Warned {
			sum.Warned[name] += n
		}
	}
	return sum
}

// Minus returns what has been counted since an earlier count.
func (c Counts) Minus(earlier Counts) Counts {
	rest := Counts{c.Published - earlier.Published, c.Errored - earlier.Errored, c.Skipped - earlier.Skipped, c.Rows - earlier.Rows, maps.Clone(c.Warned)}
	for name, n := range earlier.Warned {
		if rest.Warned[name] -= n; rest.Warned[name] == 0 {
			delete(rest.Warned, name)
		}
	}
	return rest
}

// An Intent is all that the store will know once a commit has landed. It is saved
// before the commit, so that after a crash it is either applied or dropped.
type Intent struct {
	Table  Table        `json:"table"`
	Errors ErrorChanges `json:"errors"`
	Task   *Task        `json:"task"`
	Counts Counts       `json:"counts"` // of this commit
}

// Table returns the table with this ID, or nil.
func (s *Snapshot) Table(id string) (*Table, error) { return getNew[Table](s.txn, tableKey(id)) }

// Intent returns a table's saved intent, or nil.
func (s *Snapshot) Intent(table string) (*Intent, error) {
	return getNew[Intent](s.txn, intentKey(table))
}

// Intend saves an intent, in the place of any earlier one.
func (s *Store) Intend(intent *Intent) error {
	return s.update(func(t *txn) error { return t.setJSON(intentKey(intent.Table.ID), intent) })
}

// Apply makes an intent true, and deletes the saved one.
func (s *Store) Apply(intent *Intent) error {
	return s.updateInOrder(func(t *txn) error {
		id := intent.Table.ID
		if err := intent.Errors.apply(t, id); err != nil {
			return err
		}
		t.spill = nil // the rest changes together
		err := errors.Join(t.setJSON(tableKey(id), intent.Table), t.delete(intentKey(id)))
		if intent.Task != nil {
			err = errors.Join(err, t.setJSON(intent.Task.key(), intent.Task))
		}
		return err
	})
}

// A TableName is a table as the pipeline names it.
type TableName struct{ Destination, Table string }

func (n TableName) key() key { return bindingKey(n.Destination, strings.ToLower(n.Table)) }

// A Binding says which table a name was last found to be.
type Binding struct {
	ID string `json:"id"`
	// Rebuild says that a deploy has asked for the table to be emptied and filled again.
	Rebuild bool `json:"rebuild"`
}

// Binding returns a name's binding, which is zero if it has never been opened.
func (s *Snapshot) Binding(name TableName) (b Binding, err error) {
	_, err = s.getJSON(name.key(), &b)
	return b, err
}

// BoundTable returns the table that a name was last found to be, or nil.
func (s *Snapshot) BoundTable(name TableName) (*Table, error) {
	binding, err := s.Binding(name)
	if err != nil || binding.ID == "" || binding.Rebuild {
		return nil, err
	}
	return s.Table(binding.ID)
}

// Bind records which table a name is.
func (s *Store) Bind(name TableName, table *Table) error {
	return s.update(func(t *txn) error {
		return errors.Join(t.setJSON(name.key(), Binding{ID: table.ID}), t.setJSON(tableKey(table.ID), table))
	})
}
