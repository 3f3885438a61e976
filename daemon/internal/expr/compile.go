// Package expr is the mapping language: it parses an expression, checks it against
// what is known of its names, and compiles it to closures.
//
// The closures keep their working state in themselves, which spares every call a
// look-up. So a compiled expression belongs to one goroutine, and each worker
// compiles its own.
package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-data/reprise/daemon/internal/value"
)

// A Problem is a reason why an expression does not compile.
type Problem struct {
	Start, End      int // byte offsets in the expression
	Summary, Detail string
}

func problem(at span, summary, format string, args ...any) *Problem {
	return &Problem{at.start, at.end, summary, fmt.Sprintf(format, args...)}
}

// Compiled is an expression with what was learnt from compiling it. If it has
// problems, its node has an unknown type and fails.
type Compiled struct {
	*Node
	Reads    []Origin
	Problems []Problem
}

// An Abort is an error that is not the record's fault. IFERROR does not catch it,
// and it does not count as the record's error.
type Abort struct{ Err error }

func (a *Abort) Error() string { return a.Err.Error() }
func (a *Abort) Unwrap() error { return a.Err }

// Aborts reports whether err stops the work instead of erroring one record.
func Aborts(err error) bool {
	_, abort := errors.AsType[*Abort](err)
	return abort || errors.Is(err, value.ErrDamaged)
}

// IsPython reports whether an expression is Python, which Compile does not take.
func IsPython(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "#") }

// Invalid stands for an expression that did not compile.
var Invalid = &Node{Type: Unknown, Eval: func() (value.Value, error) {
	return value.Value{}, errors.New("the expression does not compile")
}}

type compiler struct {
	text  string
	scope *Scope
	arena *value.Arena
	// within is set on the right of an array expression, where the array's path means its element.
	within struct {
		path    *syntax
		element *Node
	}
	tails  *tails // set within the lambda of a function that carries a value
	guards int    // how many enclosing arguments may never be evaluated
	// types, if set, gains the type of each part.
	types map[*syntax]*Type
	Compiled
}

// Compile compiles an expression whose results go into the arena, which must hold
// nothing of value yet. Only a whole field may be an array expression.
func Compile(text string, scope *Scope, arena *value.Arena, wholeField bool) Compiled {
	tree, problem := parse(text, wholeField)
	if problem != nil {
		return Compiled{Node: Invalid, Problems: []Problem{*problem}}
	}
	c := &compiler{text: text, scope: scope, arena: arena}
	if c.Node = c.use(tree); len(c.Problems) > 0 {
		c.Node = Invalid
	}
	if arena.Used() > 0 {
		*arena = value.Arena{} // leave its memory to the folded constants
	}
	return c.Compiled
}

func (c *compiler) fail(at span, summary, format string, args ...any) *Node {
	c.Problems = append(c.Problems, *problem(at, summary, format, args...))
	return Invalid
}

// use compiles an expression whose value is used, and not only looked into.
func (c *compiler) use(s *syntax) *Node {
	node := c.compile(s)
	if s.form == NameForm || s.form == FieldForm || s.form == IndexForm {
		c.Reads = append(c.Reads, node.Type.Reads()...)
	}
	return node
}

func (c *compiler) useAll(parts []*syntax) []*Node {
	nodes := make([]*Node, len(parts))
	for i, part := range parts {
		nodes[i] = c.use(part)
	}
	return nodes
}

func (c *compiler) compile(s *syntax) *Node {
	node := c.form(s)
	if c.types != nil {
		c.types[s] = node.Type
	}
	return node
}

func (c *compiler) form(s *syntax) *Node {
	switch s.form {
	case TextForm, NumberForm, KeywordForm:
		return Constant(s.value)
	case NameForm:
		return c.name(s)
	case ListForm:
		return c.list(s)
	case ObjectForm:
		return c.object(s.names, s.parts)
	case FieldForm:
		return c.field(s)
	case IndexForm:
		return c.index(s)
	case CallForm:
		return c.call(s)
	case UnaryForm:
		return c.unary(s)
	case BinaryForm:
		return c.binary(s)
	}
	return c.array(s)
}

// fold makes a constant of a node whose parts are. One that fails is left to fail
// when it is evaluated, which may be never.
func fold(node *Node, parts ...*Node) *Node {
	node, _ = tryToFold(node, parts)
	return node
}

func tryToFold(node *Node, parts []*Node) (*Node, error) {
	if node.Constant || slices.ContainsFunc(parts, func(part *Node) bool { return !part.Constant }) {
		return node, nil
	}
	v, err := node.Eval()
	if err != nil {
		return node, err
	}
	folded := Constant(v)
	if node.Type.Narrow != "" {
		folded.Type = node.Type
	}
	return folded, nil
}

func (c *compiler) name(s *syntax) *Node {
	name := s.word.text
	if node := c.scope.Lookup(name); node != nil {
		return node
	}
	if name == "each" {
		return c.fail(s.span, "Unknown name", "There is no each here. It is the element in an array block, in an output with an iterator, "+
			"and in the first argument of a function such as MAP(each.price, list).")
	}
	return c.fail(s.span, "Unknown name", "%s", c.scope.NoName(name, nil, ". Text goes in quotes: '"+name+"'."))
}

// constant returns the node's value, if it is a constant.
func (n *Node) constant() (v value.Value, is bool) {
	if n.Constant {
		v, _ = n.Eval()
	}
	return v, n.Constant
}

// Sentence makes the detail of a diagnostic out of an error.
func Sentence(err error) string {
	text := strings.TrimSuffix(err.Error(), ".")
	if text != "" && 'a' <= text[0] && text[0] <= 'z' {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	if strings.Contains(text, "\n") {
		return text
	}
	return text + "."
}
