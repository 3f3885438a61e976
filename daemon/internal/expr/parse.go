package expr

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/reprise-data/reprise/daemon/internal/value"
)

// The limits of an expression.
const (
	maxBytes = 64 << 10
	maxDepth = 256
)

// A Form says what a part of an expression is.
type Form int

// The forms, with how each is written.
const (
	RawForm     Form = iota + 1 // Text, which has not been taken apart
	TextForm                    // 'Text'
	NumberForm                  // Text
	KeywordForm                 // Text
	NameForm                    // Text
	FieldForm                   // Parts[0].Text
	IndexForm                   // Parts[0][Parts[1]]
	CallForm                    // Text(Parts)
	UnaryForm                   // Text Parts[0]
	BinaryForm                  // Parts[0] Text Parts[1]
	ListForm                    // [Parts]
	ObjectForm                  // {Names[i]: Parts[i]}
	ArrayForm                   // Parts[0].Names[i] = Parts[i+1]
)

// A syntax is a node of the tree that parse makes. Its word is the Text of its form.
type syntax struct {
	span
	form  Form
	word  token
	value value.Value
	parts []*syntax
	names []token
	// targets are the array's paths on the left of an array expression, after the first.
	targets []*syntax
}

// levels lists the binary operators, loosest first. ^ binds tighter than the unary ones.
var levels = [][]string{{"||"}, {"&&"}, {"==", "!="}, {"<", ">", "<=", ">="}, {"+", "-"}, {"*", "/", "%"}}

// A parser keeps its first problem, and from then on sees the end of the text.
type parser struct {
	text    string
	next    token
	end     int // of the last token taken
	depth   int
	problem *Problem
}

// parse reads an expression; a whole field may be an array expression.
func parse(text string, wholeField bool) (*syntax, *Problem) {
	switch {
	case len(text) > maxBytes:
		return nil, problem(span{0, 1}, "Expression too long", "The limit is 64 KiB. Split it into locals.")
	case !utf8.ValidString(text):
		return nil, problem(span{0, len(text)}, "Invalid text", "An expression must be UTF-8.")
	case strings.TrimSpace(text) == "":
		return nil, problem(span{0, len(text)}, "Empty expression", "Write null for no value, or '' for empty text.")
	}
	p := &parser{text: text}
	p.take()
	tree := p.binary(0)
	if wholeField && p.sees("=") && isArrayTarget(tree) {
		tree = p.assignments(tree)
	}
	if p.next.kind != endToken {
		p.unexpected("an operator or the end of the expression")
	}
	return tree, p.problem
}

func (p *parser) fail(problem *Problem) {
	if p.problem == nil {
		p.problem = problem
	}
	p.next = token{span: span{p.end, p.end}}
}

func (p *parser) take() token {
	taken := p.next
	if p.end = taken.end; p.problem == nil {
		afterValue := taken.kind != endToken && (taken.kind != symbolToken || strings.Contains(")]}", taken.text))
		var problem *Problem
		if p.next, problem = scan(p.text, p.end, afterValue); problem != nil {
			p.fail(problem)
		}
	}
	return taken
}

func (p *parser) sees(symbols ...string) bool {
	return p.next.kind == symbolToken && slices.Contains(symbols, p.next.text)
}

func (p *parser) accept(symbol string) bool {
	if !p.sees(symbol) {
		return false
	}
	p.take()
	return true
}

func (p *parser) expect(symbol string) {
	if !p.accept(symbol) {
		p.unexpected(symbol)
	}
}

func (p *parser) unexpected(wanted string) {
	switch word := strings.ToUpper(p.next.text); {
	case p.sees("="):
		p.fail(problem(p.next.span, "Unexpected =", "To compare, write ==."))
	case p.next.kind == nameToken && word == "AND":
		p.fail(problem(p.next.span, "Unexpected word", "Write a && b, or AND(a, b)."))
	case p.next.kind == nameToken && word == "OR":
		p.fail(problem(p.next.span, "Unexpected word", "Write a || b, or OR(a, b)."))
	case p.next.kind == endToken:
		_, width := utf8.DecodeLastRuneInString(p.text[:p.end])
		p.fail(problem(span{p.end - width, p.end}, "Incomplete expression", "Expected %s after this.", wanted))
	default:
		p.fail(problem(p.next.span, "Syntax error", "Expected %s here.", wanted))
	}
}

func (p *parser) binary(level int) *syntax {
	if level == len(levels) {
		return p.unary()
	}
	left := p.binary(level + 1)
	for p.sees(levels[level]...) {
		left = p.node(left.start, BinaryForm, p.take(), left, p.binary(level+1))
	}
	return left
}

func (p *parser) node(start int, form Form, word token, parts ...*syntax) *syntax {
	return &syntax{span: span{start, p.end}, form: form, word: word, parts: parts}
}

func (p *parser) unary() *syntax {
	if p.depth > maxDepth {
		p.fail(problem(p.next.span, "Expression too deep", "The limit is %d levels. Split it into locals.", maxDepth))
	}
	p.depth++
	defer func() { p.depth-- }()
	if p.sees("!", "-") {
		operator := p.take()
		return p.node(operator.start, UnaryForm, operator, p.unary())
	}
	base := p.postfix(p.primary())
	if p.sees("^") {
		return p.node(base.start, BinaryForm, p.take(), base, p.unary())
	}
	return base
}

func (p *parser) postfix(tree *syntax) *syntax {
	for {
		switch {
		case p.accept("."):
			if p.next.kind != nameToken {
				p.unexpected(`a field's name (write list[1] for a position, a["b c"] for other names)`)
			}
			tree = p.node(tree.start, FieldForm, p.take(), tree)
		case p.accept("["):
			index := p.binary(0)
			p.expect("]")
			if index.form == TextForm {
				tree = p.node(tree.start, FieldForm, index.word, tree)
			} else {
				tree = p.node(tree.start, IndexForm, token{}, tree, index)
			}
		default:
			return tree
		}
	}
}

var keywords = map[string]value.Value{"true": value.OfBool(true), "false": value.OfBool(false), "null": {}}

func (p *parser) primary() *syntax {
	word := p.next
	literal := func(form Form, v value.Value) *syntax {
		return &syntax{span: word.span, form: form, word: word, value: v}
	}
	switch {
	case word.kind == textToken:
		return literal(TextForm, value.OfText(p.take().text))
	case word.kind == numberToken:
		return literal(NumberForm, p.number(p.take()))
	case word.kind == nameToken:
		p.take()
		if p.accept("(") {
			return p.node(word.start, CallForm, word, p.sequence(")", nil)...)
		}
		if v, isKeyword := keywords[strings.ToLower(word.text)]; isKeyword {
			return literal(KeywordForm, v)
		}
		return p.node(word.start, NameForm, word)
	case p.accept("("):
		inner := p.binary(0)
		p.expect(")")
		return inner
	case p.accept("["):
		return p.node(word.start, ListForm, word, p.sequence("]", nil)...)
	case p.accept("{"):
		var names []token
		object := p.node(word.start, ObjectForm, word, p.sequence("}", &names)...)
		object.names = names
		return object
	}
	p.unexpected("a value")
	return literal(KeywordForm, value.Value{})
}

func (p *parser) number(word token) value.Value {
	v, err := value.ParseNumber(word.text, '.')
	if err == nil {
		v, err = value.Add(v, value.OfInt(0)) // refuses more digits than numbers hold
	}
	if err != nil {
		p.fail(problem(word.span, "Number out of range", "Numbers hold 38 digits. For more, write FLOAT(%q).", word.text))
	}
	return v
}

// sequence reads values up to the closing symbol; with names, each follows "name:".
func (p *parser) sequence(closing string, names *[]token) (parts []*syntax) {
	for p.problem == nil && !p.accept(closing) {
		if names != nil {
			if p.next.kind != textToken && p.next.kind != nameToken {
				p.unexpected(`a name in quotes`)
			}
			*names = append(*names, p.take())
			p.expect(":")
		}
		parts = append(parts, p.binary(0))
		if !p.sees(closing) && !p.accept(",") {
			p.unexpected("a comma or " + closing)
		}
	}
	return parts
}

// assignments reads the rest of an array expression, whose first target has been read.
func (p *parser) assignments(target *syntax) *syntax {
	array := target.parts[0]
	tree := p.node(target.start, ArrayForm, token{}, array)
	for {
		if !isArrayTarget(target) || !samePath(target.parts[0], array) {
			p.fail(problem(target.span, "Not a field of the array", "Every name on the left must start with %s.", p.text[array.start:array.end]))
			return tree
		}
		if p.expect("="); len(tree.names) > 0 {
			tree.targets = append(tree.targets, target.parts[0])
		}
		tree.names, tree.parts = append(tree.names, target.word), append(tree.parts, p.binary(0))
		if tree.end = p.end; !p.accept(",") || p.next.kind == endToken {
			return tree
		}
		target = p.postfix(p.primary())
	}
}

func isArrayTarget(s *syntax) bool {
	return s.form == FieldForm && s.parts[0].form == FieldForm && samePath(s, s)
}

// samePath reports whether both are the same name, followed by the same fields.
func samePath(a, b *syntax) bool {
	for a.form == FieldForm && b.form == FieldForm && a.word.text == b.word.text {
		a, b = a.parts[0], b.parts[0]
	}
	return a.form == NameForm && b.form == NameForm && a.word.text == b.word.text
}

// Same reports whether two expressions differ at most in spacing and quotes.
func Same(a, b string) bool {
	x, y := &parser{text: a}, &parser{text: b}
	for x.take(); ; x.take() {
		y.take()
		if x.next.kind != y.next.kind || x.next.text != y.next.text {
			return false
		}
		if x.next.kind == endToken {
			return a == b || x.problem == nil && y.problem == nil
		}
	}
}
