package service

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strconv"

	"google.golang.org/grpc"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/deliver"
	"github.com/reprise-data/reprise/daemon/internal/engine"
	"github.com/reprise-data/reprise/daemon/internal/revision"
	"github.com/reprise-data/reprise/daemon/internal/store"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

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
