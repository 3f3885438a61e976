package ingest

import (
	"context"
	"maps"
	"slices"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/host"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/ordered"
	"github.com/reprise-data/reprise/daemon/internal/store"
	"github.com/reprise-data/reprise/sdk"
)

// A source's rules are its identity, version_by and deleted_when. Stored versions
// were sorted into records by them, so they cannot simply change.

// CheckRules reports rules that differ from those of the stored records. The one change
// that it allows is a repair: one that may take in rejected records, and says of every
// stored version what the old rules said.
func CheckRules(ctx context.Context, s *store.Snapshot, g *mapping.Graph, source *config.Source) (d config.Diagnostics, err error) {
	state, err := s.Source(source.Name)
	if err != nil || state.Head == 0 {
		return nil, err
	}
	rules := g.Rules(source)
	changed := slices.DeleteFunc([]string{"identity", "version_by", "deleted_when"}, func(rule string) bool {
		return expr.Same(state.Rules[rule], rules[rule])
	})
	if len(changed) == 0 {
		return nil, nil
	}
	if repair, err := repairs(ctx, s, g, source, state.Head, changed); err != nil || repair {
		return nil, err
	}
	for _, rule := range changed {
		at, was := source.Range, "without one"
		if e := map[string]*config.Expr{"identity": source.Identity[0], "version_by": source.VersionBy, "deleted_when": source.DeletedWhen}[rule]; e != nil {
			at = e.Range
		}
		if state.Rules[rule] != "" {
			was = "with " + state.Rules[rule]
		}
		d.Errorf(at, "The "+rule+" cannot change", "The source %s has %d records that were stored %s. Put the %s back, "+
			"or give the source a new name, so that it is read again from the start; the old history stays in the store.",
			source.Name, state.Records, was, rule)
	}
	return d, nil
}

func repairs(ctx context.Context, s *store.Snapshot, g *mapping.Graph, source *config.Source, head store.Seq, changed []string) (repairs bool, err error) {
	err = s.Rejections(source.Name, nil, func(r *store.Rejection, _ store.Mark) error {
		if repairs = slices.Contains(changed, r.Field); repairs {
			return store.ErrStop
		}
		return nil
	})
	if err != nil || !repairs {
		return false, err
	}
	ranks, deletions := slices.Contains(changed, "version_by"), slices.Contains(changed, "deleted_when")
	err = store.Scan(ctx, s, source.Name, store.Range(0, head), func(r *store.Reader) store.Work[bool] {
		identify := g.Identifier(source)
		return store.Work[bool]{Work: func(_ context.Context, versions []store.Version) (agree bool, _ error) {
			for _, v := range versions {
				if v.Erased {
					continue
				}
				now, err := identify(v.Mapped())
				if err != nil || now.ID != v.ID || deletions && now.Deleted != (v.Deleted && !v.Absent) {
					return false, nil
				}
				// Only the latest rank is ever compared again. A deletion may have borrowed its own.
				if ranks && !v.Superseded && (now.Rank != "" || !v.Deleted) {
					if head, err := r.Head(source.Name, v.ID); err != nil || head.Rank() != now.Rank {
						return false, err
					}
				}
			}
			return true, nil
		}}
	}, func(agree bool) error {
		if repairs = agree; !agree {
			return ordered.ErrEnough
		}
		return nil
	})
	return repairs, err
}

// Adopt makes the source's rules those of the store. If they have changed, it first
// offers again the records that the old ones rejected.
func (in *Intake) Adopt(ctx context.Context) error {
	snapshot, rules := in.store.Snapshot(), in.graph.Rules(in.source)
	defer snapshot.Close()
	state, err := snapshot.Source(in.source.Name)
	if err != nil || maps.Equal(state.Rules, rules) {
		return err
	}
	err = in.run(ctx, func(_ context.Context, send func(*batch) error) error {
		var rejections []*store.Rejection
		bytes := 0
		flush := func() error {
			b := retry(rejections)
			rejections, bytes = nil, 0
			return send(b)
		}
		err := snapshot.Rejections(in.source.Name, nil, func(r *store.Rejection, _ store.Mark) error {
			if r.Field != "" {
				rejections, bytes = append(rejections, r), bytes+len(r.Raw)
			}
			if len(rejections) < store.SureToFit && bytes < 2<<20 {
				return nil
			}
			return flush()
		})
		if err != nil || len(rejections) == 0 {
			return err
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return in.store.Append(in.source.Name, func(a *store.Appender) error { return a.SetRules(rules) })
}

func retry(rejections []*store.Rejection) *batch {
	b := &batch{before: func(a *store.Appender) error {
		for _, r := range rejections {
			if err := a.Unreject(r); err != nil {
				return err
			}
		}
		return nil
	}}
	for _, r := range rejections {
		it := host.Item{Kind: host.Record, Data: r.Raw, Place: sdk.Place{Origin: r.Origin, Line: r.Line}}
		if r.Deleted {
			it.Kind = host.Deletion
		}
		b.items = append(b.items, item{Item: it, redacted: true})
	}
	return b
}
