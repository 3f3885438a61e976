package service

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/deliver"
	"github.com/reprise-data/reprise/daemon/internal/engine"
	"github.com/reprise-data/reprise/daemon/internal/host"
	"github.com/reprise-data/reprise/daemon/internal/revision"
	"github.com/reprise-data/reprise/daemon/internal/store"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

// compile compiles the files as they stand, or as a draft would leave them.
func (s *Service) compile(ctx context.Context, draft *pb.Draft, depth revision.Depth, withStore bool) (*revision.Compiled, error) {
	_, files, err := s.drafted(draft)
	if err != nil {
		return nil, err
	}
	return s.compileFiles(ctx, files, depth, withStore)
}

// valid is compile for callers that have no use for a pipeline with errors.
func (s *Service) valid(ctx context.Context, draft *pb.Draft, depth revision.Depth, withStore bool) (*revision.Compiled, error) {
	compiled, err := s.compile(ctx, draft, depth, withStore)
	if err != nil {
		return nil, err
	}
	return compiled, compiled.Err()
}

// Validate implements the API.
func (s *Service) Validate(ctx context.Context, r *pb.ValidateRequest) (*pb.ValidateResponse, error) {
	compiled, err := s.compile(ctx, r.Draft, revision.Plugins, false)
	if err != nil {
		return nil, err
	}
	response := &pb.ValidateResponse{
		Valid:       !compiled.Diagnostics.HasErrors(),
		Diagnostics: diagnostics(compiled.Pipeline.Files.Explain(compiled.Diagnostics)),
		Outputs:     map[string]*pb.OutputColumns{},
	}
	for _, o := range compiled.Outputs {
		response.Outputs[text(o.Name)] = &pb.OutputColumns{Mapped: int32(len(o.Columns) - len(o.Unmapped)), Unmapped: texts(o.Unmapped), FromTable: o.Schema == nil}
	}
	return response, nil
}

// Check implements the API.
func (s *Service) Check(ctx context.Context, _ *pb.CheckRequest) (*pb.CheckResponse, error) {
	compiled, err := s.valid(ctx, nil, revision.Plugins, false)
	if err != nil {
		return nil, err
	}
	response, p, plugins := new(pb.CheckResponse), compiled.Pipeline, s.engine.Compiler.Host
	var checks errgroup.Group
	checks.SetLimit(8)
	check := func(kind, name string, plugin *config.Plugin, ask func(settings []byte) ([]string, error)) {
		result := &pb.CheckResult{Kind: kind, Name: name, Plugin: plugin.Name}
		response.Results = append(response.Results, result)
		checks.Go(func() error {
			settings, err := s.engine.Compiler.Settings(p.Files, plugin)
			if err != nil {
				return err
			}
			warnings, err := ask(settings)
			result.Warnings, result.Error = texts(warnings), errorText(revision.Locate(p.Files, plugin, err))
			return nil
		})
	}
	for _, source := range p.Sources {
		if source.Plugin != nil {
			check("source", source.Name, source.Plugin, func(settings []byte) ([]string, error) {
				return s.engine.CheckSource(ctx, source, settings)
			})
		}
	}
	for _, d := range p.Destinations {
		check("destination", d.Name, d.Plugin, func(settings []byte) ([]string, error) {
			destination := plugins.Destination(d.Plugin.Pinned(), settings)
			defer destination.Close()
			return destination.Check(ctx)
		})
	}
	return response, checks.Wait()
}

// Deploy implements the API.
func (s *Service) Deploy(ctx context.Context, r *pb.DeployRequest) (*pb.DeployResponse, error) {
	draft, base, err := s.toWrite(r.Draft)
	if err != nil {
		return nil, err
	}
	return s.deploy(ctx, draft, base, r.Rebuild, r.Replay)
}

// Rollback implements the API.
func (s *Service) Rollback(ctx context.Context, r *pb.RollbackRequest) (*pb.DeployResponse, error) {
	draft, err := view(ctx, s, func(d *engine.Deployment, snapshot *store.Snapshot) (revision.Draft, error) {
		if r.Revision == 0 && d.Revision.Number == 1 {
			return nil, badRequest("revision 1 is running, and there is none before it")
		}
		earlier, err := findRevision(snapshot, cmp.Or(r.Revision, d.Revision.Number-1))
		if err != nil {
			return nil, err
		}
		draft := revision.Draft{}
		files, _ := config.ReadDir(s.engine.Dir) // a folder without files has none to remove
		for name := range files {
			draft[name] = ""
		}
		maps.Copy(draft, earlier.Files)
		return draft, nil
	})
	if err != nil {
		return nil, err
	}
	return s.deploy(ctx, draft, "", r.Rebuild, r.Replay)
}

func (s *Service) deploy(ctx context.Context, draft revision.Draft, base string, rebuild []string, replay bool) (*pb.DeployResponse, error) {
	d, err := s.engine.Deploy(ctx, engine.Deploy{Draft: draft, Base: base, Rebuild: rebuild, By: callerName(ctx), Permit: permit(ctx)})
	if err != nil {
		return nil, err
	}
	response := &pb.DeployResponse{Revision: d.Revision.Number, Changed: d.Changed, Warnings: diagnostics(d.Warnings)}
	var replays []*store.Replay
	if replay {
		if replays, err = d.StartDueReplays(callerName(ctx)); err != nil {
			return nil, err
		}
	}
	for _, r := range replays {
		response.Replays = append(response.Replays, strconv.FormatUint(r.ID, 10))
	}
	if response.Unfilled, err = unfilled(d.Deployment); err != nil {
		return nil, err
	}
	response.ReplayDue, err = d.ReplayDue()
	return response, err
}

// unfilled names the outputs that have had nothing yet of a source that has records.
func unfilled(d *engine.Deployment) (outputs []string, _ error) {
	snapshot := d.Store.Snapshot()
	defer snapshot.Close()
	for _, o := range d.Graph.Outputs {
		table, err := snapshot.BoundTable(deliver.TableName(o))
		if err != nil {
			return nil, err
		}
		for _, feed := range o.Feeds {
			source, err := snapshot.Source(feed.Source.Name)
			if err != nil {
				return nil, err
			}
			if source.Head > 0 && (table == nil || table.Feeds[feed.Source.Name].Cursor == 0) {
				outputs = append(outputs, o.Name)
				break
			}
		}
	}
	return outputs, nil
}

// Finish implements the API.
func (s *Service) Finish(r *pb.FinishRequest, stream grpc.ServerStreamingServer[pb.Report]) error {
	d, err := s.engine.Deployment(stream.Context())
	if err != nil {
		return err
	}
	var replays []uint64
	for _, id := range r.Replays {
		number, err := replayID(id)
		if err != nil {
			return err
		}
		replays = append(replays, number)
	}
	return report(stream, &engine.Deployed{Deployment: d}, func(progress func(*engine.Report)) (*engine.Report, error) {
		return d.Finish(stream.Context(), r.Outputs, replays, progress)
	})
}

func findRevision(snapshot *store.Snapshot, number int64) (*store.Revision, error) {
	r, err := snapshot.Revision(number)
	if err == nil && r == nil {
		err = engine.NotFound(fmt.Sprintf("there is no revision %d; `reprise revisions` lists them", number))
	}
	return r, err
}

func revisionOf(r *store.Revision) (*pb.Revision, error) {
	return &pb.Revision{Number: r.Number, DeployedAt: timestamp(r.DeployedAt), DeployedBy: r.DeployedBy, ChangedFiles: r.Changed}, nil
}

// ListRevisions implements the API.
func (s *Service) ListRevisions(ctx context.Context, r *pb.ListRevisionsRequest) (*pb.ListRevisionsResponse, error) {
	return view(ctx, s, func(_ *engine.Deployment, snapshot *store.Snapshot) (*pb.ListRevisionsResponse, error) {
		revisions, next, err := newestFirst(r, snapshot.Revisions, revisionOf)
		return &pb.ListRevisionsResponse{Revisions: revisions, NextPageToken: next}, err
	})
}

// GetRevision implements the API.
func (s *Service) GetRevision(ctx context.Context, r *pb.GetRevisionRequest) (*pb.Revision, error) {
	return view(ctx, s, func(d *engine.Deployment, snapshot *store.Snapshot) (*pb.Revision, error) {
		found, err := findRevision(snapshot, cmp.Or(r.Number, d.Revision.Number))
		if err != nil {
			return nil, err
		}
		response, err := revisionOf(found)
		response.Files = s.masked(ctx, found.Files)
		return response, err
	})
}

// ListPlugins implements the API.
func (s *Service) ListPlugins(ctx context.Context, _ *pb.ListPluginsRequest) (*pb.ListPluginsResponse, error) {
	response, plugins := new(pb.ListPluginsResponse), s.engine.Compiler.Host
	var asking sync.WaitGroup
	for _, name := range plugins.Installed() {
		plugin := &pb.Plugin{Name: text(name)}
		response.Plugins = append(response.Plugins, plugin)
		asking.Go(func() {
			described, err := plugins.Describe(ctx, name)
			if err == nil {
				plugin.Path = text(described.Path)
				plugin.Checksum, err = described.Checksum()
			}
			if plugin.Error = errorText(err); err == nil {
				plugin.Description, plugin.Source, plugin.Destination = described.Description, pluginRole(described.Source), pluginRole(described.Destination)
			}
		})
	}
	asking.Wait()
	return response, nil
}

func pluginRole(role *host.Role) *pb.PluginRole {
	if role == nil {
		return nil
	}
	out := new(pb.PluginRole)
	for _, s := range role.Settings {
		out.Settings = append(out.Settings, &pb.PluginSetting{
			Name: s.Name, Type: s.Type, Description: s.Doc, Default: s.Default, OneOf: s.OneOf, Required: s.Required, Secret: s.Secret,
		})
	}
	return out
}
