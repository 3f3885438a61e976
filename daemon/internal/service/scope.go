package service

import (
	"context"
	"fmt"
	"slices"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/engine"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/revision"
	"github.com/reprise-data/reprise/daemon/internal/store"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
	"github.com/reprise-data/reprise/sdk/column"
)

// A spot is a site in a target, with what its address says about it.
type spot struct {
	target     mapping.Target
	site       mapping.Site
	wholeField bool             // an array expression may stand there
	siblings   []*config.Member // of the block that it is in
	// declared are the names that the target gives, the innermost first. Not all need be in scope.
	declared []*pb.ScopeName
}

func (s *spot) declare(kind string, names ...string) {
	for _, name := range names {
		s.declared = slices.Insert(s.declared, 0, &pb.ScopeName{Name: name, Kind: kind})
	}
}

// enter goes into a block, up to one of its members or else to its end.
func (s *spot) enter(members []*config.Member, kind, name string) *config.Member {
	s.siblings = members
	for _, m := range members {
		if string(m.Kind) == kind && m.Name == name {
			return m
		}
		if m.Kind == config.Local {
			s.declare("local", m.Name)
		}
	}
	return nil
}

func findSpot(g *mapping.Graph, address []string, attribute string) (*spot, error) {
	if len(address) < 2 || len(address)%2 != 0 || address[0] != "model" && address[0] != "output" {
		return nil, badRequest(`%q is not the address of a model, an output or a member, such as ["model", "order", "field", "total"]`, address)
	}
	if !slices.Contains([]string{"", "expr", "over", "filter", "iterator"}, attribute) {
		return nil, badRequest("the attribute is expr, over, filter or iterator, not %q", attribute)
	}
	s := &spot{wholeField: attribute == "" || attribute == "expr"}
	if len(address) > 2 && address[len(address)-2] == string(config.Assert) {
		s.wholeField = false
	}
	if s.declare("input", "source"); address[0] == "output" {
		o, err := engine.FindOutput(g, address[1])
		if err != nil {
			return nil, err
		}
		if s.target.Output, s.site.Iterator, s.siblings = o, attribute == "iterator", o.Fields; o.From.Model != nil {
			s.declare("input", o.From.Model.Name)
		}
		if o.Iterator != nil && !s.site.Iterator {
			s.declare("element", o.As)
		}
		return s, nil
	}
	var err error
	if s.target, err = findTarget(g, "model."+address[1]); err != nil {
		return nil, err
	}
	for _, input := range slices.Backward(s.target.Model.Inputs) {
		s.declare("input", input.Label)
	}
	members := s.target.Model.Members
	for i := 2; i < len(address); i += 2 {
		m, last := s.enter(members, address[i], address[i+1]), i+2 == len(address)
		nests := m != nil && (m.Kind == config.Object || m.Kind == config.Array)
		switch {
		case m == nil && last:
			return s, nil
		case last && (!nests || attribute == "over"):
			s.site = mapping.Site{Member: m}
			return s, nil
		case !nests:
			return nil, engine.NotFound(fmt.Sprintf("there is no %s with members", config.Address(address[:i+2])))
		}
		s.site, members = mapping.Site{Member: m, Inside: true}, m.Members
		s.declare("element", m.Index, m.As)
	}
	s.enter(members, "", "")
	return s, nil
}

// A scopeName is a name in scope, with what it stands for.
type scopeName struct {
	*mapping.Name
	kind string
}

// names returns the names at a spot, the innermost first, with what stored records show of them.
func (s *Service) names(ctx context.Context, g *mapping.Graph, at *spot) (ordered []scopeName, _ error) {
	reader, done, err := s.reader()
	if err != nil {
		return nil, err
	}
	defer done()
	samples := map[*config.Source]mapping.Sample{}
	if reader != nil {
		for _, source := range mapping.Sources(at.target.From()) {
			var sample mapping.Sample
			if sample.Versions, err = sampleOf(reader, source.Name); err == nil {
				sample.Links, err = s.links(ctx, reader, g, g.Joins(at.target, source))
			}
			if err != nil {
				return nil, err
			}
			samples[source] = sample
		}
	}
	names := g.Names(at.target, at.site, samples)
	for _, declared := range at.declared {
		if i := slices.IndexFunc(names, func(n *mapping.Name) bool { return n.Name == declared.Name }); i >= 0 {
			ordered, names = append(ordered, scopeName{names[i], declared.Kind}), slices.Delete(names, i, i+1)
		}
	}
	for _, name := range names {
		ordered = append(ordered, scopeName{name, "builtin"})
	}
	return ordered, nil
}

// sampleOf reads the newest records and a few older ones, at a cost that does not grow with the source.
func sampleOf(reader *store.Reader, source string) (versions []mapping.Version, _ error) {
	state, err := reader.Source(source)
	next := state.Head
	for i, count := range []int{64, 12, 12, 12} {
		if next = min(next, state.Head-state.Head*uint64(i)/4); next == 0 || err != nil {
			break
		}
		err = reader.Newest(source, next, func(v store.Version) error {
			if next, count = v.Seq-1, count-1; !v.Deleted {
				versions = append(versions, v.Mapped())
			}
			if count == 0 {
				return store.ErrStop
			}
			return nil
		})
	}
	return versions, err
}

// GetScope implements the API.
func (s *Service) GetScope(ctx context.Context, r *pb.GetScopeRequest) (*pb.Scope, error) {
	compiled, err := s.compile(ctx, r.Draft, revision.Mappings, true)
	if err != nil {
		return nil, err
	}
	at, err := findSpot(compiled.Graph, r.Address, r.Attribute)
	if err != nil {
		return nil, err
	}
	names, err := s.names(ctx, compiled.Graph, at)
	scope := new(pb.Scope)
	for _, name := range names {
		scope.Names = append(scope.Names, &pb.ScopeName{Name: name.Name.Name, Kind: name.kind, Type: typeOf(name.Type, name.Seen)})
	}
	return scope, err
}

// Suggest implements the API.
func (s *Service) Suggest(ctx context.Context, r *pb.SuggestRequest) (*pb.SuggestResponse, error) {
	compiled, err := s.compile(ctx, r.Draft, revision.Mappings, true)
	if err != nil {
		return nil, err
	}
	at, err := findSpot(compiled.Graph, r.Address, "")
	if err != nil {
		return nil, err
	}
	if len(r.Address) > 2 && (!at.site.Inside || at.site.Member.Name != r.Address[len(r.Address)-1]) {
		return nil, badRequest("%s is no model, output, object or array", config.Address(r.Address))
	}
	columns, err := wantedColumns(compiled.Graph, at, r)
	if err != nil {
		return nil, err
	}
	names, err := s.names(ctx, compiled.Graph, at)
	var from, given []*mapping.Name // what can be read, and what gives columns their values by name
	for _, name := range names {
		if name.kind != "builtin" {
			from = append(from, name.Name)
		}
		if o := at.target.Output; o == nil && name.Name.Name == "result" ||
			o != nil && (name.kind == "element" || name.kind == "input" && (o.From.Model == nil || o.From.Model.Name == name.Name.Name)) {
			given = append(given, name.Name)
		}
	}
	columns = slices.DeleteFunc(columns, func(c column.Column) bool {
		return slices.ContainsFunc(at.siblings, func(m *config.Member) bool {
			return m.Name == c.Name && m.Kind != config.Local && m.Kind != config.Assert
		}) || slices.ContainsFunc(given, func(n *mapping.Name) bool { return n.Gives(c.Name, at.target) })
	})
	response := new(pb.SuggestResponse)
	for i, expression := range mapping.Suggest(columns, from) {
		if expression == "" {
			continue
		}
		add := &pb.AddBlock{Attributes: []*pb.Attribute{{Name: "expr", Value: &pb.Attribute_Expression{Expression: expression}}}}
		response.Suggestions = append(response.Suggestions, &pb.Suggestion{
			Column: columns[i].Name, Expression: expression,
			Edit: &pb.Edit{Address: append(slices.Clip(r.Address), "field", columns[i].Name), Operation: &pb.Edit_Add{Add: add}},
		})
	}
	return response, err
}

// wantedColumns returns the columns that a block should have, whether or not it has.
func wantedColumns(g *mapping.Graph, at *spot, r *pb.SuggestRequest) (columns []column.Column, _ error) {
	model, schemas := at.target.Model, g.Pipeline.Schemas
	switch {
	case model == nil:
		return slices.Clone(at.target.Output.Columns), nil
	case r.Schema != "":
		i := slices.IndexFunc(schemas, func(s *config.Schema) bool { return s.Name == r.Schema })
		if i < 0 {
			return nil, engine.NotFound(fmt.Sprintf("there is no schema %q", r.Schema))
		}
		columns = schemas[i].Columns
	case model.Schema != nil:
		columns = model.Schema.Columns
	default:
		for _, o := range g.Outputs {
			for i, m := range g.Mappings(o) {
				if o.From.Model == model && m.By != "field" && m.By != "each" &&
					!slices.ContainsFunc(columns, func(c column.Column) bool { return c.Name == o.Columns[i].Name }) {
					columns = append(columns, o.Columns[i])
				}
			}
		}
	}
	// A nested block wants the fields of the column of its name. Without one, as in an array
	// that an output iterates, it wants the columns themselves.
	for i := 3; i < len(r.Address); i += 2 {
		if j := slices.IndexFunc(columns, func(c column.Column) bool { return c.Name == r.Address[i] }); j >= 0 {
			t := columns[j].Type
			for t.Element != nil {
				t = *t.Element
			}
			columns = t.Fields
		}
	}
	return slices.Clone(columns), nil
}
