package mapping

import (
	"slices"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/value"
)

// An object gathers the fields of a model or of a nested block, one by one.
type object struct {
	arena    *value.Arena
	settings *config.Model // whose empty_as_null and drop_nulls apply; may be nil
	t        *expr.Type
	nodes    []*expr.Node // of the type's fields
	shared   bool         // a node has been made of the type and the nodes as they are
	// open are the propagated inputs whose fields only the record can tell. The first
	// that has a name gives it.
	open []*expr.Node
}

func (c *compiler) newObject(settings *config.Model) *object {
	if settings == nil {
		settings = new(config.Model)
	}
	return &object{arena: c.arena, settings: settings, t: expr.ObjectOf()}
}

// set adds a field, or replaces the one of that name.
func (o *object) set(name string, node *expr.Node) {
	node = o.emptyAsNull(node)
	i := o.t.Position(name)
	if i < 0 {
		o.t.Add(name, node.Type)
		o.nodes = append(o.nodes, node)
		return
	}
	if o.shared { // nodes that were made earlier keep seeing the old field
		o.t.Fields, o.nodes, o.shared = slices.Clone(o.t.Fields), slices.Clone(o.nodes), false
	}
	o.t.Fields[i].Type, o.nodes[i] = node.Type, node
}

// include adds those fields of an input that the object does not have yet.
func (o *object) include(input *expr.Node) {
	if !input.Type.Is(value.Object) || input.Type.Open || len(o.open) > 0 {
		o.open = append(o.open, input)
		if len(o.open) > 1 {
			return
		}
	}
	more := len(input.Type.Fields)
	o.t.Fields, o.nodes = slices.Grow(o.t.Fields, more), slices.Grow(o.nodes, more)
	for _, f := range input.Type.Fields {
		if !o.t.Has(f.Name) {
			o.set(f.Name, input.Field(f.Name, o.arena))
		}
	}
}

// allow makes null of the fields that only other inputs of a union have.
func (o *object) allow(other *expr.Type) {
	if len(o.open) > 0 {
		return // any name can be read already
	}
	for _, f := range other.Fields {
		if !o.t.Has(f.Name) {
			o.set(f.Name, absent(expr.NullType))
		}
	}
	if !other.Is(value.Object) || other.Open {
		o.open = append(o.open, absent(&expr.Type{Known: true, Kind: value.Object, Open: true}))
	}
}

// absent is the node of a value that is null on this path.
func absent(t *expr.Type) *expr.Node {
	return &expr.Node{Type: t, Eval: func() (value.Value, error) { return value.Value{}, nil }}
}

func (o *object) emptyAsNull(node *expr.Node) *expr.Node {
	if !o.settings.EmptyAsNull || node.Type.Known && node.Type.Kind != value.Text {
		return node
	}
	return &expr.Node{Type: node.Type, Eval: func() (value.Value, error) {
		v, err := node.Eval()
		if isEmptyText(v) {
			v = value.Value{}
		}
		return v, err
	}}
}

func isEmptyText(v value.Value) bool { return v.Kind() == value.Text && v.Text() == "" }

// member returns the node of a field, or nil if only the whole object can tell.
func (o *object) member(name string) *expr.Node {
	if i := o.t.Position(name); i >= 0 {
		return o.nodes[i]
	}
	if len(o.open) != 1 {
		return nil
	}
	if field := o.open[0].Field(name, o.arena); field != nil {
		return o.emptyAsNull(field)
	}
	return nil
}

// node returns the object as it stands, whatever is set later.
func (o *object) node() *expr.Node {
	o.shared = true
	now, t := *o, *o.t
	now.t, t.Fields, t.Open = &t, slices.Clip(t.Fields), len(o.open) > 0
	for _, input := range o.open {
		t.Origins = append(t.Origins, input.Type.Origins...)
	}
	var whole expr.Eval
	return &expr.Node{Type: &t, Member: now.member, Eval: func() (value.Value, error) {
		if whole == nil {
			whole = now.build()
		}
		return whole()
	}}
}

// defineAs lets expressions read the object as it stands when each is compiled.
func (o *object) defineAs(name string, scope *expr.Scope) {
	scope.DefineGrowing(name, o.node, o.member)
}

// build returns the function that makes the whole object. A field that fails becomes
// a failed member, and so costs only those who read it.
func (o *object) build() expr.Eval {
	nodes, open := o.nodes, o.open
	shape, mergers := &value.Shape{Names: o.t.FieldNames()}, make([]value.Merger, len(open))
	tidies := o.settings.DropNulls || o.settings.EmptyAsNull && len(open) > 0
	var tidied *value.Shape
	return func() (value.Value, error) {
		whole, members := o.arena.Object(shape)
		for i, node := range nodes {
			members[i] = value.OrFailed(node.Eval())
		}
		for i, input := range open {
			under, err := input.Eval()
			switch {
			case err != nil:
				return under, err
			case under.Kind() == value.Object:
				whole = mergers[i].Merge(o.arena, under, whole)
			case !under.IsNull():
				return under, value.Mismatch(under, "an object, so it has no fields to propagate")
			}
		}
		if tidies {
			whole = o.tidy(whole, &tidied)
		}
		return whole, nil
	}
}

// tidy applies the model's settings to a finished object. It reuses the last shape if it can.
func (o *object) tidy(whole value.Value, last **value.Shape) value.Value {
	shape := whole.Shape()
	names, kept := make([]string, 0, 32), o.arena.Values(len(shape.Names))[:0]
	for i, name := range shape.Names {
		member := value.OrFailed(whole.Member(i))
		if o.settings.EmptyAsNull && isEmptyText(member) {
			member = value.Value{}
		}
		if !o.settings.DropNulls || !member.IsNull() {
			names, kept = append(names, name), append(kept, member)
		}
	}
	if *last == nil || (*last).Loose != shape.Loose || !slices.Equal((*last).Names, names) {
		*last = &value.Shape{Names: slices.Clone(names), Loose: shape.Loose}
	}
	tidied, members := o.arena.Object(*last)
	copy(members, kept)
	return tidied
}
