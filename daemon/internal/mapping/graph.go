// Package mapping turns a pipeline's definitions into mappers: a record in, rows
// out. It is handed linked records and Python, and does no I/O of its own.
//
// A mapper is compiled for one source and one output, so a union costs nothing at
// run time, and a field is computed only if something reads it.
package mapping

import (
	"slices"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/python"
	"github.com/reprise-data/reprise/daemon/internal/value"
	"github.com/reprise-data/reprise/sdk/column"
)

// A Version is a version of a record, as expressions see it.
type Version struct {
	Record      value.Value
	ID          string
	Number      int64
	CollectedAt int64 // microseconds since 1970
	// Origin and Line say where it was found, if the source has said.
	Origin string
	Line   int64
}

// A Table is what an output writes, once its destination has had its say.
type Table struct {
	Mode column.Mode `json:"mode"`
	// Columns are the schema's, or an existing table's. They are nil if those have
	// not been read yet.
	Columns []column.Column `json:"columns"`
}

// A Graph is a checked pipeline. It is immutable, and safe for concurrent use.
type Graph struct {
	Pipeline *config.Pipeline
	Outputs  []*Output

	python    *python.Pool
	constants *expr.Node
	declared  map[*config.Source]*expr.Type // of the sources that have a schema
	// types holds what each model gives, over all the sources that reach it.
	types map[*config.Model]*expr.Type
}

// An Output is an output with what checking has found out about it.
type Output struct {
	*config.Output
	Mode     column.Mode
	Columns  []column.Column
	Unmapped []string
	Feeds    []*Feed

	each  *expr.Type // of the iterator's elements, over all sources
	steps map[string][]*expr.Step
}

// A Feed is the way by which one source's records reach an output.
type Feed struct {
	Output *Output
	Source *config.Source
	// Fingerprint changes whenever the same records might give other rows.
	Fingerprint string
	Joins       []Join
}

// Check compiles everything in a pipeline, which may have had errors of its own,
// and reports what is wrong. The graph may be used only if nothing is.
func Check(p *config.Pipeline, tables map[string]Table, pool *python.Pool) (*Graph, config.Diagnostics) {
	g := &Graph{Pipeline: p, python: pool, types: map[*config.Model]*expr.Type{}}
	g.constants, g.declared = expr.Constant(constants(p.Constants)), map[*config.Source]*expr.Type{}
	for _, source := range p.Sources {
		if source.Schema != nil {
			g.declared[source] = declaredType(source)
		}
	}
	c := g.newCompiler(nil)
	c.checking, c.checked, c.spelt = true, map[visit]result{}, map[*config.Block][]byte{}
	for _, source := range p.Sources {
		c.identifier(source)
	}
	for _, link := range p.Links {
		for side := range link.Sides {
			c.keyer(link, side)
		}
	}
	for _, model := range p.Models {
		c.typeOf(config.Upstream{Model: model})
	}
	for _, def := range p.Outputs {
		g.Outputs = append(g.Outputs, c.checkOutput(def, tables[def.Name]))
	}
	return g, c.diagnostics
}

// Output returns the output of that name, or nil.
func (g *Graph) Output(name string) *Output {
	if i := slices.IndexFunc(g.Outputs, func(o *Output) bool { return o.Name == name }); i >= 0 {
		return g.Outputs[i]
	}
	return nil
}

// Sources lists the sources at the start of the primary paths to a source or a model.
func Sources(from config.Upstream) []*config.Source {
	switch {
	case from.Source != nil:
		return []*config.Source{from.Source}
	case from.Model != nil:
		return slices.Clone(from.Model.Sources)
	}
	return nil
}

// primaryInput returns the input by which a source reaches a model, or nil.
func primaryInput(model *config.Model, source *config.Source) *config.Input {
	for _, input := range model.Inputs {
		if input.Type == config.Primary && slices.Contains(Sources(input.From), source) {
			return input
		}
	}
	return nil
}

func constants(defs []config.Constant) value.Value {
	shape := new(value.Shape)
	for _, def := range defs {
		shape.Names = append(shape.Names, def.Name)
	}
	object, members := new(value.Arena).Object(shape)
	for i, def := range defs {
		members[i] = value.OrFailed(value.ParseJSON(def.JSON))
	}
	return object
}

// A visit is a model as the records of one source pass through it.
type visit struct {
	model  *config.Model
	source *config.Source
}
