package mapping

import (
	"cmp"
	"context"
	"errors"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/python"
	"github.com/reprise-data/reprise/daemon/internal/value"
)

// A Row is one row of an output, fitted to its columns.
type Row struct {
	Position int64 // in the iterator, from 1
	Values   []value.Value
}

// A Mapper maps one source's records to one output's rows. It belongs to one goroutine.
type Mapper struct {
	*compiler
	output   *Output
	frame    frame
	passes   func() (bool, error)
	iterator func() ([]value.Value, error)
	filter   func() (bool, error)
	columns  []expr.Eval

	elements []value.Value
	each     value.Value
	rows     []Row
}

// Mapper returns a new mapper for a feed. Links may be nil if it has no joins.
func (g *Graph) Mapper(feed *Feed, links Links) *Mapper {
	m, _ := g.newCompiler(links).mapper(feed.Output, feed.Source)
	return m
}

// Map returns the rows of versions[i], which last until the next call. An error for
// which expr.Aborts is false is the record's own. Callers go through versions in order,
// so that the Python of those that follow can be computed in the same round trip.
func (m *Mapper) Map(ctx context.Context, versions []Version, i int) (rows []Row, err error) {
	if i == 0 {
		m.python.Reset()
	}
	err = m.settle(ctx, func() error {
		if rows, err = m.mapRows(versions[i], false); errors.Is(err, python.ErrPending) {
			for _, later := range versions[i+1:] {
				_, _ = m.mapRows(later, false) // only to ask; its turn brings any error again
			}
		}
		return err
	})
	return rows, err
}

// mapRows can keep going, with a failed value for each column that has an error.
func (m *Mapper) mapRows(v Version, keepGoing bool) (_ []Row, err error) {
	m.arena.Reset()
	m.frame.load(v)
	m.rows, m.warnings = m.rows[:0], m.warnings[:0]
	if passes, err := m.passes(); !passes {
		return nil, err
	}
	if m.elements, err = m.iterator(); err != nil {
		return nil, blame("", "iterator", err)
	}
	// A value that waits for Python does not stop the others from asking for theirs.
	var pending error
	for i, element := range m.elements {
		m.each = element
		passes, err := m.filter()
		if passes {
			err = m.addRow(int64(i+1), keepGoing, &pending)
		}
		if errors.Is(err, python.ErrPending) {
			pending = err
		} else if err != nil {
			return nil, cmp.Or(pending, err)
		}
	}
	return m.rows, pending
}

func (m *Mapper) addRow(position int64, keepGoing bool, pending *error) error {
	values := m.arena.Values(len(m.columns))
	for i, eval := range m.columns {
		v, err := eval()
		if err != nil {
			err = blame("", m.output.Columns[i].Name, err)
			if errors.Is(err, python.ErrPending) {
				*pending = err
			} else if !keepGoing || expr.Aborts(err) {
				return err
			}
			v = value.Failed(err)
		}
		values[i] = v
	}
	m.rows = append(m.rows, Row{position, values})
	return blame("", "iterator", expr.Afford(m.arena, 0))
}

// Warnings lists the assertions that only warn and failed in the last Map.
func (m *Mapper) Warnings() []string { return m.warnings }

// settle computes something until it no longer waits for Python.
func (c *compiler) settle(ctx context.Context, compute func() error) error {
	for {
		if err := compute(); !errors.Is(err, python.ErrPending) {
			return err
		}
		if err := c.python.Run(ctx); err != nil {
			return &expr.Abort{Err: err}
		}
	}
}

// mapper also returns the type of the iterator's elements, or nil.
func (c *compiler) mapper(o *Output, source *config.Source) (*Mapper, *expr.Type) {
	m := &Mapper{compiler: c, output: o, frame: frame{source: source}}
	input, scope := c.upstream(o.From, &m.frame), c.versionScope(&m.frame)
	scope.Define("source", c.unionSource(scope.Lookup("source"), o.From))
	switch {
	case o.From.Model != nil:
		scope.Define(o.From.Model.Name, input.Node)
	case o.From.Source == nil:
		return m, nil // what its expressions may read is not known
	}
	one := make([]value.Value, 1)
	m.passes, m.iterator = input.passes, func() ([]value.Value, error) { return one, nil }
	probes := c.inspect(Target{Output: o})
	c.pass(probes, Site{Iterator: true}, scope)
	var each *expr.Node
	var eachType *expr.Type
	if o.Iterator != nil {
		m.iterator, eachType = c.elements(o.Iterator, scope, nil)
		each = expr.Variable(eachType, &m.each)
		scope.Define(o.As, each)
	}
	c.pass(probes, Site{}, scope)
	m.filter = c.condition(o.Filter, scope, "", "filter")

	written, steps := map[string]*expr.Node{}, map[string]*expr.Step{}
	places := map[string]config.Range{}
	for _, f := range o.Fields {
		steps[f.Name], places[f.Name] = &expr.Step{Name: o.Name + "." + f.Name}, valueRange(f)
		written[f.Name] = c.compile(f.Expr, scope, true, steps[f.Name])
	}
	for _, col := range o.Columns {
		node, step, at := written[col.Name], steps[col.Name], places[col.Name]
		if node == nil {
			node, at = m.byName(col.Name, each, input.Node), o.columnRange(col.Name)
			step = &expr.Step{Name: o.Name + "." + col.Name, Reads: node.Type.Reads()}
		}
		if c.checking {
			c.checkColumn(o, col, node.Type, step, at)
		}
		m.columns = append(m.columns, fitted(node, col.Type, c.arena).Eval)
	}
	return m, eachType
}

// byName returns the value of a column that has no field block: the field of its name
// in the element, else in the input. No row borrows what its siblings have themselves.
func (m *Mapper) byName(name string, each, input *expr.Node) *expr.Node {
	field := func(holder *expr.Node) *expr.Node {
		if node := holder.Field(holder.Type.Spelling(name), m.arena); node != nil {
			return node
		}
		return absent(expr.NullType)
	}
	fromInput := field(input)
	switch all := m.output.each; {
	case each == nil || all == nil || !canHave(all, name):
		return fromInput
	case all.Has(all.Spelling(name)):
		return field(each)
	}
	fromEach, key := field(each), value.Key{Name: name}
	has := remember(&expr.Node{Eval: func() (value.Value, error) {
		for _, element := range m.elements {
			if element.Kind() != value.Object {
				continue
			}
			if i, err := key.Find(element); err != nil || i >= 0 {
				return value.OfBool(true), err
			}
		}
		return value.OfBool(false), nil
	}}, expr.BoolType, &m.frame.turn, "", name)
	return &expr.Node{Type: expr.Union(fromEach.Type, fromInput.Type), Eval: func() (value.Value, error) {
		own, err := has.Eval()
		switch {
		case err != nil:
			return own, err
		case own.Bool():
			return fromEach.Eval()
		}
		return fromInput.Eval()
	}}
}

func canHave(t *expr.Type, name string) bool {
	return t != nil && (!t.Known || t.Is(value.Object) && (t.Open || t.Has(t.Spelling(name))))
}
