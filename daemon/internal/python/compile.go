package python

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/value"
)

// An outline is what a worker learns from parsing an expression, whatever its scope.
type outline struct {
	Error   string // why it is not an expression
	At      int    // the error's byte offset
	Inputs  []path
	Globals []string // the modules and the builtins
}

// A path is a free name and the constant steps taken from it.
type path struct {
	Root   word
	Steps  []word
	Fields []word // if any, all that is used of the elements at its end
}

// A word is a name or an index, and its place in the expression.
type word struct {
	Name       string
	Index      *int
	Attribute  bool // a Python text, number, time or list has one of this name
	Start, End int
}

type compiler struct {
	code   string
	offset int // of the code in the text as written
	scope  *expr.Scope
	arena  *value.Arena
	expr.Compiled
}

// Compile compiles a Python expression, given with its leading #. It evaluates nothing.
func (b *Batch) Compile(text string, scope *expr.Scope) expr.Compiled {
	_, code, _ := strings.Cut(text, "#")
	code = strings.TrimLeftFunc(code, unicode.IsSpace)
	c := &compiler{offset: len(text) - len(code), code: strings.TrimSpace(code), scope: scope, arena: b.arena}
	c.Node = expr.Invalid
	if c.code == "" {
		c.fail(-c.offset, 0, "Invalid Python", "A Python expression must follow the #.")
		return c.Compiled
	}
	o, err := b.pool.outline(c.code)
	if err != nil {
		c.fail(0, len(c.code), "Python is not available", "This expression needs Python, but %v.", err)
		return c.Compiled
	}
	if o.Error != "" {
		c.syntaxError(o)
		return c.Compiled
	}
	var names []string
	var inputs []*input
	for _, p := range o.Inputs {
		if root := scope.Lookup(p.Root.Name); root != nil {
			names, inputs = append(names, p.Root.Name), append(inputs, c.input(root, p))
		} else if !slices.Contains(o.Globals, p.Root.Name) {
			c.unknownName(p.Root, o.Globals)
		}
	}
	if len(c.Problems) == 0 {
		c.Node = &expr.Node{Type: expr.Unknown, Eval: b.eval(b.program(c.code, names), inputs)}
	}
	return c.Compiled
}

func (c *compiler) fail(start, end int, summary, format string, args ...any) {
	c.Problems = append(c.Problems, expr.Problem{
		Start: c.offset + start, End: c.offset + end, Summary: summary, Detail: fmt.Sprintf(format, args...),
	})
}

var firstToken = regexp.MustCompile(`(?s)^([\pL\pN_]+|.)`)

func (c *compiler) syntaxError(o *outline) {
	_, last := utf8.DecodeLastRuneInString(c.code)
	start := min(o.At, len(c.code)-last)
	end := start + len(firstToken.FindString(c.code[start:]))
	message := o.Error
	if !strings.HasSuffix(message, "?") && !strings.HasSuffix(message, ".") {
		message += "."
	}
	c.fail(start, end, "Invalid Python", "This is not one Python expression: %s", message)
}

func (c *compiler) unknownName(name word, globals []string) {
	detail := c.scope.NoName(name.Name, globals, ", Python's builtins, and the modules datetime, decimal, json, math and re.")
	if strings.EqualFold(name.Name, "null") {
		detail = "There is no name " + name.Name + " here. Did you mean None?"
	}
	c.fail(name.Start, name.End, "Unknown name", "%s", detail)
}

// input resolves as many steps of a path as can be taken without Python.
func (c *compiler) input(node *expr.Node, p path) *input {
	in, holder := &input{steps: p.Steps, nodes: []*expr.Node{node}, arena: c.arena}, p.Root.Name
	for _, step := range p.Steps {
		if step.Index != nil {
			node, holder = element(node, *step.Index), fmt.Sprintf("%s[%d]", holder, *step.Index)
		} else if field := node.Field(step.Name, c.arena); field != nil {
			node, holder = field, holder+"."+step.Name
		} else {
			c.checkAttribute(holder, node.Type, step)
			c.Reads = append(c.Reads, node.Type.Reads()...)
			return in
		}
		in.nodes = append(in.nodes, node)
	}
	c.Reads = append(c.Reads, node.Type.Reads()...)
	for _, field := range p.Fields {
		if slices.ContainsFunc(in.fields, func(k value.Key) bool { return k.Name == field.Name }) {
			continue
		}
		in.fields = append(in.fields, value.Key{Name: field.Name})
		if t := node.Type.Each().Field(field.Name); t != nil {
			c.Reads = append(c.Reads, t.Reads()...)
		} else if node.Type.Is(value.List) {
			c.checkAttribute("An element of "+holder, node.Type.Each(), field)
		}
	}
	return in
}

// checkAttribute reports a name that is no field of t, unless Python may know it.
func (c *compiler) checkAttribute(holder string, t *expr.Type, name word) {
	each := t
	for each.Is(value.List) {
		each = each.Element
	}
	if each.Is(value.Geometry) || name.Attribute && !each.Is(value.Object) {
		return
	}
	c.fail(name.Start, name.End, "Unknown field", "%s", c.scope.NoField(holder, t, name.Name))
}
