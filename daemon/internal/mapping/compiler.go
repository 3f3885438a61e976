package mapping

import (
	"errors"
	"strings"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/python"
	"github.com/reprise-data/reprise/daemon/internal/spelling"
	"github.com/reprise-data/reprise/daemon/internal/value"
)

// A compiler makes the closures of one goroutine, and holds the state that they share.
type compiler struct {
	*Graph
	arena       *value.Arena
	python      *python.Batch
	usesPython  bool
	links       Links
	checking    bool // the graph is being made, so it may be changed
	diagnostics config.Diagnostics
	hints       spelling.Budget
	warnings    []string // the assertions that only warn, and failed for this record
	// checked holds the models that checking has compiled. They are never run, so all
	// their readers can share them.
	checked      map[visit]result
	spelt        map[*config.Block][]byte // as fingerprints take them
	linkedModels map[visit]*linkedModel
	// watch, if set, sees every linked record that is read.
	watch func(input *config.Input, source string, v Version)
	// joined has, while there is a watch, the linked inputs on the record's own path.
	joined []*expr.Node
	// inspector is set only for editors.
	inspector *inspector
}

func (g *Graph) newCompiler(links Links) *compiler {
	arena := new(value.Arena)
	return &compiler{Graph: g, arena: arena, python: g.python.NewBatch(arena), links: links, linkedModels: map[visit]*linkedModel{}}
}

// compile compiles an expression that may be absent, and notes what it reads in step.
func (c *compiler) compile(e *config.Expr, scope *expr.Scope, wholeField bool, step *expr.Step) *expr.Node {
	if e == nil {
		return expr.Invalid
	}
	var compiled expr.Compiled
	if expr.IsPython(e.Text) {
		compiled, c.usesPython = c.python.Compile(e.Text, scope), true
	} else {
		compiled = expr.Compile(e.Text, scope, c.arena, wholeField)
	}
	for _, p := range compiled.Problems {
		c.diagnostics.Errorf(e.At(p.Start, p.End), p.Summary, "%s", p.Detail)
	}
	if len(compiled.Problems) > 0 { // only the preview of a draft gets to run it
		failure := errors.New(compiled.Problems[0].Summary + ". " + compiled.Problems[0].Detail)
		compiled.Node = &expr.Node{Type: expr.Unknown, Eval: func() (value.Value, error) { return value.Value{}, failure }}
	}
	if step != nil {
		step.Expr, step.Reads = strings.TrimSpace(e.Text), append(step.Reads, compiled.Reads...)
	}
	return compiled.Node
}

// condition compiles a condition, whose errors name the field. An absent one is true.
func (c *compiler) condition(e *config.Expr, scope *expr.Scope, model, field string) func() (bool, error) {
	if e == nil {
		return func() (bool, error) { return true, nil }
	}
	node := c.compile(e, scope, false, nil)
	if !node.Type.CanBeCondition() {
		c.diagnostics.Errorf(e.Range, "Not a condition", "This has the type %s, which is neither true nor false. Compare it, or use ISNULL or ANY.", node.Type)
	}
	holds := expr.Condition(node)
	return func() (bool, error) {
		truth, err := holds()
		if err != nil {
			return false, blame(model, field, err)
		}
		return truth, nil
	}
}

// elements compiles an expression whose value is iterated, and returns the elements' type.
func (c *compiler) elements(e *config.Expr, scope *expr.Scope, step *expr.Step) (func() ([]value.Value, error), *expr.Type) {
	node := c.compile(e, scope, false, step)
	if t := node.Type; t.Known && !t.OrList && t.Kind != value.Null && t.Kind < value.List {
		c.diagnostics.Errorf(e.Range, "Not a list", "This has the type %s, so it has no elements. Give a list, or an object for a list of one.", t)
	}
	return func() ([]value.Value, error) {
		v, err := node.Eval()
		switch {
		case err != nil || v.IsBlank():
			return nil, err
		case v.Kind() == value.List:
			return v.List(), nil
		case v.Kind() == value.Object:
			return append(c.arena.Values(1)[:0], v), nil
		}
		return nil, value.Mismatch(v, "a list")
	}, node.Type.Each()
}

// A frame is the record at the start of one primary path.
type frame struct {
	source  *config.Source
	version Version
	root    *frame // of a linked record: the one whose record is being mapped
	// turn counts the records, so that what was remembered of the last one lapses.
	turn uint64
}

func (f *frame) load(v Version) {
	f.version = v
	f.turn++
}

// remember makes a node compute at most once a turn, and blame the field for its errors.
func remember(node *expr.Node, t *expr.Type, turn *uint64, model, field string) *expr.Node {
	if node.Constant {
		return &expr.Node{Type: t, Eval: node.Eval, Constant: true}
	}
	var last struct {
		turn  uint64
		value value.Value
		err   error
	}
	eval := node.Eval
	return &expr.Node{Type: t, Eval: func() (value.Value, error) {
		if last.turn != *turn {
			v, err := eval()
			if err != nil {
				err = blame(model, field, err)
			}
			last.turn, last.value, last.err = *turn, v, err
		}
		return last.value, last.err
	}}
}
