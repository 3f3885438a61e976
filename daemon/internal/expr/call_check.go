package expr

import (
	"slices"
	"strings"

	"github.com/reprise-data/reprise/daemon/internal/spelling"
	"github.com/reprise-data/reprise/daemon/internal/value"
)

// This file checks a call against its function's declaration, and compiles its arguments.

func (c *compiler) call(s *syntax) *Node {
	f := c.function(s)
	if f == nil {
		return Invalid
	}
	call := &Call{Args: make([]value.Value, len(s.parts)), Arena: c.arena, function: f, tails: c.tails, args: make([]argument, len(s.parts))}
	nodes, types, problems := make([]*Node, len(s.parts)), make([]*Type, len(s.parts)), len(c.Problems)
	for i := range s.parts {
		if call.args[i].Param = f.param(i); call.args[i].takes != takesLambda {
			nodes[i] = c.argument(call, i, s.parts[i], types)
		}
	}
	if f.Binds != nil {
		nodes[0] = c.lambda(call, s.parts[0], f.Binds(types[1:]))
		if call.args[0].isCompared {
			nodes[0] = c.asDeclared(nodes[0])
		}
		call.args[0].eval, types[0] = nodes[0].Eval, nodes[0].Type
	}
	if len(c.Problems) > problems {
		return Invalid
	}
	if f.Check != nil {
		if err := f.Check(types); err != nil {
			return c.fail(s.word.span, "Wrong arguments", "%s It is called as %s.", Sentence(err), f.Signature())
		}
	}
	node, err := tryToFold(&Node{Type: f.resultType(types), Eval: call.plan()}, nodes)
	if err != nil && c.guards == 0 && !call.relayed {
		return c.fail(s.span, "Wrong argument", "This fails for every record. %v.", err)
	}
	return node
}

// function returns the function that is called, if the call can be to it.
func (c *compiler) function(s *syntax) *Function {
	name := s.word.text
	f := FindFunction(name)
	switch {
	case f == nil && slices.Contains([]string{"NOW", "TODAY", "RAND", "RANDOM"}, foldName(name)):
		c.fail(s.word.span, "Unknown function", "There is no %s, so that a replay gives the same rows. "+
			"meta.event_timestamp is when the record was collected.", name)
	case f == nil && isLambda(s):
		c.fail(s.word.span, "Misplaced lambda", "LAMBDA can only be the first argument of a function such as MAP, REDUCE or APPLY.")
	case f == nil:
		c.fail(s.word.span, "Unknown function", "There is no function %s. %s",
			name, spelling.Hint(name, c.scope.budget().Candidates(FunctionNames), "`reprise functions` lists them."))
	case len(s.parts) < len(f.Params) && !f.Params[len(s.parts)].Optional:
		c.fail(s.word.span, "Too few arguments", "%s is missing. The function is called as %s.", f.Params[len(s.parts)].Name, f.Signature())
	case len(s.parts) > len(f.Params) && !f.Params[len(f.Params)-1].Repeats:
		c.fail(s.parts[len(f.Params)].span, "Too many arguments", "The function is called as %s.", f.Signature())
	default:
		return f
	}
	return nil
}

func (f *Function) resultType(args []*Type) *Type {
	if !f.Scalar {
		return f.elementType(args)
	}
	elements := slices.Clone(args)
	elements[0] = innermost(args[0])
	return elementwiseType(f.elementType(elements), args[0])
}

func (f *Function) elementType(args []*Type) *Type {
	if f.ResultOf != nil {
		return f.ResultOf(args)
	}
	return f.Result
}

// argument compiles and checks argument i, and notes its type.
func (c *compiler) argument(call *Call, i int, s *syntax, types []*Type) *Node {
	arg, f := &call.args[i], call.function
	if arg.isLazy {
		c.guards++
		defer func() { c.guards-- }()
	}
	node := c.use(s)
	if arg.isCompared {
		node = c.asDeclared(node)
	}
	arg.eval, arg.constant, types[i] = node.Eval, node.Constant, node.Type
	if arg.takes == nil {
		return node
	}
	t := node.Type
	if arg.isNested || f.Scalar && arg.takes != takesList && (i == 0 || types[0].Is(value.List) || !types[0].Known || types[0].OrList) {
		t = innermost(t)
	}
	if t.Known && t.Kind != value.Null && !arg.takes.accepts.has(t.Kind) && (!t.OrList || arg.takes != takesList) {
		return c.fail(s.span, "Wrong argument", "In %s, %s must be %s, but this is %s.", f.Signature(), arg.Name, arg.takes.noun, an(node.Type))
	}
	if v, is := node.constant(); is && v.Kind() != value.List && (c.guards == 0 || arg.prepare != nil) {
		if _, err := arg.convert(c.arena, v); err != nil {
			return c.fail(s.span, "Wrong argument", "In %s, %s is not valid: %v.", f.Signature(), arg.Name, err)
		}
	}
	return node
}

func isLambda(s *syntax) bool { return s.form == CallForm && foldName(s.word.text) == "LAMBDA" }

// lambda compiles LAMBDA(body, name, …), or a body that uses each.
func (c *compiler) lambda(call *Call, s *syntax, types []*Type) *Node {
	f, body, names := call.function, s, []string{"each"}
	if isLambda(s) && len(s.parts) > 0 {
		body, names = s.parts[0], nil
		for _, part := range s.parts[1:] {
			if part.form != NameForm || slices.Contains(names, part.word.text) {
				return c.fail(part.span, "Not a new name", "A lambda is written LAMBDA(body, name, …), with a different name for each value.")
			}
			names = append(names, part.word.text)
		}
	} else if !uses(s, "each") {
		return c.fail(s.span, "Not a lambda", "The first argument of %s is an expression that uses each, or LAMBDA(body, name, …).", f.Signature())
	}
	if len(names) != len(types) {
		return c.fail(s.span, "Wrong lambda", "Here %s gives its lambda %d values, and it has names for %d. Write LAMBDA(body%s).",
			f.Name, len(types), len(names), strings.Repeat(", name", len(types)))
	}
	outer, outerTails := c.scope, c.tails
	if f.carries {
		c.tails = new(tails)
	}
	c.scope, call.bound = outer.Inner(), make([]value.Value, len(names))
	c.guards++
	defer func() { c.scope, c.tails, c.guards = outer, outerTails, c.guards-1 }()
	for i, name := range names {
		c.scope.Define(name, Variable(types[i], &call.bound[i]))
	}
	return c.use(body)
}

func uses(s *syntax, name string) bool {
	return s.form == NameForm && s.word.text == name || slices.ContainsFunc(s.parts, func(part *syntax) bool { return uses(part, name) })
}
