package mapping

import (
	"cmp"
	"slices"
	"sync"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/expr"
)

// A result is what a source or a model gives for the record in a frame.
type result struct {
	*expr.Node
	// passes says whether the record gets through the filters on its way here, and
	// fails if an assertion does.
	passes func() (bool, error)
}

// typeOf returns what a source or a model gives, whichever source a record is from.
// The first time, while the graph is checked, it compiles the model for each of them.
func (c *compiler) typeOf(from config.Upstream) *expr.Type {
	if from.Model == nil {
		return c.sourceType(from.Source)
	}
	if t := c.types[from.Model]; t != nil {
		return t
	}
	var types []*expr.Type
	for _, source := range sourcesOrNone(from) {
		types = append(types, c.upstream(from, &frame{source: source}).Type)
	}
	t := expr.Union(types...)
	c.types[from.Model] = t
	return t
}

// sourcesOrNone lets what no source reaches, after an error, still be checked.
func sourcesOrNone(from config.Upstream) []*config.Source {
	if sources := Sources(from); len(sources) > 0 {
		return sources
	}
	return []*config.Source{nil}
}

func (c *compiler) upstream(from config.Upstream, f *frame) result {
	always := func() (bool, error) { return true, nil }
	switch {
	case from.Model != nil && c.checking:
		at := visit{from.Model, f.source}
		if c.checked[at].Node == nil {
			c.checked[at] = c.model(from.Model, f)
		}
		return c.checked[at]
	case from.Model != nil:
		return c.model(from.Model, f)
	case from.Source != nil:
		return result{c.versionScope(f).Lookup("source"), always}
	}
	return result{absent(expr.Unknown), always}
}

// inputs defines a model's inputs, and returns the one that the record came by.
func (b *block) inputs(f *frame) result {
	def, by := b.model, primaryInput(b.model, f.source)
	before := b.upstream(config.Upstream{}, f)
	if by != nil {
		before = b.upstream(by.From, f)
	}
	// The order of including is the order of precedence: this record's own input,
	// then the linked ones, then null for what only the inputs of other sources have.
	b.change(by == nil || by.Propagate, func(o *object) { o.include(before.Node) })
	var unjoined []*expr.Type
	for _, input := range def.Inputs {
		switch {
		case input == by:
			b.scope.Define(input.Label, before.Node)
		case input.Type != config.Primary:
			linked := b.linked(def, input, f)
			b.scope.Define(input.Label, linked)
			if _, joins := nearSide(input, f.source); joins && input.Propagate {
				b.change(true, func(o *object) { o.include(linked) })
			} else if input.Propagate {
				unjoined = append(unjoined, linked.Type)
			}
		}
	}
	for _, t := range unjoined {
		b.change(true, func(o *object) { o.allow(t) })
	}
	var others []*expr.Type
	for _, input := range def.Inputs {
		if input != by && input.Type == config.Primary {
			t := b.typeOf(input.From)
			b.scope.Define(input.Label, absent(t))
			b.change(input.Propagate, func(o *object) { o.allow(t) })
			others = append(others, t)
		}
	}
	b.definePrimary(before.Node, others)
	return before
}

// definePrimary lets primary have, as null, the fields of the other inputs in a union.
// There may be hundreds, so it waits until an expression asks.
func (b *block) definePrimary(own *expr.Node, others []*expr.Type) {
	if len(b.model.Sources) == 1 {
		b.scope.Define("primary", own)
		return
	}
	whole := sync.OnceValue(func() *expr.Node {
		primary := b.newObject(nil)
		primary.include(own)
		for _, t := range others {
			primary.allow(t)
		}
		return primary.node()
	})
	b.scope.DefineGrowing("primary", whole, func(name string) *expr.Node { return whole().Member(name) })
}

// change changes merged, and if the change is propagated, the model's own fields.
func (b *block) change(propagated bool, apply func(*object)) {
	if propagated {
		apply(b.own)
	}
	if b.merged != nil {
		apply(b.merged)
	}
}

// propagatesAll reports whether merged and result are the same throughout a model.
func propagatesAll(def *config.Model) bool {
	return !def.EmptyAsNull && !def.DropNulls &&
		!slices.ContainsFunc(def.Inputs, func(input *config.Input) bool { return input.Type == config.Primary && !input.Propagate })
}

func (c *compiler) model(def *config.Model, f *frame) result {
	scope, own := c.versionScope(f), c.newObject(def)
	scope.Define("source", c.unionSource(scope.Lookup("source"), config.Upstream{Model: def}))
	b := &block{compiler: c, model: def, turn: &f.turn, scope: scope, own: own}
	if !propagatesAll(def) {
		b.merged = c.newObject(nil)
	}
	before := b.inputs(f)
	own.defineAs("result", scope)
	cmp.Or(b.merged, own).defineAs("merged", scope)
	b.probes = c.inspect(Target{Model: def})
	b.members(def.Members)
	b.end(nil)
	if def.Schema != nil && !def.Schema.Broken {
		b.conform(def)
	}
	filter := c.condition(def.Filter, scope, def.Name, "filter")
	if def.Filter == nil && len(b.assertions) == 0 {
		return result{own.node(), before.passes}
	}
	return result{own.node(), func() (bool, error) {
		passes, err := before.passes()
		if passes {
			passes, err = filter()
		}
		if passes {
			err = checkAll(b.assertions)
		}
		return passes && err == nil, err
	}}
}

// unionSource lets source have, as null, the fields of the other sources in a union.
func (c *compiler) unionSource(own *expr.Node, from config.Upstream) *expr.Node {
	union, others := *own, Sources(from)
	union.Member = func(name string) *expr.Node {
		if field := own.Field(name, c.arena); field != nil {
			return field
		}
		if slices.ContainsFunc(others, func(other *config.Source) bool { return c.sourceType(other).Field(name) != nil }) {
			return absent(expr.NullType)
		}
		return nil
	}
	return &union
}
