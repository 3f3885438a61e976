package expr

import (
	"maps"
	"slices"

	"github.com/reprise-data/reprise/daemon/internal/spelling"
	"github.com/reprise-data/reprise/daemon/internal/value"
)

// An Eval computes a value for the record at hand.
type Eval func() (value.Value, error)

// A Node is a compiled expression, or whatever a name stands for.
type Node struct {
	Type *Type
	Eval Eval
	// Constant says that Eval always gives the same value, and no error.
	Constant bool
	// Member, if set, may resolve a field while compiling, so that reading it computes
	// nothing else. It returns nil to leave the field to Eval.
	Member func(name string) *Node

	cell  *value.Value // of a variable
	soFar func() *Node // only within a scope
}

// Constant returns the node of a value that lies in no arena that will be reset.
func Constant(v value.Value) *Node { return constantOf(v, TypeOf(v)) }

// constantOf hands its fields their types, since finding that of a long list takes time.
func constantOf(v value.Value, t *Type) *Node {
	node := &Node{Type: t, Constant: true, Eval: func() (value.Value, error) { return v, nil }}
	if v.Kind() == value.Object {
		node.Member = func(name string) *Node {
			i := t.Position(name)
			if i < 0 {
				return nil
			}
			member, _ := v.Member(i) // a constant has no failed member
			return constantOf(member, t.Fields[i].Type)
		}
	}
	return node
}

// Variable returns a node that reads the cell, which may hold what value.Failed made.
func Variable(t *Type, cell *value.Value) *Node {
	return &Node{Type: t, cell: cell, Eval: func() (value.Value, error) { return cell.Result() }}
}

// Field returns the node of one of n's fields, or nil if there cannot be such a field.
func (n *Node) Field(name string, arena *value.Arena) *Node {
	if n.Member != nil {
		if member := n.Member(name); member != nil {
			return member
		}
	}
	t := n.Type.Field(name)
	if t == nil {
		return nil
	}
	whole, cell, key := n.Eval, n.cell, value.Key{Name: name}
	return &Node{Type: t, Eval: func() (value.Value, error) {
		if cell != nil && cell.Kind() == value.Object { // spares most reads a call
			return key.Get(arena, *cell)
		}
		v, err := whole()
		if err != nil {
			return v, err
		}
		return key.Get(arena, v)
	}}
}

// A Scope holds the names that an expression can use. The nil Scope has none.
type Scope struct {
	parent *Scope
	names  map[string]*Node
	hints  *spelling.Budget
}

// NewScope returns a scope without names, whose hints come out of a budget.
func NewScope(hints *spelling.Budget) *Scope { return &Scope{names: map[string]*Node{}, hints: hints} }

// Inner returns a new scope whose names hide those of s.
func (s *Scope) Inner() *Scope {
	inner := NewScope(s.budget())
	inner.parent = s
	return inner
}

func (s *Scope) budget() *spelling.Budget {
	if s == nil {
		return nil
	}
	return s.hints
}

// Define gives a name its meaning.
func (s *Scope) Define(name string, node *Node) { s.names[name] = node }

// DefineGrowing gives a name to an object whose fields change from one expression to
// the next. Both functions speak of it as it stands. Reading one field calls only
// member, so that the object need not be kept as it was for each expression.
func (s *Scope) DefineGrowing(name string, whole func() *Node, member func(name string) *Node) {
	s.Define(name, &Node{soFar: whole, Member: member})
}

func (s *Scope) find(name string) *Node {
	for ; s != nil; s = s.parent {
		if node := s.names[name]; node != nil {
			return node
		}
	}
	return nil
}

// Lookup returns the innermost meaning of a name, or nil.
func (s *Scope) Lookup(name string) *Node {
	node := s.find(name)
	if node != nil && node.soFar != nil {
		return node.soFar()
	}
	return node
}

// growingField returns a field of what DefineGrowing has named, or nil.
func (s *Scope) growingField(holder, name string) *Node {
	if node := s.find(holder); node != nil && node.soFar != nil {
		return node.Member(name)
	}
	return nil
}

// Names lists the names in scope, in order.
func (s *Scope) Names() (names []string) {
	for ; s != nil; s = s.parent {
		names = slices.AppendSeq(names, maps.Keys(s.names))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
