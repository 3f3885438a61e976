package deliver

import (
	"context"
	"maps"

	"github.com/reprise-data/reprise/daemon/internal/link"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/store"
	"github.com/reprise-data/reprise/sdk/column"
)

// live fills the commit with what is new: versions beyond each feed's cursor, and
// records whose linked records have changed. A backfill is the same, from cursor 0.
func (c *commit) live(ctx context.Context) error {
	indexed, err := c.snapshot.LinkCursors()
	feeds := c.output.Feeds
	for i := 0; i < len(feeds) && err == nil && !c.full; i++ {
		// The first feed takes turns, so that a long backlog keeps no other waiting.
		err = c.liveFeed(ctx, feeds[(i+int(c.state.Commit))%len(feeds)], indexed)
	}
	return err
}

func (c *commit) liveFeed(ctx context.Context, feed *mapping.Feed, indexed map[string]store.Seq) error {
	source, err := c.snapshot.Source(feed.Source.Name)
	if err != nil {
		return err
	}
	state, head := c.state.Feeds[feed.Source.Name], source.Head
	// A change finds only the records that are indexed, so no other may be delivered yet.
	heads, delivered := map[string]store.Seq{}, map[string]store.Seq{}
	for _, join := range feed.Joins {
		if head = min(head, indexed[join.Hops[0].Near.ID]); !join.Follows {
			continue
		}
		id := join.ID()
		heads[id] = indexed[join.Hops[len(join.Hops)-1].Far.ID]
		switch position, known := state.Joins[id]; {
		case state.Cursor == 0: // there are no rows that a change is owed to
			delivered[id] = heads[id]
		case known:
			delivered[id] = position
		default: // the join is new to the rows, so what came before it waits for a replay
			deployed, err := c.atDeploy(join.Source().Name)
			if err != nil {
				return err
			}
			delivered[id] = min(deployed, heads[id])
		}
	}
	target := maps.Clone(heads)
	for id := range target {
		if state.Refreshing != nil {
			target[id] = max(delivered[id], state.Refreshing[id])
		}
	}
	seqs, err := c.refreshing.recall(feed, func() (*store.Seqs, error) { return c.refresh(ctx, feed, delivered, target) }, delivered, target)
	if err != nil {
		return err
	}
	seqs.And(store.Range(state.Refreshed, state.Cursor))
	lastRefresh := store.Seq(0)
	if !seqs.IsEmpty() {
		lastRefresh = seqs.Maximum()
	}
	seqs.Or(store.Range(state.Cursor, head))
	if seqs.IsEmpty() && state.Refreshing == nil && (state.Cursor == 0 || maps.Equal(state.Joins, target)) {
		return nil
	}

	through, _, err := c.deliver(ctx, selection{feed: feed, seqs: seqs, latestOnly: c.output.Mode == column.Merge})
	next := store.Feed{Cursor: max(state.Cursor, through), Fingerprint: state.Fingerprint, Joins: target}
	if through < lastRefresh {
		next.Joins, next.Refreshing, next.Refreshed = delivered, target, max(state.Refreshed, through)
	}
	if state.Cursor == 0 {
		next.Fingerprint = feed.Fingerprint
	} else if through > 0 && state.Fingerprint != feed.Fingerprint {
		next.Fingerprint = ""
	}
	c.intent.Table.Feeds[feed.Source.Name], c.changed = next, true
	c.more = c.more || !maps.Equal(target, heads)
	return err
}

// atDeploy returns where a source's log ended when the revision was deployed.
func (c *commit) atDeploy(source string) (store.Seq, error) {
	revision, err := c.snapshot.Revision(c.revision)
	if err != nil {
		return 0, err
	}
	return c.snapshot.Before(source, revision.DeployedAt)
}

// refresh returns the records that the changes between two sets of positions reach.
func (c *commit) refresh(ctx context.Context, feed *mapping.Feed, after, until map[string]store.Seq) (*store.Seqs, error) {
	reached := store.Range(0, 0)
	for _, join := range feed.Joins {
		id := join.ID()
		if !join.Follows || after[id] >= until[id] {
			continue
		}
		// An output that was away while versions were erased cannot learn which keys they had.
		if far, err := c.snapshot.Source(join.Source().Name); err != nil || after[id] < far.Expired {
			return store.Range(0, c.state.Feeds[feed.Source.Name].Cursor), err
		}
		seqs, err := link.Changed(ctx, c.snapshot, join.Source().Name, after[id], until[id])
		if err == nil {
			seqs, err = link.Reach(ctx, c.snapshot, c.graph, join, seqs, false)
		}
		if err != nil {
			return nil, err
		}
		reached.Or(seqs)
	}
	return reached, nil
}
