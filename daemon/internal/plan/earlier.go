package plan

import (
	"context"
	"sync"

	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/store"
	"github.com/reprise-data/reprise/daemon/internal/value"
	"github.com/reprise-data/reprise/sdk/column"
)

// An era is the time for which one revision mapped a source to a table.
type era struct {
	since int64 // microseconds, as a version's CollectedAt
	feed  *mapping.Feed
	side  func(*store.Reader) side
	// positions has, for each column of the running revision, its place in this one's rows or -1.
	positions []int
}

// A past is what came before the running revision and the latest versions, for one pass.
type past struct {
	history *History
	pass    *pass
	reads   []*store.Run // the source's last ones, the newest first

	mutex sync.Mutex
	eras  []*era // from the running one back, as far as was needed; nil ends them
}

func (h *History) newPast(pass *pass, running func(*store.Reader) side) (*past, error) {
	p := &past{history: h, pass: pass}
	if pass.before == nil {
		return p, nil
	}
	p.eras = []*era{p.newEra(h.Running, pass.before, running)}
	return p, h.Runs(pass.source, 0, func(_ uint64, read *store.Run) error {
		if !read.Interrupted { // as a continuous one is, which delivery keeps up with
			p.reads = append(p.reads, read)
		}
		return nil
	})
}

func (p *past) newEra(r *store.Revision, feed *mapping.Feed, side func(*store.Reader) side) *era {
	e := &era{since: r.DeployedAt.UnixMicro(), feed: feed, side: side}
	numbers := map[string]int{} // from 1
	for i, c := range feed.Output.Columns {
		numbers[c.Name] = i + 1
	}
	for _, c := range p.pass.Before.Columns {
		e.positions = append(e.positions, numbers[c.Name]-1)
	}
	return e
}

// era returns the one that is some revisions back, or nil if the table was not fed then.
// Each is asked for before the one behind it.
func (p *past) era(ctx context.Context, back int) (*era, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if back == len(p.eras) {
		e, err := p.load(ctx, p.history.Running.Number-int64(back))
		if err != nil {
			return nil, err
		}
		p.eras = append(p.eras, e)
	}
	return p.eras[back], nil
}

func (p *past) load(ctx context.Context, number int64) (*era, error) {
	r, err := p.history.Revision(number)
	if r == nil {
		return nil, err
	}
	g := p.history.Load(r)
	if g == nil {
		return nil, ctx.Err()
	}
	i := indexOfTable(g.Outputs, p.pass.Before)
	if i < 0 || g.Outputs[i].Mode != p.pass.Before.Mode {
		return nil, nil
	}
	for _, feed := range g.Outputs[i].Feeds {
		if feed.Source.Name == p.pass.source {
			side, err := p.history.newSide(ctx, g, feed)
			return p.newEra(r, feed, side), err
		}
	}
	return nil, nil
}

// arrival returns when the read or the push that brought a version began.
func (p *past) arrival(v store.Version) int64 {
	for _, read := range p.reads {
		if read.StartedAt.UnixMicro() <= v.CollectedAt && v.CollectedAt <= read.EndedAt.UnixMicro() {
			return read.StartedAt.UnixMicro()
		}
	}
	return v.CollectedAt
}

// A retracer finds the rows that errored versions have left in a table. It belongs to one goroutine.
type retracer struct {
	*past
	reader *store.Reader
	sides  map[*era]side
}

// rows returns what the table holds for a version that the running revision cannot map.
// No table can be read, so it goes back through the record's versions and the revisions,
// in the order in which they came, to the last pair that did not error.
func (r *retracer) rows(ctx context.Context, v store.Version) ([]mapping.Row, error) {
	at, _ := r.era(ctx, 0) // the running one is there
	for back := 0; ; {
		var err error
		switch failed := at; {
		case v.CollectedAt < at.since:
			back++
			if at, err = r.era(ctx, back); at == nil {
				return nil, err
			}
			if at.feed.Fingerprint == failed.feed.Fingerprint {
				continue
			}
		case r.pass.Before.Mode != column.Merge:
			return nil, nil
		default:
			if v, err = r.replaced(v); v.Seq == 0 || v.Deleted {
				return nil, err
			}
		}
		if rows, err := r.mapIn(ctx, at, v); err == nil || expr.Aborts(err) {
			return rows, err
		}
	}
}

// replaced returns the version that was delivered before v, or the zero one. Of those that
// came together, only the last was.
func (r *retracer) replaced(v store.Version) (_ store.Version, err error) {
	for arrival := r.arrival(v); v.CollectedAt >= arrival; {
		if v.Replaces == 0 {
			return store.Version{}, nil
		}
		if v, err = r.reader.Version(r.pass.source, v.Replaces); err != nil {
			return store.Version{}, err
		}
	}
	return v, nil
}

// mapIn maps a version as an era did, to the columns of the running revision.
func (r *retracer) mapIn(ctx context.Context, e *era, v store.Version) ([]mapping.Row, error) {
	if _, made := r.sides[e]; !made {
		r.sides[e] = e.side(r.reader)
	}
	theirs, err := r.sides[e].mapper.Map(ctx, []mapping.Version{v.Mapped()}, 0)
	if err != nil {
		return nil, err
	}
	rows := make([]mapping.Row, len(theirs))
	for i, row := range theirs {
		rows[i] = mapping.Row{Position: row.Position, Values: make([]value.Value, len(e.positions))}
		for place, position := range e.positions {
			rows[i].Values[place] = cell(row.Values, position)
		}
	}
	return rows, nil
}
