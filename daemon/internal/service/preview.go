package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/engine"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/revision"
	"github.com/reprise-data/reprise/daemon/internal/store"
	"github.com/reprise-data/reprise/daemon/internal/value"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

// Preview implements the API.
func (s *Service) Preview(ctx context.Context, r *pb.PreviewRequest) (*pb.PreviewResponse, error) {
	compiled, err := s.compile(ctx, r.Draft, revision.Mappings, true)
	if err == nil && r.Draft == nil {
		err = compiled.Err()
	}
	if err != nil {
		return nil, err
	}
	p := &previewer{service: s, graph: compiled.Graph, request: r}
	if p.target, err = findTarget(p.graph, r.Name); err != nil || mapping.Sources(p.target.From()) == nil {
		return nil, cmp.Or(compiled.Err(), err)
	}
	if err := checkPython(ctx, p.graph, p.target); err != nil {
		return nil, err
	}
	if err := p.chooseSources(); err != nil {
		return nil, err
	}
	// A record that is given, and joined to nothing, needs no store.
	if r.Record == "" || p.graph.Joins(p.target, p.sources[0]) != nil {
		var done func()
		if p.reader, done, err = s.reader(); err != nil {
			return nil, err
		}
		defer done()
	}
	response, err := p.preview(ctx)
	if err == nil && r.Draft != nil {
		response.Diagnostics = diagnostics(compiled.Pipeline.Files.Explain(compiled.Diagnostics))
	}
	return response, err
}

func findTarget(g *mapping.Graph, written string) (mapping.Target, error) {
	kind, name, prefixed := strings.Cut(written, ".")
	if !prefixed {
		kind, name = "", written
	}
	if o := g.Output(name); o != nil && (kind == "" || kind == "output") {
		if o.Columns == nil {
			return mapping.Target{}, badRequest("the output %s takes its columns from its table, and they are read at deploy; deploy first", name)
		}
		return mapping.Target{Output: o}, nil
	}
	if m := g.Pipeline.Model(name); m != nil && (kind == "" || kind == "model") {
		return mapping.Target{Model: m}, nil
	}
	var names []string
	for _, m := range g.Pipeline.Models {
		names = append(names, m.Name)
	}
	for _, o := range g.Outputs {
		names = append(names, o.Name)
	}
	return mapping.Target{}, engine.Unknown("model or output", written, names)
}

type previewer struct {
	service *Service
	graph   *mapping.Graph
	request *pb.PreviewRequest
	target  mapping.Target
	sources []*config.Source // that the record may be from
	reader  *store.Reader    // nil if there is no store, or no need of one
}

func sourceNames(sources []*config.Source) (names []string) {
	for _, source := range sources {
		names = append(names, source.Name)
	}
	return names
}

func (p *previewer) chooseSources() error {
	r, all := p.request, mapping.Sources(p.target.From())
	p.sources = slices.DeleteFunc(slices.Clone(all), func(s *config.Source) bool { return r.Source != "" && s.Name != r.Source })
	switch {
	case len(p.sources) == 0:
		return engine.Unknown("source of "+r.Name+" named", r.Source, sourceNames(all))
	case r.Record != "" && (r.Id != "" || r.Version != 0):
		return badRequest("give a stored record's ID or a record as JSON, not both")
	case r.Record != "" && len(p.sources) > 1:
		return badRequest("%s has several sources; name the record's: %s", r.Name, strings.Join(sourceNames(all), ", "))
	}
	return nil
}

// given returns the request's own record, and what is wrong with its identity.
func (p *previewer) given() (v store.Version, rejection, err error) {
	v = store.Version{Number: 1, CollectedAt: time.Now().UnixMicro()}
	if v.Record, err = parseRecord(p.request.Record); err != nil {
		return v, nil, err
	}
	identity, rejection := p.graph.Identifier(p.sources[0])(v.Mapped())
	v.ID, v.Deleted = identity.ID, identity.Deleted
	return v, rejection, nil
}

// stored finds the version that the request names, and leaves its source alone in sources.
func (p *previewer) stored() (found store.Version, _ error) {
	if p.reader == nil {
		return found, engine.ErrNothingDeployed
	}
	r, names := p.request, strings.Join(sourceNames(p.sources), " or ")
	var holders []*config.Source
	var head store.Head
	for _, source := range p.sources {
		id, err := p.idIn(source)
		if err != nil {
			return found, err
		}
		_, own, err := engine.FindRecord(p.reader.Snapshot, source.Name, id)
		if err != nil {
			return found, err
		}
		if own.Versions > 0 && (r.Id != "" || holders == nil) {
			holders, head = append(holders, source), own
		}
	}
	switch p.sources = holders; {
	case len(holders) == 0 && r.Id == "":
		return found, engine.NotFound(names + " has no records yet; run first, or give one as JSON")
	case len(holders) == 0:
		return found, noRecord(names, r.Id)
	case len(holders) > 1:
		return found, badRequest("%s each have a record %q; name the source, or give the scid, such as %s-%[2]s",
			strings.Join(sourceNames(holders), " and "), r.Id, holders[0].Name)
	case r.Version == 0:
		return p.reader.Version(holders[0].Name, head.Latest)
	}
	err := p.reader.History(holders[0].Name, head.Newest, func(v store.Version) error {
		if found = v; v.Number <= r.Version {
			return store.ErrStop
		}
		return nil
	})
	if err == nil && found.Number != r.Version {
		err = engine.NotFound(fmt.Sprintf("the record has no version %d; it has %d", r.Version, head.Versions))
	}
	return found, err
}

// idIn returns the ID that was asked for, or else that of a source's last version.
func (p *previewer) idIn(source *config.Source) (string, error) {
	state, err := p.reader.Source(source.Name)
	if err != nil || p.request.Id != "" || state.Head == 0 {
		return p.request.Id, err
	}
	var id string
	err = p.reader.Newest(source.Name, 0, func(v store.Version) error {
		id = v.ID
		return store.ErrStop
	})
	return id, err
}

func (p *previewer) links(ctx context.Context) (mapping.Links, error) {
	if p.reader == nil {
		return func(dst []mapping.Match, _ mapping.Side, _ []byte, _ *value.Arena) ([]mapping.Match, error) {
			return dst, nil
		}, nil
	}
	return p.service.links(ctx, p.reader, p.graph, p.graph.Joins(p.target, p.sources[0]))
}

func (p *previewer) preview(ctx context.Context) (*pb.PreviewResponse, error) {
	var v store.Version
	var rejection, err error
	if p.request.Record != "" {
		v, rejection, err = p.given()
	} else {
		v, err = p.stored()
	}
	record, damage := value.AppendJSON(nil, v.Record)
	if err := errors.Join(err, damage); err != nil {
		return nil, err
	}
	source, outcome, inspection := p.sources[0], new(mapping.Preview), new(mapping.Inspection)
	if !v.Deleted {
		links, err := p.links(ctx)
		if err == nil {
			outcome, err = p.graph.Preview(ctx, p.target, source, v.Mapped(), links)
		}
		if err == nil && p.request.Draft != nil {
			inspection, err = p.graph.Inspect(ctx, p.target, source, v.Mapped(), links)
		}
		if err != nil {
			return nil, err
		}
	}
	response := &pb.PreviewResponse{
		Source: source.Name, Id: v.ID, Version: v.Number, Record: string(record), Deleted: v.Deleted, Warned: outcome.Warnings,
		Result: "[" + strings.Join(outcome.Rows, ",") + "]", Skipped: len(outcome.Rows) == 0 && outcome.Err == nil && !v.Deleted,
	}
	if p.target.Model != nil {
		response.Result = append(outcome.Rows, "null")[0]
	}
	if failure := cmp.Or(rejection, outcome.Err); failure != nil {
		response.Error = text(mapping.Cause(failure).Error())
	}
	response.Fields = previewFields(outcome.Fields)
	inspect(response, inspection)
	test := &config.Test{
		Block: config.Block{Name: p.target.Name() + "_" + v.ID}, ExpectError: response.Error, Expect: "[\n  " + strings.Join(outcome.Rows, ",\n  ") + "\n]",
		Records: []config.TestRecord{{Source: source, JSON: response.Record, CollectedAt: time.UnixMicro(v.CollectedAt)}},
	}
	for _, l := range outcome.Linked {
		response.Linked = append(response.Linked, &pb.LinkedRecord{Input: l.Label, Source: l.Source, Id: l.ID, Record: l.JSON})
		linked := config.TestRecord{Source: p.graph.Pipeline.Source(l.Source), JSON: l.JSON, CollectedAt: time.UnixMicro(l.CollectedAt)}
		if !slices.Contains(test.Records, linked) {
			test.Records = append(test.Records, linked)
		}
	}
	response.Test = config.FormatTest(test, p.target.String())
	return response, nil
}
