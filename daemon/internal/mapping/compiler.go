package mapping

import (
	"errors"
	"fmt"
	"strings"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/python"
	"github.com/reprise-data/reprise/daemon/internal/spelling"
	"github.com/reprise-data/reprise/daemon/internal/value"
	"github.com/reprise-data/reprise/sdk/column"
)

// A FieldError is a record's error, with the field at which it arose.
type FieldError struct {
	Model string // empty for a column, or a source's own expression
	Field string
	Err   error
}

func (e *FieldError) Unwrap() error { return e.Err }

func (e *FieldError) Error() string {
	if e.Model != "" {
		return fmt.Sprintf("%s.%s: %v", e.Model, e.Field, e.Err)
	}
	if e.Field == "" {
		return e.Err.Error()
	}
	return fmt.Sprintf("%s: %v", e.Field, e.Err)
}

// Cause returns the field at which a record's error first arose.
func Cause(err error) *FieldError {
	if cause, found := errors.AsType[*FieldError](err); found {
		return cause
	}
	return &FieldError{Err: err}
}

// blame names a field in an error, unless one further upstream is at fault.
func blame(model, field string, err error) error {
	if _, named := errors.AsType[*FieldError](err); err == nil || named || expr.Aborts(err) {
		return err
	}
	return &FieldError{Model: model, Field: field, Err: err}
}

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
	checked map[visit]result
	spelt   map[*config.Block][]byte // as fingerprints take them
	// watch, if set, sees every linked record that is read.
	watch func(input *config.Input, source string, v Version)
	// joined has, while there is a watch, the linked inputs on the record's own path.
	joined []*expr.Node
	// inspector is set only for editors.
	inspector *inspector
}

func (g *Graph) newCompiler(links Links) *compiler {
	arena := new(value.Arena)
	return &compiler{Graph: g, arena: arena, python: g.python.NewBatch(arena), links: links}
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
