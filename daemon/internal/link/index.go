// Package link keeps the indexes through which records are joined, and finds the
// records that a change on the far side of a join reaches.
//
// An index follows its source's log, so a new link is indexed from history in the same
// way as new records are, and collection never waits for it.
package link

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/store"
	"github.com/reprise-data/reprise/daemon/internal/value"
)

const (
	// maxCopyBytes bounds what one record's copies add to an index.
	maxCopyBytes = 1536
	// Changes are written when they take this much memory. The more there are, the
	// closer their keys lie once sorted, and the quicker the store takes them.
	enoughBytes = 16 << 20
)

// An Index keeps the links of a store up to date. It is safe for concurrent use.
type Index struct {
	Store *store.Store
	// Errored counts the versions whose keys could not be computed.
	Errored atomic.Int64

	// updating is held while an index may be part of the way to its source's head.
	updating sync.Mutex
}

// Sides lists the sides of some joins, each once, and says which are looked up.
func Sides(joins []mapping.Join) (sides []mapping.Side, far map[string]bool) {
	far = map[string]bool{}
	for _, join := range joins {
		for _, hop := range join.Hops {
			far[hop.Far.ID], sides = true, append(sides, hop.Near, hop.Far)
		}
	}
	slices.SortStableFunc(sides, func(a, b mapping.Side) int { return strings.Compare(a.ID, b.ID) })
	return slices.CompactFunc(sides, func(a, b mapping.Side) bool { return a.ID == b.ID }), far
}

// Snapshot returns a snapshot in which each side of the joins is indexed up to its
// cursor, and those are where the sources stood a moment before.
func (x *Index) Snapshot(ctx context.Context, g *mapping.Graph, joins []mapping.Join) (*store.Snapshot, error) {
	if len(joins) == 0 {
		return x.Store.Snapshot(), nil
	}
	x.updating.Lock()
	defer x.updating.Unlock()
	sides, _ := Sides(joins)
	_, far := Sides(g.AllJoins())
	before := x.Store.Snapshot()
	defer before.Close()
	// While one side sorts its changes, another has the store.
	var updates errgroup.Group
	updates.SetLimit(2)
	for _, side := range sides {
		updates.Go(func() error { return x.update(ctx, before, g, side, far[side.ID]) })
	}
	if err := updates.Wait(); err != nil {
		return nil, err
	}
	return x.Store.Snapshot(), nil
}

// Prune deletes the indexes that a graph has no use for.
func (x *Index) Prune(g *mapping.Graph) error {
	x.updating.Lock()
	defer x.updating.Unlock()
	snapshot := x.Store.Snapshot()
	defer snapshot.Close()
	cursors, err := snapshot.LinkCursors()
	sides, _ := Sides(g.AllJoins())
	for id := range cursors {
		if err == nil && !slices.ContainsFunc(sides, func(side mapping.Side) bool { return side.ID == id }) {
			err = x.Store.DropLinks(id)
		}
	}
	return err
}

// An update is what some versions change in an index.
type update struct {
	changes []store.LinkChange
	errors  store.ErrorChanges
	last    store.Seq
	memory  value.Arena // of the keys and copies
}

func (x *Index) update(ctx context.Context, s *store.Snapshot, g *mapping.Graph, side mapping.Side, copies bool) error {
	source := side.Source().Name
	cursors, err := s.LinkCursors()
	if err != nil {
		return err
	}
	state, err := s.Source(source)
	if err != nil {
		return err
	}
	changed, err := Changed(ctx, s, source, cursors[side.ID], state.Head)
	if err != nil {
		return err
	}
	var gathered update
	write := func() error {
		u := gathered
		if gathered = (update{changes: u.changes[:0]}); u.last == 0 {
			return nil
		}
		x.Errored.Add(int64(len(u.errors.Listed)))
		return x.Store.IndexLinks(side.ID, u.changes, u.errors, max(u.last, cursors[side.ID]))
	}
	err = store.Scan(ctx, s, source, changed, func(*store.Reader) store.Work[*update] {
		keyer := g.Keyer(side)
		return store.Work[*update]{Work: func(_ context.Context, versions []store.Version) (*update, error) {
			u := &update{last: versions[len(versions)-1].Seq}
			for i := range versions {
				if err := u.add(source, &versions[i], keyer, copies); err != nil {
					return nil, err
				}
			}
			return u, nil
		}}
	}, func(u *update) error {
		gathered.changes, gathered.last = append(gathered.changes, u.changes...), u.last
		gathered.errors.Add(u.errors)
		if gathered.memory.Charge(u.memory.Used() + 64*len(u.changes) + u.errors.Bytes()); gathered.memory.Used() < enoughBytes {
			return nil
		}
		return write()
	})
	if err != nil {
		return err
	}
	return write()
}

// add enters a latest version, and takes out any other. The latest comes later in the log.
func (u *update) add(source string, v *store.Version, keyer mapping.Keyer, copies bool) error {
	if v.Stale || v.Deleted {
		return nil
	}
	keys, err := keyer(v.Mapped())
	switch subject := (store.Subject{Source: source, ID: v.ID}); {
	case expr.Aborts(err):
		return err
	case err != nil && v.Superseded:
		subject.ID = strings.Clone(v.ID)
		u.errors.Cleared = append(u.errors.Cleared, subject)
		return nil
	case err != nil:
		u.errors.Listed = append(u.errors.Listed, store.NewError(subject, v, err))
		return nil
	}
	change := store.LinkChange{First: v.First}
	if !v.Superseded {
		change.Latest = v.Seq
	}
	if !v.Superseded && copies && len(keys) > 0 {
		copied, err := store.AppendCopy(u.memory.Scratch(), v)
		if err != nil {
			return err
		}
		if len(copied)*len(keys) <= maxCopyBytes {
			change.Copy = u.memory.Text(copied).Text()
		}
	}
	for _, key := range keys {
		change.Key = u.memory.Text(append(u.memory.Scratch(), key...)).Text()
		u.changes = append(u.changes, change)
	}
	return nil
}
