package plan

import (
	"context"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/store"
	"github.com/reprise-data/reprise/daemon/internal/value"
)

// maxExamples is how many records are named for each kind of change.
const maxExamples = 3

// A Tally is how some versions' rows would change.
type Tally struct {
	Versions                            int64
	RowsBefore, RowsAfter               int64
	RowsAdded, RowsRemoved, RowsChanged int64
	NewErrors, FixedErrors              int64
	RowsLeftByErrors                    int64          // of RowsBefore
	Changes                             []ColumnChange // by Table.Columns
	Added, Removed, Errored             []Example
}

// A ColumnChange is how one column would change.
type ColumnChange struct {
	Changed             int64
	SumBefore, SumAfter Sum
	Examples            []Example
}

// An Example is a version that shows a change.
type Example struct {
	Source, ID    string
	Version       int64
	Before, After string // a value, as in a message
	Err           string
}

func (t *Tally) add(more *Tally) {
	t.Versions, t.RowsLeftByErrors = t.Versions+more.Versions, t.RowsLeftByErrors+more.RowsLeftByErrors
	t.RowsBefore, t.RowsAfter = t.RowsBefore+more.RowsBefore, t.RowsAfter+more.RowsAfter
	t.RowsAdded, t.RowsRemoved, t.RowsChanged = t.RowsAdded+more.RowsAdded, t.RowsRemoved+more.RowsRemoved, t.RowsChanged+more.RowsChanged
	t.NewErrors, t.FixedErrors = t.NewErrors+more.NewErrors, t.FixedErrors+more.FixedErrors
	t.Added, t.Removed, t.Errored = few(t.Added, more.Added), few(t.Removed, more.Removed), few(t.Errored, more.Errored)
	for i := range t.Changes {
		own, other := &t.Changes[i], &more.Changes[i]
		own.Changed, own.Examples = own.Changed+other.Changed, few(own.Examples, other.Examples)
		own.SumBefore.carry(other.SumBefore.Total())
		own.SumAfter.carry(other.SumAfter.Total())
	}
}

func few(a, b []Example) []Example { return append(a, b[:min(len(b), maxExamples-len(a))]...) }

// A Sum adds decimals exactly, also beyond the digits that one of them can have.
type Sum struct {
	recent  value.Value
	carried apd.Decimal
}

func (s *Sum) add(v value.Value) {
	if v.Kind() != value.Number {
		return
	}
	if s.recent.IsNull() {
		s.recent = value.OfInt(0)
	}
	sum, err := value.Add(s.recent, v)
	if err != nil {
		d, _ := v.Decimal() // it fits its column
		s.carry(d)
		return
	}
	s.recent = sum
}

func (s *Sum) carry(d *apd.Decimal) {
	_, _ = apd.BaseContext.Add(&s.carried, &s.carried, d) // without a precision, it cannot fail
}

// Total returns the sum.
func (s *Sum) Total() *apd.Decimal {
	if !s.recent.IsNull() {
		d, _ := s.recent.Decimal() // Add made it
		s.carry(d)
		s.recent = value.Value{}
	}
	return &s.carried
}

// A comparer maps versions both ways. It belongs to one goroutine.
type comparer struct {
	*pass
	old, new side
	earlier  *retracer
	mapped   []mapping.Version
	tally    *Tally
	version  *store.Version
}

func (c *comparer) compare(ctx context.Context, versions []store.Version) (*Tally, error) {
	versions = slices.DeleteFunc(versions, func(v store.Version) bool {
		return v.Deleted || v.Superseded && !c.old.everyVersion && !c.new.everyVersion
	})
	c.tally, c.mapped = &Tally{Versions: int64(len(versions)), Changes: make([]ColumnChange, len(c.Columns))}, c.mapped[:0]
	for i := range versions {
		c.mapped = append(c.mapped, versions[i].Mapped())
	}
	for i := range versions {
		c.version = &versions[i]
		before, failedBefore := c.rows(ctx, c.old, i)
		after, failsAfter := c.rows(ctx, c.new, i)
		for _, err := range [...]error{failedBefore, failsAfter} {
			if err != nil && expr.Aborts(err) {
				return nil, err
			}
		}
		if failedBefore != nil {
			var err error
			if before, err = c.earlier.rows(ctx, versions[i]); err != nil {
				return nil, err
			}
			c.tally.RowsLeftByErrors += int64(len(before))
		}
		switch {
		case failsAfter != nil && failedBefore == nil:
			c.tally.NewErrors++
			c.note(&c.tally.Errored, func(e *Example) { e.Err = mapping.Cause(failsAfter).Error() })
		case failsAfter == nil && failedBefore != nil:
			c.tally.FixedErrors++
		}
		if failsAfter != nil {
			c.keep(before)
		} else {
			c.pair(before, after)
		}
	}
	return c.tally, nil
}

func (c *comparer) rows(ctx context.Context, s side, i int) ([]mapping.Row, error) {
	if s.mapper == nil {
		return nil, nil
	}
	rows, err := s.mapper.Map(ctx, c.mapped, i)
	switch {
	case c.version.Superseded && !s.everyVersion:
		return nil, nil
	case err != nil:
		return nil, err
	}
	return rows, nil
}

// note names the version at hand, unless there are examples enough or it is the last of them.
func (c *comparer) note(examples *[]Example, fill func(*Example)) {
	if n := len(*examples); n == maxExamples || n > 0 && (*examples)[n-1].ID == c.version.ID {
		return
	}
	e := Example{Source: c.source, ID: strings.Clone(c.version.ID), Version: c.version.Number}
	if fill != nil {
		fill(&e)
	}
	*examples = append(*examples, e)
}

// keep counts rows that stay as they are, because their version would error.
func (c *comparer) keep(rows []mapping.Row) {
	c.tally.RowsBefore, c.tally.RowsAfter = c.tally.RowsBefore+int64(len(rows)), c.tally.RowsAfter+int64(len(rows))
	for _, row := range rows {
		for i, column := range c.Columns {
			c.tally.Changes[i].SumBefore.add(cell(row.Values, column.Before))
			c.tally.Changes[i].SumAfter.add(cell(row.Values, column.Before))
		}
	}
}

func (c *comparer) pair(before, after []mapping.Row) {
	t := c.tally
	t.RowsBefore, t.RowsAfter = t.RowsBefore+int64(len(before)), t.RowsAfter+int64(len(after))
	for len(before)+len(after) > 0 {
		var old, new []value.Value
		switch {
		case len(after) == 0 || len(before) > 0 && before[0].Position < after[0].Position:
			old, before = before[0].Values, before[1:]
			t.RowsRemoved++
			c.note(&t.Removed, nil)
		case len(before) == 0 || after[0].Position < before[0].Position:
			new, after = after[0].Values, after[1:]
			t.RowsAdded++
			c.note(&t.Added, nil)
		default:
			old, new, before, after = before[0].Values, after[0].Values, before[1:], after[1:]
		}
		c.row(old, new)
	}
}

// row counts one row. Its values are nil on the side where it does not exist.
func (c *comparer) row(old, new []value.Value) {
	changed := false
	for i, column := range c.Columns {
		change, a, b := &c.tally.Changes[i], cell(old, column.Before), cell(new, column.After)
		change.SumBefore.add(a)
		change.SumAfter.add(b)
		if old == nil || new == nil {
			continue
		}
		if equal, _ := value.Equal(a, b); !equal { // what cannot be compared is not the same
			change.Changed, changed = change.Changed+1, true
			c.note(&change.Examples, func(e *Example) { e.Before, e.After = a.String(), b.String() })
		}
	}
	if changed {
		c.tally.RowsChanged++
	}
}

func cell(row []value.Value, position int) value.Value {
	if row == nil || position < 0 {
		return value.Value{}
	}
	return row[position]
}
