package mapping

import (
	"slices"
	"strings"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/value"
)

// Seen is the shape of the values that something had in a sample of records.
type Seen struct {
	Type    *expr.Type // of which only the kind counts
	Example string     // JSON, of a value without parts
	Element *Seen
	Names   []string // of the fields, as first met
	fields  map[string]*Seen
}

// Limits on what is kept of a sample, since keys may be data.
const (
	seenFields   = 1000
	seenDepth    = 12
	seenElements = 20
	exampleBytes = 80
)

// Field returns what a field, named as in expressions, was seen to be, or nil.
func (s *Seen) Field(name string) *Seen {
	if s == nil {
		return nil
	}
	if field := s.fields[name]; field != nil {
		return field
	}
	if i := slices.IndexFunc(s.Names, func(seen string) bool { return value.SameName(seen, name) }); i >= 0 {
		return s.fields[s.Names[i]]
	}
	return nil
}

func newSeen() *Seen { return &Seen{Type: expr.NullType} }

func (s *Seen) add(v value.Value, depth int) {
	v, err := v.Result()
	if err != nil || v.IsNull() || depth > seenDepth {
		return
	}
	// Of several kinds the last in their order stands for all: text for numbers, a list for text.
	if kind := v.Kind(); kind > s.Type.Kind || kind == value.Text && s.Example == `""` && s.Type.Kind == kind {
		if s.Type, s.Example = expr.Of(kind), ""; kind < value.List {
			s.Type, s.Example = expr.TypeOf(v), example(v)
			s.Type.Texts = nil
		}
	}
	switch v.Kind() {
	case value.List:
		if s.Element == nil {
			s.Element = newSeen()
		}
		for _, element := range v.List()[:min(len(v.List()), seenElements)] {
			s.Element.add(element, depth+1)
		}
	case value.Object:
		for i, name := range v.Shape().Names {
			if field := s.field(name); field != nil {
				field.add(value.OrFailed(v.Member(i)), depth+1)
			}
		}
	}
}

// field makes room for a field, if there is any left.
func (s *Seen) field(name string) *Seen {
	if s.fields == nil {
		s.fields = map[string]*Seen{}
	}
	if s.fields[name] == nil && len(s.Names) < seenFields {
		name = strings.Clone(name)
		s.fields[name], s.Names = newSeen(), append(s.Names, name)
	}
	return s.fields[name]
}

func example(v value.Value) string {
	if v.Kind() == value.Text && len(v.Text()) > exampleBytes {
		v = value.OfText(strings.ToValidUTF8(v.Text()[:exampleBytes], "") + "…")
	}
	text, _ := value.AppendJSON(nil, v) // without one, there is no example
	if v.Kind() != value.Text && len(text) > exampleBytes {
		return ""
	}
	return string(text)
}

// A Name is something that expressions can read.
type Name struct {
	Name string
	Type *expr.Type
	Seen *Seen
}

// Gives reports whether it is known or seen to have the field that a column of a target takes.
func (n *Name) Gives(column string, t Target) bool {
	if t.Output != nil {
		column = n.Type.Spelling(column)
	}
	return n.Type.Has(column) || (!n.Type.Known || n.Type.Open) && n.Seen.Field(column) != nil
}

// A Sample is some of a source's versions, and the way to the records that they join.
type Sample struct {
	Versions []Version
	Links    Links
}

// Names returns what can be read at a site, over all sources, with what it was in
// their samples. It runs no Python, so nothing is seen of what that gives.
func (g *Graph) Names(t Target, site Site, samples map[*config.Source]Sample) (names []*Name) {
	byName := map[string]*Name{}
	for _, source := range sourcesOrNone(t.From()) {
		c := g.newCompiler(samples[source].Links)
		c.inspector = &inspector{target: t, scopes: map[Site]*expr.Scope{site: nil}}
		var open []*Name // those that this source has
		visits := 0
		c.inspector.reach = func(scope *expr.Scope) {
			if visits++; visits > seenElements {
				return
			}
			for _, name := range open {
				name.Seen.add(value.OrFailed(scope.Lookup(name.Name).Eval()), 0)
			}
		}
		rows := c.rows(source)
		scope := c.inspector.scopes[site]
		if scope == nil {
			continue
		}
		for _, word := range scope.Names() {
			if byName[word] == nil {
				byName[word] = &Name{word, expr.NullType, newSeen()}
				names = append(names, byName[word])
			}
			byName[word].Type, open = expr.Union(byName[word].Type, scope.Lookup(word).Type), append(open, byName[word])
		}
		for _, v := range samples[source].Versions {
			visits = 0
			rows(v)
		}
	}
	return names
}
