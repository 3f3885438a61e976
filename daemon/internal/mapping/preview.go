package mapping

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/value"
	"github.com/reprise-data/reprise/sdk/column"
)

// A Preview is what becomes of one version, field by field.
type Preview struct {
	// Rows has a model's one result or an output's rows, each as a JSON object in
	// which a field that failed is null. It is empty if the record is skipped.
	Rows     []string
	Fields   []PreviewField
	Err      error // the record's first error
	Warnings []string
	Linked   []LinkedRecord
}

// A PreviewField is a value as JSON, or why there is none.
type PreviewField struct {
	Row  int // of an output, from 1
	Path string
	JSON string
	Err  error
}

// A LinkedRecord is a record that was joined to the previewed one.
type LinkedRecord struct {
	Label, Source, ID, JSON string
	CollectedAt             int64
}

// Preview maps one version, and keeps going where a field fails.
func (g *Graph) Preview(ctx context.Context, t Target, source *config.Source, v Version, links Links) (*Preview, error) {
	c, p, listed := g.newCompiler(links), new(Preview), map[LinkedRecord]bool{}
	c.watch = func(input *config.Input, source string, v Version) {
		text, _ := value.AppendJSON(nil, v.Record) // damage also fails the mapping
		if linked := (LinkedRecord{input.Label, source, strings.Clone(v.ID), string(text), v.CollectedAt}); !listed[linked] {
			p.Linked, listed[linked] = append(p.Linked, linked), true
		}
	}
	results := c.previewer(t, source)
	return p, c.settle(ctx, func() (abort error) {
		*p = Preview{}
		clear(listed)
		objects, err := results(v)
		p.Err = err
		for i, object := range objects {
			row := previewRow{Preview: p, arena: c.arena}
			if t.Output != nil {
				row.number = i + 1
			}
			text, _ := value.AppendJSON(nil, row.visit("", object)) // visit leaves nothing that can fail
			p.Rows = append(p.Rows, string(text))
		}
		for _, f := range append([]PreviewField{{Err: err}}, p.Fields...) {
			if p.Err = cmp.Or(p.Err, f.Err); f.Err != nil && expr.Aborts(f.Err) {
				abort = f.Err
			}
		}
		p.Warnings = c.warnings
		for _, input := range c.joined {
			_, _ = input.Eval() // its records are listed also if nothing reads them yet, and then it fails nothing
		}
		return abort
	})
}

// previewer returns a function that gives the target's results as objects.
func (c *compiler) previewer(t Target, source *config.Source) func(Version) ([]value.Value, error) {
	if t.Output == nil {
		f := &frame{source: source}
		model := c.model(t.Model, f)
		return func(v Version) ([]value.Value, error) {
			c.arena.Reset()
			f.load(v)
			c.warnings = nil
			passes, err := model.passes()
			if !passes && err == nil {
				return nil, nil
			}
			// The fields are shown also if an assertion fails, since they say why.
			object, failure := model.Eval()
			if failure != nil {
				return nil, cmp.Or(err, failure)
			}
			return []value.Value{object}, err
		}
	}
	m, _ := c.mapper(t.Output, source)
	return func(v Version) (objects []value.Value, err error) {
		rows, err := m.mapRows(v, true)
		for _, row := range rows {
			objects = append(objects, m.object(row))
		}
		return objects, err
	}
}

// object returns a row as people see it.
func (m *Mapper) object(row Row) value.Value {
	whole := column.Type{Kind: column.Object, Fields: m.output.Columns}
	object, members := m.arena.Object(&value.Shape{Names: expr.TypeOfColumn(whole, false).FieldNames()})
	copy(members, row.Values)
	return unfit(m.arena, object, whole)
}

// unfit turns the text of json columns back into values.
func unfit(arena *value.Arena, v value.Value, t column.Type) value.Value {
	switch {
	case t.Kind == column.JSON && v.Kind() == value.Text:
		return value.OrFailed(value.ParseJSON(v.Text()))
	case v.Kind() == value.List:
		elements := arena.Values(len(v.List()))
		for i, element := range v.List() {
			elements[i] = unfit(arena, element, *t.Element)
		}
		return value.OfList(elements)
	case v.Kind() == value.Object:
		object, members := arena.Object(v.Shape())
		for i, f := range t.Fields {
			members[i] = unfit(arena, value.OrFailed(v.Member(i)), f.Type)
		}
		return object
	}
	return v
}

type previewRow struct {
	*Preview
	arena  *value.Arena
	number int
}

// visit lists the fields in v, and returns v with null for those that failed.
func (r previewRow) visit(path string, v value.Value) value.Value {
	v, err := v.Result()
	switch {
	case err == nil && v.Kind() == value.Object && (path == "" || len(v.Shape().Names) > 0):
		object, members := r.arena.Object(v.Shape())
		for i, name := range v.Shape().Names {
			if path != "" {
				name = path + "." + name
			}
			members[i] = r.visit(name, value.OrFailed(v.Member(i)))
		}
		return object
	case err == nil && v.Kind() == value.List && slices.ContainsFunc(v.List(), func(e value.Value) bool { return e.Kind() >= value.List }):
		elements := r.arena.Values(len(v.List()))
		for i, element := range v.List() {
			elements[i] = r.visit(fmt.Sprintf("%s[%d]", path, i+1), element)
		}
		return value.OfList(elements)
	}
	text, failure := value.AppendJSON(nil, v)
	if err = cmp.Or(err, failure); err != nil {
		r.Fields = append(r.Fields, PreviewField{Row: r.number, Path: path, Err: err})
		return value.Value{}
	}
	r.Fields = append(r.Fields, PreviewField{Row: r.number, Path: path, JSON: string(text)})
	return v
}

// Eval evaluates one expression, with source as the version's record, and returns JSON.
func (g *Graph) Eval(ctx context.Context, e *config.Expr, v Version) (string, config.Diagnostics, error) {
	c, f := g.newCompiler(nil), &frame{source: &config.Source{Block: config.Block{Name: "source"}}}
	node := c.compile(e, c.versionScope(f), true, nil)
	if c.diagnostics.HasErrors() {
		return "", c.diagnostics, nil
	}
	var text []byte
	err := c.settle(ctx, func() error {
		f.load(v)
		result, err := node.Eval()
		if err == nil {
			text, err = value.AppendJSON(nil, result)
		}
		return err
	})
	return string(text), nil, err
}
