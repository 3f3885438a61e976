package service

import (
	"context"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/revision"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

// GetPipeline implements the API.
func (s *Service) GetPipeline(ctx context.Context, r *pb.GetPipelineRequest) (*pb.Pipeline, error) {
	before, after, err := s.drafted(r.Draft)
	if err != nil {
		return nil, err
	}
	compiled, err := s.compileFiles(ctx, after, revision.Mappings, true)
	if err != nil {
		return nil, err
	}
	base, err := s.baseOf(before)
	if err != nil {
		return nil, err
	}
	p := compiled.Pipeline
	out := &pb.Pipeline{
		Diagnostics: diagnostics(p.Files.Explain(compiled.Diagnostics)),
		Base:        base, Writable: revision.Writable(s.engine.Dir), Diff: text(revision.Diff(before, after)),
	}
	for _, source := range p.Sources {
		out.Sources = append(out.Sources, &pb.Source{
			Name: source.Name, DisplayName: source.DisplayName, Description: source.Description, Plugin: pluginName(source.Plugin),
			Identity: expressions(source.Identity), VersionBy: expression(source.VersionBy), DeletedWhen: expression(source.DeletedWhen),
			Schema: schemaName(source.Schema), Type: typeOf(compiled.Type(config.Upstream{Source: source}), nil),
		})
	}
	for _, l := range p.Links {
		link := &pb.Link{Name: l.Name, Description: l.Description}
		for _, side := range l.Sides {
			if side.Source != nil {
				link.Sides = append(link.Sides, &pb.LinkSide{Source: side.Source.Name, Key: expressions(side.Key)})
			}
		}
		out.Links = append(out.Links, link)
	}
	for _, m := range p.Models {
		out.Models = append(out.Models, modelOf(compiled.Graph, m))
	}
	for _, schema := range p.Schemas {
		out.Schemas = append(out.Schemas, &pb.Schema{Name: schema.Name, Columns: columnFields(schema.Columns)})
	}
	for _, d := range p.Destinations {
		out.Destinations = append(out.Destinations, &pb.Destination{Name: d.Name, Plugin: pluginName(d.Plugin), Description: d.Description})
	}
	for _, o := range compiled.Outputs {
		out.Outputs = append(out.Outputs, outputOf(compiled.Graph, o))
	}
	return out, nil
}

func modelOf(g *mapping.Graph, m *config.Model) *pb.Model {
	self := config.Upstream{Model: m}
	model := &pb.Model{
		Name: m.Name, DisplayName: m.DisplayName, Description: m.Description, Members: members(m.Members), Filter: expression(m.Filter),
		EmptyAsNull: m.EmptyAsNull, DropNulls: m.DropNulls, Schema: schemaName(m.Schema),
		Type: typeOf(g.Type(self), nil), Sources: sourceNames(mapping.Sources(self)),
	}
	for _, in := range m.Inputs {
		input := &pb.Input{Label: in.Label, From: reference(in.From), Type: string(in.Type), Many: in.Many, Propagate: in.Propagate, Description: in.Description}
		if in.Link != nil {
			input.Link = in.Link.Name
		}
		model.Inputs = append(model.Inputs, input)
	}
	return model
}

func outputOf(g *mapping.Graph, o *mapping.Output) *pb.Output {
	output := &pb.Output{
		Name: o.Name, DisplayName: o.DisplayName, Description: o.Description, From: reference(o.From), Table: o.Table,
		Schema: schemaName(o.Schema), Mode: string(o.Output.Mode), Iterator: expression(o.Iterator), As: o.As, Filter: expression(o.Filter),
		Fields: members(o.Fields), Sources: sourceNames(mapping.Sources(o.From)),
	}
	if o.Destination != nil {
		output.Destination = o.Destination.Name
	}
	for i, m := range g.Mappings(o) {
		output.Columns = append(output.Columns, &pb.Column{Name: o.Columns[i].Name, Type: columnType(o.Columns[i].Type), MappedBy: m.By, Expression: m.Expr})
	}
	return output
}

func members(all []*config.Member) (out []*pb.Member) {
	for _, m := range all {
		out = append(out, &pb.Member{
			Kind: string(m.Kind), Name: m.Name, Description: m.Description, Expression: expression(m.Expr),
			As: m.As, Index: m.Index, Propagate: m.Propagate, Warn: m.Warn, Members: members(m.Members),
		})
	}
	return out
}

func expression(e *config.Expr) string {
	if e == nil {
		return ""
	}
	return e.Text
}

func expressions(all []*config.Expr) (texts []string) {
	for _, e := range all {
		texts = append(texts, e.Text)
	}
	return texts
}

func pluginName(p *config.Plugin) string {
	if p == nil {
		return ""
	}
	return p.Name
}

func schemaName(s *config.Schema) string {
	if s == nil {
		return ""
	}
	return s.Name
}

func reference(from config.Upstream) string {
	switch {
	case from.Source != nil:
		return "source." + from.Source.Name
	case from.Model != nil:
		return "model." + from.Model.Name
	}
	return ""
}
