package service

import (
	"google.golang.org/grpc"

	"github.com/reprise-data/reprise/daemon/internal/engine"
	"github.com/reprise-data/reprise/daemon/internal/store"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

// Run implements the API.
func (s *Service) Run(r *pb.RunRequest, stream grpc.ServerStreamingServer[pb.Report]) error {
	ctx := stream.Context()
	d, err := s.engine.Deploy(ctx, engine.Deploy{Rebuild: r.Rebuild, By: callerName(ctx), Permit: permit(ctx)})
	if err != nil {
		return err
	}
	s.AuditDeploy(ctx, d, r.Rebuild)
	return report(stream, d, func(progress func(*engine.Report)) (*engine.Report, error) {
		return d.Run(ctx, r.ConfirmDeletes, progress)
	})
}

// report sends the progress of long work, and then its result.
func report(stream grpc.ServerStreamingServer[pb.Report], d *engine.Deployed, work func(progress func(*engine.Report)) (*engine.Report, error)) error {
	result, err := work(func(r *engine.Report) { _ = stream.Send(reportOf(r)) }) // a client that has gone ends the context
	if err != nil {
		return err
	}
	last := reportOf(result)
	last.Revision, last.Warnings = d.Revision.Number, diagnostics(d.Warnings)
	if last.ReplayDue, err = d.ReplayDue(); err != nil {
		return err
	}
	return stream.Send(last)
}

func reportOf(r *engine.Report) *pb.Report {
	out := &pb.Report{
		Sources: map[string]*pb.SourceCounts{}, Outputs: countsByOutput(r.Outputs),
		LinkErrors: r.LinkErrors, Failures: texts(r.Failures), Notes: texts(r.Notes),
	}
	for name, counts := range r.Sources {
		out.Sources[name] = sourceCounts(counts)
	}
	if r.Phase != "" {
		out.Progress = &pb.Progress{Phase: r.Phase, Done: r.Done, Total: r.Total, Waiting: errorText(r.Waiting)}
	}
	return out
}

func sourceCounts(c store.Intake) *pb.SourceCounts {
	return &pb.SourceCounts{Read: c.Read, Stored: c.Stored, Unchanged: c.Unchanged, Rejected: c.Rejected, Deleted: c.Deleted}
}

func outputCounts(c store.Counts) *pb.OutputCounts {
	return &pb.OutputCounts{Published: c.Published, Errored: c.Errored, Skipped: c.Skipped, Rows: c.Rows, Warned: c.Warned}
}

func countsByOutput(counts map[string]store.Counts) map[string]*pb.OutputCounts {
	out := map[string]*pb.OutputCounts{}
	for name, c := range counts {
		out[name] = outputCounts(c)
	}
	return out
}
