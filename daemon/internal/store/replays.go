package store

import (
	"errors"
	"time"
)

// A Selection says which versions of a source a replay covers. Its limits combine.
type Selection struct {
	Source      string    `json:"source"`
	AllVersions bool      `json:"all_versions"`
	After       time.Time `json:"after"`  // inclusive; zero for no limit
	Before      time.Time `json:"before"` // exclusive; zero for no limit
	IDs         []string  `json:"ids"`
	Errored     bool      `json:"errored"`
}

// ReplayState is where a replay is in its life.
type ReplayState string

// The states of a replay.
const (
	Running   ReplayState = "running"
	Done      ReplayState = "done"
	Failed    ReplayState = "failed"
	Cancelled ReplayState = "cancelled"
)

// A Replay is a job that maps stored versions again. It survives a restart.
type Replay struct {
	ID        uint64      `json:"id"`
	Selection Selection   `json:"selection"`
	Outputs   []string    `json:"outputs"`
	State     ReplayState `json:"state"`
	Failed    []string    `json:"failed"` // the outputs that have given up
	Failure   string      `json:"failure"`
	StartedBy string      `json:"started_by"`
	StartedAt time.Time   `json:"started_at"`
	EndedAt   time.Time   `json:"ended_at"`
}

// A Task is one output's part of a replay. It is saved with that output's commits.
type Task struct {
	Replay uint64 `json:"replay"`
	Output string `json:"output"`
	Table  string `json:"table"` // its ID
	Passes []Pass `json:"passes"`
	Counts Counts `json:"counts"`
	// Covered and Left count versions. Left leaves out the passes that have not begun.
	Covered int64 `json:"covered"`
	Left    int64 `json:"left"`
}

// A Pass is a task's way through the log of one of the output's sources.
type Pass struct {
	Source      string `json:"source"`
	Fingerprint string `json:"fingerprint"`
	Cursor      Seq    `json:"cursor"`
	Until       Seq    `json:"until"`
}

// Done reports whether every pass is at its end.
func (t *Task) Done() bool {
	for _, pass := range t.Passes {
		if pass.Cursor < pass.Until {
			return false
		}
	}
	return true
}

func (t *Task) key() key { return append(tasksKey(t.Replay), t.Output...) }

// Task returns an output's part of a replay, or nil if it has not begun.
func (s *Snapshot) Task(replay uint64, output string) (*Task, error) {
	return getNew[Task](s.txn, (&Task{Replay: replay, Output: output}).key())
}

// runningKey lists the replays that have not ended, so that nobody reads the others to find them.
func runningKey() key { return newKey('g') }

// SaveReplay saves a replay, and gives a new one its ID. Calls must not overlap.
func (s *Store) SaveReplay(r *Replay) error {
	return s.update(func(t *txn) error {
		if r.ID == 0 {
			r.ID = t.last(replaysKey()) + 1
		}
		err := t.setJSON(replaysKey().number(r.ID), r)
		if r.State == Running {
			return errors.Join(err, t.setJSON(runningKey().number(r.ID), r.ID))
		}
		return errors.Join(err, t.delete(runningKey().number(r.ID)))
	})
}

// Replay returns the replay with this ID, or nil.
func (s *Snapshot) Replay(id uint64) (*Replay, error) {
	return getNew[Replay](s.txn, replaysKey().number(id))
}

// Replays visits the replays below an ID, or all for 0, the newest first.
func (s *Snapshot) Replays(before uint64, visit func(uint64, *Replay) error) error {
	return newest(s.txn, replaysKey(), before, visit)
}

// RunningReplays lists the replays that have not ended, oldest first.
func (s *Snapshot) RunningReplays() (replays []*Replay, err error) {
	err = scanJSON(s.txn, runningKey(), nil, func(k []byte, id *uint64) error {
		r, err := s.Replay(*id)
		if r == nil && err == nil {
			return damaged(k)
		}
		replays = append(replays, r)
		return err
	})
	return replays, err
}
