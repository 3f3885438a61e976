package service

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/reprise-data/reprise/daemon/internal/engine"
	"github.com/reprise-data/reprise/daemon/internal/store"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

// RunReplay implements the API.
func (s *Service) RunReplay(r *pb.ReplayRequest, stream grpc.ServerStreamingServer[pb.Report]) error {
	chosen, err := selection(r)
	if err != nil {
		return err
	}
	ctx, d := stream.Context(), new(engine.Deployed)
	if s.engine.Serving() {
		d.Deployment, err = s.engine.Deployment(ctx)
	} else {
		d, err = s.engine.Deploy(ctx, engine.Deploy{By: callerName(ctx), NoSources: true})
	}
	if err != nil {
		return err
	}
	s.AuditDeploy(ctx, d, nil)
	return report(stream, d, func(progress func(*engine.Report)) (*engine.Report, error) {
		return d.RunReplay(ctx, chosen, r.Output, callerName(ctx), progress)
	})
}

func selection(r *pb.ReplayRequest) (store.Selection, error) {
	s := store.Selection{Source: r.Source, AllVersions: r.AllVersions, Errored: r.Errored}
	if r.Ids != nil {
		s.IDs = []string{} // the engine refuses it if it stays empty
	}
	for _, id := range r.Ids.GetValues() {
		if _, isText := id.GetKind().(*structpb.Value_StringValue); !isText {
			return s, badRequest(`write each ID as a string, such as "1001", so that no digit is lost`)
		}
		s.IDs = append(s.IDs, id.GetStringValue())
	}
	if r.After != nil {
		s.After = r.After.AsTime()
	}
	if r.Before != nil {
		s.Before = r.Before.AsTime()
	}
	return s, nil
}

// IDList returns the IDs of a replay as its request has them. Nil stands for every record.
func IDList(ids []string) *structpb.ListValue {
	if ids == nil {
		return nil
	}
	list := new(structpb.ListValue)
	for _, id := range ids {
		list.Values = append(list.Values, structpb.NewStringValue(id))
	}
	return list
}

// StartReplay implements the API.
func (s *Service) StartReplay(ctx context.Context, r *pb.ReplayRequest) (*pb.Replay, error) {
	chosen, err := selection(r)
	if err != nil {
		return nil, err
	}
	d, err := s.engine.Deployment(ctx)
	if err != nil {
		return nil, err
	}
	replay, err := d.StartReplay(chosen, r.Output, callerName(ctx))
	if err != nil {
		return nil, err
	}
	return findReplay(d, replay.ID)
}

func replayID(id string) (uint64, error) {
	number, err := strconv.ParseUint(id, 10, 64)
	if err != nil {
		return 0, engine.NotFound(fmt.Sprintf("there is no replay %q", id))
	}
	return number, nil
}

func findReplay(d *engine.Deployment, id uint64) (*pb.Replay, error) {
	status, err := d.Replay(id)
	if err != nil {
		return nil, err
	}
	return replayOf(status), nil
}

var replayStates = map[store.ReplayState]pb.Replay_State{
	store.Running: pb.Replay_RUNNING, store.Done: pb.Replay_DONE, store.Failed: pb.Replay_FAILED, store.Cancelled: pb.Replay_CANCELLED,
}

func replayOf(r *engine.ReplayStatus) *pb.Replay {
	s := r.Selection
	out := &pb.Replay{
		Id: strconv.FormatUint(r.ID, 10), State: replayStates[r.State], Outputs: countsByOutput(r.Counts), Done: r.Done, Total: r.Total,
		Request:   &pb.ReplayRequest{Source: s.Source, AllVersions: s.AllVersions, After: timestamp(s.After), Before: timestamp(s.Before), Ids: IDList(s.IDs), Errored: s.Errored},
		Error:     cmp.Or(text(r.Failure), errorText(r.Waiting)),
		StartedAt: timestamp(r.StartedAt), EndedAt: timestamp(r.EndedAt), StartedBy: r.StartedBy,
	}
	if r.State == store.Running && r.Done > 0 {
		out.SecondsLeft = int64(math.Ceil(time.Since(r.StartedAt).Seconds() * float64(r.Total-r.Done) / float64(r.Done)))
	}
	return out
}

// onReplay does something to a replay, and returns it as it then stands.
func (s *Service) onReplay(ctx context.Context, r *pb.GetReplayRequest, do func(*engine.Deployment, uint64) error) (*pb.Replay, error) {
	id, err := replayID(r.Id)
	if err != nil {
		return nil, err
	}
	d, err := s.engine.Deployment(ctx)
	if err == nil {
		err = do(d, id)
	}
	if err != nil {
		return nil, err
	}
	return findReplay(d, id)
}

// GetReplay implements the API.
func (s *Service) GetReplay(ctx context.Context, r *pb.GetReplayRequest) (*pb.Replay, error) {
	return s.onReplay(ctx, r, func(*engine.Deployment, uint64) error { return nil })
}

// CancelReplay implements the API.
func (s *Service) CancelReplay(ctx context.Context, r *pb.GetReplayRequest) (*pb.Replay, error) {
	return s.onReplay(ctx, r, (*engine.Deployment).CancelReplay)
}

// WatchReplay implements the API.
func (s *Service) WatchReplay(r *pb.GetReplayRequest, stream grpc.ServerStreamingServer[pb.Replay]) error {
	id, err := replayID(r.Id)
	if err != nil {
		return err
	}
	return s.engine.WatchReplay(stream.Context(), id, func(status *engine.ReplayStatus) bool { return stream.Send(replayOf(status)) == nil })
}

// ListReplays implements the API.
func (s *Service) ListReplays(ctx context.Context, r *pb.ListReplaysRequest) (*pb.ListReplaysResponse, error) {
	return view(ctx, s, func(d *engine.Deployment, snapshot *store.Snapshot) (*pb.ListReplaysResponse, error) {
		replays, next, err := newestFirst(r, snapshot.Replays, func(r *store.Replay) (*pb.Replay, error) { return findReplay(d, r.ID) })
		return &pb.ListReplaysResponse{Replays: replays, NextPageToken: next}, err
	})
}
