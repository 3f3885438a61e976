package link

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"strings"

	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/store"
	"github.com/reprise-data/reprise/daemon/internal/value"
)

// A Lookup finds linked records without writing to the store. What an index has not
// reached, which is everything for a link that is not deployed yet, is indexed in memory.
type Lookup struct {
	tails map[string]*tail // by side
}

// A tail is what the versions past an index's cursor change in it.
type tail struct {
	entries []entry     // in the index's order
	changed *store.Seqs // the records, by first position, whose stored entries are out of date
}

type entry struct {
	key           string
	first, latest store.Seq
}

// NewLookup prepares the far sides of some joins. The lookup may be shared.
func NewLookup(ctx context.Context, s *store.Snapshot, g *mapping.Graph, joins []mapping.Join) (*Lookup, error) {
	l := &Lookup{tails: map[string]*tail{}}
	cursors, err := s.LinkCursors()
	sides, far := Sides(joins)
	for _, side := range sides {
		var state store.Source
		if err == nil && far[side.ID] {
			state, err = s.Source(side.Source().Name)
		}
		if err == nil && cursors[side.ID] < state.Head {
			l.tails[side.ID], err = readTail(ctx, s, g, side, store.Range(cursors[side.ID], state.Head))
		}
	}
	return l, err
}

func readTail(ctx context.Context, s *store.Snapshot, g *mapping.Graph, side mapping.Side, seqs *store.Seqs) (*tail, error) {
	all := &tail{changed: store.Range(0, 0)}
	err := store.Scan(ctx, s, side.Source().Name, seqs, func(*store.Reader) store.Work[*tail] {
		keyer := g.Keyer(side)
		return store.Work[*tail]{Work: func(_ context.Context, versions []store.Version) (*tail, error) {
			t := &tail{changed: store.Range(0, 0)}
			for _, v := range versions {
				if !v.Stale {
					t.changed.Add(v.First)
				}
				if v.Superseded || v.Deleted {
					continue
				}
				keys, err := keyer(v.Mapped())
				if expr.Aborts(err) {
					return nil, err
				}
				for i := 0; err == nil && i < len(keys); i++ {
					t.entries = append(t.entries, entry{string(keys[i]), v.First, v.Seq})
				}
			}
			return t, nil
		}}
	}, func(t *tail) error {
		all.entries = append(all.entries, t.entries...)
		all.changed.Or(t.changed)
		return nil
	})
	slices.SortFunc(all.entries, func(a, b entry) int { return cmp.Or(strings.Compare(a.key, b.key), cmp.Compare(a.first, b.first)) })
	return all, err
}

// Through returns the links as one reader of the lookup's snapshot finds them.
func (l *Lookup) Through(r *store.Reader) mapping.Links {
	return func(dst []mapping.Match, side mapping.Side, key []byte, arena *value.Arena) ([]mapping.Match, error) {
		if t := l.tails[side.ID]; t != nil {
			matches, err := t.matches(r, side, key, arena)
			return append(dst, matches...), err
		}
		return r.Matches(dst, side, key, arena)
	}
}

func (t *tail) matches(r *store.Reader, side mapping.Side, key []byte, arena *value.Arena) ([]mapping.Match, error) {
	rest := t.entries[sort.Search(len(t.entries), func(i int) bool { return t.entries[i].key >= string(key) }):]
	if side.Enough > 0 {
		rest = rest[:min(len(rest), side.Enough)]
		side.Enough += int(t.changed.GetCardinality())
	}
	matches, err := r.Matches(nil, side, key, arena)
	matches = slices.DeleteFunc(matches, func(m mapping.Match) bool { return t.changed.Contains(m.Order) })
	for i := 0; i < len(rest) && rest[i].key == string(key) && err == nil; i++ {
		var v store.Version
		v, err = r.Version(side.Source().Name, rest[i].latest)
		matches = append(matches, mapping.Match{Version: v.Mapped(), Order: rest[i].first})
	}
	slices.SortFunc(matches, func(a, b mapping.Match) int { return cmp.Compare(a.Order, b.Order) })
	return matches, err
}
