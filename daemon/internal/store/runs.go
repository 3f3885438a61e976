package store

import (
	"errors"
	"time"
)

// keptRuns is how many of a source's runs are remembered.
const keptRuns = 100

// Intake says what became of records that were read or pushed.
type Intake struct {
	Read      int64 `json:"read"`
	Stored    int64 `json:"stored"`
	Unchanged int64 `json:"unchanged"`
	Rejected  int64 `json:"rejected"`
	Deleted   int64 `json:"deleted"` // because a snapshot no longer had them
}

// Plus returns the sum of two counts.
func (a Intake) Plus(b Intake) Intake {
	return Intake{a.Read + b.Read, a.Stored + b.Stored, a.Unchanged + b.Unchanged, a.Rejected + b.Rejected, a.Deleted + b.Deleted}
}

// A Run is one read of a source.
type Run struct {
	StartedAt time.Time `json:"started_at"`
	EndedAt   time.Time `json:"ended_at"`
	Counts    Intake    `json:"counts"`
	Error     string    `json:"error"`
	Notes     []string  `json:"notes"`
	// Interrupted says that a deploy, a pause or a stop ended it.
	Interrupted bool `json:"interrupted"`
}

func runsKey(source string) key   { return newKey('u', source) }
func pausedKey(source string) key { return newKey('p', source) }

// SaveRun adds to a source's runs, and forgets the oldest. Calls for one source must not overlap.
func (s *Store) SaveRun(source string, r *Run) error {
	return s.update(func(t *txn) error {
		number := t.last(runsKey(source)) + 1
		err := t.setJSON(runsKey(source).number(number), r)
		if number > keptRuns {
			err = errors.Join(err, t.delete(runsKey(source).number(number-keptRuns)))
		}
		return err
	})
}

// Runs visits a source's runs below a number, or all for 0, the newest first.
func (s *Snapshot) Runs(source string, before uint64, visit func(uint64, *Run) error) error {
	return newest(s.txn, runsKey(source), before, visit)
}

// Paused reports whether a source's schedule is stopped.
func (s *Snapshot) Paused(source string) (paused bool, err error) {
	_, err = s.getJSON(pausedKey(source), &paused)
	return paused, err
}

// SetPaused stops or starts a source's schedule.
func (s *Store) SetPaused(source string, paused bool) error {
	return s.update(func(t *txn) error { return t.setJSON(pausedKey(source), paused) })
}
