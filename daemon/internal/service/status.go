package service

import (
	"context"
	"maps"
	"time"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/engine"
	"github.com/reprise-data/reprise/daemon/internal/store"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

// Status implements the API.
func (s *Service) Status(ctx context.Context, _ *pb.StatusRequest) (*pb.StatusResponse, error) {
	status := &pb.StatusResponse{Sources: map[string]*pb.SourceStatus{}, Outputs: map[string]*pb.OutputStatus{}, Serving: s.engine.Serving(), Version: Version()}
	_, err := viewOrEmpty(ctx, s, func(d *engine.Deployment, snapshot *store.Snapshot) (_ *pb.StatusResponse, err error) {
		files, _ := config.ReadDir(s.engine.Dir) // files that cannot be read are not the revision's
		status.Revision, status.FilesChanged = d.Revision.Number, !maps.Equal(files, d.Revision.Files)
		status.StoreBytes, status.DiskFull = d.Store.Size(), errorText(d.Store.Room())
		for _, source := range d.Graph.Pipeline.Sources {
			if status.Sources[source.Name], err = sourceStatus(ctx, d, snapshot, source.Name); err != nil {
				return nil, err
			}
		}
		for _, o := range d.Graph.Outputs {
			output, err := d.OutputStatus(snapshot, o)
			if err != nil {
				return nil, err
			}
			status.Outputs[o.Name] = outputStatus(output)
		}
		links, err := d.LinkStatus(snapshot)
		if err != nil {
			return nil, err
		}
		for _, link := range links {
			status.Links = append(status.Links, &pb.LinkStatus{Link: link.Link, Source: link.Source, Unmatched: link.Unmatched})
		}
		replays, err := snapshot.RunningReplays()
		for _, r := range replays {
			replay, err := findReplay(d, r.ID)
			if err != nil {
				return nil, err
			}
			status.Replays = append(status.Replays, replay)
		}
		return status, err
	})
	return status, err
}

func sourceStatus(ctx context.Context, d *engine.Deployment, snapshot *store.Snapshot, name string) (*pb.SourceStatus, error) {
	s, err := d.SourceStatus(ctx, snapshot, name)
	if err != nil {
		return nil, err
	}
	out := &pb.SourceStatus{
		Records: s.Stored.Records - s.Stored.Deleted, Versions: int64(s.Stored.Head) - s.Stored.Erased, Rejected: s.Rejected,
		Schedule: s.Schedule, Paused: s.Paused, Running: s.Running, LastRun: runOf(s.LastRun), NextRunAt: timestamp(s.NextRun),
	}
	if s.Plugin != nil {
		out.Plugin = s.Plugin.Name
	}
	if s.Stored.Head > 0 {
		out.LastCollectedAt = timestamp(time.UnixMicro(s.Stored.CollectedAt))
	}
	return out, nil
}

func outputStatus(o engine.OutputStatus) *pb.OutputStatus {
	out := &pb.OutputStatus{
		Destination: o.Destination.Name, Table: o.Output.Table, Mode: string(o.Mode), Lag: o.Lag, Errors: o.Errors, ReplayDue: o.ReplayDue,
		Counts: outputCounts(o.Table.Counts), LastCommitAt: timestamp(o.Table.CommittedAt), Failure: errorText(o.Failure),
	}
	if o.Lag > 0 {
		out.LagSeconds = max(time.Since(o.Oldest).Seconds(), 0)
	}
	return out
}
