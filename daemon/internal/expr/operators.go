package expr

import (
	"fmt"
	"strings"

	"github.com/reprise-data/reprise/daemon/internal/value"
)

type operation func(a, b value.Value) (value.Value, error)

var arithmetic = map[string]operation{
	"+": value.Add, "-": value.Subtract, "*": value.Multiply, "/": value.Divide, "%": value.Modulo, "^": value.Power,
}

var comparisons = map[string]operation{
	"==": equality(true),
	"!=": equality(false),
	"<":  ordering(func(order int) bool { return order < 0 }),
	"<=": ordering(func(order int) bool { return order <= 0 }),
	">":  ordering(func(order int) bool { return order > 0 }),
	">=": ordering(func(order int) bool { return order >= 0 }),
}

func equality(wanted bool) operation {
	return func(a, b value.Value) (value.Value, error) {
		equal, err := value.Equal(a, b)
		return value.OfBool(equal == wanted), err
	}
}

func ordering(holds func(order int) bool) operation {
	return func(a, b value.Value) (value.Value, error) {
		order, ordered, err := value.Compare(a, b)
		if err != nil || !ordered {
			return value.Value{}, err
		}
		return value.OfBool(holds(order)), nil
	}
}

func both(left, right *Node, op operation) Eval {
	evalLeft, evalRight := left.Eval, right.Eval
	return func() (value.Value, error) {
		a, err := evalLeft()
		if err != nil {
			return a, err
		}
		b, err := evalRight()
		if err != nil {
			return b, err
		}
		return op(a, b)
	}
}

func (c *compiler) unary(s *syntax) *Node {
	operand := c.use(s.parts[0])
	if s.word.text == "-" {
		return c.arithmetic(s, Constant(value.OfInt(0)), operand)
	}
	c.checkCondition(s.parts[0], operand)
	holds := Condition(operand)
	return fold(&Node{Type: BoolType, Eval: func() (value.Value, error) {
		truth, err := holds()
		return value.OfBool(!truth), err
	}}, operand)
}

func (c *compiler) binary(s *syntax) *Node {
	symbol := s.word.text
	if symbol == "&&" || symbol == "||" {
		return c.logical(s, symbol == "||")
	}
	left, right := c.asDeclared(c.use(s.parts[0])), c.asDeclared(c.use(s.parts[1]))
	if arithmetic[symbol] != nil {
		return c.arithmetic(s, left, right)
	}
	if symbol != "==" && symbol != "!=" && !haveOrder(left.Type, right.Type) {
		return c.fail(s.word.span, "Values without an order", "%s cannot compare %s with %s.", symbol, an(left.Type), an(right.Type))
	}
	return fold(&Node{Type: BoolType, Eval: both(left, right, comparisons[symbol])}, left, right)
}

func haveOrder(a, b *Type) bool {
	if a.Known && a.Kind >= value.Geometry || b.Known && b.Kind >= value.Geometry {
		return false
	}
	open := func(t *Type) bool { return !t.Known || t.Kind == value.Null || t.Kind == value.Text }
	return open(a) || open(b) || a.Kind.IsTime() == b.Kind.IsTime() && a.Kind.IsNumeric() == b.Kind.IsNumeric()
}

// asDeclared reads text as the number or time that a source's schema says it is, so
// that two amounts are added and not joined, and two times compared as times.
func (c *compiler) asDeclared(node *Node) *Node {
	t, arena := innermost(node.Type), c.arena
	if !t.Declared || !t.Kind.IsNumeric() && !t.Kind.IsTime() {
		return node
	}
	read := func(_ *value.Arena, v value.Value) (value.Value, error) {
		switch {
		case v.Kind() != value.Text:
			return v, nil
		case t.Kind.IsTime():
			return value.AsTime(v, t.Kind)
		}
		return value.AsNumber(v)
	}
	return &Node{Type: node.Type, Eval: func() (value.Value, error) {
		v, err := node.Eval()
		if err != nil {
			return v, err
		}
		return convertEach(arena, v, read)
	}}
}

func (c *compiler) logical(s *syntax, decisive bool) *Node {
	left := c.use(s.parts[0])
	c.guards++
	right := c.use(s.parts[1])
	c.guards--
	c.checkCondition(s.parts[0], left)
	c.checkCondition(s.parts[1], right)
	first, second := Condition(left), Condition(right)
	return fold(&Node{Type: BoolType, Eval: func() (value.Value, error) {
		truth, err := first()
		if err == nil && truth != decisive {
			truth, err = second()
		}
		return value.OfBool(truth), err
	}}, left, right)
}

// Condition returns a function that reads the node's value as a condition.
func Condition(node *Node) func() (bool, error) {
	eval := node.Eval
	return func() (bool, error) {
		v, err := eval()
		if err != nil {
			return false, err
		}
		return value.Truth(v)
	}
}

// CanBeCondition reports whether a value of this type may be read as true or false.
func (t *Type) CanBeCondition() bool { return !t.Known || t.Kind <= value.Text }

func (c *compiler) checkCondition(s *syntax, node *Node) {
	if !node.Type.CanBeCondition() {
		c.fail(s.span, "Not a condition", "This is %s, which is neither true nor false. Compare it, or use ISNULL or ANY.", an(node.Type))
	}
}

func (c *compiler) arithmetic(s *syntax, left, right *Node) *Node {
	symbol, a, b := s.word.text, innermost(left.Type), innermost(right.Type)
	for _, t := range [...]*Type{a, b} {
		if t.Known && t.Kind.IsTime() {
			return c.fail(s.word.span, "Wrong operand", "%s does not take %s. Use DATE_ADD or DATE_DIFF.", symbol, an(t))
		}
		if t.Known && (t.Kind == value.Bool || t.Kind > value.Text) {
			return c.fail(s.word.span, "Wrong operand", "%s takes numbers, but one side is %s.", symbol, an(t))
		}
	}
	op, t := arithmetic[symbol], NumberType
	if a.Is(value.Float) || b.Is(value.Float) {
		t = FloatType
	}
	if symbol == "+" && !a.Kind.IsNumeric() && !b.Kind.IsNumeric() {
		op, t = plus(c.arena, c.tails), Unknown
		if a.Is(value.Text) && b.Is(value.Text) || isWords(a) || isWords(b) {
			t = TextType
		}
	}
	if symbol == "+" && (isSpaces(a) || isSpaces(b)) {
		op = onlyJoining(plus(c.arena, c.tails))
	}
	arena := c.arena
	eval := both(left, right, func(a, b value.Value) (value.Value, error) { return op.each(arena, a, b) })
	return fold(&Node{Type: elementwiseType(t, left.Type, right.Type), Eval: eval}, left, right)
}

// isWords reports whether t is a text constant that cannot be added to a number.
func isWords(t *Type) bool {
	return len(t.Texts) == 1 && !value.ReadsAsNumber(value.OfText(t.Texts[0]))
}

// isSpaces reports whether t is a text constant that only a join can have been meant for.
func isSpaces(t *Type) bool {
	return len(t.Texts) == 1 && t.Texts[0] != "" && strings.TrimSpace(t.Texts[0]) == ""
}

// onlyJoining keeps number + " " from being null, as a number plus a blank cell is.
func onlyJoining(op operation) operation {
	return func(a, b value.Value) (value.Value, error) {
		if a.Kind().IsNumeric() || b.Kind().IsNumeric() {
			return value.Value{}, fmt.Errorf("%s + %s mixes a number and text; use CONCAT to join them", a, b)
		}
		return op(a, b)
	}
}

func innermost(t *Type) *Type {
	for t.Is(value.List) {
		t = t.Element
	}
	return t
}

// plus is +, which also joins texts.
func plus(arena *value.Arena, tails *tails) operation {
	return func(a, b value.Value) (value.Value, error) {
		switch x, y := a.Kind(), b.Kind(); {
		case x == value.Null && y == value.Text, x == value.Text && y == value.Null:
			return value.Value{}, nil
		case x != value.Text || y != value.Text:
			return value.Add(a, b)
		case value.ReadsAsNumber(b) && value.ReadsAsNumber(a):
			return value.Value{}, fmt.Errorf("%s + %s could add or join; use DECIMAL to add them, or CONCAT to join them", a, b)
		case tails.takes(a):
			return tails.join(arena, a, b)
		}
		if err := Afford(arena, len(a.Text())+len(b.Text())); err != nil {
			return value.Value{}, err
		}
		return arena.Text(append(append(arena.Scratch(), a.Text()...), b.Text()...)), nil
	}
}

// each works on two values, on each element of a list, or on each pair from two.
func (op operation) each(arena *value.Arena, a, b value.Value) (value.Value, error) {
	if a.Kind() != value.List && b.Kind() != value.List {
		return op(a, b)
	}
	n, err := commonLength(a, b)
	if err != nil {
		return value.Value{}, err
	}
	results, err := allot(arena, n)
	for i := 0; i < n && err == nil; i++ {
		results[i], err = op.each(arena, elementOrSelf(a, i), elementOrSelf(b, i))
	}
	return value.OfList(results), err
}

// convertEach converts a value, or each element of a list at any depth.
func convertEach(arena *value.Arena, v value.Value, convert func(*value.Arena, value.Value) (value.Value, error)) (value.Value, error) {
	if v.Kind() != value.List {
		return convert(arena, v)
	}
	results, err := allot(arena, len(v.List()))
	for i := 0; i < len(results) && err == nil; i++ {
		results[i], err = convertEach(arena, v.List()[i], convert)
	}
	return value.OfList(results), err
}

// commonLength returns the length of those values that are lists.
func commonLength(values ...value.Value) (int, error) {
	n := -1
	for _, v := range values {
		if v.Kind() != value.List {
			continue
		}
		if n >= 0 && n != len(v.List()) {
			return 0, fmt.Errorf("the lists differ in length: %d and %d elements", n, len(v.List()))
		}
		n = len(v.List())
	}
	return n, nil
}

func elementOrSelf(v value.Value, i int) value.Value {
	if v.Kind() == value.List {
		return v.List()[i]
	}
	return v
}

// elementwiseType returns the type of working element by element on the operands,
// where one element's result has type t.
func elementwiseType(t *Type, operands ...*Type) *Type {
	list, maybe, inner := false, false, make([]*Type, len(operands))
	for i, operand := range operands {
		list, maybe = list || operand.Is(value.List), maybe || !operand.Known || operand.OrList
		inner[i] = operand.Each()
	}
	switch {
	case list:
		return ListOf(elementwiseType(t, inner...))
	case maybe:
		return t.orList()
	}
	return t
}
