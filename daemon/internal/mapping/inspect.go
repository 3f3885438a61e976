package mapping

import (
	"cmp"
	"context"
	"fmt"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/value"
)

// This file shows editors what happens inside a model or an output.

// A Site is a place in a target at which an expression stands or could stand. The zero
// Site is after its last member, which is also where its filter is.
type Site struct {
	Member   *config.Member
	Inside   bool // after the last member of Member, rather than at it
	Iterator bool // of an output
}

// An inspector watches one target while it is compiled and run.
type inspector struct {
	target Target
	// scopes gains the scope of each site that it has a key for.
	scopes map[Site]*expr.Scope
	// reach, if set, is called whenever a record is at one of those sites.
	reach func(*expr.Scope)
	// show, if set, is given the values of locals and assertions.
	show func(kind config.MemberKind, path string, v value.Value)
	// probes make those calls for the record at hand.
	probes *probes
}

// probes are what to look at in one block, each time that it is evaluated.
type probes struct {
	path func() string // of the block, with positions in arrays, and a dot at its end
	all  []func()
}

func (p *probes) run() {
	if p != nil {
		for _, probe := range p.all {
			probe()
		}
	}
}

// inspect returns new probes if a model, or else an output, is the one being inspected.
func (c *compiler) inspect(t Target) *probes {
	if c.inspector == nil || c.inspector.target != t {
		return nil
	}
	c.inspector.probes = &probes{path: func() string { return "" }}
	return c.inspector.probes
}

// inside returns the probes of a nested block. An array's is given its position, and
// is run by the array itself.
func (p *probes) inside(m *config.Member, position *value.Value) *probes {
	if p == nil {
		return nil
	}
	if position != nil {
		return &probes{path: func() string { return fmt.Sprintf("%s%s[%s].", p.path(), m.Name, position) }}
	}
	inner := &probes{path: func() string { return p.path() + m.Name + "." }}
	p.all = append(p.all, inner.run)
	return inner
}

// pass notes that compiling has reached a site.
func (c *compiler) pass(p *probes, site Site, scope *expr.Scope) {
	if p == nil {
		return
	}
	if _, wanted := c.inspector.scopes[site]; !wanted {
		return
	}
	frozen := (*expr.Scope)(nil).Inner()
	for _, name := range scope.Names() {
		frozen.Define(name, scope.Lookup(name))
	}
	if c.inspector.scopes[site] = frozen; c.inspector.reach != nil {
		p.all = append(p.all, func() { c.inspector.reach(frozen) })
	}
}

// end notes that compiling has passed the last member of a nested block, or with nil of a model.
func (b *block) end(m *config.Member) {
	b.pass(b.probes, Site{Member: m, Inside: m != nil}, b.scope)
}

// probe looks at a member that has been compiled.
func (b *block) probe(m *config.Member, eval expr.Eval) {
	switch {
	case b.probes == nil:
	case m.Kind == config.Array:
		b.probes.all = append(b.probes.all, func() { _, _ = eval() }) // it runs its own; its error is its field's
	case b.inspector.show != nil && (m.Kind == config.Local || m.Kind == config.Assert):
		b.probes.all = append(b.probes.all, func() { b.inspector.show(m.Kind, b.probes.path()+m.Name, value.OrFailed(eval())) })
	}
}

// An InspectedRow is a model's result or a row of an output, whatever the filters say.
type InspectedRow struct {
	LeftOut bool
	Err     error // of a filter or an assertion
	JSON    string
	Fields  []PreviewField
	object  value.Value
}

// rows returns a function that computes all of a target's rows, and runs its probes.
func (c *compiler) rows(source *config.Source) func(Version) []InspectedRow {
	in := c.inspector
	if in.target.Output == nil {
		f := &frame{source: source}
		model := c.model(in.target.Model, f)
		return func(v Version) []InspectedRow {
			c.arena.Reset()
			f.load(v)
			in.probes.run()
			passes, err := model.passes()
			return []InspectedRow{{LeftOut: !passes && err == nil, Err: err, object: value.OrFailed(model.Eval())}}
		}
	}
	m, _ := c.mapper(in.target.Output, source)
	return func(v Version) (rows []InspectedRow) {
		c.arena.Reset()
		m.frame.load(v)
		m.rows = m.rows[:0]
		reaches, before := m.passes()
		if _, wanted := in.scopes[Site{Iterator: true}]; wanted && in.reach != nil {
			in.reach(in.scopes[Site{Iterator: true}])
			return nil
		}
		var err error
		if m.elements, err = m.iterator(); err != nil {
			return []InspectedRow{{Err: blame("", "iterator", err)}}
		}
		for _, m.each = range m.elements {
			in.probes.run()
			passes, err := m.filter()
			row := InspectedRow{Err: cmp.Or(before, err)}
			row.LeftOut = row.Err == nil && (!reaches || !passes)
			if err := m.addRow(0, true, &row.Err); err != nil {
				return append(rows, InspectedRow{Err: err})
			}
			row.object = m.object(m.rows[len(m.rows)-1])
			rows = append(rows, row)
		}
		return rows
	}
}

// An Inspection is what a preview does not show.
type Inspection struct {
	Rows               []InspectedRow
	Locals, Assertions []PreviewField
}

// Inspect maps one version, and keeps what filters, and the end of a model, leave behind.
func (g *Graph) Inspect(ctx context.Context, t Target, source *config.Source, v Version, links Links) (*Inspection, error) {
	c, out := g.newCompiler(links), new(Inspection)
	var abort error
	watch := func(err error) {
		if err != nil && expr.Aborts(err) {
			abort = cmp.Or(abort, err)
		}
	}
	list := func(path string, v value.Value) (string, []PreviewField) {
		row := previewRow{Preview: new(Preview), arena: c.arena}
		text, _ := value.AppendJSON(nil, row.visit(path, v)) // visit leaves nothing that can fail
		for _, f := range row.Fields {
			watch(f.Err)
		}
		return string(text), row.Fields
	}
	c.inspector = &inspector{target: t, show: func(kind config.MemberKind, path string, v value.Value) {
		shown := PreviewField{Path: path}
		if _, shown.Err = v.Result(); shown.Err == nil {
			shown.JSON, _ = list(path, v)
		}
		if watch(shown.Err); kind == config.Local {
			out.Locals = append(out.Locals, shown)
		} else {
			out.Assertions = append(out.Assertions, shown)
		}
	}}
	rows := c.rows(source)
	return out, c.settle(ctx, func() error {
		*out, abort = Inspection{}, nil
		out.Rows = rows(v)
		for i := range out.Rows {
			row := &out.Rows[i]
			if watch(row.Err); !row.object.IsNull() {
				row.JSON, row.Fields = list("", row.object)
			}
		}
		return abort
	})
}

// Scopes returns the scope at each of some sites, as the target's first source has it.
// A site has none if it is not known what the target reads.
func (g *Graph) Scopes(t Target, sites []Site) map[Site]*expr.Scope {
	c := g.newCompiler(nil)
	c.inspector = &inspector{target: t, scopes: map[Site]*expr.Scope{}}
	for _, site := range sites {
		c.inspector.scopes[site] = nil
	}
	c.rows(sourcesOrNone(t.From())[0])
	return c.inspector.scopes
}

// Type returns what a source or a model gives.
func (g *Graph) Type(from config.Upstream) *expr.Type {
	if from.Model != nil {
		return g.types[from.Model]
	}
	return g.sourceType(from.Source)
}

// A Mapping says how a column gets its value.
type Mapping struct {
	By   string // "field", "each", "input", or empty
	Expr string
}

// Mappings says for each of an output's columns how it gets its value. Where only
// records can tell, it goes by the type that names the column, and else by the element.
func (g *Graph) Mappings(o *Output) []Mapping {
	input, name, written := g.Type(o.From), "source", map[string]string{}
	if o.From.Model != nil {
		name = o.From.Model.Name
	}
	for _, f := range o.Fields {
		if written[f.Name] = ""; f.Expr != nil {
			written[f.Name] = f.Expr.Text
		}
	}
	mappings := make([]Mapping, len(o.Columns))
	for i, c := range o.Columns {
		text, isWritten := written[c.Name]
		inEach := canHave(o.each, c.Name) && (o.each.Has(o.each.Spelling(c.Name)) || !input.Has(input.Spelling(c.Name)))
		switch {
		case isWritten:
			mappings[i] = Mapping{"field", text}
		case inEach:
			mappings[i] = Mapping{"each", expr.FieldOf(o.As, o.each.Spelling(c.Name))}
		case canHave(input, c.Name):
			mappings[i] = Mapping{"input", expr.FieldOf(name, input.Spelling(c.Name))}
		}
	}
	return mappings
}
