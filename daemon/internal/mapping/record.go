package mapping

import (
	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/value"
	"github.com/reprise-data/reprise/sdk/column"
)

// This file defines the names that stand for the record at hand: source and meta.

// sourceType returns what is known of a source's records.
func (g *Graph) sourceType(source *config.Source) *expr.Type {
	switch {
	case source == nil:
		return expr.Unknown
	case source.Schema == nil:
		return (&expr.Type{Known: true, Kind: value.Object, Declared: true, Open: true}).FromSource(source.Name)
	}
	return g.declared[source]
}

// declaredType returns the type of the records of a source that has a schema.
func declaredType(source *config.Source) *expr.Type {
	t := expr.TypeOfColumn(column.Type{Kind: column.Object, Fields: source.Schema.Columns}, true)
	t.Open = source.Schema.Broken
	return t.FromSource(source.Name)
}

// recordScope has the names that can be read before a record has its identity.
func (c *compiler) recordScope(f *frame) *expr.Scope {
	scope := expr.NewScope(&c.hints)
	scope.Define("const", c.constants)
	scope.Define("source", expr.Variable(c.sourceType(f.source), &f.version.Record))
	scope.Define("meta", c.place(f).node())
	return scope
}

// IsMeta reports whether source.NAME is meta's field where a record has none of that name.
func IsMeta(name string) bool {
	return name == "event_timestamp" || name == "input_event_scid" || name == "input_scid" || name == "sc_generated_uuid"
}

// versionScope has the names that every model and output can read.
func (c *compiler) versionScope(f *frame) *expr.Scope {
	scope, meta := c.recordScope(f), c.meta(f)
	record, source := scope.Lookup("source"), *scope.Lookup("source")
	source.Member = func(name string) *expr.Node {
		if !IsMeta(name) || record.Type.Has(name) {
			return nil
		}
		fallback, key := meta.Field(name, c.arena), value.Key{Name: name}
		if !record.Type.Open {
			return fallback
		}
		return &expr.Node{Type: expr.Union(record.Type.Field(name), fallback.Type), Eval: func() (value.Value, error) {
			if i, err := key.Find(f.version.Record); err != nil || i >= 0 {
				return key.Get(c.arena, f.version.Record)
			}
			return fallback.Eval()
		}}
	}
	scope.Define("source", &source)
	scope.Define("meta", meta)
	return scope
}

func (o *object) setMeta(name string, t *expr.Type, eval expr.Eval) {
	o.set(name, &expr.Node{Type: t.Through(&expr.Step{Name: "meta." + name}), Eval: eval})
}

// place has the fields of meta that say where a record was found.
func (c *compiler) place(f *frame) *object {
	meta := c.newObject(nil)
	meta.setMeta("file", expr.TextType, func() (v value.Value, _ error) {
		if f.version.Origin != "" {
			v = value.OfText(f.version.Origin)
		}
		return v, nil
	})
	meta.setMeta("row", expr.NumberType, func() (v value.Value, _ error) {
		if f.version.Origin != "" && f.version.Line > 0 {
			v = value.OfInt(f.version.Line)
		}
		return v, nil
	})
	return meta
}

func (c *compiler) meta(f *frame) *expr.Node {
	meta := c.place(f)
	add := meta.setMeta
	add("event_timestamp", expr.TimestampType, func() (value.Value, error) { return value.OfTime(value.Timestamp, f.version.CollectedAt) })
	add("input_event_scid", expr.TextType, func() (value.Value, error) { return value.OfText(f.source.Name), nil })
	add("input_scid", expr.TextType, func() (value.Value, error) {
		return c.arena.Text(AppendSCID(c.arena.Scratch(), f.source.Name, f.version.ID)), nil
	})
	add("sc_generated_uuid", expr.TextType, func() (value.Value, error) { return value.OfText(f.version.ID), nil })
	add("version", expr.NumberType, func() (value.Value, error) { return value.OfInt(f.version.Number), nil })
	return meta.node()
}

// AppendSCID appends the name that a record has in tables.
func AppendSCID(dst []byte, source, id string) []byte {
	return append(append(append(dst, source...), '-'), id...)
}
