package deliver

import (
	"context"
	"slices"

	"github.com/reprise-data/reprise/daemon/internal/link"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/store"
	"github.com/reprise-data/reprise/sdk/column"
)

// replay fills the commit with the next stretch of this output's part of a replay.
func (c *commit) replay(ctx context.Context, r *store.Replay) error {
	saved, err := c.snapshot.Task(r.ID, c.output.Name)
	if err != nil {
		return err
	}
	task := c.resume(r, saved)
	c.intent.Task, c.changed = task, task != saved
	for _, feed := range c.output.Feeds {
		i := slices.IndexFunc(task.Passes, func(p store.Pass) bool { return p.Source == feed.Source.Name })
		if i < 0 || task.Passes[i].Cursor >= task.Passes[i].Until || c.full {
			continue
		}
		if err := c.replayFeed(ctx, feed, r, &task.Passes[i]); err != nil {
			return err
		}
	}
	return nil
}

// resume returns the saved task, or a new one if there is none or a deploy has changed
// what it maps. A task ends at the live cursor: all beyond it is delivered anyway.
func (c *commit) resume(r *store.Replay, saved *store.Task) *store.Task {
	task := &store.Task{Replay: r.ID, Output: c.output.Name, Table: c.state.ID}
	for _, feed := range c.output.Feeds {
		if source := feed.Source.Name; feed.Reads(r.Selection.Source) {
			task.Passes = append(task.Passes, store.Pass{Source: source, Fingerprint: feed.Fingerprint, Until: c.state.Feeds[source].Cursor})
		}
	}
	// A pass also starts again if its table's cursor has, since it must not get ahead.
	if saved != nil && saved.Table == task.Table && slices.EqualFunc(saved.Passes, task.Passes, func(old, now store.Pass) bool {
		return old.Source == now.Source && old.Fingerprint == now.Fingerprint && old.Until <= now.Until
	}) {
		return saved
	}
	return task
}

func (c *commit) replayFeed(ctx context.Context, feed *mapping.Feed, r *store.Replay, pass *store.Pass) error {
	source, s := feed.Source.Name, r.Selection
	seqs, err := c.replaying.recall(feed, func() (*store.Seqs, error) { return c.covered(ctx, feed, s) }, r.ID, pass.Until)
	if err != nil {
		return err
	}
	seqs.And(store.Range(pass.Cursor, pass.Until))
	merge := c.output.Mode == column.Merge
	through, all, err := c.deliver(ctx, selection{feed: feed, seqs: seqs, latestOnly: merge || !s.AllVersions && !s.Errored})
	if err != nil {
		return err
	}
	if pass.Cursor, c.changed = max(pass.Cursor, through), true; all {
		pass.Cursor = pass.Until
	}

	state := c.state.Feeds[source]
	counts, err := c.snapshot.Source(source)
	everyRow := source == s.Source && s.IDs == nil && s.After.IsZero() && s.Before.IsZero() && !s.Errored &&
		(s.AllVersions || c.output.Mode != column.History || counts.Head == store.Seq(counts.Records))
	if all && everyRow {
		state.Fingerprint = feed.Fingerprint
	} else if through > 0 && state.Fingerprint != feed.Fingerprint {
		state.Fingerprint = ""
	}
	c.intent.Table.Feeds[source] = state
	return err
}

// covered returns the positions in a feed's log that a selection covers.
func (c *commit) covered(ctx context.Context, feed *mapping.Feed, s store.Selection) (*store.Seqs, error) {
	seqs, err := Select(c.snapshot, s)
	if err == nil && feed.Source.Name != s.Source {
		seqs, err = c.joinedTo(ctx, feed, s, seqs)
	}
	if err != nil || !s.Errored {
		return seqs, err
	}
	errored, err := c.snapshot.Errored(c.state.ID, feed.Source.Name)
	seqs.And(errored)
	return seqs, err
}

// joinedTo returns the feed's records that some versions of a linked source reach.
func (c *commit) joinedTo(ctx context.Context, feed *mapping.Feed, s store.Selection, seqs *store.Seqs) (*store.Seqs, error) {
	all := store.Range(0, 0)
	for _, join := range feed.Joins {
		if join.Source().Name != s.Source {
			continue
		}
		reached, err := link.Reach(ctx, c.snapshot, c.graph, join, seqs, !s.AllVersions)
		if err != nil {
			return nil, err
		}
		all.Or(reached)
	}
	return all, nil
}

// Select returns the positions that a selection's time window and IDs leave. They may
// include superseded versions.
func Select(snapshot *store.Snapshot, s store.Selection) (*store.Seqs, error) {
	source, err := snapshot.Source(s.Source)
	after, until := store.Seq(0), source.Head
	if err == nil && !s.After.IsZero() {
		after, err = snapshot.Before(s.Source, s.After)
	}
	if err == nil && !s.Before.IsZero() {
		until, err = snapshot.Before(s.Source, s.Before)
	}
	seqs := store.Range(after, until)
	if err != nil || s.IDs == nil {
		return seqs, err
	}
	named, reader := store.Range(0, 0), snapshot.Reader()
	defer reader.Close()
	for _, id := range s.IDs {
		head, err := snapshot.Head(s.Source, id)
		if named.Add(head.Latest); err == nil && head.Versions > 1 && (s.AllVersions || s.Errored) {
			err = reader.History(s.Source, head.Newest, func(v store.Version) error {
				named.Add(v.Seq)
				return nil
			})
		}
		if err != nil {
			return nil, err
		}
	}
	seqs.And(named)
	return seqs, nil
}
