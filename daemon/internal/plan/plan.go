// Package plan maps the stored history with two pipelines, and says what a replay of the
// second would change in the tables of the first. It writes nothing.
package plan

import (
	"context"
	"slices"
	"strings"

	"github.com/reprise-data/reprise/daemon/internal/link"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/store"
	"github.com/reprise-data/reprise/sdk/column"
)

// A Table is one table under both pipelines. Before is nil for a new one, and After for
// one that is no longer written.
type Table struct {
	Before, After *mapping.Output
	// Columns has those of After, and then those that only Before has.
	Columns []Column
	Tally
}

// A Column is one column under both pipelines. A position is -1 where it is absent.
type Column struct {
	Name          string
	Before, After int
}

// Affected reports whether the same records may give the table other rows.
func (t *Table) Affected() bool {
	return t.After != nil && (t.Before == nil || t.Before.Mode != t.After.Mode ||
		!slices.EqualFunc(t.Before.Feeds, t.After.Feeds, func(a, b *mapping.Feed) bool {
			return a.Source.Name == b.Source.Name && a.Fingerprint == b.Fingerprint
		}))
}

// A Plan compares two pipelines.
type Plan struct {
	Before, After *mapping.Graph // Before is nil if nothing is deployed
	Tables        []*Table
	Missing       []MissingPath
	// Sampled says that some versions were left out.
	Sampled bool
}

// New pairs the outputs of two pipelines by their tables.
func New(before, after *mapping.Graph) *Plan {
	p := &Plan{Before: before, After: after}
	var left []*mapping.Output
	if before != nil {
		left = slices.Clone(before.Outputs)
	}
	for _, o := range after.Outputs {
		t := &Table{After: o}
		if i := indexOfTable(left, o); i >= 0 {
			t.Before = left[i]
			left = slices.Delete(left, i, i+1)
		}
		t.pairColumns()
		p.Tables = append(p.Tables, t)
	}
	for _, o := range left {
		p.Tables = append(p.Tables, &Table{Before: o})
	}
	return p
}

// indexOfTable finds the output that writes the same table as o.
func indexOfTable(outputs []*mapping.Output, o *mapping.Output) int {
	return slices.IndexFunc(outputs, func(other *mapping.Output) bool {
		return other.Destination.Name == o.Destination.Name && strings.EqualFold(other.Table, o.Table)
	})
}

func (t *Table) pairColumns() {
	places := map[string]int{}
	for i, c := range t.After.Columns {
		places[c.Name], t.Columns = i, append(t.Columns, Column{c.Name, -1, i})
	}
	for i := 0; t.Before != nil && i < len(t.Before.Columns); i++ {
		if place, kept := places[t.Before.Columns[i].Name]; kept {
			t.Columns[place].Before = i
		} else {
			t.Columns = append(t.Columns, Column{t.Before.Columns[i].Name, i, -1})
		}
	}
	t.Changes = make([]ColumnChange, len(t.Columns))
}

// Types returns a column's type under each pipeline, or nil where it is absent.
func (t *Table) Types(c Column) (before, after *column.Type) {
	if c.Before >= 0 {
		before = &t.Before.Columns[c.Before].Type
	}
	if c.After >= 0 {
		after = &t.After.Columns[c.After].Type
	}
	return before, after
}

// A pass is the versions of one source that are mapped for one table.
type pass struct {
	*Table
	source        string
	before, after *mapping.Feed // nil where the source does not feed the table
	seqs          *store.Seqs
}

// A History is what a plan maps.
type History struct {
	*store.Snapshot
	Running *store.Revision
	// Load compiles an earlier revision. It returns nil if that can no longer be done.
	Load func(*store.Revision) *mapping.Graph
	// Permit fails if the plan's author may not have an output mapped.
	Permit func(*mapping.Graph, *mapping.Output) error
}

// Compare maps the history. A sample above 0 limits the versions of each source.
func (p *Plan) Compare(ctx context.Context, h *History, sample int64, progress func(done, total int64)) error {
	passes, err := p.passes(h.Snapshot, sample)
	var done, total int64
	for _, pass := range passes {
		total += int64(pass.seqs.GetCardinality())
	}
	for _, pass := range passes {
		if err == nil {
			err = p.compare(ctx, h, pass, func(versions int64) { done += versions; progress(done, total) })
		}
	}
	if err != nil {
		return err
	}
	return p.findMissing(ctx, h.Snapshot, sample)
}

func (p *Plan) passes(s *store.Snapshot, sample int64) (passes []*pass, _ error) {
	for _, t := range p.Tables {
		if !t.Affected() {
			continue
		}
		first := len(passes)
		passOf := func(feed *mapping.Feed) *pass {
			if i := slices.IndexFunc(passes[first:], func(p *pass) bool { return p.source == feed.Source.Name }); i >= 0 {
				return passes[first+i]
			}
			passes = append(passes, &pass{Table: t, source: feed.Source.Name})
			return passes[len(passes)-1]
		}
		for _, feed := range t.After.Feeds {
			passOf(feed).after = feed
		}
		for i := 0; t.Before != nil && i < len(t.Before.Feeds); i++ {
			passOf(t.Before.Feeds[i]).before = t.Before.Feeds[i]
		}
	}
	for _, pass := range passes {
		var err error
		if pass.seqs, err = p.choose(s, pass.source, sample); err != nil {
			return nil, err
		}
	}
	return passes, nil
}

// choose takes a sample as a few runs of neighbours, spread from the oldest to the
// newest, since each block that is touched has its cost.
func (p *Plan) choose(s *store.Snapshot, source string, sample int64) (*store.Seqs, error) {
	state, err := s.Source(source)
	if sample <= 0 || state.Head <= store.Seq(sample) {
		return store.Range(0, state.Head), err
	}
	p.Sampled = true
	seqs, n := store.Range(0, 0), store.Seq(sample)
	for runs, i := min(n, 32), store.Seq(0); i < runs; i++ {
		skipped := (state.Head - n) * i / max(runs-1, 1)
		seqs.Or(store.Range(skipped+n*i/runs, skipped+n*(i+1)/runs))
	}
	return seqs, err
}

func (p *Plan) compare(ctx context.Context, h *History, pass *pass, advance func(versions int64)) error {
	before, err := h.newSide(ctx, p.Before, pass.before)
	if err != nil {
		return err
	}
	after, err := h.newSide(ctx, p.After, pass.after)
	if err != nil {
		return err
	}
	type result struct {
		*Tally
		covered int
	}
	past, err := h.newPast(pass, before)
	if err != nil {
		return err
	}
	return store.Scan(ctx, h.Snapshot, pass.source, pass.seqs, func(r *store.Reader) store.Work[result] {
		c := &comparer{pass: pass, old: before(r), new: after(r), earlier: &retracer{past: past, reader: r, sides: map[*era]side{}}}
		return store.Work[result]{Work: func(ctx context.Context, versions []store.Version) (result, error) {
			covered := len(versions)
			tally, err := c.compare(ctx, versions)
			return result{tally, covered}, err
		}}
	}, func(r result) error {
		pass.add(r.Tally)
		advance(int64(r.covered))
		return nil
	})
}

// A side maps versions by one pipeline. It gives no rows for those that its table does not hold.
type side struct {
	mapper       *mapping.Mapper // nil if the source does not feed the table
	everyVersion bool
}

func (h *History) newSide(ctx context.Context, g *mapping.Graph, feed *mapping.Feed) (func(*store.Reader) side, error) {
	if feed == nil {
		return func(*store.Reader) side { return side{} }, nil
	}
	if err := h.Permit(g, feed.Output); err != nil {
		return nil, err
	}
	lookup, err := link.NewLookup(ctx, h.Snapshot, g, feed.Joins)
	return func(r *store.Reader) side {
		return side{g.Mapper(feed, lookup.Through(r)), feed.Output.Mode == column.History}
	}, err
}
