package mapping

import (
	"cmp"
	"strings"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/spelling"
	"github.com/reprise-data/reprise/sdk/column"
)

// This file checks an output against its columns.

func (o *Output) columnRange(name string) config.Range {
	if o.Schema != nil {
		if at, found := o.Schema.ColumnRanges[name]; found {
			return at
		}
	}
	return o.Range
}

func (c *compiler) checkOutput(def *config.Output, table Table) *Output {
	o := &Output{Output: def, Mode: table.Mode, steps: map[string][]*expr.Step{}}
	sources := sourcesOrNone(def.From)
	// First without columns, since those depend on the elements' type over all sources.
	if def.Iterator != nil {
		o.each = expr.NullType
		for _, source := range sources {
			if _, each := c.mapper(o, source); each != nil {
				o.each = expr.Union(o.each, each)
			}
		}
	}
	o.Columns = table.Columns
	for _, source := range sources {
		c.mapper(o, source)
		joins := c.joinsOf(def.From, source)
		if len(joins) > maxJoins {
			c.diagnostics.Errorf(def.From.Range, "Too many joins",
				"The records of %s lead to others by more than the limit of %d chains of links. Join fewer models that have links of their own.", source.Name, maxJoins)
		}
		o.Feeds = append(o.Feeds, &Feed{Output: o, Source: source, Fingerprint: c.fingerprint(o, source), Joins: joins})
	}
	c.checkNames(o)
	return o
}

func (c *compiler) checkColumn(o *Output, col column.Column, t *expr.Type, step *expr.Step, at config.Range) {
	o.steps[col.Name] = append(o.steps[col.Name], step)
	if misfit := t.Misfit(col.Type); misfit != "" {
		c.diagnostics.Errorf(at, "Wrong type", "What output %s gives for %s does not fit the column. %s", o.Name, col.Name, misfit)
	}
}

// checkNames finds columns that nothing gives a value, and fields that have no column.
func (c *compiler) checkNames(o *Output) {
	input, written, isColumn := c.typeOf(o.From), map[string]bool{}, map[string]bool{}
	var columns []string
	for _, col := range o.Columns {
		columns, isColumn[col.Name] = append(columns, col.Name), true
	}
	for _, f := range o.Fields {
		if written[f.Name] = true; o.Schema == nil && o.Columns != nil && !isColumn[f.Name] {
			c.diagnostics.Errorf(f.Range, "Unknown column", "The table %s has no column %s.%s",
				o.Table, f.Name, suggest(f.Name, c.hints.Candidates(func() []string { return columns })))
		}
	}
	for _, col := range o.Columns {
		if written[col.Name] || canHave(o.each, col.Name) || canHave(input, col.Name) {
			continue
		}
		o.Unmapped = append(o.Unmapped, col.Name)
		candidates := c.hints.Candidates(func() []string { return append(input.FieldNames(), cmp.Or(o.each, expr.NullType).FieldNames()...) })
		report, outcome := c.diagnostics.Warnf, "so it will be null"
		if col.Type.Required {
			report, outcome = c.diagnostics.Errorf, "which is required"
		}
		report(o.columnRange(col.Name), "Unmapped column", "Output %s has no value for %s, %s. Add a field %[2]q to the output or its model.%[4]s",
			o.Name, col.Name, outcome, suggest(col.Name, candidates))
	}
}

// suggest returns a hint to go after a sentence, or "".
func suggest(word string, candidates []string) string {
	return strings.TrimSuffix(" "+spelling.Hint(word, candidates, ""), " ")
}
