package expr

import (
	"errors"
	"fmt"

	"github.com/reprise-data/reprise/daemon/internal/value"
)

// This file compiles the forms that build lists and objects, and look into them.

func (c *compiler) field(s *syntax) *Node {
	if c.within.path != nil && samePath(s, c.within.path) {
		return c.within.element
	}
	holder, name := s.parts[0], s.word.text
	if holder.form == NameForm {
		if field := c.scope.growingField(holder.word.text, name); field != nil {
			return field
		}
	}
	whole := c.compile(holder)
	if field := whole.Field(name, c.arena); field != nil {
		return fold(field, whole)
	}
	return c.fail(s.word.span, "Unknown field", "%s", c.scope.NoField(c.text[holder.start:holder.end], whole.Type, name))
}

func (c *compiler) index(s *syntax) *Node {
	whole, index, arena := c.use(s.parts[0]), c.use(s.parts[1]), c.arena
	t := &Type{Origins: whole.Type.Each().Origins}
	switch {
	case whole.Type.Is(value.List) && index.Type.Is(value.Number), whole.Type.OrList && index.Type.Is(value.Number):
		t = whole.Type.Each()
		if position, is := index.constant(); is && position.Sign() == 0 && c.guards == 0 {
			return c.fail(s.parts[1].span, "Position 0", "%s", Sentence(errPositionZero))
		}
	case whole.Type.Known && !whole.Type.OrList && whole.Type.Kind < value.List && whole.Type.Kind != value.Null:
		return c.fail(s.parts[0].span, "Not a list", "This is %s, which has no elements.", an(whole.Type))
	}
	var name []byte
	return fold(&Node{Type: t, Eval: both(whole, index, func(v, at value.Value) (value.Value, error) {
		if v.IsBlank() || at.IsNull() || at.IsBlank() && v.Kind() != value.Object {
			return value.Value{}, nil
		}
		if v.Kind() != value.Object && value.ReadsAsNumber(at) {
			return element(v, at)
		}
		var err error
		if name, err = value.AppendKey(name[:0], at); err != nil {
			return value.Value{}, err
		}
		return fieldNamed(arena, v, value.OfBytes(name).Text())
	})}, whole, index)
}

var errPositionZero = errors.New("positions count from 1, or from -1 at the end; there is no position 0")

// element returns the element at a position, or null past the end.
func element(list, position value.Value) (value.Value, error) {
	if list.Kind() != value.List {
		return value.Value{}, value.Mismatch(list, "a list")
	}
	position, err := asInteger(position)
	if err != nil || position.IsNull() {
		return value.Value{}, err
	}
	elements := list.List()
	switch i, n := wholeOf(position), int64(len(elements)); {
	case i == 0:
		return value.Value{}, errPositionZero
	case i > n || i < -n:
		return value.Value{}, nil
	case i < 0:
		return elements[n+i], nil
	default:
		return elements[i-1], nil
	}
}

func (c *compiler) list(s *syntax) *Node {
	nodes, element, arena := c.useAll(s.parts), NullType, c.arena
	for _, node := range nodes {
		element = orElement(element, node.Type)
	}
	return fold(&Node{Type: ListOf(element), Eval: func() (value.Value, error) {
		elements := arena.Values(len(nodes))
		return value.OfList(elements), evalAll(arena, elements, nodes)
	}}, nodes...)
}

func (c *compiler) object(names []token, parts []*syntax) *Node {
	nodes, t, arena := c.useAll(parts), ObjectOf(), c.arena
	for i, name := range names {
		if t.Has(name.text) {
			c.fail(name.span, "Repeated name", "The object already has a field %s.", name.text)
		}
		t.Add(name.text, nodes[i].Type)
	}
	shape := &value.Shape{Names: t.FieldNames()}
	return fold(&Node{Type: t, Eval: func() (value.Value, error) {
		object, members := arena.Object(shape)
		return object, evalAll(arena, members, nodes)
	}}, nodes...)
}

// array compiles an array expression.
func (c *compiler) array(s *syntax) *Node {
	over, arena := c.use(s.parts[0]), c.arena
	each := over.Type
	for each.Is(value.List) {
		each = each.Each()
	}
	var cell value.Value
	c.within.path, c.within.element = s.parts[0], Variable(each.with(func(t *Type) { t.OrList = false }), &cell)
	object := c.object(s.names, s.parts[1:])
	var build func(v value.Value) (value.Value, error)
	build = func(v value.Value) (_ value.Value, err error) {
		if v.Kind() != value.List {
			cell = v
			return object.Eval()
		}
		objects := arena.Values(len(v.List()))
		for i, element := range v.List() {
			if objects[i], err = build(element); err != nil {
				break
			}
		}
		return value.OfList(objects), err
	}
	isObject := over.Type.Is(value.Object) && !over.Type.OrList
	return &Node{Type: elementwiseType(object.Type, over.Type), Eval: func() (value.Value, error) {
		v, err := over.Eval()
		switch {
		case err != nil:
			return v, err
		case v.IsBlank() && !isObject:
			return value.OfList(nil), nil
		case v.Kind() < value.List && !v.IsNull():
			return v, fmt.Errorf("%w; to compare, write ==", value.Mismatch(v, "an array or an object"))
		}
		return build(v)
	}}
}

func evalAll(arena *value.Arena, results []value.Value, nodes []*Node) (err error) {
	for i, node := range nodes {
		if results[i], err = node.Eval(); err != nil {
			return err
		}
	}
	return hold(arena, results...)
}
