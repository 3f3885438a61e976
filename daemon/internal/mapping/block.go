package mapping

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/spelling"
	"github.com/reprise-data/reprise/daemon/internal/value"
	"github.com/reprise-data/reprise/sdk/column"
)

// A block compiles the members of a model, or of an object or an array in it.
type block struct {
	*compiler
	model  *config.Model
	path   string // of the block in the model, with a dot at its end
	turn   *uint64
	scope  *expr.Scope
	own    *object
	merged *object // nil in a nested block, and where it would be the same as own
	probes *probes // nil unless the model is inspected

	assertions []func() error
}

func (b *block) members(members []*config.Member) {
	for _, m := range members {
		b.pass(b.probes, Site{Member: m}, b.scope)
		path := b.path + m.Name
		step := &expr.Step{Name: b.model.Name + "." + path}
		var node *expr.Node
		switch m.Kind {
		case config.Assert:
			b.assert(m, path)
			continue
		case config.Object:
			node = b.object(m, step)
		case config.Array:
			node = b.array(m, step)
		default:
			node = b.compile(m.Expr, b.scope, true, step)
			node = remember(node, node.Type.Through(step), b.turn, b.model.Name, path)
		}
		if b.probe(m, node.Eval); m.Kind == config.Local {
			b.scope.Define(m.Name, node)
		} else {
			b.set(m.Name, node)
		}
	}
}

func (b *block) set(name string, node *expr.Node) {
	if b.own.set(name, node); b.merged != nil {
		b.merged.set(name, b.own.emptyAsNull(node))
	}
}

func (b *block) nested(m *config.Member, turn *uint64) *block {
	inner := &block{compiler: b.compiler, model: b.model, path: b.path + m.Name + ".", turn: turn, scope: b.scope.Inner(), own: b.newObject(b.model)}
	inner.own.defineAs("result", inner.scope)
	return inner
}

// finish returns the object of a nested block, and notes in its step that it reads its fields.
func (b *block) finish(step *expr.Step) *expr.Node {
	for _, f := range b.own.t.Fields {
		step.Reads = append(step.Reads, f.Type.Reads()...)
	}
	return b.own.node()
}

func (b *block) object(m *config.Member, step *expr.Step) *expr.Node {
	inner := b.nested(m, b.turn)
	inner.probes = b.probes.inside(m, nil)
	inner.members(m.Members)
	inner.end(m)
	b.assertions = append(b.assertions, inner.assertions...)
	node := inner.finish(step)
	node.Type = node.Type.Through(step)
	return node
}

func (b *block) array(m *config.Member, step *expr.Step) *expr.Node {
	var each, index value.Value
	var turn uint64
	over, eachType := b.elements(m.Expr, b.scope, step)
	inner := b.nested(m, &turn)
	inner.scope.Define(m.As, expr.Variable(eachType, &each))
	if m.Index != "" {
		inner.scope.Define(m.Index, expr.Variable(expr.NumberType, &index))
	}
	if m.Propagate {
		inner.own.include(inner.scope.Lookup(m.As))
	}
	inner.probes = b.probes.inside(m, &index)
	inner.members(m.Members)
	inner.end(m)
	element := inner.finish(step)
	array := &expr.Node{Eval: func() (value.Value, error) {
		elements, err := over()
		objects := b.arena.Values(len(elements))
		for i := 0; i < len(elements) && err == nil; i++ {
			turn++
			each, index = elements[i], value.OfInt(int64(i+1))
			if err = expr.Afford(b.arena, 0); err == nil {
				inner.probes.run()
				err = checkAll(inner.assertions)
			}
			if err == nil {
				objects[i], err = element.Eval()
			}
		}
		return value.OfList(objects), err
	}}
	array = remember(array, expr.ListOf(element.Type).Through(step), b.turn, b.model.Name, b.path+m.Name)
	if len(inner.assertions) > 0 {
		b.assertions = append(b.assertions, func() error {
			_, err := array.Eval()
			return err
		})
	}
	return array
}

func (b *block) assert(m *config.Member, path string) {
	if m.Expr == nil {
		return
	}
	holds, name := b.condition(m.Expr, b.scope, b.model.Name, path), b.model.Name+"."+path
	b.probe(m, func() (value.Value, error) {
		truth, err := holds()
		return value.OfBool(truth), err
	})
	failure := &FieldError{b.model.Name, path, fmt.Errorf("the assertion %s is not true: %s", m.Name, strings.TrimSpace(m.Expr.Text))}
	b.assertions = append(b.assertions, func() error {
		truth, err := holds()
		switch {
		case truth:
			return nil
		case m.Warn && !expr.Aborts(err):
			if !slices.Contains(b.warnings, name) {
				b.warnings = append(b.warnings, name)
			}
			return nil
		case err != nil:
			return err
		}
		return failure
	})
}

func checkAll(assertions []func() error) error {
	for _, check := range assertions {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// conform checks a model's fields against its schema, and gives them its types.
func (b *block) conform(def *config.Model) {
	whole, places := b.own.node(), map[string]*config.Member{}
	for _, m := range def.Members {
		if m.Kind != config.Local && m.Kind != config.Assert {
			places[m.Name] = m
		}
	}
	var missing []string
	for _, c := range def.Schema.Columns {
		field, at := whole.Field(c.Name, b.arena), def.Range
		if m := places[c.Name]; m != nil {
			at = valueRange(m)
			delete(places, c.Name)
		}
		if field == nil {
			report := b.diagnostics.Warnf
			if missing = append(missing, c.Name); c.Type.Required {
				report = b.diagnostics.Errorf
			}
			report(at, "Missing field", "The schema %s has %s, of type %s, but the model has no such field. Add one.", def.Schema.Name, c.Name, c.Type)
			field = absent(expr.NullType)
		}
		if misfit := field.Type.Misfit(c.Type); misfit != "" {
			b.diagnostics.Errorf(at, "Wrong type", "The field %s does not fit the schema %s. %s", c.Name, def.Schema.Name, misfit)
		}
		if holdsJSON(c.Type) {
			b.set(c.Name, field) // fitting would turn the value into its text
			continue
		}
		t := *expr.TypeOfColumn(c.Type, false)
		t.Origins = field.Type.Origins
		b.set(c.Name, remember(fitted(field, c.Type, b.arena), &t, b.turn, def.Name, c.Name))
	}
	for _, m := range def.Members {
		if places[m.Name] == m {
			hint := spelling.Hint(m.Name, b.hints.Candidates(func() []string { return missing }), "Add it to the schema, or make it a local.")
			b.diagnostics.Errorf(m.Range, "Field not in the schema", "The schema %s has no %s. %s", def.Schema.Name, m.Name, hint)
		}
	}
}

// valueRange returns where a member's value is written.
func valueRange(m *config.Member) config.Range {
	if m.Kind == config.Field && m.Expr != nil {
		return m.Expr.Range
	}
	return m.Range
}

func holdsJSON(t column.Type) bool {
	return t.Kind == column.JSON || t.Element != nil && holdsJSON(*t.Element) ||
		slices.ContainsFunc(t.Fields, func(f column.Column) bool { return holdsJSON(f.Type) })
}

func fitted(node *expr.Node, t column.Type, arena *value.Arena) *expr.Node {
	eval, fit := node.Eval, value.FitTo(t, arena)
	return &expr.Node{Eval: func() (value.Value, error) {
		v, err := eval()
		if err != nil {
			return v, err
		}
		return fit(v)
	}}
}
