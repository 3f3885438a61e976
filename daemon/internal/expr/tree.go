package expr

import (
	"slices"
	"strings"

	"github.com/reprise-data/reprise/daemon/internal/value"
)

// This file shows expressions to editors: as trees, and by the names that they use.

// A Tree is a part of an expression.
type Tree struct {
	Form       Form
	Text       string
	Parts      []*Tree
	Names      []string
	Start, End int // byte offsets
	Type       *Type
}

// treeDepth keeps a tree within what clients' decoders take. A deeper one is raw.
const treeDepth = 64

// Parse returns the tree of an expression, with the types that its parts have in a scope.
func Parse(text string, scope *Scope, wholeField bool) (*Tree, []Problem) {
	raw := &Tree{Form: RawForm, Text: text, End: len(text), Type: Unknown}
	if IsPython(text) {
		return raw, nil
	}
	s, problem := parse(text, wholeField)
	if problem != nil {
		return raw, []Problem{*problem}
	}
	c := &compiler{text: text, scope: scope, arena: new(value.Arena), types: map[*syntax]*Type{}}
	if raw.Type = c.use(s).Type; deeper(s, treeDepth) {
		return raw, c.Problems
	}
	return c.tree(s), c.Problems
}

func deeper(s *syntax, limit int) bool {
	return limit == 0 || slices.ContainsFunc(s.parts, func(part *syntax) bool { return deeper(part, limit-1) })
}

func (c *compiler) tree(s *syntax) *Tree {
	t := &Tree{Form: s.form, Text: s.word.text, Start: s.start, End: s.end, Type: c.types[s]}
	if t.Type == nil {
		t.Type = Unknown
	}
	switch s.form {
	case ListForm, ObjectForm:
		t.Text = ""
	case KeywordForm:
		t.Text = strings.ToLower(t.Text)
	}
	for _, part := range s.parts {
		t.Parts = append(t.Parts, c.tree(part))
	}
	for _, name := range s.names {
		t.Names = append(t.Names, name.text)
	}
	return t
}

// A Use is a place where an expression reads a name from its scope.
type Use struct {
	Name       string
	Start, End int
	Bound      []string // the names of the lambdas around it
}

// Uses lists an expression's uses in order. It reports false for Python and after a
// syntax error.
func Uses(text string) (uses []Use, ok bool) {
	root, problem := parse(text, true)
	if problem != nil {
		return nil, false
	}
	var walk func(s *syntax, bound []string)
	walk = func(s *syntax, bound []string) {
		if s.form == NameForm && !slices.Contains(bound, s.word.text) {
			uses = append(uses, Use{s.word.text, s.start, s.end, bound})
		}
		parts := slices.Concat(s.parts, s.targets)
		var f *Function
		if s.form == CallForm && len(parts) > 0 {
			f = FindFunction(s.word.text)
		}
		switch {
		case isLambda(s) && len(parts) > 0:
			for _, name := range parts[1:] {
				bound = append(slices.Clip(bound), name.word.text)
			}
			parts = parts[:1]
		case f != nil && f.Binds != nil && !isLambda(parts[0]):
			walk(parts[0], append(slices.Clip(bound), "each"))
			parts = parts[1:]
		}
		for _, part := range parts {
			walk(part, bound)
		}
	}
	walk(root, nil)
	slices.SortFunc(uses, func(a, b Use) int { return a.Start - b.Start })
	return uses, true
}
