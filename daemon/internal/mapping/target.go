package mapping

import (
	"github.com/reprise-data/reprise/daemon/internal/config"
)

// This file names what can be previewed, inspected or tested.

// A Target is a model or an output. One of the two is set.
type Target struct {
	Model  *config.Model
	Output *Output
}

// TargetOf returns what a test maps its records to.
func (g *Graph) TargetOf(test *config.Test) Target {
	if test.Output != nil {
		return Target{Output: g.Output(test.Output.Name)}
	}
	return Target{Model: test.Model}
}

// Name returns the name of the model or the output.
func (t Target) Name() string {
	if t.Output != nil {
		return t.Output.Name
	}
	return t.Model.Name
}

// String spells the target as a reference to it.
func (t Target) String() string {
	if t.Output != nil {
		return "output." + t.Name()
	}
	return "model." + t.Name()
}

// From returns what the target's records come from.
func (t Target) From() config.Upstream {
	if t.Output != nil {
		return t.Output.From
	}
	return config.Upstream{Model: t.Model}
}

// Joins lists the joins of a source's records on their way to the target.
func (g *Graph) Joins(t Target, source *config.Source) []Join { return g.joinsOf(t.From(), source) }

// UsesPython reports whether a source's records may meet Python on their way to the target.
func (g *Graph) UsesPython(t Target, source *config.Source) bool {
	c := g.newCompiler(nil)
	c.previewer(t, source)
	return c.usesPython
}
