package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-data/reprise/daemon/internal/spelling"
	"github.com/reprise-data/reprise/daemon/internal/value"
)

// A Call is one place where a function is called, and what Run works with.
type Call struct {
	// Args are the arguments that were written, converted for their parameters.
	// Lazy ones are null here.
	Args  []value.Value
	Arena *value.Arena
	// State is for Run to keep buffers and caches from call to call.
	State any

	function *Function
	args     []argument
	bound    []value.Value // the lambda's names
	relayed  bool          // the error at hand is an argument's, not the function's
}

type argument struct {
	Param
	eval     Eval
	prepared any
	cache    map[string]any // of what was prepared from texts that are not constant
}

// Int returns an integer argument that is not null.
func (c *Call) Int(i int) int64 { return wholeOf(c.Args[i]) }

// Prepared returns what a prepared parameter made of an argument that is not null.
func (c *Call) Prepared(i int) any { return c.args[i].prepared }

// Eval evaluates and converts a lazy argument.
func (c *Call) Eval(i int) (value.Value, error) {
	v, err := c.args[i].eval()
	if c.relayed = err != nil; c.relayed {
		return v, err
	}
	return c.convert(i, v)
}

// Apply evaluates the lambda for these values of its names.
func (c *Call) Apply(values ...value.Value) (value.Value, error) {
	// Each turn counts against the record's limit, so that nested loops end too.
	if err := spend(c.Arena, 8); err != nil {
		return value.Value{}, err
	}
	copy(c.bound, values)
	v, err := c.args[0].eval()
	c.relayed = err != nil
	return v, err
}

func (c *Call) convert(i int, v value.Value) (_ value.Value, err error) {
	arg := &c.args[i]
	if arg.takes == nil || arg.isNested {
		return v, nil
	}
	if v, err = arg.takes.convert(c.Arena, v); err != nil || arg.prepare == nil || v.IsNull() {
		return v, err
	}
	prepared, known := arg.cache[v.Text()]
	if !known {
		text := strings.Clone(v.Text())
		if prepared, err = arg.prepare(text); err != nil {
			return v, err
		}
		if len(arg.cache) == 0 || len(arg.cache) >= 256 {
			arg.cache = map[string]any{}
		}
		arg.cache[text] = prepared
	}
	arg.prepared = prepared
	return v, nil
}

func (c *Call) eval() (v value.Value, err error) {
	for i := range c.args {
		if arg := &c.args[i]; !arg.isLazy {
			if c.Args[i], err = arg.eval(); err != nil {
				return v, err
			}
		}
	}
	c.relayed = false
	if v, err = c.run(); err != nil && !c.relayed {
		err = fmt.Errorf("%s: %w", c.function.Name, err)
	}
	return v, err
}

func (c *Call) run() (_ value.Value, err error) {
	scalar := c.function.Scalar
	if scalar && c.Args[0].Kind() == value.List {
		return c.runEach()
	}
	for i := range c.args {
		arg := &c.args[i]
		if arg.isLazy {
			continue
		}
		if arg.takes != nil && !arg.isNested {
			if c.Args[i], err = c.convert(i, c.Args[i]); err != nil {
				return value.Value{}, err
			}
		}
		if scalar && c.Args[i].IsNull() && !c.function.seesNull {
			return value.Value{}, nil
		}
	}
	return c.function.Run(c)
}

// runEach runs a scalar function on each element of the lists among its arguments.
func (c *Call) runEach() (value.Value, error) {
	whole, paired := c.Arena.Values(len(c.Args)), c.Arena.Values(len(c.Args))
	for i, v := range c.Args {
		if whole[i] = v; c.args[i].takes != takesList {
			paired[i] = v
		}
	}
	n, err := commonLength(paired...)
	if err != nil {
		return value.Value{}, err
	}
	results, err := allot(c.Arena, n)
	for j := 0; j < n && err == nil; j++ {
		for i, v := range paired {
			if c.Args[i] = whole[i]; v.Kind() == value.List {
				c.Args[i] = v.List()[j]
			}
		}
		results[j], err = c.run()
	}
	return value.OfList(results), err
}

func (c *compiler) call(s *syntax) *Node {
	f := c.function(s)
	if f == nil {
		return Invalid
	}
	call := &Call{Args: make([]value.Value, len(s.parts)), Arena: c.arena, function: f, args: make([]argument, len(s.parts))}
	nodes, types, problems := make([]*Node, len(s.parts)), make([]*Type, len(s.parts)), len(c.Problems)
	for i := range s.parts {
		if call.args[i].Param = f.Params[min(i, len(f.Params)-1)]; call.args[i].takes != takesLambda {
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
			return c.fail(s.word.span, "Wrong arguments", "%s It is called as %s.", sentence(err), f.Signature())
		}
	}
	node, err := tryToFold(&Node{Type: f.resultType(types), Eval: call.eval}, nodes)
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
	arg.eval, types[i] = node.Eval, node.Type
	if arg.takes == nil {
		return node
	}
	t := node.Type
	if arg.isNested || f.Scalar && arg.takes != takesList && (i == 0 || types[0].Is(value.List) || !types[0].Known || types[0].OrList) {
		t = innermost(t)
	}
	if t.Known && t.Kind != value.Null && !arg.takes.accepts(t.Kind) && (!t.OrList || arg.takes != takesList) {
		return c.fail(s.span, "Wrong argument", "In %s, %s must be %s, but this is %s.", f.Signature(), arg.Name, arg.takes.noun, an(node.Type))
	}
	if v, is := node.constant(); is && v.Kind() != value.List && (c.guards == 0 || arg.prepare != nil) {
		if _, err := call.convert(i, v); err != nil {
			return c.fail(s.span, "Wrong argument", "In %s, %s is not valid: %v.", f.Signature(), arg.Name, err)
		}
	}
	return node
}

func isLambda(s *syntax) bool { return s.form == callForm && foldName(s.word.text) == "LAMBDA" }

// lambda compiles LAMBDA(body, name, …), or a body that uses each.
func (c *compiler) lambda(call *Call, s *syntax, types []*Type) *Node {
	f, body, names := call.function, s, []string{"each"}
	if isLambda(s) && len(s.parts) > 0 {
		body, names = s.parts[0], nil
		for _, part := range s.parts[1:] {
			if part.form != nameForm || slices.Contains(names, part.word.text) {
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
	outer := c.scope
	c.scope, call.bound = outer.Inner(), make([]value.Value, len(names))
	c.guards++
	defer func() { c.scope, c.guards = outer, c.guards-1 }()
	for i, name := range names {
		c.scope.Define(name, Variable(types[i], &call.bound[i]))
	}
	return c.use(body)
}

func uses(s *syntax, name string) bool {
	return s.form == nameForm && s.word.text == name || slices.ContainsFunc(s.parts, func(part *syntax) bool { return uses(part, name) })
}
