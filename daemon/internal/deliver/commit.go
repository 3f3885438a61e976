package deliver

import (
	"context"
	"errors"
	"maps"
	"sort"
	"time"

	"github.com/reprise-data/reprise/daemon/internal/host"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/ordered"
	"github.com/reprise-data/reprise/daemon/internal/store"
	"github.com/reprise-data/reprise/sdk"
)

// A commit closes at these sizes. Its errors are held in memory until it lands.
const (
	maxCommitBytes = 256 << 20
	maxErrorBytes  = 4 << 20
)

// A column store reads all of a table's keys to delete some, at about a quarter of this for
// each. Turns that grow with the table keep a replay from being quadratic.
const turnTimePerVersion = 200 * time.Nanosecond

// A commit gathers one atomic change of a table, from one snapshot.
type commit struct {
	*Writer
	snapshot *store.Snapshot
	intent   store.Intent
	// refused has, by source, the versions whose rows the destination would not hold.
	refused map[string]map[store.Seq]error

	write      *host.Write // nil until there is something to send
	began      time.Time
	lasts      time.Duration
	bytes      int
	errorBytes int
	parts      []sentPart
	changed    bool // there is something to remember
	full       bool // it takes no more
	more       bool // work is left, though it is not full
}

// A sentPart tells whose the rows of a commit are.
type sentPart struct {
	source   string
	firstRow int64
	rowsOf   []store.Seq
}

func (w *Writer) newCommit(s *store.Snapshot, refused map[string]map[store.Seq]error) *commit {
	c := &commit{Writer: w, snapshot: s, refused: refused, began: time.Now(), intent: store.Intent{Table: *w.state}}
	c.intent.Table.Feeds = map[string]store.Feed{}
	maps.Copy(c.intent.Table.Feeds, w.state.Feeds)
	for _, feed := range w.state.Feeds {
		c.lasts += time.Duration(feed.Cursor) * turnTimePerVersion
	}
	c.lasts = max(c.lasts, w.TurnTime)
	return c
}

// deliver maps and sends a selection until the commit is full. It returns the last
// position that it covered, and whether that was all.
func (c *commit) deliver(ctx context.Context, s selection) (through store.Seq, all bool, err error) {
	if s.seqs.IsEmpty() {
		return 0, true, nil
	}
	source := s.feed.Source.Name
	if _, known := c.erring[source]; !known {
		listed, err := c.snapshot.CountErrors(c.state.ID, source, 1)
		if err != nil {
			return 0, false, err
		}
		c.erring[source] = listed > 0
	}
	p := &pass{selection: s, table: c.state, revision: c.revision, hasErrors: c.erring[source], refused: c.refused[source]}
	if job, err := c.snapshot.Forgetting(); err != nil {
		return 0, false, err
	} else if job != nil && job.Source == source {
		p.forgetting = job.Set()
	}
	c.progress.expect(int64(s.seqs.GetCardinality()))
	err = store.Scan(ctx, c.snapshot, source, s.seqs, func(r *store.Reader) store.Work[*part] {
		k, sound := c.workers[s.feed].Get().(*worker), true
		k.reader = r
		return store.Work[*part]{
			Work: func(ctx context.Context, versions []store.Version) (*part, error) {
				out, err := k.work(ctx, p, versions)
				sound = err == nil // else its batches may hold half a part
				return out, err
			},
			Close: func() {
				if k.reader = nil; sound {
					c.workers[s.feed].Put(k)
				}
			},
		}
	}, func(out *part) error {
		errorBytes := out.errors.Bytes()
		if c.full = c.errorBytes > 0 && c.errorBytes+errorBytes > maxErrorBytes; c.full {
			return ordered.ErrEnough
		}
		through, c.changed, c.errorBytes = out.through, true, c.errorBytes+errorBytes
		if err := c.send(ctx, source, out); err != nil {
			return err
		}
		if c.full = out.cut || c.bytes >= maxCommitBytes || time.Since(c.began) >= c.lasts; c.full {
			return ordered.ErrEnough
		}
		return nil
	})
	return through, through == s.seqs.Maximum(), err
}

func (c *commit) send(ctx context.Context, source string, out *part) (err error) {
	c.parts = append(c.parts, sentPart{source, c.intent.Counts.Rows, out.rowsOf})
	c.intent.Counts = c.intent.Counts.Plus(out.counts)
	if c.intent.Errors.Add(out.errors); len(out.errors.Listed) > 0 {
		c.erring[source] = true
	}
	c.progress.advance(out.versions, out.counts)
	if out.chunk == nil {
		return nil
	}
	if c.write == nil {
		c.intent.Table.Store, c.intent.Table.Commit = c.Store.ID, c.state.Commit+1
		if c.write, err = c.open.Begin(ctx, sdk.Commit{Store: c.Store.ID, Number: c.intent.Table.Commit}); err != nil {
			return err
		}
	}
	c.bytes += out.chunk.Size()
	return c.write.Send(out.chunk)
}

// finish saves the intent, commits, and applies the intent. Whichever step a crash
// interrupts, the next Open says whether the commit landed.
func (c *commit) finish() error {
	table := &c.intent.Table
	table.Counts, table.CommittedAt = table.Counts.Plus(c.intent.Counts), time.Now().UTC()
	if task := c.intent.Task; task != nil {
		under := c.Underway(task.Replay)
		task.Counts, task.Covered, task.Left = task.Counts.Plus(c.intent.Counts), task.Covered+under.Done, under.Left
	}
	if c.write != nil {
		c.Reached(Sent)
		if err := c.Store.Intend(&c.intent); err != nil {
			return err
		}
		c.Reached(Intended)
		write := c.write
		c.write = nil
		if err := write.Commit(); err != nil {
			return err
		}
		c.Reached(Committed)
	}
	if len(c.intent.Errors.Cleared) > 0 && !c.full {
		clear(c.erring)
	}
	return c.apply(&c.intent)
}

// abandon drops what a commit that was not finished has sent.
func (c *commit) abandon() {
	if c.write != nil {
		c.write.Abort()
	}
	c.progress.begin(nil)
}

// blame marks the versions whose rows were refused, and reports whether any is new.
func (c *commit) blame(refusal *sdk.RefusedError) (learnt bool) {
	for _, row := range refusal.Rows {
		i := sort.Search(len(c.parts), func(i int) bool { return c.parts[i].firstRow > row.Row }) - 1
		if i < 0 || row.Row-c.parts[i].firstRow >= int64(len(c.parts[i].rowsOf)) {
			continue
		}
		source, seq := c.parts[i].source, c.parts[i].rowsOf[row.Row-c.parts[i].firstRow]
		if c.refused[source] == nil {
			c.refused[source] = map[store.Seq]error{}
		}
		if c.refused[source][seq] == nil {
			c.refused[source][seq], learnt = &mapping.FieldError{Field: row.Column, Err: errors.New(row.Reason)}, true
		}
	}
	return learnt
}
